package mux

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/text"
)

// tmux keeps no record of what a client types, but its message log has each command that a
// program has given it, with the arguments. The log is timed only to the minute, so parley
// notes there each time that it asks about a text, and one send-keys counts against one run.

const (
	// askedLabel begins parley's note in the log.
	askedLabel = "parley-asked"
	// maxWords is how much of a text is compared.
	maxWords = 12
	// maxSentAge is how many minutes back the log is read, besides the present one.
	maxSentAge = 1
)

var (
	// loggedCommand matches the time, name and arguments of a command. One that a key is bound to is logged in another form.
	loggedCommand = text.Pattern(`^(\d\d:\d\d): \S+ command: (\S+) (.*)`)
	plainWord     = text.Pattern(`[\pL\pN]+`)
)

// TmuxWasSent reports whether a program has just put a text into one of a server's panes with
// send-keys, more often than this has since been asked. It fails if no client is attached.
func TmuxWasSent(ctx context.Context, socket, input string) (bool, error) {
	words := plainWord().FindAllString(input, maxWords)
	if len(words) == 0 {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	note := askedLabel + " " + strings.Join(words, " ")
	log, err := tmux{}.run(ctx, socket, "display-message", "-p", note, ";", "show-messages")
	if err != nil {
		return false, err
	}
	return wasSent(recentCommands(log), words), nil
}

// loggedCall is a command in the message log.
type loggedCall struct{ name, args string }

// recentCommands gives the oldest first. The log has the newest first, which is the request for it.
func recentCommands(log string) []loggedCall {
	const minutesInDay = 24 * 60
	var calls []loggedCall
	var now time.Time
	for line := range strings.SplitSeq(log, "\n") {
		match := loggedCommand().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		at, _ := time.Parse("15:04", match[1]) // The pattern has checked its form.
		if len(calls) == 0 {
			now = at
		}
		if age := (int(now.Sub(at).Minutes()) + minutesInDay) % minutesInDay; age > maxSentAge {
			break
		}
		calls = append(calls, loggedCall{name: match[2], args: match[3]})
	}
	slices.Reverse(calls)
	return calls
}

// wasSent answers for the last note among the calls, which is this process's own.
func wasSent(calls []loggedCall, words []string) bool {
	unanswered := 0
	isSent := false
	for _, call := range calls {
		count := occurrences(plainWord().FindAllString(call.args, -1), words)
		isNote := call.name == "display-message" && strings.Contains(call.args, askedLabel)
		if call.name == "send-keys" {
			unanswered += count
		} else if isNote && count > 0 {
			isSent = unanswered > 0
			unanswered = max(unanswered-1, 0)
		}
	}
	return isSent
}

func occurrences(all, words []string) int {
	count := 0
	for ; len(all) >= len(words); all = all[1:] {
		if slices.Equal(all[:len(words)], words) {
			count++
		}
	}
	return count
}
