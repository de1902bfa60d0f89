// Package dialog records what a harness's permission dialog asks, and gives it a person's answer.
package dialog

// Dialog is one permission dialog, as it is shown to a person.
type Dialog struct {
	// ID names this very dialog: the same command asked about again has another.
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Detail is the whole command, or the file and its change. It is an agent's text, as it came.
	Detail string `json:"detail"`
	// Answerable is unset for a dialog that only its own pane can answer, such as one for trust or a login.
	Answerable bool `json:"answerable"`
}

// Verdict is a person's answer. Neither holds for more than the one dialog.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// Answer is a verdict on one dialog.
type Answer struct {
	Verdict Verdict
	// ID is that of the dialog which the person saw.
	ID string
	// Reason is for the model, with Deny.
	Reason string
}

// Status is what an answer has been proved to have done.
type Status string

// The statuses.
const (
	Allowed Status = "allowed"
	Denied  Status = "denied"
)

// Outcome is an answer that has taken effect.
type Outcome struct {
	Unit   string `json:"unit"`
	Status Status `json:"status"`
	Dialog Dialog `json:"dialog"`
}
