package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

func (b *bench) tools(engine string, hubs ...*rig.Box) {
	table("MCP tools on "+engine, "Tool", "At ten, ms", "At 1,000,000, ms")
	ctx := context.Background()
	cover("parley", "mcp")
	var sessions []*mcp.ClientSession
	for _, box := range hubs {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: box.Command(ctx, "parley", "mcp")}, nil)
		rig.Must(b, err)
		defer session.Close()
		sessions = append(sessions, session)
	}
	for _, call := range [][2]string{
		{"mail_inbox", `{"limit":10}`},
		{"mail_read", `{"id":"m5"}`},
		{"who", `{}`},
		{"status", `{}`},
		{"events", `{"limit":10}`},
		{"mail_send", `{"to":["s1"],"body":"b"}`},
		{"report", `{"body":"b"}`},
		{"mail_ack", `{"ids":["ID"]}`},
		{"decision_use", `{"id":"ID","action":"a","target":"t"}`},
	} {
		var trials []trial
		for i, session := range sessions {
			trials = append(trials, func() time.Duration {
				arguments := call[1]
				if before := map[string]string{"mail_ack": "mail send --to w --body b", "decision_use": "decision issue --to w --action a --target t --words Go"}[call[0]]; before != "" {
					arguments = strings.Replace(arguments, "ID", hubs[i].Person().Parley(strings.Fields(before)...).Text("id"), 1)
				}
				return timed(func() {
					result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call[0], Arguments: rig.ParseJSON(arguments).Value})
					if rig.Must(b, err); result.IsError {
						b.Fatal(result.Content[0])
					}
				})()
			})
		}
		ms := medians(21, trials...)
		row("`%s` | %.2f | %.2f", call[0], ms[0], ms[1])
	}
}

func (b *bench) top(engine string, box *rig.Box) {
	// The million messages become the owner's.
	box.SQL(`UPDATE unit SET kind = 'script' WHERE id = 2; UPDATE unit SET kind = 'owner' WHERE id = 1`)
	box.Pane("sleep", "600") // It keeps the server up.
	cover("parley", "top")
	var pane string
	opening := func(argv ...string) trial {
		return func() time.Duration {
			box.Try("tmux", "kill-pane", "-t", pane)
			return timed(func() {
				for pane = box.Pane(argv...); !strings.Contains(box.Screen(pane), "Inbox of"); {
					time.Sleep(time.Millisecond)
				}
			})()
		}
	}
	pane = box.Pane("sleep", "600")
	ms := medians(7, opening("sh", "-c", "echo Inbox of; sleep 600"), opening("parley", "top"))
	pid, _ := strconv.Atoi(box.Run("tmux", "display", "-p", "-t", pane, "#{pane_pid}"))
	fmt.Printf("\n`top` on %s opens on 1,000,000 messages in %.0f ms more than a shell's echo, and idles at %.2f%% of a core.\n", engine, ms[1]-ms[0], cpuShare(pid))
}
