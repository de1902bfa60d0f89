package mail

import (
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Limits on a message.
const (
	MaxBody      = 1 << 20 // bytes
	maxSubject   = 500     // characters, also of an action, a target and a query
	maxName      = 200     // characters of a thread's name or a key
	maxQuestion  = 2000    // characters
	maxQuestions = 20
)

// Draft is a message that has yet to be stored.
type Draft struct {
	Subject string
	Body    string
	// Thread is any name. Without one, the message starts a thread that is
	// named after it.
	Thread string
	// Key makes sending safe to repeat: a sender's second use of it stores nothing, and is a conflict
	// if the message differs.
	Key string
	// Quiet keeps anyone from being woken for the message.
	Quiet bool
	Request
	// addressed is what AddressedTo was given.
	addressed string
}

// WithNext ends a draft with parley's own lines about what to do next. A reader is shown them
// outside the sender's fence, where no sender can put a line.
func (d Draft) WithNext(lines ...string) Draft {
	if len(lines) == 0 {
		return d
	}
	d.Next = lines
	d.Body = strings.TrimPrefix(d.Body+"\n"+strings.Join(lines, "\n"), "\n")
	return d
}

// TooLong is the refusal of a body, or of a file that was to be one.
func TooLong(what string) error {
	return fault.New(fault.Usage, "%s is over the limit of 1 MiB (%d bytes)", what, MaxBody).
		WithHint("put the text in a file, and send its path")
}

// Check refuses a draft that cannot be stored.
func (d Draft) Check() error {
	if len(d.Body) > MaxBody {
		return TooLong("the body")
	}
	if err := d.Request.check(); err != nil {
		return err
	}
	if isBlank(d.Body) && !d.NeedsAnswer() {
		return fault.New(fault.Usage, "the body is empty").WithHint("give --body 'TEXT', or --body-file PATH (- for stdin)")
	}
	if err := text.Valid("the body", d.Body); err != nil {
		return err
	}
	if err := text.Check("the subject", d.Subject, maxSubject); err != nil {
		return err
	}
	if err := checkThread(d.Thread); err != nil {
		return err
	}
	return text.Check("the key", d.Key, maxName)
}

func (r Request) check() error {
	if len(r.Ask) > maxQuestions {
		return fault.New(fault.Usage, "the report is over the limit of %d questions", maxQuestions).WithHint("put the others in the body")
	}
	for _, question := range r.Ask {
		if isBlank(question) {
			return fault.New(fault.Usage, "a question is empty")
		}
		if err := text.Check("a question", question, maxQuestion); err != nil {
			return err
		}
	}
	if r.Action == "" && r.Target == "" {
		return nil
	}
	if isBlank(r.Action) || isBlank(r.Target) {
		return fault.New(fault.Usage, "a request for approval needs both an action and a target").WithHint("give --action and --target")
	}
	if err := text.Check("the action", r.Action, maxSubject); err != nil {
		return err
	}
	return text.Check("the target", r.Target, maxSubject)
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func checkThread(name string) error {
	if err := text.Check("the thread's name", name, maxName); err != nil {
		return err
	}
	if text.Clean(name) != name || strings.ContainsAny(name, "\n\t") {
		return fault.New(fault.Usage, "the thread's name %q is not one line of plain text", name)
	}
	return nil
}
