package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/ntfy"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	lockTimeout = 30 * time.Second
	lockRetry   = 50 * time.Millisecond
)

// stage is how far an item has got on its way to the phone.
type stage string

const (
	// queued is to get a notification of its own.
	queued stage = "queued"
	// sent has one.
	sent stage = "sent"
	// folded is to be counted in the summary.
	folded stage = "folded"
	// counted is in the summary.
	counted stage = "counted"
)

// entry is one item, as the person is told of it.
type entry struct {
	Item string `json:"item"`
	label
	Stage stage `json:"stage"`
	// Digest is of what the item said, and Edition of the settings, when the entry was made.
	Digest  string `json:"digest"`
	Edition string `json:"edition"`
	// MayBeShown is set before the first try to publish, whose answer may be lost.
	MayBeShown bool `json:"may_be_shown,omitempty"`
	// IsBare is set if the server would not take the notification as it was. It then has only its title.
	IsBare bool `json:"is_bare,omitempty"`

	// Offered are the answers that it takes. Their secrets are made from Seed, which is random.
	Offered []Verdict `json:"offered,omitempty"`
	Seed    string    `json:"seed,omitempty"`
	// SentAt is by the server's clock, as an answer's time is, in Unix seconds.
	SentAt int64 `json:"sent_at,omitempty"`
	// Answer is the id of the message that has spent the secrets. It is stored before it is acted on.
	Answer string `json:"answer,omitempty"`
	// Applied is that message's verdict, once it has taken effect.
	Applied Verdict `json:"applied,omitempty"`

	// RetiredAt is when its secrets stopped working, and Why is told to whoever uses one.
	RetiredAt time.Time `json:"retired_at,omitzero"`
	Why       string    `json:"why,omitempty"`
}

func (e *entry) isDelivered() bool { return e.Stage == sent || e.Stage == counted }

func (e *entry) takesAnswers() bool { return len(e.Offered) > 0 }

func (e *entry) isRetired() bool { return !e.RetiredAt.IsZero() }

func (e *entry) isInSummary() bool { return e.Stage == folded || e.Stage == counted }

// ledger is all that this machine knows of one hub's notifications. It is a file beside the
// settings, so nothing that is written into the hub changes what a button means.
type ledger struct {
	Address ntfy.Address `json:"address"`
	// Tag begins each code and secret. Other machines and hubs may use the same topic, and have other tags.
	Tag     string   `json:"tag"`
	Entries []*entry `json:"entries"`
	Retired []*entry `json:"retired"`
	// Recent are the times of the last minute's notifications.
	Recent []time.Time `json:"recent"`

	// Withdrawals are sequence ids, and Notices are messages about answers. Both have yet to be sent.
	Withdrawals []string       `json:"withdrawals"`
	Notices     []ntfy.Message `json:"notices"`
	// Summary is the text of the summary, if the phone may be showing one.
	Summary   string    `json:"summary"`
	SummaryAt time.Time `json:"summary_at"`

	// Seen has the time of each answer that has been dealt with, by its id. All before Horizon have been too.
	Seen    map[string]int64 `json:"seen"`
	Horizon int64            `json:"horizon"`
	// ComplainedAt is when the person was last told of an answer that matched nothing.
	ComplainedAt time.Time `json:"complained_at"`

	// Failure is why the last try to reach the server failed, if it did.
	Failure string `json:"failure"`

	hubKey string
	// saved is the file's content.
	saved []byte
}

// ledgerSuffix has the machine's id in it, since machines may share a home directory.
func ledgerSuffix() string { return "-" + proc.MachineID() + ".json" }

func ledgerFile(hubKey string) string {
	return filepath.Join(config.NotifyDir(), hubKey+ledgerSuffix())
}

// hubsWithLedgers gives the keys of the hubs that this machine has a ledger for.
func hubsWithLedgers() []string {
	var keys []string
	entries, _ := os.ReadDir(config.NotifyDir()) // With no directory there are none.
	for _, file := range entries {
		if key, isLedger := strings.CutSuffix(file.Name(), ledgerSuffix()); isLedger {
			keys = append(keys, key)
		}
	}
	return keys
}

// lockLedger lets one process at a time publish a hub's notifications and apply their answers.
func lockLedger(ctx context.Context, hubKey string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(ledgerFile(hubKey) + ".lock")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fault.New(fault.TimedOut, "cannot lock %s: %w", lock.Path(), err).WithHint("a suspended `parley watch` may hold it")
	}
	return func() { _ = lock.Unlock() }, nil
}

// readLedger starts afresh if the file is missing, damaged or for another topic. Each item is then
// published again, and no earlier button works.
func readLedger(hubKey string, s settings) (*ledger, error) {
	content, err := os.ReadFile(ledgerFile(hubKey))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &ledger{hubKey: hubKey, saved: content}
	if json.Unmarshal(content, l) == nil && l.Address == s.Address && l.Seen != nil {
		return l, nil
	}
	return &ledger{hubKey: hubKey, Address: s.Address, Tag: newTag(), Seen: map[string]int64{}}, nil
}

// save writes the file, if anything has changed.
func (l *ledger) save() error {
	content, err := json.Marshal(l)
	if err != nil || bytes.Equal(content, l.saved) {
		return err
	}
	if err := writePrivately(ledgerFile(l.hubKey), content); err != nil {
		return err
	}
	l.saved = content
	return nil
}

// inStage gives the entries that are in any of some stages.
func (l *ledger) inStage(stages ...stage) []*entry {
	return slices.DeleteFunc(slices.Clone(l.Entries), func(e *entry) bool { return !slices.Contains(stages, e.Stage) })
}

func (l *ledger) hasUnsent() bool {
	return len(l.Withdrawals)+len(l.Notices)+len(l.inStage(queued, folded)) > 0
}

// awaitsAnswers stays true for a little after the last item has gone, so that a person who was
// a moment too late is told so.
func (l *ledger) awaitsAnswers(now time.Time) bool {
	return slices.ContainsFunc(l.Entries, func(e *entry) bool { return e.takesAnswers() }) ||
		slices.ContainsFunc(l.Retired, func(e *entry) bool { return isWithin(lingerTime, e.RetiredAt, now) })
}

func (l *ledger) hasWork(now time.Time) bool {
	return len(l.Entries) > 0 || l.hasUnsent() || l.Summary != "" || l.awaitsAnswers(now)
}

// published gives the sequence ids of all that a phone may be showing.
func (l *ledger) published() []string {
	sequences := slices.Clone(l.Withdrawals)
	for _, e := range l.Entries {
		if e.MayBeShown {
			sequences = append(sequences, l.sequence(e.Item))
		}
	}
	if l.Summary != "" {
		sequences = append(sequences, l.sequence(summaryName))
	}
	return sequences
}

// isWithin is false for a time that is in the future, as after the clock has been set back.
func isWithin(d time.Duration, then, now time.Time) bool {
	return !then.After(now) && now.Sub(then) < d
}
