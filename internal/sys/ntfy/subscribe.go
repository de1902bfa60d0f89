package ntfy

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/fault"
)

const (
	// maxSilence is a little more than the 45 seconds between a server's keepalives.
	maxSilence = 70 * time.Second
	// maxEvent is more than a message of the largest size that a server can be set to take.
	maxEvent = 32 << 20
	// storeDelay is more than a server takes to store a message, even if it writes in batches.
	storeDelay = 5 * time.Second
)

var errSilent = errors.New("it has stopped answering")

// Subscribe calls receive for each message that the server still holds for the topics, and then
// for each new one. It may do so twice for a message, and from two goroutines. It returns when the
// connection is lost or ctx ends, always with an error.
func (c Client) Subscribe(ctx context.Context, topics []string, receive func(Event)) error {
	path := "/" + strings.Join(topics, ",") + "/json?since=all"
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := c.readEvents(ctx, path, receive); err != nil {
			return err
		}
		return c.unreachable(errors.New("it has closed the connection"))
	})
	// A server sends a message to its subscribers, and stores it afterwards. One who subscribes
	// between the two would never get it.
	group.Go(func() error {
		select {
		case <-time.After(storeDelay):
			return c.readEvents(ctx, path+"&poll=1", receive)
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

// readEvents calls receive for each message of a response, until that ends.
func (c Client) readEvents(ctx context.Context, path string, receive func(Event)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(requestTimeout, func() { cancel(errSilent) })
	defer watchdog.Stop()

	stream, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		watchdog.Stop()
		var event Event
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return c.notNtfy()
		}
		if event.Kind == "message" {
			receive(event)
		}
		watchdog.Reset(maxSilence)
	}
	if err := lines.Err(); err != nil {
		return c.unreachable(err)
	}
	return nil
}

// CheckStream fails unless a subscription's first event arrives. A proxy that buffers responses
// lets every other request through, and holds back each message.
func (c Client) CheckStream(ctx context.Context, topic string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := c.open(ctx, http.MethodGet, "/"+topic+"/json", nil)
	if err == nil {
		defer stream.Close()
		err = json.NewDecoder(stream).Decode(&Event{})
	}
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.New(fault.Unconfirmed, "%s sends nothing to a subscriber, so no answer would arrive", c.Server).
			WithHint("if it is behind a proxy, turn the proxy's buffering off; in nginx: proxy_buffering off")
	case err != nil && stream != nil:
		return c.notNtfy()
	}
	return err
}
