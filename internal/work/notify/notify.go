// Package notify tells the person's phone, through an ntfy server, of each item that needs them,
// and takes their answers back. It owns the table notification.
//
// A sandboxed agent can write the hub. So the server, the token and the meaning of each button
// are in files of this machine, and the hub says only what there is to tell, and which machine tells it.
//
// Start with round.go.
package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/work/attention"
)

const (
	// tick is the longest time between two rounds.
	tick = time.Second
	// maxQueued is how many messages from phones may wait in memory. The rest wait on the server.
	maxQueued = 64
)

// Options are what a Notifier needs.
type Options struct {
	Hub *hub.Hub
	Log *slog.Logger
	// Config gives the user's settings as they now are.
	Config func() config.Config
	// Apply carries out an answer. It fails unless the answer has taken effect.
	Apply func(context.Context, Answer) error
	// RunCommand runs the notify command for an item.
	RunCommand func(attention.Item)
}

// Notifier does the work for one hub.
type Notifier struct{ Options }

// HasWork reports whether there is an item to notify, a notification to withdraw or an answer to
// wait for. With notifications off and no notify command, it does not read the hub.
func (n Notifier) HasWork(ctx context.Context) (bool, error) {
	if forCommand, err := n.hasWorkForCommand(ctx); forCommand || err != nil {
		return forCommand, err
	}
	s, err := loadSettings()
	if err != nil || !s.isOn() {
		return false, err
	}
	l, err := readLedger(n.Hub.Key(), s)
	if err != nil {
		return false, err
	}
	v, err := n.readView(ctx, s)
	return err == nil && (l.hasWork(v.now) || v.hasUntold()), err
}

func (n Notifier) readView(ctx context.Context, s settings) (view, error) {
	after := n.Config().NotifyAfter.Duration
	return hub.ReadValue(ctx, n.Hub, func(tx *hub.Tx) (view, error) { return readView(tx, s, after) })
}

// Run works until there is nothing left to do, or ctx ends. It outlasts any failure of the server.
func (n Notifier) Run(ctx context.Context) error {
	w := worker{Notifier: n, listener: listener{events: make(chan ntfy.Event, maxQueued)}}
	defer w.listener.stop()
	for {
		forCommand, err := n.runCommand(ctx)
		if err != nil {
			return err
		}
		forPhone, err := w.round(ctx)
		if err != nil || !forCommand && !forPhone {
			return err
		}
		if !w.wait(ctx) {
			return nil
		}
	}
}

// worker is what one Run keeps between its rounds. Nothing is lost with it.
type worker struct {
	Notifier
	listener listener
	// inbox has the messages from phones that have not been dealt with, oldest first.
	inbox []ntfy.Event
	// retryAt is when the server is next tried, after a failure with the settings whose id is failedSetup.
	retryAt     time.Time
	failedSetup string
	backoff     backoff
}

// wait returns when the next round is due, or false when ctx has ended.
func (w *worker) wait(ctx context.Context) bool {
	if len(w.inbox) > 0 && time.Now().After(w.retryAt) {
		return ctx.Err() == nil
	}
	events := w.listener.events
	if len(w.inbox) > 0 {
		events = nil
	}
	select {
	case event := <-events:
		w.inbox = append(w.inbox, event)
		for range len(events) {
			w.inbox = append(w.inbox, <-events)
		}
	case <-time.After(tick):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
