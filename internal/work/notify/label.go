package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/team/dialog"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

// maxName is the most characters of a repository's, unit's or task's name.
const maxName = 40

// label says what an item is about, with none of its content.
type label struct {
	Kind       attention.Kind `json:"kind"`
	Repository string         `json:"repository"`
	Who        string         `json:"who"`
}

func labelOf(item attention.Item, s settings) label {
	name := func(raw string) string { return text.Cut(dialog.Summary(s.mask(raw)), maxName) }
	l := label{Kind: item.Kind, Repository: name(item.Repository.Name()), Who: name(cmp.Or(item.Unit, "parley"))}
	if item.Kind == attention.StuckTask {
		l.Who = strings.TrimSuffix("task "+name(item.Task)+" ("+name(item.Unit)+")", " ()")
	}
	return l
}

// wording gives what a title says of one item, and what the summary calls several.
func (l label) wording() (predicate, plural string) {
	switch l.Kind {
	case attention.Dialog:
		return "waits at a dialog", "dialogs"
	case attention.Approval:
		return "asks for approval", "requests"
	case attention.Question:
		return "has a question", "questions"
	case attention.StuckTask:
		return "is stuck", "stuck"
	case attention.Crash:
		return "has crashed", "crashed"
	case attention.FailedJob:
		return "has failed", "failed"
	}
	return "needs you", "other"
}

func (l label) inRepository(words string) string {
	if l.Repository == "" {
		return words
	}
	return l.Repository + ": " + words
}

func (l label) title() string {
	predicate, _ := l.wording()
	return l.inRepository(l.Who + " " + predicate)
}

// summaryOf has a line for each repository and kind, which names the units. What there is no
// room for is counted.
func summaryOf(entries []*entry) ntfy.Message {
	var labels []label
	counts := map[label]int{}
	for _, e := range entries {
		if counts[e.label] == 0 {
			labels = append(labels, e.label)
		}
		counts[e.label]++
	}

	var headings []string
	names := map[string][]string{}
	room := ntfy.MaxMessage - 100
	unlisted := 0
	for _, l := range labels {
		_, plural := l.wording()
		heading := l.inRepository(plural) + ": "
		name := l.Who
		if counts[l] > 1 {
			name += fmt.Sprintf(" (%d)", counts[l])
		}
		size := len(name) + len(", ")
		if names[heading] == nil {
			size += len(heading)
		}
		if size > room {
			unlisted += counts[l]
			continue
		}
		room -= size
		if names[heading] == nil {
			headings = append(headings, heading)
		}
		names[heading] = append(names[heading], name)
	}

	var b strings.Builder
	for _, heading := range headings {
		b.WriteString(heading + strings.Join(names[heading], ", ") + "\n")
	}
	if unlisted > 0 {
		fmt.Fprintf(&b, "and %d more\n", unlisted)
	}
	return ntfy.Message{Title: "parley: " + text.Count(len(entries), "more item") + " for you", Text: b.String() + "\n" + seeTop}
}
