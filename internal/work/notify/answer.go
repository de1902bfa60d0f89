package notify

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/attention"
)

const (
	// secretLife is how long after a notification its answer may be sent.
	secretLife = 24 * time.Hour
	// complainEvery keeps a stream of false answers from becoming one of notifications.
	complainEvery = 10 * time.Second
	// maxSeen is how many answers' ids are kept.
	maxSeen = 500

	// The titles of the notices about an answer.
	failureTitle = "parley: your answer did not take effect"
	doubtTitle   = "parley: your answer may not have taken effect"
)

// Answer is the person's answer to an item. Its secret has been checked.
type Answer struct {
	// Item is as the notification showed it.
	Item    attention.Item
	Verdict Verdict
	// Words are a reply's.
	Words string
	// Owner is the person, or zero if the hub does not say which owner they are.
	Owner unit.Unit
}

// RequireUnchanged refuses an item that has gone or changed since it was shown. It belongs in the
// transaction that records the answer.
func (a Answer) RequireUnchanged(tx *hub.Tx) error {
	items, err := attention.List(tx, attention.Filter{Owner: a.Owner.ID})
	if err != nil {
		return err
	}
	if now, stands := findItem(items, a.Item.ID); !stands || digestOf(now) != digestOf(a.Item) {
		return fault.New(fault.Conflict, "it has just changed, or been dealt with")
	}
	return nil
}

// splitAnswer gives a message's first word, which should be a secret, and the rest. A phone's
// keyboard may have capitalised that word.
func splitAnswer(message string) (secret, words string) {
	message = strings.TrimSpace(message)
	end := strings.IndexFunc(message, func(r rune) bool { return unicode.IsSpace(r) || r == ':' || r == ',' })
	if end < 0 {
		return strings.ToLower(message), ""
	}
	return strings.ToLower(message[:end]), strings.TrimSpace(strings.TrimLeft(message[end:], ":,"))
}

// mayBeAnswer is false for parley's own notifications, and for others' that have a title.
func mayBeAnswer(event ntfy.Event) bool {
	secret, _ := splitAnswer(event.Text)
	return !strings.HasPrefix(event.SequenceID, sequencePrefix) && (event.Title == "" || secretShape().MatchString(secret))
}

// receive deals with one message from a phone. If it fails, it is called again with the same message.
func (r *round) receive(ctx context.Context, event ntfy.Event) error {
	l := r.ledger
	if _, isSeen := l.Seen[event.ID]; isSeen || event.Time < l.Horizon {
		return nil
	}
	secret, words := splitAnswer(event.Text)
	e, verdict := l.match(secret)
	if e == nil {
		r.complain(event, secret)
		l.markSeen(event)
		return nil
	}
	problem, err := r.apply(ctx, e, event, Answer{Verdict: verdict, Words: words, Owner: r.view.owner})
	if err != nil {
		return err
	}
	r.Log.Info("answer from the phone", "item", e.Item, "verdict", verdict, "applied", problem.why == "")
	switch {
	case problem.isInDoubt:
		r.notice(e.Item, doubtTitle, e.title()+"\nYour answer ("+string(verdict)+") may not have taken effect: "+problem.why)
	case problem.why != "":
		r.notice(e.Item, failureTitle, e.title()+"\nYour answer ("+string(verdict)+") did not take effect: "+problem.why)
	}
	l.markSeen(event)
	return l.save()
}

// setback is why an answer was not seen to take effect. It is zero for one that was.
type setback struct {
	why       string
	isInDoubt bool
}

// apply carries out an answer, or says why not.
func (r *round) apply(ctx context.Context, e *entry, event ntfy.Event, answer Answer) (setback, error) {
	switch {
	case e.Applied == answer.Verdict && answer.Verdict != Reply: // A second tap on the button that has worked.
		return setback{}, nil
	case e.isRetired() && e.Answer == event.ID:
		return setback{why: "parley was stopped while it applied that, and the item has since ended.", isInDoubt: true}, nil
	case e.isRetired():
		return setback{why: e.Why}, nil
	case e.Answer != "" && e.Answer != event.ID:
		return setback{why: whyAnswered}, nil
	case time.Duration(event.Time-e.SentAt)*time.Second > secretLife:
		r.ledger.retire(e, r.view.now, whyReplaced)
		return setback{why: "the notification had expired. A new one follows."}, nil
	case answer.Verdict == Reply && answer.Words == "":
		return setback{why: "it had only the code. Type your reply after it."}, nil
	}
	if err := r.checkPrivacy(ctx); err != nil {
		return setback{}, err
	}

	// After a kill the same answer is applied again, but only if its item still stands, and each
	// answer ends its item in the step that gives it effect.
	e.Answer = event.ID
	if err := r.ledger.save(); err != nil {
		return setback{}, err
	}
	answer.Item, _ = r.view.item(e.Item) // The plan has just checked it against the entry's digest.
	err := r.Apply(ctx, answer)
	if ctx.Err() != nil {
		return setback{}, context.Cause(ctx)
	}
	r.hasChangedHub = true
	if err != nil {
		r.ledger.retire(e, r.view.now, whyReplaced)
		return setback{why: text.Line(r.settings.mask(err.Error()), maxLine), isInDoubt: fault.Is(err, fault.Unconfirmed)}, nil
	}
	e.Applied = answer.Verdict
	r.ledger.retire(e, r.view.now, whyAnswered)
	return setback{}, nil
}

// complain tells the person of a message that matches nothing, if it was meant for this ledger.
func (r *round) complain(event ntfy.Event, secret string) {
	l := r.ledger
	awaitsReply := slices.ContainsFunc(l.Entries, func(e *entry) bool {
		return slices.Contains(e.Offered, Reply) && e.SentAt <= event.Time
	})
	var problem string
	switch {
	case isWithin(complainEvery, l.ComplainedAt, r.view.now):
		return
	case strings.HasPrefix(secret, l.Tag+"-"):
		problem = "Its code matches nothing that is waiting."
	case awaitsReply && !secretShape().MatchString(secret):
		problem = "A reply has to begin with the code of its question."
	default:
		return
	}
	l.ComplainedAt = r.view.now
	r.notice("unmatched", failureTitle, problem)
}

func (l *ledger) markSeen(event ntfy.Event) {
	l.Seen[event.ID] = event.Time
	if len(l.Seen) <= maxSeen {
		return
	}
	l.Horizon = slices.Sorted(maps.Values(l.Seen))[len(l.Seen)/2]
	maps.DeleteFunc(l.Seen, func(_ string, at int64) bool { return at < l.Horizon })
}
