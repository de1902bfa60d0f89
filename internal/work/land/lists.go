package land

import (
	"io"
	"slices"
	"strings"
)

// union joins lists, and keeps the first of each repeated item.
func union(lists ...[]string) []string {
	var joined []string
	seen := map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item] = true
			joined = append(joined, item)
		}
	}
	return joined
}

// without gives the items that are not among the others.
func without(items, others []string) []string {
	isOther := setOf(others)
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return isOther[item] })
}

// among gives the items that are among the others too.
func among(items, others []string) []string { return without(items, without(items, others)) }

// repeated gives the items that a list has more than once.
func repeated(items []string) []string {
	count := map[string]int{}
	for _, item := range items {
		count[item]++
	}
	return slices.DeleteFunc(union(items), func(item string) bool { return count[item] < 2 })
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// lines is the input for a git command that takes one item on each line.
func lines(items []string) io.Reader { return strings.NewReader(strings.Join(items, "\n") + "\n") }
