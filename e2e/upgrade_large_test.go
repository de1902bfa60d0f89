package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

// fillOldHub gives a hub of format 1 the units w, peer and sender, and then n events, n acked
// messages from sender to w in threads of ten, and a unit that has exited for every 50 of them.
func fillOldHub(b *rig.Box, n int) {
	for _, handle := range []string{"w", "peer", "sender"} {
		b.Parley("unit", "register", "--handle", handle)
	}
	numbers := fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `, n)
	body := strings.Repeat("word ", 40)
	statements := []string{
		numbers + `INSERT INTO message SELECT i, 3, 0, 3, 1, 't' || ((i - 1) / 10), '', 'A subject', '', '', '` + body + `', '' FROM n`,
		`INSERT INTO delivery SELECT id, 1, 1, 1, 1 FROM message`,
		`INSERT INTO search (rowid, words) SELECT id, '§1 §3 a subject word n' || id FROM message`,
		`UPDATE parley SET indexed = (SELECT max(id) FROM message)`,
		`INSERT INTO shown SELECT 1, 1, max(id) FROM message`,
		`INSERT INTO tally SELECT 1, '', 0, count(*), 0 FROM message`,
		`INSERT INTO tally SELECT 1, '', 3, count(*), 0 FROM message`,
		`INSERT INTO tally SELECT 1, thread, 0, count(*), 0 FROM message GROUP BY thread`,
		`INSERT INTO tally SELECT 1, thread, 3, count(*), 0 FROM message GROUP BY thread`,
		`INSERT INTO event SELECT id + 1000, 1, 0, 'sender', 1, 'host', 1, 'heartbeat', thread, '', '{}' FROM message`,
		`INSERT INTO unit SELECT m.id + 3, 'past' || m.id, 'past' || m.id, '', 'session', 'released', 3, 0, 'bot', '', attended,
			'exited', since, '', 1, oriented, dir, '', '', '', '', hooked, 0, '', '', unreported, ''
			FROM message m, unit u WHERE u.id = 1 AND m.id % 50 = 0`,
	}
	db := b.Database()
	defer db.Close()
	if hub.IsURL(b.Hub) {
		statements = append(statements, `ANALYZE`) // The server would do so by itself, in time.
	}
	for _, statement := range statements {
		_, err := db.Exec(statement)
		rig.Must(b.T, err)
	}
}

// Each kill comes a little later than the last, until a migration has had the time to finish.
func TestUpgradeSurvivesAKilledMigration(t *testing.T) {
	const messages = 20_000
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		fillOldHub(b, messages)
		// The migration rewrites wake-ups. With this many, that is most of the command's time.
		_, err := b.Database().Exec(`INSERT INTO ring SELECT 1, m.id || '-' || u.id, 'bell', 'sender', '', '', 1, 1, 1
			FROM message m, unit u WHERE u.id <= 3`)
		rig.Must(t, err)
		b.Upgrade()

		undone := 0
		for after := 5 * time.Millisecond; ; after += after / 2 {
			job := b.Start("parley", "unit", "who")
			wasKilled := job.Interrupt(rig.Interruption{Signal: syscall.SIGKILL, After: after})
			if result := job.Wait(); !wasKilled && result.Code != 0 {
				t.Fatalf("the migration failed: %s", result)
			}
			old := b.As("w").Try(rig.OldParley, "--format=json", "mail", "inbox", "--limit", "1")
			if strings.Contains(old.Stderr, refusedAsNewer) {
				break
			}
			if old.Code != 0 || !wasKilled {
				t.Fatalf("after %s the hub is neither as it was nor migrated: %s", after, old)
			}
			undone++
		}
		if undone == 0 {
			t.Fatal("no migration was killed")
		}
		t.Logf("%d kills left the hub as it was", undone)
		b.Parley("hub", "check").Want(t, fmt.Sprint("messages=", messages))
	})
}

// steadySenders send mail to peer without a pause, with whichever parley is installed.
type steadySenders struct {
	*rig.Box
	mu sync.Mutex
	// confirmed maps the body of each message that was confirmed to its id.
	confirmed map[string]string
	slowest   time.Duration
}

func (s *steadySenders) send(ctx context.Context, sender int) {
	for i := 0; ctx.Err() == nil; i++ {
		body := fmt.Sprintf("%d-%d", sender, i)
		start := time.Now()
		result := s.As("sender").Try("parley", "--format=json", "mail", "send", "--to", "peer", "--body", body)
		if result.Code != 0 {
			if !oldReleaseStopped.MatchString(result.Stderr) {
				s.T.Errorf("sending %s: %s", body, result)
			}
			continue
		}
		s.mu.Lock()
		s.confirmed[body] = rig.ParseJSON(result.Stdout).Text("id")
		s.slowest = max(s.slowest, time.Since(start))
		s.mu.Unlock()
	}
}

func (s *steadySenders) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.confirmed)
}

func (s *steadySenders) awaitMore() {
	target := s.count() + 20
	rig.Eventually(s.T, "more mail is confirmed", func() bool { return s.count() >= target })
}

func TestStressUpgradeOfABusyHub(t *testing.T) {
	messages := scale(20_000, 1_000_000)
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		fillOldHub(b, messages)
		senders := &steadySenders{Box: b, confirmed: map[string]string{}}
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		for sender := range 4 {
			running.Go(func() { senders.send(ctx, sender) })
		}
		senders.awaitMore()
		b.Upgrade()
		start := time.Now()
		b.Parley("unit", "who")
		firstCommand := time.Since(start)
		senders.awaitMore()
		stop()
		running.Wait()
		t.Logf("with %d messages, the first command took %s, and the slowest send %s", messages, firstCommand, senders.slowest)

		stored := b.As("peer").Parley("mail", "inbox", "--limit", "1000000").List("messages")
		for _, message := range stored {
			if id := senders.confirmed[message.Text("body")]; id != message.Text("id") {
				t.Errorf("%v is stored, but was confirmed as %q", message.Value, id)
			}
		}
		if len(stored) != senders.count() {
			t.Errorf("%d messages were confirmed, and %d are stored", senders.count(), len(stored))
		}
		b.Parley("hub", "check").Want(t, fmt.Sprint("messages=", float64(messages+len(stored))))
	})
}
