package headless

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/parley/parley/internal/text"
)

// maxQuotedError is how much of a harness's own error message is quoted.
const maxQuotedError = 600

// What harnesses say about the usual causes of a failure.
const (
	rateLimitPattern = `(?i)\b429\b|rate.?limit|quota|usage limit|too many requests`
	loginPattern     = `(?i)\b401\b|logged in|log ?in\b|unauthori[sz]ed|authenticat|api.?key`
)

// explain adds to an error the harness's name, its own message, and the likely cause.
func explain(title string, err error, message string) error {
	message = text.Line(message, maxQuotedError)
	if message == "" {
		return fmt.Errorf("%s %w", title, err)
	}
	cause := ""
	_, isKnownLimit := errors.AsType[*LimitError](err)
	switch {
	case isKnownLimit:
	case regexp.MustCompile(rateLimitPattern).MatchString(message):
		cause = ", and is rate-limited"
	case regexp.MustCompile(loginPattern).MatchString(message):
		cause = ", and is not logged in"
	}
	return fmt.Errorf("%s %w%s; it said: %q", title, err, cause, message)
}
