package screen

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		name, capture string
		want          []Line
	}{
		{"spaces", "a\u00a0b  \r\n", []Line{{"a b", "a b"}}},
		{"dim text", "a\x1b[2mb\x1b[22mc", []Line{{"abc", "ac"}}},
		{"a reset without a number", "\x1b[2ma\x1b[mb", []Line{{"ab", "b"}}},
		{"dim across rows", "\x1b[2ma\nb\x1b[0mc", []Line{{"a", ""}, {"bc", "c"}}},
		{"an indexed colour", "\x1b[38;5;2ma", []Line{{"a", "a"}}},
		{"an RGB colour, then dim", "\x1b[48;2;0;0;0;2ma", []Line{{"a", ""}}},
		{"a colour inside dim text", "\x1b[2;38;2;0;22;0ma", []Line{{"a", ""}}},
		{"a double underline", "\x1b[4:2ma", []Line{{"a", "a"}}},
		{"a private sequence", "\x1b[>4;2ma", []Line{{"a", "a"}}},
		{"a link", "\x1b]8;;file:///✳/x\x1b\\a\x1b]8;;\x1b\\", []Line{{"a", "a"}}},
		{"a title", "\x1b]0;title\aa", []Line{{"a", "a"}}},
		{"a cut-off style", "a\x1b[38;2\nb", []Line{{"a", "a"}, {"b", "b"}}},
		{"a cut-off link", "a\x1b]8;;http\nb", []Line{{"a", "a"}, {"b", "b"}}},
		{"a cut-off colour", "\x1b[38;2ma", []Line{{"a", "a"}}},
	} {
		if got := Parse(c.capture).Lines; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	whole := "a\x1b[2;38;2;1;2;3mé\x1b]8;;x\x1b\\b\x1b(B\x1bPq\x1b\\\x1b[" + strings.Repeat("1;", 40) + "m"
	for end := range len(whole) + 1 {
		f.Add(whole[:end])
	}
	f.Fuzz(func(t *testing.T, capture string) {
		if text := Parse(capture).String(); strings.Contains(text, "\x1b") {
			t.Errorf("an escape is left in %q", text)
		}
	})
}
