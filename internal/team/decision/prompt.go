package decision

import (
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// The verbs with which a prompt that decides begins.
const (
	verbApprove = "approve"
	verbDeny    = "deny"
)

// endPunctuation may follow what a prompt decides. A question mark may not: a question decides nothing.
const endPunctuation = ".!,;:…。！ "

// promptLasts is how long a prompt can back a decision. The harness may first ask to run the command.
const promptLasts = time.Hour

// Prompt is the last prompt that a person typed into a session. A nil Prompt stands for a
// person who runs the command themselves, and so passes every check.
type Prompt struct {
	// Reader is the session, as a reader of requests.
	Reader Reader

	text    string
	at      hub.Time
	session unit.Unit
}

func normalise(words string) string { return text.Fold(strings.Join(strings.Fields(words), " ")) }

func beginsWithVerb(prompt string) bool {
	words := normalise(text.Cut(prompt, maxSubject))
	return strings.HasPrefix(words, normalise(verbApprove)+" ") || strings.HasPrefix(words, normalise(verbDeny)+" ")
}

func approveScope(s Scope) string { return verbApprove + " " + s.Action + " " + s.Target }

// says reports whether the whole prompt is this sentence, but for letter case and end punctuation.
func (p *Prompt) says(sentence string) bool {
	sentence = normalise(sentence)
	ending, hasPrefix := strings.CutPrefix(normalise(p.text), sentence)
	// Dots that follow a dot or a slash are part of a path.
	continuesPath := strings.HasSuffix(sentence, ".") && ending != "" || strings.HasSuffix(sentence, "/") && strings.HasPrefix(ending, "..")
	return hasPrefix && strings.Trim(ending, endPunctuation) == "" && !continuesPath
}

func refusePrompt(format string, args ...any) error {
	return fault.New(fault.Refused, format, args...).WithHint(AnswerInTop)
}

// refuseStale refuses a prompt that was right, but can back no decision now.
func (p *Prompt) refuseStale(reason string) error {
	return fault.New(fault.Refused, "%s", reason).
		WithHint("if your user still means it, ask them to type this again, then run the command again: %s", text.Clean(p.text))
}

func (p *Prompt) requireToSay(sentence string) error {
	if p == nil || p.says(sentence) {
		return nil
	}
	return fault.New(fault.Refused, "only a person decides, and their last prompt here is not %q, or has been used", sentence).
		WithHint("if your user means that, ask them to type this and nothing else, then run the command again: %s", text.Clean(sentence))
}

// namedRequests gives the waiting requests whose action and target the prompt approves.
func (p *Prompt) namedRequests(tx *hub.Tx) ([]mail.Message, error) {
	return requestsWhere(tx, Filter{Reader: p.Reader}, func(asked Scope) bool { return p.says(approveScope(asked)) })
}

// requireToIssue refuses a prompt that cannot back a decision which answers no request. One
// that names a request is about that: its asker, and the commit that it showed.
func (p *Prompt) requireToIssue(tx *hub.Tx, holder unit.Unit) error {
	if p == nil {
		return nil
	}
	if !p.Reader.Scope.Includes(holder.FindRepository(tx)) {
		return refusePrompt("%s is in another repository than this session", holder.Handle)
	}
	if err := p.requireUndecided(tx); err != nil {
		return err
	}
	named, err := p.namedRequests(tx)
	if err != nil || len(named) == 0 {
		return err
	}
	request := named[len(named)-1].ID
	return fault.New(fault.Refused, "the person's prompt names the request %s, so it can only answer that", request).
		WithHint("run: parley decision approve %s", request)
}

// requireUndecided refuses a prompt whose action and target the person has since decided elsewhere.
func (p *Prompt) requireUndecided(tx *hub.Tx) error {
	unexpired, err := load(tx, `expires_at > $1`, p.at)
	if err != nil {
		return err
	}
	for _, d := range unexpired {
		isLater := len(d.Hops) > 0 && d.Hops[0].At >= p.at.String()
		if isLater && p.Reader.Sees(d) && p.says(approveScope(d.Hops[0].Scope)) {
			return fault.New(fault.Refused, "the person has decided that since they typed the prompt, in %s", d.ID).
				WithHint("tell your user what was decided: parley decision show %s", d.ID)
		}
	}
	return nil
}

// requireToAnswer refuses a prompt that does not give this answer to this very request.
func (p *Prompt) requireToAnswer(tx *hub.Tx, request mail.Message, answer State) error {
	if p == nil {
		return nil
	}
	byID := verbDeny + " " + request.ID.String()
	if answer == Live {
		byID = verbApprove + " " + request.ID.String()
	}
	if !p.Reader.seesRequest(request) {
		return refusePrompt("%s is from another repository than this session", request.ID)
	}
	named, err := p.namedRequests(tx)
	if err != nil {
		return err
	}
	namesItsScope := answer == Live && len(named) == 1 && named[0].ID == request.ID
	if namesItsScope {
		err = p.requireUndecided(tx)
	} else {
		err = p.requireToSay(byID)
	}
	if err != nil {
		return err
	}
	if request.SentAt > p.at {
		return fault.New(fault.Refused, "%s was sent after the person's last prompt, so they have not answered it", request.ID).
			WithHint("show it to your user, and ask them to type: %s", byID)
	}
	return nil
}

// spend makes the prompt a decision's words. It can then back no other.
func (p *Prompt) spend(tx *hub.Tx, d *Decision) error {
	if p == nil {
		return nil
	}
	session, err := unit.Load(tx, p.session.ID)
	if err != nil {
		return err
	}
	if session.LastUserPrompt != p.session.LastUserPrompt {
		return p.refuseStale("the person's prompt has been used, or they have typed another")
	}
	if tx.Now.Sub(p.at) > promptLasts {
		return p.refuseStale("the person typed that prompt more than an hour ago")
	}
	d.Words = p.text
	d.ExpiresAt = min(d.ExpiresAt, tx.Now.Add(DefaultTTL)) // The person named no longer time.
	_, err = unit.Update(tx, session.ID, func(u *unit.Unit) { u.LastUserPrompt = "" })
	return err
}
