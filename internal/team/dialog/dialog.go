// Package dialog records what a harness's permission dialog asks, and gives it a person's answer.
//
// The hook that hears of a dialog keeps a Request, outside the hub. Start with request.go.
package dialog

import (
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/text"
)

// maxReason is the most characters of an answer's reason.
const maxReason = 1000

// Dialog is one permission dialog, as it is shown to a person.
type Dialog struct {
	// ID names this very dialog: the same command asked about again has another.
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Detail is the whole command, or the file and its change. It is an agent's text, as it came: print it with Show.
	Detail string `json:"detail"`
	// Answerable is unset for a dialog that only its own pane can answer, such as one for trust or a login,
	// or one that needs a key and does not fit in its pane.
	Answerable bool `json:"answerable"`
}

// Masked is the dialog as a model is shown it: without the keys in its detail.
func (d Dialog) Masked() Dialog {
	d.Detail, _ = secret.Mask(d.Detail)
	return d
}

// Asked is the tool and the whole detail, as they came.
func (d Dialog) Asked() string {
	if d.Tool == "" {
		return d.Detail
	}
	return d.Tool + ": " + d.Detail
}

// Gist is Asked for a line that may be cut: the command or the file comes first.
func (d Dialog) Gist() string {
	d.Detail = harness.Gist(d.Detail)
	return d.Asked()
}

// Verdict is a person's answer. Neither holds for more than the one dialog.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// Ruling is what the verdict does to a request.
func (v Verdict) Ruling() harness.Ruling {
	if v == Allow {
		return harness.Granted
	}
	return harness.Refused
}

// Answer is a verdict on one dialog.
type Answer struct {
	Verdict Verdict
	// ID is that of the dialog which the person saw.
	ID string
	// Reason is for the model, with Deny.
	Reason string
}

// Check refuses an answer that is malformed.
func (a Answer) Check() error {
	if a.Verdict != Allow && a.Verdict != Deny {
		return fault.New(fault.Usage, "the answer %q is neither allow nor deny", a.Verdict)
	}
	if a.Verdict == Allow && a.Reason != "" {
		return fault.New(fault.Usage, "a reason goes only with deny").WithHint("to tell it something as well: parley unit nudge")
	}
	return text.Check("the reason", text.Clean(a.Reason), maxReason)
}

// Answerer is the person who answers.
type Answerer struct {
	event.Author
	// Place is where they answered, such as "the phone".
	Place string
}

// Status is what an answer has been proved to have done.
type Status string

// The statuses.
const (
	Allowed Status = "allowed"
	Denied  Status = "denied"
)

// StatusOf names a ruling. It is empty for none.
func StatusOf(ruling harness.Ruling) Status {
	switch ruling {
	case harness.Granted:
		return Allowed
	case harness.Refused:
		return Denied
	}
	return ""
}

// Outcome is an answer that has taken effect.
type Outcome struct {
	Unit   string `json:"unit"`
	Status Status `json:"status"`
	Dialog Dialog `json:"dialog"`
	// Warning is set if the reason for a denial did not reach the model.
	Warning string `json:"warning,omitempty"`
}
