package notify

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/fault"
)

// access is what a server allows on the two topics.
type access struct {
	anyoneReads         bool
	anyoneWrites        bool
	anyoneReadsAnswers  bool
	anyoneWritesAnswers bool
	tokenReads          bool
	tokenUsesAnswers    bool
}

// inspect fails if the token cannot publish notifications.
func inspect(ctx context.Context, s settings) (access, error) {
	var found access
	var tokenWrites, tokenReadsAnswers, tokenWritesAnswers bool
	topic := s.Address.Topic
	answers := s.answerAddress().Topic
	for _, question := range []struct {
		ask    func(context.Context, string) (bool, error)
		topic  string
		answer *bool
	}{
		{s.client().CanRead, topic, &found.tokenReads},
		{s.client().CanWrite, topic, &tokenWrites},
		{s.client().CanRead, answers, &tokenReadsAnswers},
		{s.client().CanWrite, answers, &tokenWritesAnswers},
		{s.anonymousClient().CanRead, topic, &found.anyoneReads},
		{s.anonymousClient().CanWrite, topic, &found.anyoneWrites},
		{s.anonymousClient().CanRead, answers, &found.anyoneReadsAnswers},
		{s.anonymousClient().CanWrite, answers, &found.anyoneWritesAnswers},
	} {
		var err error
		*question.answer, err = question.ask(ctx, question.topic)
		if err != nil {
			return access{}, err
		}
	}
	if !tokenWrites {
		return access{}, fault.New(fault.Refused, "the server does not let parley publish to %s", s.Address).
			WithHint("give --token-file a token of a user who may; on the server: ntfy access USER '%s*' read-write", topic)
	}
	found.tokenUsesAnswers = tokenReadsAnswers && (tokenWritesAnswers || found.anyoneWritesAnswers)
	if found.allowsAnswers() {
		return found, s.client().CheckStream(ctx, answers)
	}
	return found, nil
}

func (a access) allowsAnswers() bool {
	return !a.anyoneReads && !a.anyoneReadsAnswers && a.tokenReads && a.tokenUsesAnswers
}

func (a access) status(s settings) Status {
	status := Status{URL: s.Address.String(), Answers: s.Answers, Warnings: []string{}}
	warn := func(format string, args ...any) {
		status.Warnings = append(status.Warnings, fmt.Sprintf(format, args...))
	}
	const again = "and run parley notify setup again"
	topic := s.Address.Topic
	switch {
	case a.anyoneReads && s.Address.HasDefaultTopic():
		warn("anyone can read %s, and guess its name, so answers are off and it gets only titles; "+
			"choose a topic that nobody can guess, or on the server: ntfy access everyone '%s*' deny, %s", s.Address, topic, again)
	case a.anyoneReads:
		warn("anyone can read %s, with your agents' commands and questions, so answers are off; "+
			"on the server: ntfy access everyone '%s*' deny, %s", s.Address, topic, again)
	case a.anyoneReadsAnswers:
		warn("anyone can read %s, so answers are off; on the server: ntfy access everyone '%s*' deny, %s", s.answerAddress(), topic, again)
	case !a.allowsAnswers():
		warn("the token cannot read and write both %s and %s, so answers are off; on the server: ntfy access USER '%s*' read-write, %s",
			topic, s.answerAddress().Topic, topic, again)
	case !s.Answers:
		warn("answers are off, though the server would now allow them; run parley notify setup again")
	}
	if a.anyoneWrites && !a.anyoneReads {
		warn("anyone can publish to %s, and so send you a notification that looks like parley's; on the server: ntfy access everyone %s deny",
			s.Address, topic)
	}
	return status
}

// hasOpened asks the server whether anyone can now read a topic that set-up found private.
func hasOpened(ctx context.Context, s settings) (bool, error) {
	if s.IsPublic || s.isExposed {
		return false, nil
	}
	isOpen, err := s.anonymousClient().CanRead(ctx, s.Address.Topic)
	if err != nil || isOpen || !s.Answers {
		return isOpen, err
	}
	return s.anonymousClient().CanRead(ctx, s.answerAddress().Topic)
}
