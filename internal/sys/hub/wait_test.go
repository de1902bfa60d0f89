package hub_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

// drain waits until a subscription has been quiet for a moment.
func drain(signals <-chan struct{}) {
	for {
		select {
		case <-signals:
		case <-time.After(500 * time.Millisecond):
			return
		}
	}
}

func TestEverySubscriberHearsOfACommit(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		writer := hubtest.Open(t, location, withNotes)
		h := hubtest.Open(t, location, withNotes, hub.NoPolling())
		brief, unsubscribe := context.WithCancel(t.Context())
		h.Subscribe(brief)
		first := h.Subscribe(t.Context())
		second := h.Subscribe(t.Context())
		unsubscribe()
		drain(first)
		drain(second)

		rig.Must(t, writer.Write(t.Context(), addNote))
		await(t, "the first signal", first)
		await(t, "the second signal", second)
	})
}

func TestSubscribersShareOnePipe(t *testing.T) {
	location := hubtest.SQLite(t)
	h := hubtest.Open(t, location)
	countPipes := func() int {
		pipes, err := os.ReadDir(filepath.Join(location, "waiters"))
		rig.Must(t, err)
		return len(pipes)
	}
	ctx, unsubscribe := context.WithCancel(t.Context())
	for range 10 {
		h.Subscribe(ctx)
	}
	if count := countPipes(); count != 1 {
		t.Errorf("there are %d pipes", count)
	}
	unsubscribe()
	rig.Eventually(t, "the pipe is removed", func() bool { return countPipes() == 0 })
}

func TestAMailWaiterIsWokenOnlyByItsMailbox(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		h := hubtest.Open(t, location, withNotes, hub.NoPolling())
		anyCommit := h.Subscribe(t.Context())
		drain(anyCommit)
		var looks atomic.Int64
		waiting := inBackground(func() error {
			return h.Wait(t.Context(), func(tx *hub.Tx) (bool, error) {
				defer looks.Add(1)
				tx.Concerns(7)
				return hasNotes(tx)
			})
		})
		rig.Eventually(t, "the waiter has subscribed", func() bool { return looks.Load() == 2 })
		writeTo := func(mailbox int64) {
			rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
				tx.Concerns(mailbox)
				return addNote(tx)
			}))
		}

		writeTo(70)
		drain(anyCommit)
		if looks.Load() != 2 {
			t.Fatal("another mailbox woke the waiter")
		}
		writeTo(7)
		rig.Must(t, await(t, "the waiter", waiting))
	})
}

func TestADeadlineThatHasPassedAllowsOneRead(t *testing.T) {
	eachWithNotes(t, func(t *testing.T, h *hub.Hub) {
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		wantError(t, h.Wait(ctx, hasNotes), context.DeadlineExceeded)
		rig.Must(t, h.Write(t.Context(), addNote))
		rig.Must(t, h.Wait(ctx, hasNotes))
	})
}
