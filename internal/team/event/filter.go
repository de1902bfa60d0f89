package event

import (
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
)

// Filter picks events. A field that is zero picks all.
type Filter struct {
	Type     string
	Task     string
	Terminal string
	// Day is YYYY-MM-DD, in UTC.
	Day string
	// After is the cursor: the last seq seen.
	After *int64
	// Limit counts from the cursor or from the day's start. With neither, it counts back from the end.
	Limit int
	// Scope leaves out the events of other repositories.
	Scope git.Scope
}

// Page gives the first f.Limit events after the cursor or, with no cursor, the last
// f.Limit events. They come oldest first.
func (f Filter) Page(tx *hub.Tx) ([]Event, error) {
	where, err := f.conditions()
	if err != nil {
		return nil, err
	}
	if f.Scope.IsLimited() {
		where.add(f.Scope.Condition(where.args.Add))
	}
	order := ` ORDER BY id DESC`
	if f.After != nil {
		where.add(`id > ` + where.args.Add(*f.After))
		order = ` ORDER BY id`
	}
	query := `SELECT id, t, agent, pid, hostname, incarnation, op, task, data FROM event` + where.clause() + order + hub.Limit(f.Limit)
	events, err := hub.All(tx, scanEvent, query, where.args...)
	if err != nil {
		return nil, err
	}
	if f.After == nil {
		slices.Reverse(events)
	}
	return events, nil
}

func scanEvent(row hub.Row) (Event, error) {
	var e Event
	var data []byte
	err := row.Scan(&e.Seq, &e.T, &e.Agent, &e.PID, &e.Hostname, &e.Incarnation, &e.Op, &e.Task, &data)
	e.Data = data
	return e, err
}

// conditions checks the filter, and adds its columns from the most selective to the least:
// a task or a terminal has fewer events than a type, and a type fewer than a day.
func (f Filter) conditions() (*conditions, error) {
	if err := checkName("the task", f.Task); err != nil {
		return nil, err
	}
	if err := checkName("the terminal", f.Terminal); err != nil {
		return nil, err
	}
	where := &conditions{}
	// The indexes on task and terminal are partial, so a query must repeat their conditions.
	if f.Task != "" {
		where.equalText("task", f.Task)
		where.add(`task <> ''`)
	}
	if f.Terminal != "" {
		where.equalText("terminal", f.Terminal)
		where.add(`terminal <> ''`)
	}
	if f.Type != "" {
		if _, err := FindType(f.Type); err != nil {
			return nil, err
		}
		if f.Type == customType {
			where.add(`op >= 'x.' AND op < 'x/'`) // The slash is the character after the full stop.
		} else {
			where.equalText("op", f.Type)
		}
	}
	if f.Day != "" {
		date, err := time.Parse(time.DateOnly, f.Day)
		if err != nil {
			return nil, fault.New(fault.Usage, "%q is not a day", f.Day).WithHint("write it as YYYY-MM-DD; days are in UTC")
		}
		where.equalInt("day", dayOf(date))
	}
	return where, nil
}

// conditions builds a WHERE clause in which only the first equality can use an index.
// SQLite would otherwise guess which index is best. Each later column is wrapped in an
// expression that keeps its value and hides its index.
type conditions struct {
	terms       []string
	args        hub.Args
	indexChosen bool
}

func (c *conditions) add(term string) { c.terms = append(c.terms, term) }

func (c *conditions) equalText(column, value string) { c.equal(column, `'' || `+column, value) }

func (c *conditions) equalInt(column string, value int64) { c.equal(column, `0 + `+column, value) }

func (c *conditions) equal(column, unindexed string, value any) {
	if c.indexChosen {
		column = unindexed
	}
	c.indexChosen = true
	c.add(column + ` = ` + c.args.Add(value))
}

func (c *conditions) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return ` WHERE ` + strings.Join(c.terms, ` AND `)
}
