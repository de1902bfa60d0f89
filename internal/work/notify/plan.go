package notify

import (
	"slices"
	"time"

	"github.com/parley/parley/internal/work/attention"
)

// This file decides what each item gets. It does no I/O.

const (
	// maxPerMinute is how many items get a notification of their own in a minute. The summary counts the rest.
	maxPerMinute = 8
	// fewShown is the number of notifications below which an item of the summary gets its own.
	fewShown = 4
	// lingerTime is how long answers are still listened for after the last item has gone.
	lingerTime = 15 * time.Second
	// keepRetired is how long a secret that no longer works is still recognised.
	keepRetired = 48 * time.Hour
)

// Why a secret no longer works.
const (
	whyDealtWith = "it had been dealt with already."
	whyAnswered  = "it had been answered from a phone already."
	whyReplaced  = "that notification has been replaced. Use the new one."
)

// plan brings the entries into line with the items.
func (l *ledger) plan(v view, s settings) {
	l.Recent = slices.DeleteFunc(l.Recent, func(at time.Time) bool { return !isWithin(time.Minute, at, v.now) })
	l.Retired = slices.DeleteFunc(l.Retired, func(e *entry) bool { return v.now.Sub(e.RetiredAt) > keepRetired })

	entries := map[string]*entry{}
	for _, e := range slices.Clone(l.Entries) {
		item, stands := v.item(e.Item)
		switch {
		case !stands || !e.isDelivered() && v.isAnothers(item):
			l.retire(e, v.now, whyDealtWith)
		case e.Digest != digestOf(item) || e.Edition != s.edition():
			l.retire(e, v.now, whyReplaced)
		default:
			entries[e.Item] = e
		}
	}

	allowance := maxPerMinute - len(l.Recent) - len(l.inStage(queued))
	shown := len(l.inStage(queued, sent))
	for _, item := range v.items { // The most urgent come first.
		e, isKnown := entries[item.ID]
		if !isKnown && (!v.isDue(item) || v.isAnothers(item)) {
			continue
		}
		if !isKnown {
			e = &entry{Item: item.ID, label: labelOf(item, s), Stage: folded, Digest: digestOf(item), Edition: s.edition()}
			l.Entries = append(l.Entries, e)
		}
		// Only its own notification can answer an item, and an agent stands still at a dialog.
		leavesSummary := item.Kind == attention.Dialog || asksForAnswer(item) && shown < fewShown
		if e.isInSummary() && allowance > 0 && (!isKnown || leavesSummary) {
			e.Stage = queued
			allowance--
			shown++
		}
	}
}

// retire ends an entry, and withdraws its notification. If its item still stands, the next plan
// gives that a new one.
func (l *ledger) retire(e *entry, now time.Time, why string) {
	l.Entries = slices.DeleteFunc(l.Entries, func(other *entry) bool { return other == e })
	if e.MayBeShown {
		l.Withdrawals = append(l.Withdrawals, l.sequence(e.Item))
	}
	if e.takesAnswers() {
		e.RetiredAt = now
		e.Why = why
		l.Retired = append(l.Retired, e)
	}
}

func asksForAnswer(item attention.Item) bool {
	return item.Kind == attention.Dialog || item.Kind == attention.Approval || item.Kind == attention.Question
}
