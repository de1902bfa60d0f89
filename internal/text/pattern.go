package text

import (
	"regexp"
	"sync"
)

// Pattern gives a regular expression that is compiled on first use. Every hook starts this
// program, and most runs need none of its patterns.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
