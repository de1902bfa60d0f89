package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

const million = 1_000_000

// filled is a hub whose session, w, has n messages of 200 bytes, and that has n events
// and 200 units. Its mail is all unread on one thread, or else all acked on many.
func (b *bench) filled(engine string, n int, unread bool) *rig.Box {
	box := rig.NewBox(b).On(engine)
	box.Given(`{"session_id":"s","cwd":"/"}`).Run("parley", "hook", "claude", "UserPromptSubmit")
	box.Parley("unit", "rename", "u:1", "w")
	box.Parley("unit", "register", "--standing", "--handle", "me")
	for i := range 198 {
		box.Parley("unit", "register", "--handle", fmt.Sprint("s", i))
	}
	thread, acked := `'t' || ((i - 1) / 10)`, "1"
	if unread {
		thread, acked = `'t0'`, "0"
	}
	numbers := fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `, n)
	counts := func(thread, sender, group string) string {
		return `INSERT INTO tally SELECT 1, ` + thread + `, ` + sender + `, count(*), count(*) * (1 - ` + acked + `) FROM message ` + group + `;`
	}
	box.SQL(numbers + `INSERT INTO message SELECT i, 3, 0, 3, 1, ` + thread + `, '', 'A subject', '', '', '` + strings.Repeat("word ", 40) + `', '' FROM n;
		INSERT INTO delivery SELECT id, 1, 1, ` + acked + `, ` + acked + ` FROM message;
		INSERT INTO search (rowid, words) SELECT id, '§1 §3 a subject word n' || id FROM message;
		UPDATE parley SET indexed = (SELECT max(id) FROM message); INSERT INTO shown SELECT 1, 1, max(id) FROM message;` +
		counts(`''`, `0`, ``) + counts(`''`, `3`, ``) + counts(`thread`, `0`, `GROUP BY thread`) + counts(`thread`, `3`, `GROUP BY thread`) +
		numbers + `INSERT INTO event SELECT i + 1000, 1, 0, 's0', 1, 'host', 1, 'heartbeat', ` + thread + `, '', '{}' FROM n`)
	if engine == "postgres" {
		box.SQL(`ANALYZE`) // as the server would by itself, in time
	}
	box.Write("large", strings.Repeat("A line of a long log, number 12345.\n", 1<<20/36))
	return box
}

type verb struct {
	line  string // NEXT is a message that is sent for it
	floor string
}

// prepare gives the verb's box and arguments for one run.
func (v verb) prepare(box *rig.Box) (*rig.Box, []string) {
	line := strings.Replace(v.line, "BODY", strings.Repeat("x", 200), 1)
	if strings.Contains(line, "NEXT") {
		line = strings.Replace(line, "NEXT", box.Parley("mail", "send", "--to", "s1", "--body", "b").Text("id"), 1)
		return box.As("s1"), strings.Fields("parley " + line)
	}
	switch {
	case strings.Contains(line, "GRANT"):
		id := box.Person().Parley("decision", "issue", "--to", "s1", "--action", "a", "--target", "t", "--words", "Go.").Text("id")
		return box.As("s1"), strings.Fields("parley " + strings.Replace(line, "GRANT", id, 1))
	case strings.Contains(line, "LARGE"):
		id := box.Parley("mail", "send", "--to", "s1", "--body-file", "large").Text("id")
		return box.As("s1"), strings.Fields("parley " + strings.Replace(line, "LARGE", id, 1))
	case strings.HasPrefix(line, "hook"):
		return box.Given(`{"session_id":"s","cwd":"/"}`), strings.Fields("parley " + line)
	}
	return box.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s"), strings.Fields("parley " + line)
}

func (v verb) trial(box *rig.Box) trial {
	return func() time.Duration {
		box, argv := v.prepare(box)
		return running(box, argv...)()
	}
}

// syncs counts those of a run, over enough runs to take in the checkpoints.
func (v verb) syncs(box *rig.Box) string {
	if _, err := exec.LookPath("strace"); err != nil || v.floor != "F" || strings.Contains(box.Hub, "://") {
		return ""
	}
	const runs = 20
	count := 0
	for range runs {
		box, argv := v.prepare(box)
		count += strings.Count(box.Exits(0, append([]string{"strace", "-f", "-e", "trace=fsync,fdatasync"}, argv...)...).Stderr, "sync(")
	}
	return fmt.Sprintf("%.1f", float64(count)/runs)
}

func (b *bench) verbs(engine string) {
	hubs := []*rig.Box{b.filled(engine, 10, true), b.filled(engine, million, true), b.filled(engine, million, false)}
	table("Commands on "+engine, "Command", "At ten, ms", "Ratio", "1,000,000 unread", "1,000,000 acked", "Peak MB", "Output bytes", "Syncs")
	for _, v := range []verb{
		{"host-detect", "E"},
		{"hook claude PostToolUse", "E"},
		{"mail inbox --limit 10", "E"},
		{"mail inbox --unread --from s0 --limit 10", "E"},
		{"mail read m5", "E"},
		{"mail thread t0 --limit 10", "E"},
		{"mail search word subject --limit 10", "E"},
		{"event list --type heartbeat --task t0 --limit 10", "E"},
		{"decision list --pending", "E"},
		{"unit whoami", "E"},
		{"status", "E"},
		{"mail send --to s1 --body BODY", "F"},
		{"mail sent --limit 10", "E"},
		{"mail ack NEXT", "F"},
		{"mail reply m5 --body BODY", "F"},
		{"report --body BODY", "F"},
		{"event append --type heartbeat --task t0", "F"},
		{"decision use GRANT --action a --target t", "F"},
		{"mail send --to s1 --body-file large", "F"},
		{"mail read LARGE", "E"},
	} {
		rounds := map[bool]int{true: 101, false: 21}[engine == "sqlite" && !strings.Contains(strings.ToLower(v.line), "large")]
		floor := map[string]trial{"E": floorE(hubs[0]), "F": floorF(hubs[0])}[v.floor]
		ms := medians(rounds, floor, v.trial(hubs[0]), v.trial(hubs[1]), v.trial(hubs[2]))
		box, argv := v.prepare(hubs[1])
		peak, _ := strconv.Atoi(box.Run(append([]string{"peak"}, argv...)...))
		box, argv = v.prepare(hubs[0])
		row("`%s` | %.2f | %.1f %s | %.2f × | %.2f × | %d | %d | %s",
			v.line, ms[1], ms[1]/ms[0], v.floor, ms[2]/ms[1], ms[3]/ms[1], peak/1000, len(box.Run(argv...)), v.syncs(hubs[0]))
	}
	b.tools(engine, hubs[0], hubs[1])
	b.top(engine, hubs[1])
}

func (b *bench) tools(engine string, hubs ...*rig.Box) {
	table("MCP tools on "+engine, "Tool", "At ten, ms", "At 1,000,000, ms")
	ctx := context.Background()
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
