package event

import (
	"context"
	"math"

	"github.com/parley/parley/internal/sys/hub"
)

// pageSize is the most events that one transaction reads after a cursor.
const pageSize = 256

// ListStored shows the events that f picks, oldest first. show runs between transactions,
// so a slow reader holds none open.
func ListStored(ctx context.Context, h *hub.Hub, f Filter, show func([]Event) error) error {
	c := newCursor(f)
	for c.remaining > 0 {
		page := c.nextPage()
		events, err := hub.ReadValue(ctx, h, page.Page)
		if err != nil || len(events) == 0 {
			return err
		}
		if err := show(events); err != nil {
			return err
		}
		if len(events) < page.Limit {
			return nil
		}
		c.advance(events)
	}
	return nil
}

// Follow is ListStored that goes on to show each new event, until ctx ends. A limit that counts
// back from the end says only where to begin. Any other limit ends Follow when it is reached.
func Follow(ctx context.Context, h *hub.Hub, f Filter, show func([]Event) error) error {
	c := newCursor(f)
	if c.filter.After == nil {
		c.remaining = math.MaxInt
	}
	for c.remaining > 0 {
		var events []Event
		err := h.Wait(ctx, func(tx *hub.Tx) (bool, error) {
			var err error
			events, err = c.nextPage().Page(tx)
			if err != nil || len(events) > 0 {
				return true, err
			}
			return false, c.skipToEnd(tx)
		})
		if err != nil {
			return err
		}
		if err := show(events); err != nil {
			return err
		}
		c.advance(events)
	}
	return nil
}

// cursor is a listing's place in the log.
type cursor struct {
	filter Filter
	// remaining is how many more events may be shown.
	remaining int
}

func newCursor(f Filter) *cursor {
	fromStart := f.After == nil && (f.Day != "" || f.Limit == 0)
	if fromStart {
		f.After = new(int64(0))
	}
	if f.Limit == 0 {
		return &cursor{filter: f, remaining: math.MaxInt}
	}
	return &cursor{filter: f, remaining: f.Limit}
}

// nextPage is the filter for the next read. The last events of the log are read in one page.
func (c *cursor) nextPage() Filter {
	page := c.filter
	if page.After != nil {
		page.Limit = min(c.remaining, pageSize)
	}
	return page
}

func (c *cursor) advance(shown []Event) {
	c.filter.After = new(shown[len(shown)-1].Seq)
	c.remaining -= len(shown)
}

// skipToEnd moves past the events that did not match, so that they are not read again.
func (c *cursor) skipToEnd(tx *hub.Tx) error {
	next, err := tx.NextID("event")
	if err != nil {
		return err
	}
	if c.filter.After == nil || *c.filter.After < next {
		c.filter.After = new(next - 1)
	}
	return nil
}
