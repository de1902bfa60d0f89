package e2e

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// Cursor gives a hook its payload by appending a here-document to the command. It runs
// the hooks in Claude Code's settings too.
func TestHooksReadAnAppendedHereDocument(t *testing.T) {
	b := rig.NewBox(t)
	b.Parley("init", "--owner", "me", "--harness", "cursor,claude")
	for name, command := range map[string]string{
		"cursor": rig.ParseJSON(b.Read("~/.cursor/hooks.json")).Text("hooks.sessionStart.0.command"),
		"claude": rig.ParseJSON(b.Read("~/.claude/settings.json")).Text("hooks.SessionStart.0.hooks.0.command"),
	} {
		b.Run("sh", "-c", command+` <<'END'`+"\n"+`{"session_id":"of-`+name+`","cwd":"/src/app"}`+"\nEND\n")
		rig.Contains(t, b.Try("parley", "doctor").Stdout, name+": hooks last fired")
	}
}

func TestAHookGivesUpOnInputThatNeverEnds(t *testing.T) {
	b := rig.NewBox(t)
	input, writer, err := os.Pipe()
	rig.Must(t, err)
	defer input.Close()
	defer writer.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var stderr strings.Builder
	hook := b.Command(ctx, "parley", "hook", "cursor", "stop")
	hook.Stdin = input
	hook.Stderr = &stderr
	rig.Must(t, hook.Run())
	rig.WantNoCrash(t, "the hook", stderr.String())
	rig.Contains(t, stderr.String(), "input did not end")
}
