package review

import (
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

// Subject says what is to be reviewed. The fields that have a JSON name travel in a spar's ticket.
type Subject struct {
	Topic string `json:"topic,omitempty"`
	// Diff is a revision, A..B or A...B.
	Diff  string   `json:"diff,omitempty"`
	Files []string `json:"files,omitempty"`
	// ContextFile names the file that Context was read from, if any. It is left out of the diff.
	ContextFile string `json:"context_file,omitempty"`

	// Dir is the directory that the caller works in.
	Dir string `json:"-"`
	// Context is the background that a reader needs.
	Context string `json:"-"`
	// Task is what the calling unit is working on.
	Task string `json:"-"`
	// Trees, if set, are the two sides of the diff.
	Trees *Trees `json:"-"`
}

// Trees names the two git trees that a diff compares.
type Trees struct {
	From string
	To   string
}

// IsEmpty reports whether the subject names nothing to review.
func (s Subject) IsEmpty() bool {
	return IsBlank(s.Topic+s.Context+s.Diff) && len(s.Files) == 0 && s.Trees == nil
}

// Validate refuses what is not text, and a topic of more than maxTopic characters. The error
// calls the topic by topicName.
func (s Subject) Validate(topicName string, maxTopic int) error {
	if err := text.Check(topicName, s.Topic, maxTopic); err != nil {
		return fault.From(err).WithHint("keep it short, and give the rest with --context-file")
	}
	return text.Valid("the context", s.Context)
}

// absolute resolves a file's name from the caller's directory.
func (s Subject) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// IsBlank reports whether a text has nothing but white space.
func IsBlank(s string) bool { return strings.TrimSpace(s) == "" }
