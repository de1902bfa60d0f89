package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/text"
)

// longestWait is how long one command of the player waits, which is within a shell tool's limit.
const longestWait = 100 * time.Second

// player is the host's end of the socket that the player's commands use.
type player struct {
	transcript *os.File
	// requests carries what the CLI has sent, and moves the answer to each.
	requests chan string
	moves    chan move
	// farewell carries the last words, which get no answer.
	farewell chan string
	// turns counts the turns that the player has ended, and inTurn is set between them.
	turns  atomic.Int64
	inTurn atomic.Bool
}

func newPlayer(t testing.TB, dir string) *player {
	rig.Must(t, os.MkdirAll(dir, 0o755))
	transcript, err := os.Create(filepath.Join(dir, "transcript.txt"))
	rig.Must(t, err)
	t.Cleanup(func() { transcript.Close() })
	listener, err := net.Listen("unix", socketIn(dir))
	rig.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	self, err := os.Executable()
	rig.Must(t, err)
	script := "#!/bin/sh\nexec " + text.Command([]string{self, "play", dir}) + ` "$@"` + "\n"
	rig.Must(t, os.WriteFile(filepath.Join(dir, "play"), []byte(script), 0o755))

	p := &player{transcript: transcript, requests: make(chan string), moves: make(chan move), farewell: make(chan string)}
	go p.serve(listener)
	return p
}

func (p *player) record(who, what string) { fmt.Fprintf(p.transcript, "\n===== %s\n%s\n", who, what) }

// answer is the player's step for a request.
func (p *player) answer(request rig.Request) rig.Step {
	p.inTurn.Store(true)
	p.record("the CLI sends", request.Readable)
	p.requests <- request.Readable
	next := <-p.moves
	encoded, _ := json.Marshal(next) // It was decoded from JSON.
	p.record("the player", string(encoded))
	if next.Say != "" {
		p.inTurn.Store(false)
		p.turns.Add(1)
	}
	return rig.Step{Say: next.Say, Run: next.Run, Tool: next.Tool, Input: next.Input}
}

// dismiss ends the job for the player, who may have left already.
func (p *player) dismiss(outcome string) {
	p.record("the end", outcome)
	select {
	case p.farewell <- "The job is over. " + outcome:
		time.Sleep(time.Second) // for the words to be written
	case <-time.After(longestWait):
	}
}

// serve takes the player's commands one at a time, until the listener is closed.
func (p *player) serve(listener net.Listener) {
	unanswered := ""
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		var next move
		if err := json.NewDecoder(conn).Decode(&next); err != nil {
			conn.Close()
			continue
		}
		if unanswered != "" && !next.isWait() {
			p.moves <- next
			unanswered = ""
		}
		shown := unanswered
		if unanswered == "" {
			select {
			case unanswered = <-p.requests:
				unanswered += "\n(your move)"
				shown = unanswered
			case shown = <-p.farewell:
			case <-time.After(longestWait):
				shown = "Nothing has come yet. Run: play wait"
			}
		}
		fmt.Fprint(conn, shown)
		conn.Close()
	}
}
