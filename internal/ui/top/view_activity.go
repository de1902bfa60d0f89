package top

import (
	"strconv"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/team/event"
)

func eventEntries(s scene) []entry {
	entries := make([]entry, len(s.Events))
	for i := range s.Events {
		happened := &s.Events[i]
		entries[i] = entry{
			id:    strconv.FormatInt(happened.Seq, 10),
			event: happened,
			cells: []span{s.ageCell(happened.T.UTC()), {happened.Sentence(), eventTone(happened.Op)}},
		}
	}
	return entries
}

func eventTone(op string) tone {
	switch op {
	case event.Landed:
		return good
	case event.BudgetExceeded:
		return bad
	case event.AwaitingInput, event.Decided:
		return accent
	}
	return plain
}

func previewEvent(e entry, _ detail) document {
	d := document{title: "Event " + e.id + " · " + clock(e.event.T.UTC())}
	d.say(strong, e.event.Sentence())
	d.gap()
	d.fact("Type", e.event.Op)
	d.fact("Machine", e.event.Hostname)
	d.gap()
	for _, field := range e.event.Fields() {
		d.fact(field.Name+":", field.Value)
	}
	return d
}

func noEvents(*app.Snapshot) document {
	return emptyNote("Nothing has happened yet.", "Starts, dialogs, commits, decisions and landings are listed here.")
}
