package usage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/unit"
)

// session is a unit of Claude Code, with a directory for its transcripts.
type session struct {
	*testing.T
	hub  *hub.Hub
	unit unit.Unit
	dir  string
}

func eachSession(t *testing.T, test func(s session)) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		dir := filepath.Join(t.TempDir(), "[app]")
		test(session{T: t, hub: h, unit: unit.Unit{ID: 1, Kind: unit.Session, Harness: "claude"}, dir: dir})
	})
}

func answerAt(at time.Time, id string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"id":%q,"usage":{"output_tokens":%d}}}`+"\n",
		at.Format(time.RFC3339Nano), id, output)
}

func answer(id string, output int) string { return answerAt(time.Now(), id, output) }

func (s session) add(name string, lines ...string) {
	path := filepath.Join(s.dir, name)
	rig.Must(s, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	rig.Must(s, err)
	defer file.Close()
	_, err = file.WriteString(strings.Join(lines, ""))
	rig.Must(s, err)
}

func (s session) follow(name string) {
	rig.Must(s, s.hub.Write(s.Context(), func(tx *hub.Tx) error { return Follow(tx, s.unit.ID, filepath.Join(s.dir, name)) }))
}

// want refreshes the count from several readers at once, and checks it.
func (s session) want(tokens int64) {
	s.Helper()
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			if err := Refresh(s.Context(), s.hub, s.unit); err != nil {
				s.Error(err)
			}
		})
	}
	readers.Wait()
	rig.Must(s, s.hub.Read(s.Context(), func(tx *hub.Tx) error {
		totals, err := Of(tx, s.unit.ID)
		if got := totals[s.unit.ID].Tokens(); got != tokens {
			s.Errorf("it has %d tokens, and not %d", got, tokens)
		}
		return err
	}))
}

func TestEachMessageCountsOnce(t *testing.T) {
	eachSession(t, func(s session) {
		s.add("a.jsonl", answer("before parley", 1000))
		s.follow("a.jsonl")
		first := answer("1", 5)
		second := answer("2", 20)
		s.add("a.jsonl", answer("1", 1), first, "not JSON\n", second[:30])
		s.want(5)
		s.add("a.jsonl", second[30:], first)
		s.add("a/subagents/agent-1.jsonl", first, answer("3", 100))
		s.want(125)

		s.follow("fork.jsonl")
		s.add("fork.jsonl", answerAt(time.Now().Add(-time.Hour), "inherited", 1000), first, second, answer("4", 300))
		s.want(425)

		s.follow("a.jsonl")
		rig.Must(s, os.Remove(filepath.Join(s.dir, "a.jsonl")))
		s.want(425)
		s.add("a.jsonl", first, answer("rewritten", 2))
		s.want(427)
	})
}

func TestAConversationCountsForWhoeverHasItNow(t *testing.T) {
	eachSession(t, func(s session) {
		s.follow("a.jsonl")
		s.add("a.jsonl", answer("1", 5))
		s.want(5)
		next := s
		next.unit.ID = 2
		next.follow("a.jsonl")
		s.add("a.jsonl", answer("2", 20))
		s.want(5)
		next.want(20)
	})
}

func TestEarlierSubagentsAreNotReadUntilTheyGoOn(t *testing.T) {
	eachSession(t, func(s session) {
		const name = "a/subagents/agent-1.jsonl"
		earlier := time.Now().Add(-time.Hour)
		s.add(name, answerAt(earlier, "1", 1000))
		rig.Must(s, os.Chtimes(filepath.Join(s.dir, name), earlier, earlier))
		s.follow("a.jsonl")
		s.want(0)
		transcripts, err := loadTranscripts(s.Context(), s.hub, s.unit.ID)
		if err != nil || len(transcripts) != 1 {
			s.Errorf("it has read %v: %v", transcripts, err)
		}
		s.add(name, answer("2", 5))
		s.want(5)
	})
}

func TestOddTranscriptsDoNoHarm(t *testing.T) {
	eachSession(t, func(s session) {
		s.follow("a.jsonl")
		s.add("a.jsonl", strings.Repeat("x", 17<<20), "\n", answer("negative", -5), answer("huge", 1<<62), answer("1", 5))
		rig.Must(s, syscall.Mkfifo(filepath.Join(s.dir, "pipe.jsonl"), 0o600))
		rig.Must(s, os.Symlink("/dev/zero", filepath.Join(s.dir, "device.jsonl")))
		s.follow("pipe.jsonl")
		s.follow("device.jsonl")
		s.want(5)
		_, err := LastOutcome(s.Context(), s.hub, s.unit)
		rig.Must(s, err)
	})
}

func TestPruningKeepsTheTotal(t *testing.T) {
	eachSession(t, func(s session) {
		s.follow("a.jsonl")
		s.add("a.jsonl", answer("1", 5))
		s.want(5)
		rig.Must(s, Prune(s.Context(), s.hub, 0))
		s.add("a.jsonl", answer("unfollowed", 20))
		s.want(5)
		s.follow("a.jsonl")
		s.add("a.jsonl", answer("2", 100))
		s.want(105)
	})
}
