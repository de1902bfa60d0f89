package hub_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

func TestAFailedWriteStoresNothing(t *testing.T) {
	eachWithNotes(t, func(t *testing.T, h *hub.Hub) {
		refused := errors.New("refused")
		wantError(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, addNote(tx))
			rig.Must(t, addNote(tx))
			return refused
		}), refused)
		wantNotes(t, h, 0)
	})
}

func TestAnIgnoredErrorStillFailsTheTransaction(t *testing.T) {
	eachWithNotes(t, func(t *testing.T, h *hub.Hub) {
		for _, then := range []func(*hub.Tx) error{doNothing, addNote} {
			var seen *hub.Tx
			err := h.Write(t.Context(), func(tx *hub.Tx) error {
				seen = tx
				_ = tx.Exec(insertNote, 1, "first")
				_ = tx.Exec(insertNote, 1, "duplicate")
				_ = then(tx)
				return nil
			})
			if !seen.Violated(err) {
				t.Errorf("got %v, want a violated key", err)
			}
			wantNotes(t, h, 0)
		}
	})
}

func TestStatementsRunInOrderWithTheValuesTheyWereGiven(t *testing.T) {
	eachWithNotes(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			var id int64
			for id = 1; id <= 250; id++ {
				rig.Must(t, tx.Exec(insertNote, &id, "a;b"))
			}
			rig.Must(t, tx.Exec(`DELETE FROM note WHERE id = 1; DELETE FROM note WHERE id = 2`))
			rig.Must(t, tx.Exec(`DELETE FROM note WHERE id = $1`, 3))
			deleted, err := tx.Change(`DELETE FROM note WHERE id <= $1`, 10)
			if deleted != 7 {
				t.Errorf("it deleted %d rows", deleted)
			}
			return err
		}))
		wantNotes(t, h, 240)
	})
}

func TestBatchAndRow(t *testing.T) {
	eachWithNotes(t, func(t *testing.T, h *hub.Hub) {
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, tx.Exec(`INSERT INTO note VALUES (1, 'a'), (2, 'b'), (3, 'c')`))
			var got []string
			collect := func(row hub.Row) error {
				body, err := hub.Value[string](row)
				got = append(got, body)
				return err
			}
			rig.Must(t, tx.Batch(
				hub.Query{SQL: `SELECT body FROM note WHERE id > $1 ORDER BY id`, Args: hub.Args{1}, Each: collect},
				hub.Query{SQL: `SELECT body FROM note WHERE ` + hub.In("id", []int64{}), Each: collect},
				hub.Query{SQL: `SELECT body FROM note ORDER BY id` + hub.Limit(1), Each: collect},
			))
			stop := errors.New("stop")
			wantError(t, tx.Batch(
				hub.Query{SQL: `SELECT body FROM note`, Each: func(hub.Row) error { return stop }},
				hub.Query{SQL: `SELECT body FROM note`, Each: collect},
			), stop)
			if !slices.Equal(got, []string{"b", "c", "a"}) {
				t.Errorf("got %q", got)
			}
			found, err := hub.Found(tx.Row(`SELECT id FROM note WHERE id = 9`).Scan(new(int)))
			if found {
				t.Error("it found a row that is not there")
			}
			return err
		}))
		wantNotes(t, h, 3)
	})
}

func TestWritersTakeTurns(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		var writers sync.WaitGroup
		for range 3 {
			h, err := hub.Open(t.Context(), location, withNotes)
			rig.Must(t, err)
			defer h.Close()
			for range 8 {
				writers.Go(func() {
					if err := h.WriteNoSync(t.Context(), addNote); err != nil {
						t.Error(err)
					}
				})
			}
		}
		writers.Wait()
		wantNotes(t, hubtest.Open(t, location, withNotes), 24)
	})
}

func TestAWaitForTheLockEndsCleanly(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		holder := hubtest.Open(t, location, withNotes)
		h := hubtest.Open(t, location, withNotes, hub.ShortTimeouts())
		release := holdWrite(t, holder, doNothing)

		interrupt := errors.New("interrupted")
		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(50*time.Millisecond, func() { cancel(interrupt) })
		err := h.Write(ctx, addNote)
		wantError(t, err, context.Canceled)
		wantError(t, err, interrupt)

		wantFault(t, h.Write(t.Context(), addNote), fault.Unconfirmed, "holds the write lock")
		wantNotes(t, h, 0)

		// The abandoned waits must not keep the lock when it reaches them.
		release()
		rig.Must(t, holder.Write(t.Context(), addNote))
		rig.Must(t, h.Write(t.Context(), addNote))
		wantNotes(t, h, 2)
	})
}
