package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/parley/parley/internal/sys/ntfy"
)

const (
	minBackoff = time.Second
	// maxBackoff lets a server that limits the rate allow a few requests again.
	maxBackoff = 30 * time.Second
)

// backoff is a wait that doubles.
type backoff time.Duration

func (b *backoff) next() time.Duration {
	*b = backoff(min(max(2*time.Duration(*b), minBackoff), maxBackoff))
	return time.Duration(*b)
}

// listener keeps a subscription to both topics: buttons publish to one, and a typed reply goes to
// the one that the phone shows. Each connection begins with all that the server holds, so
// nothing that was sent meanwhile is missed.
type listener struct {
	events chan ntfy.Event
	// setup is the id of the settings that it listens with, or empty if it is stopped.
	setup  string
	cancel context.CancelFunc
}

func (l *listener) start(ctx context.Context, s settings, log *slog.Logger) {
	if l.setup == s.ID {
		return
	}
	l.stop()
	l.setup = s.ID
	ctx, l.cancel = context.WithCancel(ctx)
	go listen(ctx, s, l.events, log)
}

func (l *listener) stop() {
	if l.setup != "" {
		l.cancel()
		l.setup = ""
	}
}

func listen(ctx context.Context, s settings, events chan<- ntfy.Event, log *slog.Logger) {
	receive := func(event ntfy.Event) {
		if !mayBeAnswer(event) {
			return
		}
		select {
		case events <- event:
		case <-ctx.Done():
		}
	}
	var wait backoff
	for {
		began := time.Now()
		err := s.client().Subscribe(ctx, []string{s.Address.Topic, s.answerAddress().Topic}, receive)
		if time.Since(began) > maxBackoff {
			wait = 0
		}
		if wait == 0 && ctx.Err() == nil {
			log.Warn("cannot listen for answers; trying again", "error", err)
		}
		select {
		case <-time.After(wait.next()):
		case <-ctx.Done():
			return
		}
	}
}
