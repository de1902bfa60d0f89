// Parley lets coding agents from different vendors, and the person who runs them,
// work together without taking each other's word for anything.
package main

import (
	"os"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/ui/cli"
)

func main() {
	proc.HandleCleanup()
	os.Exit(cli.Main(os.Args[1:]))
}
