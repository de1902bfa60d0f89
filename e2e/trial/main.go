// Trial finds out whether a real model can use parley from its skills and output alone. It runs one
// job in the sealed box with a real agent CLI, and hands that CLI's requests to a player: any model, or
// person, with a shell.
//
//	trial host JOB DIR
//
// sets the job up and writes DIR/play, the player's only command, which explains itself. Everything
// that the player sees and does goes to DIR/transcript.txt.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parley/parley/internal/rig"
)

func main() {
	log.SetFlags(0)
	args := os.Args[1:]
	switch {
	case len(args) == 3 && args[0] == "host" && jobs[args[1]] != nil:
		os.Exit(rig.Main(func() int { return host(jobs[args[1]], args[2]) }, rig.InstallAgents))
	case len(args) >= 2 && args[0] == "play":
		shown, err := play(args[1], args[2:], os.Stdin)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(shown)
	default:
		log.Fatalf("usage: trial host JOB DIR, where JOB is one of %v", slices.Sorted(maps.Keys(jobs)))
	}
}

// host runs a job, and gives the exit status: 0 if the player has reached its goal.
func host(job func(*trial) bool, dir string) (code int) {
	rig.Standalone("trial", func(t testing.TB) {
		dir, err := filepath.Abs(dir)
		rig.Must(t, err)
		player := newPlayer(t, dir)
		if job(&trial{Box: rig.NewBox(t), player: player}) {
			player.dismiss("The goal was reached.")
			return
		}
		player.dismiss("The goal was not reached.")
		code = 1
	})
	return code
}
