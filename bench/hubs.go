package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// payload is what the hooks of the session w are given.
const payload = `{"session_id":"s","cwd":"/"}`

const million = 1_000_000

// mailState is how the mail of a filled hub stands.
type mailState int

const (
	allUnread mailState = iota // on one thread
	allAcked                   // on threads of ten messages
)

// filled is a hub whose session, w, has n messages of 200 bytes, and that has n events
// and 200 units, of which s2 is s1's child, and n/50 that have exited.
func (b *bench) filled(engine string, n int, state mailState) *rig.Box {
	box := rig.NewBox(b).On(engine)
	registerUnits(box)
	thread := `'t' || ((i - 1) / 10)`
	acked := "1"
	if state == allUnread {
		thread = `'t0'`
		acked = "0"
	}
	numbers := fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `, n)
	counts := func(thread, sender, group string) string {
		return `INSERT INTO mailbox_count SELECT 1, ` + thread + `, ` + sender +
			`, count(*), count(*) * (1 - ` + acked + `) FROM message ` + group + `;`
	}
	body := strings.Repeat("word ", 40)
	box.SQL(numbers + `INSERT INTO message SELECT i, 3, 0, 3, 1, ` + thread + `, '', 'A subject', '', '', '` + body + `', '', '', '' FROM n;
		INSERT INTO delivery SELECT id, 1, 1, ` + acked + `, ` + acked + ` FROM message;
		INSERT INTO search (rowid, words) SELECT id, '§1 §3 a subject word n' || id FROM message;
		INSERT INTO shown SELECT 1, 1, max(id) FROM message;
		UPDATE unit SET parent = 4 WHERE handle = 's2';` +
		counts(`''`, `0`, ``) + counts(`''`, `3`, ``) + counts(`thread`, `0`, `GROUP BY thread`) + counts(`thread`, `3`, `GROUP BY thread`) +
		numbers + `INSERT INTO event SELECT i + 1000, 1, 0, 's0', 1, 'host', 1, 'heartbeat', ` + thread + `, '', '{}', '' FROM n`)
	box.SQL(numbers + fmt.Sprintf(
		`INSERT INTO unit SELECT i + 200, 'past' || i, 'past' || i, '', kind, 'released', parent, claimant, harness, '', attended,
		'exited', since, detail, incarnation, intro_sent, dir, '', runner, pane, channel, hooked, 0, last_user_prompt, thread, owes_report,
		worktree, 0, FALSE, 0, '', '', 'closed', -1, 0, 0, FALSE, 0, repository
		FROM n, unit WHERE id = 1 AND i <= %d; INSERT INTO progress SELECT id, 't', 'p', '', 1 FROM unit WHERE id > 200`, n/50))
	if engine == "postgres" {
		box.SQL(`ANALYZE`) // as the server would by itself, in time
	}
	writeLargeBody(box)
	return box
}

// registerUnits makes the session w, the owner me, and the scripts s0 to s197.
func registerUnits(box *rig.Box) {
	box.Given(payload).Run("parley", "hook", "claude", "UserPromptSubmit")
	box.Parley("unit", "rename", "u:1", "w")
	box.Parley("unit", "register", "--standing", "--handle", "me")
	for i := range 198 {
		box.Parley("unit", "register", "--handle", fmt.Sprint("s", i))
	}
}

func writeLargeBody(box *rig.Box) {
	box.Write("large", strings.Repeat("A line of a long log, number 12345.\n", 1<<20/36))
}

func engineTitle(engine string) string {
	if engine == "postgres" {
		return "PostgreSQL"
	}
	return "SQLite"
}

// upkeep times the commands that go through a whole hub, once each.
func (b *bench) upkeep() {
	table("A whole hub", "Command", "Engine", "At ten, ms", "At 1,000,000, s", "Peak MB")
	for _, engine := range rig.Engines {
		hubs := []*rig.Box{b.filled(engine, 10, allAcked), b.filled(engine, million, allAcked)}
		for _, line := range []string{"hub check", "hub export", "hub import", "unit prune", "hub prune --older-than 1d"} {
			var took []time.Duration
			var peak int
			for _, box := range hubs {
				if line == "hub import" {
					box.Run("sh", "-c", "parley hub export >export")
					box = box.On(engine)
					box.Prefix = []string{"sh", "-c", `exec "$@" <export`, "sh"}
				}
				took = append(took, elapsed(func() { peak = peakMB(box, strings.Fields("parley "+line)...) }))
			}
			row("`%s` | %s | %d | %.1f | %d", line, engineTitle(engine), took[0].Milliseconds(), took[1].Seconds(), peak)
		}
	}
}
