// Linked is a program with parley's libraries and none of its code. Given a hub's
// directory, it reads one row from it.
package main

import (
	"database/sql"
	"log"
	"os"

	_ "charm.land/bubbletea/v2"
	_ "github.com/goccy/go-yaml"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/modelcontextprotocol/go-sdk/mcp"
	_ "github.com/spf13/cobra"
	_ "modernc.org/sqlite"
)

func main() {
	if len(os.Args) == 1 {
		return
	}
	db, err := sql.Open("sqlite", os.Args[1]+"/hub.db")
	if err != nil {
		log.Fatal(err)
	}
	if err := db.QueryRow(`SELECT format FROM parley`).Scan(new(int)); err != nil {
		log.Fatal(err)
	}
}
