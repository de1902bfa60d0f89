package event

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
)

// batch is the most events that are held at once, and that one snapshot serves.
const batch = 256

// Filter picks events. Its zero fields pick all.
type Filter struct {
	Type, Task, Terminal string
	Day                  string // YYYY-MM-DD, in UTC
	// After is the cursor: the last seq seen.
	After *int64
	// Limit counts from the cursor or the day's start, and else from the end.
	Limit int
}

func (f Filter) where() (condition string, args hub.Args, err error) {
	if err := cmp.Or(checkName("the task", f.Task), checkName("the terminal", f.Terminal)); err != nil {
		return "", nil, err
	}
	// SQLite would guess which index is best, so all but one are ruled out. A task
	// or a terminal has fewer events than a type, and a type than a day.
	condition, rival := "TRUE", ""
	add := func(column string, value any) {
		condition += " AND " + rival + column + " = " + args.Add(value)
		rival = "'' || "
	}
	if f.Task != "" {
		add("task", f.Task)
		condition += ` AND task <> ''`
	}
	if f.Terminal != "" {
		add("terminal", f.Terminal)
		condition += ` AND terminal <> ''`
	}
	if f.Type != "" {
		if _, err := FindType(f.Type); err != nil {
			return "", nil, err
		}
		if f.Type == "x.*" {
			condition += ` AND op >= 'x.' AND op < 'x/'`
		} else {
			add("op", f.Type)
		}
	}
	if f.Day != "" {
		date, err := time.Parse(time.DateOnly, f.Day)
		if err != nil {
			return "", nil, fault.New(fault.Usage, "%q is not a day", f.Day).WithHint("write it as YYYY-MM-DD; days are in UTC")
		}
		if rival != "" {
			rival = "0 + "
		}
		add("day", dayOf(date))
	}
	return condition, args, nil
}

// Page gives the first f.Limit events after the cursor, or with none the last,
// oldest first.
func (f Filter) Page(tx *hub.Tx) ([]Event, error) {
	where, args, err := f.where()
	if err != nil {
		return nil, err
	}
	order := ` ORDER BY id DESC`
	if f.After != nil {
		order = ` AND id > ` + args.Add(*f.After) + ` ORDER BY id`
	}
	events, err := hub.All(tx, func(row hub.Row) (e Event, err error) {
		err = row.Scan(&e.Seq, &e.T, &e.Agent, &e.PID, &e.Hostname, &e.Incarnation, &e.Op, &e.Task, (*[]byte)(&e.Data))
		return e, err
	}, `SELECT id, t, agent, pid, hostname, incarnation, op, task, data FROM event WHERE `+where+order+hub.Limit(f.Limit), args...)
	if f.After == nil {
		slices.Reverse(events)
	}
	return events, err
}

// List shows the events that f picks, oldest first. With follow it then shows
// each new one, until ctx ends. A slow reader holds no transaction open.
func List(ctx context.Context, h *hub.Hub, f Filter, follow bool, show func([]Event) error) error {
	left := cmp.Or(f.Limit, math.MaxInt)
	if f.After == nil && (f.Day != "" || f.Limit == 0) {
		f.After = new(int64(0))
	}
	if f.After == nil && follow {
		left = math.MaxInt // The limit is only how far back to begin.
	}
	for left > 0 {
		var events []Event
		tail := f.After == nil
		if !tail {
			f.Limit = min(left, batch)
		}
		err := h.Wait(ctx, func(tx *hub.Tx) (done bool, err error) {
			if events, err = f.Page(tx); err != nil || !follow || len(events) > 0 {
				return true, err
			}
			// What did not match need not be looked at again.
			next, err := tx.NextID("event")
			if f.After == nil || *f.After < next {
				f.After, f.Limit = new(next-1), min(left, batch)
			}
			return false, err
		})
		if err != nil {
			return err
		}
		if len(events) > 0 {
			if err := show(events); err != nil {
				return err
			}
			f.After, left = &events[len(events)-1].Seq, left-len(events)
		}
		if !follow && (tail || len(events) < f.Limit) {
			break
		}
	}
	return nil
}
