package setup

import (
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

func samePlace(a, b harness.Entry) bool { return a.Path == b.Path && slices.Equal(a.At, b.At) }

func sameEntry(a, b harness.Entry) bool {
	if rule, isString := a.Value.(string); isString { // Most are, and need no encoding.
		return b.Value == rule && samePlace(a, b)
	}
	return samePlace(a, b) && text.JSON(a.Value) == text.JSON(b.Value)
}

func hasEntry(entries []harness.Entry, wanted harness.Entry) bool {
	return slices.ContainsFunc(entries, func(entry harness.Entry) bool { return sameEntry(entry, wanted) })
}

func namesParley(entry harness.Entry) bool { return strings.Contains(text.JSON(entry.Value), "parley") }

// isUnmistakable reports whether an entry is parley's even if no receipt lists it. A plain
// string never is: the user may have written the same rule or path.
func isUnmistakable(entry harness.Entry) bool {
	_, isString := entry.Value.(string)
	return namesParley(entry) && !isString
}

func placeholderOf(entry harness.Entry) harness.Entry {
	entry.Value = entry.Placeholder
	return entry
}

// withPlaceholders copies the planned entries' placeholders to a receipt's entries,
// since a receipt does not store them.
func withPlaceholders(entries, planned []harness.Entry) []harness.Entry {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		match := slices.IndexFunc(planned, func(other harness.Entry) bool { return samePlace(other, entry) })
		if match >= 0 {
			entries[i].Placeholder = planned[match].Placeholder
		}
	}
	return entries
}
