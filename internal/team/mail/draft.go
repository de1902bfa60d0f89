package mail

import (
	"cmp"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Limits on a message.
const (
	MaxBody      = 1 << 20 // bytes
	maxSubject   = 500     // characters, as are the rest
	maxName      = 200     // of a thread or a key
	maxQuestion  = 2000
	maxQuestions = 20
)

// Draft is a message that has yet to be stored.
type Draft struct {
	Subject string
	Body    string
	// Thread is any name. Without one, the message starts a thread that is
	// named after it.
	Thread string
	// Key makes sending safe to repeat: a sender's second use of it stores nothing.
	Key string
	// Quiet keeps anyone from being rung for it.
	Quiet bool
	Request
}

// TooLong is the refusal of a body, or of a file that was to be one.
func TooLong(what string) error {
	return fault.New(fault.Usage, "%s is over the limit of 1 MiB (%d bytes)", what, MaxBody).
		WithHint("put the text in a file, and send its path")
}

// Check refuses a draft that cannot be stored.
func (d Draft) Check() error {
	switch {
	case len(d.Body) > MaxBody:
		return TooLong("the body")
	case len(d.Ask) > maxQuestions:
		return fault.New(fault.Usage, "the report is over the limit of %d questions", maxQuestions).WithHint("put the others in the body")
	case (d.Action == "") != (d.Target == ""):
		return fault.New(fault.Usage, "a request for approval needs both an action and a target").WithHint("give --action and --target")
	case strings.TrimSpace(d.Body) == "" && len(d.Ask) == 0 && d.Action == "":
		return fault.New(fault.Usage, "the body is empty").WithHint("give --body 'TEXT', or --body-file PATH (- for stdin)")
	}
	err := cmp.Or(text.Valid("the body", d.Body), text.Check("the subject", d.Subject, maxSubject),
		checkThread(d.Thread), text.Check("the key", d.Key, maxName),
		text.Check("the action", d.Action, maxSubject), text.Check("the target", d.Target, maxSubject))
	for _, question := range d.Ask {
		if strings.TrimSpace(question) == "" {
			return fault.New(fault.Usage, "a question is empty")
		}
		err = cmp.Or(err, text.Check("a question", question, maxQuestion))
	}
	return err
}

func checkThread(name string) error {
	if err := text.Check("the thread's name", name, maxName); err != nil {
		return err
	}
	if text.Clean(name) != name || strings.ContainsAny(name, "\n\t") {
		return fault.New(fault.Usage, "the thread's name %q is not one line of plain text", name)
	}
	return nil
}
