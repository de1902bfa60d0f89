package usage

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// transcript is a file whose messages count for a unit.
type transcript struct {
	path string
	unit unit.ID
	// since is when the unit took up the conversation, in Unix milliseconds by its own machine's
	// clock. Older messages were inherited, as by a fork, and are not its cost.
	since int64
	// readTo is the offset up to which it has been counted.
	readTo      int64
	isSubagents bool
}

// Follow has a unit count what is added to a transcript from now on, unless it does so already.
func Follow(tx *hub.Tx, id unit.ID, path string) error {
	if !filepath.IsAbs(path) {
		return nil
	}
	return tx.Exec(`INSERT INTO transcript (path, unit, since, read_to, subagent) VALUES ($1, $2, $3, $4, FALSE)
		ON CONFLICT (path) DO UPDATE SET unit = $2 WHERE transcript.unit <> $2`, path, id, time.Now().UnixMilli(), harness.SizeOf(path))
}

func loadTranscripts(ctx context.Context, h *hub.Hub, ids ...unit.ID) ([]transcript, error) {
	scan := func(row hub.Row) (transcript, error) {
		var t transcript
		err := row.Scan(&t.path, &t.unit, &t.since, &t.readTo, &t.isSubagents)
		return t, err
	}
	return hub.ReadValue(ctx, h, func(tx *hub.Tx) ([]transcript, error) {
		return hub.All(tx, scan, `SELECT path, unit, since, read_to, subagent FROM transcript WHERE `+hub.In(`unit`, ids))
	})
}

func ledgerOf(u unit.Unit) harness.Ledger {
	h, _ := harness.Find(config.Config{}, u.Harness) // A harness of the user's own has no transcripts.
	return h.Ledger
}

// Refresh brings a session's count up to date, in mid-turn too, and after it has exited. If nothing
// is new, it writes nothing. It can do nothing for a unit on another machine.
func Refresh(ctx context.Context, h *hub.Hub, u unit.Unit) error {
	return RefreshAll(ctx, h, []unit.Unit{u})
}

// RefreshAll is Refresh for several units.
func RefreshAll(ctx context.Context, h *hub.Hub, units []unit.Unit) error {
	local := map[unit.ID]unit.Unit{}
	var ids []unit.ID
	for _, u := range units {
		if u.Harness != "" && u.Kind != unit.OneShot && !u.Elsewhere() {
			local[u.ID] = u
			ids = append(ids, u.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	transcripts, err := loadTranscripts(ctx, h, ids...)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, t := range transcripts {
		known[t.path] = true
	}
	for len(transcripts) > 0 {
		t := transcripts[0]
		subagents, err := t.catchUp(ctx, h, local[t.unit])
		if err != nil {
			return err
		}
		transcripts = transcripts[1:]
		for _, path := range subagents {
			if !known[path] && !t.inherited(path) {
				known[path] = true
				transcripts = append(transcripts, t.subagentAt(path))
			}
		}
	}
	return nil
}

// inherited reports whether a subagent's transcript was finished before the unit took up the
// conversation. A long one may have gigabytes of those, none of which counts.
func (t transcript) inherited(path string) bool {
	const coarsestFileClock = 2 * time.Second
	return harness.ChangedAt(path).Add(coarsestFileClock).UnixMilli() < t.since
}

func (t transcript) subagentAt(path string) transcript {
	return transcript{path: path, unit: t.unit, since: t.since, isSubagents: true}
}

// catchUp counts the rest of a transcript, and gives the paths of its subagents'.
func (t transcript) catchUp(ctx context.Context, h *hub.Hub, u unit.Unit) (subagents []string, err error) {
	ledger := ledgerOf(u)
	if !t.isSubagents {
		subagents = ledger.Subagents(t.path)
	}
	for {
		chunk := ledger.ReadFrom(t.path, t.readTo)
		if chunk.Next == t.readTo {
			return subagents, nil
		}
		t.readTo = chunk.Next
		// A write that a power cut undoes is made again, from the offset that was lost with it.
		if err := h.WriteNoSync(ctx, func(tx *hub.Tx) error { return t.store(tx, u, chunk) }); err != nil {
			return nil, err
		}
		subagents = append(subagents, chunk.Subagents...)
		if !chunk.HasMore {
			return subagents, nil
		}
	}
}

// store records a chunk. A slower process may set the offset back, which costs only a second reading.
func (t transcript) store(tx *hub.Tx, u unit.Unit, chunk harness.Chunk) error {
	const insert = `INSERT INTO transcript (path, unit, since, read_to, subagent) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (path) `
	for _, path := range chunk.Subagents { // The line that names one is not read again.
		if err := tx.Exec(insert+`DO NOTHING`, path, t.unit, t.since, 0, true); err != nil {
			return err
		}
	}
	if err := tx.Exec(insert+`DO UPDATE SET unit = $2, read_to = $4`, t.path, t.unit, t.since, t.readTo, t.isSubagents); err != nil {
		return err
	}
	isInherited := func(m harness.Message) bool { return !m.At.IsZero() && m.At.UnixMilli() < t.since }
	return Count(tx, u, slices.DeleteFunc(slices.Clone(chunk.Messages), isInherited)...)
}

// LastOutcome says how a session's latest turn stands, as far as its transcripts show.
func LastOutcome(ctx context.Context, h *hub.Hub, u unit.Unit) (harness.Outcome, error) {
	if u.Elsewhere() {
		return harness.Outcome{}, nil
	}
	transcripts, err := loadTranscripts(ctx, h, u.ID)
	if err != nil {
		return harness.Outcome{}, err
	}
	var newest transcript
	var newestChange time.Time
	for _, t := range transcripts {
		if changed := harness.ChangedAt(t.path); !t.isSubagents && changed.After(newestChange) {
			newest = t
			newestChange = changed
		}
	}
	outcome := ledgerOf(u).Outcome(newest.path)
	if outcome.At.UnixMilli() < newest.since {
		return harness.Outcome{}, nil
	}
	return outcome, nil
}
