package harness

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/text"
)

// Limit is a provider's rate or usage limit, as a harness reports it. The zero Limit is none.
type Limit struct {
	Hit bool
	// Retrying is set while the harness is still in its turn, and will try again by itself.
	Retrying bool
	// ResetsAt is zero if the harness did not say.
	ResetsAt time.Time
}

const statusTooManyRequests = 429

// stalledAttempt is the attempt from which a harness that is retrying counts as limited. A refusal
// or two is routine.
const stalledAttempt = 3

var (
	limitError = text.Pattern(`(?i)\b429\b|rate.?limit|usage.?(limit|exceeded)|too many requests|` +
		`exceeded your .*quota|quota (exceeded for|will reset)|(daily|request a) quota|resource.{1,10}exhausted`)
	// resetDelay matches "retry in 34.5s" and "reset after 2h3m4s".
	resetDelay = text.Pattern(`(?i)(?:retry|try again|resets?) (?:in|after) ((?:[\d.]+(?:ms|h|m|s))+)\b`)
	// resetClock matches "try again at 8:31 PM" and "try again at Jan 3rd, 2027 8:31 PM".
	resetClock = text.Pattern(`(?:try again|resets) at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d\d?:\d\d)[\s\pZ]([AP]M)`)
)

// limitIn reads an error that a harness has reported as its own, at a time. It must never be
// given text of the conversation.
func limitIn(message string, at time.Time) Limit {
	if !limitError().MatchString(message) {
		return Limit{}
	}
	return Limit{Hit: true, ResetsAt: resetIn(message, at)}
}

// resetIn finds when a message, written at a time, says that a limit ends. It gives zero if it does not say.
func resetIn(message string, at time.Time) time.Time {
	if match := resetDelay().FindStringSubmatch(message); match != nil {
		if delay, err := time.ParseDuration(match[1]); err == nil {
			return at.Add(delay)
		}
	}
	match := resetClock().FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	const dateLayout = "Jan 2, 2006"
	date := match[1] + match[2]
	isDated := date != ""
	if !isDated {
		date = at.Local().Format(dateLayout)
	}
	minute, err := time.ParseInLocation(dateLayout+" 3:04 PM", strings.Join([]string{date, match[3], match[4]}, " "), time.Local)
	if err != nil {
		return time.Time{}
	}
	reset := minute.Add(time.Minute) // The seconds were left out.
	if !isDated && reset.Before(at.Add(-time.Minute)) {
		return reset.AddDate(0, 0, 1)
	}
	return reset
}

// stalledBy reads a status row with a pattern that captures the number of the attempt.
func stalledBy(retry *regexp.Regexp, row string) Limit {
	match := retry.FindStringSubmatch(row)
	if match == nil {
		return Limit{}
	}
	attempt, err := strconv.Atoi(match[1])
	if err != nil || attempt < stalledAttempt {
		return Limit{}
	}
	return Limit{Hit: true, Retrying: true}
}

// unixTime converts seconds since 1970, where zero is no time.
func unixTime(seconds int64) time.Time {
	if seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
