package commit

import (
	"fmt"
	"slices"
	"testing"

	"github.com/parley/parley/internal/fault"
)

func TestTextSearch(t *testing.T) {
	tests := []struct {
		content, wanted string
		found           bool
	}{
		{"one two three", "two", true},
		{"one two three", "four", false},
		{"zero\r\none\r\n\r\n\r\ntwo", "e\n\n\nt", true},
		{"one\r\ntwo", "one\r\ntwo", true},
		{"one\ntwo", "one\r\ntwo", false},
		{"one", "one\n", true},
		{"one\n", "one\n\n", false},
		{"", "one", false},
	}
	for _, test := range tests {
		for _, size := range []int{1, 2, 3, 100} {
			search := &textSearch{wanted: []byte(test.wanted)}
			for chunk := range slices.Chunk([]byte(test.content), size) {
				if _, err := search.Write(chunk); err != nil {
					t.Fatal(err)
				}
				if len(search.window) > 2*len(test.wanted) {
					t.Fatalf("it keeps %q to find %q", search.window, test.wanted)
				}
			}
			if found := search.finish(); found != test.found {
				t.Errorf("%q in %q, %d bytes at a time: got %t", test.wanted, test.content, size, found)
			}
		}
	}
}

func TestCheapConditionsComeFirst(t *testing.T) {
	conditions, err := parseConditions([]string{"spar:codex", "run:b", "contains:f:a:b", "run:a", "exists:f"})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(conditions); got != "[exists:f contains:f:a:b run:b run:a spar:codex]" {
		t.Fatalf("got %s", got)
	}
}

func TestMalformedConditions(t *testing.T) {
	for _, given := range []string{"", "run", "run: ", "passes:all", "contains:f", "contains:f:"} {
		if _, err := parseConditions([]string{given}); !fault.Is(err, fault.Usage) {
			t.Errorf("%q: got %v", given, err)
		}
	}
}
