package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
)

const instructions = `usage, for the model inside a coding agent's CLI; each command prints what the CLI sends you next:
  play wait                 print what is waiting for you, or wait for it
  play run COMMAND          call the CLI's shell tool; with - as COMMAND, it is read from stdin
  play tool NAME JSON       call any tool of the CLI with this input; with - as JSON, it is read from stdin
  play say TEXT             say this to your user, and end your turn`

// move is the player's answer to a request. The zero move only waits.
type move struct {
	Say   string         `json:",omitempty"`
	Run   string         `json:",omitempty"`
	Tool  string         `json:",omitempty"`
	Input map[string]any `json:",omitempty"`
}

func (m move) isWait() bool { return m.Say == "" && m.Run == "" && m.Tool == "" }

func socketIn(dir string) string { return filepath.Join(dir, "socket") }

// play sends the move that the arguments name, and gives what the player is shown next.
func play(dir string, args []string, stdin io.Reader) (shown string, err error) {
	next, err := parseMove(args, stdin)
	if err != nil {
		return "", err
	}
	conn, err := net.Dial("unix", socketIn(dir))
	if err != nil {
		return "", fmt.Errorf("the job is over, or has not begun: %w", err)
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(next); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

func parseMove(args []string, stdin io.Reader) (move, error) {
	if len(args) == 0 {
		return move{}, errors.New(instructions)
	}
	last := args[len(args)-1]
	if last == "-" {
		piped, err := io.ReadAll(stdin)
		if err != nil {
			return move{}, err
		}
		last = string(piped)
	}
	switch {
	case args[0] == "wait" && len(args) == 1:
		return move{}, nil
	case args[0] == "say" && len(args) == 2:
		return move{Say: last}, nil
	case args[0] == "run" && len(args) == 2:
		return move{Run: last}, nil
	case args[0] == "tool" && len(args) == 3:
		call := move{Tool: args[1]}
		err := json.Unmarshal([]byte(last), &call.Input)
		return call, err
	}
	return move{}, errors.New(instructions)
}
