package hub_test

import (
	"context"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

func openThroughProxy(t *testing.T, opts ...hub.Option) (*hub.Hub, *rig.Proxy) {
	proxy := rig.StartProxy(t, hubtest.Postgres(t), 0)
	return hubtest.Open(t, proxy.URL, append(opts, withNotes)...), proxy
}

func TestRoundTrips(t *testing.T) {
	location := hubtest.Postgres(t)
	hubtest.Open(t, location, withNotes)
	proxy := rig.StartProxy(t, location, 200*time.Millisecond)
	h, err := hub.Open(t.Context(), proxy.URL, withNotes)
	rig.Must(t, err)
	defer h.Close()
	if trips := proxy.RoundTrips(); trips != 1 {
		t.Errorf("Open took %d round trips, and connecting takes 1", trips)
	}

	readTwice := func(tx *hub.Tx) error {
		return tx.Batch(hub.NextIDQuery("note", new(int64)), hub.NextIDQuery("note", new(int64)))
	}
	addTwo := func(tx *hub.Tx) error {
		rig.Must(t, addNote(tx))
		rig.Must(t, addNote(tx))
		return tx.Exec(`UPDATE note SET body = $1`, "changed")
	}
	for _, step := range []struct {
		name     string
		transact func(context.Context, func(*hub.Tx) error) error
		fn       func(*hub.Tx) error
		want     int
	}{
		{"a first read of one batch", h.Read, readTwice, 2},
		{"a write that changes nothing", h.Write, readTwice, 2},
		{"a write with two queries and three statements", h.Write, addTwo, 4},
		{"a read after a commit", h.Read, readTwice, 2},
	} {
		before := proxy.RoundTrips()
		rig.Must(t, step.transact(t.Context(), step.fn))
		if trips := proxy.RoundTrips() - before; trips != step.want {
			t.Errorf("%s took %d round trips, want %d", step.name, trips, step.want)
		}
	}
}

func TestAProcessOpensAtMostFourConnections(t *testing.T) {
	h, proxy := openThroughProxy(t)
	var waiters []<-chan error
	for range 32 {
		h.Subscribe(t.Context())
		waiters = append(waiters, inBackground(func() error { return h.Wait(t.Context(), hasNotes) }))
	}
	time.Sleep(200 * time.Millisecond)
	rig.Must(t, h.Write(t.Context(), addNote))
	for _, waiter := range waiters {
		rig.Must(t, await(t, "a waiter", waiter))
	}
	for range 5 {
		round, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		wantError(t, h.Wait(round, func(*hub.Tx) (bool, error) { return false, nil }), context.DeadlineExceeded)
		cancel()
	}
	if opened := proxy.Connections(); opened > 4 {
		t.Errorf("it opened %d connections", opened)
	}
}

func TestLostConnectionsAreReplaced(t *testing.T) {
	for name, lose := range map[string]func(*rig.Proxy){"closed": (*rig.Proxy).Cut, "silent": (*rig.Proxy).Freeze} {
		t.Run(name, func(t *testing.T) {
			h, proxy := openThroughProxy(t, hub.ShortTimeouts())
			signals := h.Subscribe(t.Context())
			await(t, "the first connection", signals)
			lose(proxy)
			await(t, "the reconnection", signals)
			rig.Must(t, h.Write(t.Context(), addNote))
			await(t, "the commit's signal", signals)
		})
	}
}

func TestACallToASilentServerEnds(t *testing.T) {
	t.Run("at its own deadline", func(t *testing.T) {
		h, proxy := openThroughProxy(t, hub.ShortTimeouts())
		wantFault(t, h.Read(t.Context(), func(tx *hub.Tx) error {
			proxy.Freeze()
			_, err := countNotes(tx)
			return err
		}), fault.Unconfirmed, "cannot reach the hub")
	})
	t.Run("in doubt, if it is the commit", func(t *testing.T) {
		h, proxy := openThroughProxy(t, hub.ShortTimeouts())
		wantFault(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			proxy.Freeze()
			return tx.Exec(insertNote, 1, "text")
		}), fault.Unconfirmed, "may or may not be stored")
	})
	t.Run("at a waiter's deadline", func(t *testing.T) {
		h, proxy := openThroughProxy(t)
		proxy.Freeze()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		wantFault(t, h.Wait(ctx, hasNotes), fault.Unconfirmed, "did not answer in time")
	})
	t.Run("when a waiter is cancelled", func(t *testing.T) {
		h, proxy := openThroughProxy(t)
		proxy.Freeze()
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(100*time.Millisecond, cancel)
		wantError(t, h.Wait(ctx, hasNotes), context.Canceled)
	})
}

func TestALongTransactionIsNotCutOff(t *testing.T) {
	h := hubtest.Open(t, hubtest.Postgres(t), withNotes, hub.ShortTimeouts())
	rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
		rig.Must(t, tx.ExtendDeadlines())
		time.Sleep(2500 * time.Millisecond)
		rig.Must(t, tx.Exec(`SELECT pg_sleep(2.5)`))
		return addNote(tx)
	}))
	wantNotes(t, h, 1)
}

func TestAServerWithAFullDisk(t *testing.T) {
	h := hubtest.Open(t, hubtest.Postgres(t))
	wantFault(t, h.Write(t.Context(), func(tx *hub.Tx) error {
		return tx.Exec(`DO $$ BEGIN RAISE disk_full; END $$`)
	}), fault.Failed, "is full; nothing was stored")
}
