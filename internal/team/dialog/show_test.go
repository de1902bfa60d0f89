package dialog

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestShow(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"plain":             {"git commit -m 'né'\n\n  ls", "git commit -m 'né'\n\n  ls"},
		"a return":          {"rm -rf ~\rls", "rm -rf ~‹U+000D›ls"},
		"a line's return":   {"a\r\nb", "a‹U+000D›\nb"},
		"an escape":         {"ls\x1b[8m; rm x", "ls‹U+001B›[8m; rm x"},
		"bidi":              {"a\u202eb\u2066", "a‹U+202E›b‹U+2066›"},
		"no width":          {"r\u200bm\u3164\ufe0f\U000e0041", "r‹U+200B›m‹U+3164›‹U+FE0F›‹U+E0041›"},
		"a false space":     {"a\u00a0b\u2800", "a‹U+00A0›b‹U+2800›"},
		"padding":           {"ls" + strings.Repeat(" ", 300) + "; rm x", "ls‹300 spaces›; rm x"},
		"blank lines":       {"rm x" + strings.Repeat("\n", 100) + "ls", "rm x\n‹99 blank lines›\nls"},
		"a continuation":    {"a \\ \nb", "a \\‹1 space›\nb"},
		"a pile of marks":   {"e\u0301\u0301\u0301", "e\u0301\u0301‹U+0301›"},
		"a stray byte":      {"a\xff\t", "a‹byte FF›‹tab›"},
		"parley's own sign": {"‹tab›", "‹U+2039›tab‹U+203A›"},
	} {
		if got := Show(c.in); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestShowNeverConfusesTwoTexts(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\n", "\n\n\n", "\t", "\r", "\u200b", "\u0301", "‹", "tab›", "\xff", "\ufffd"})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	sources := map[string]string{}
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "text")
		shown := Show(s)
		if other, isTaken := sources[shown]; isTaken && other != s {
			t.Fatalf("%q and %q are both shown as %q", s, other, shown)
		}
		sources[shown] = s
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Fatalf("%q is shown as %q", s, shown)
		}
	})
}

func TestSummarySaysWhatItLeavesOut(t *testing.T) {
	if got := Summary("ls\nrm x"); got != "ls‹newline›rm x" {
		t.Error(got)
	}
	got := Summary(strings.Repeat("ls; ", 100) + "rm x")
	if !strings.HasSuffix(got, "‹cut short›") || utf8.RuneCountInString(got) > maxSummary {
		t.Error(got)
	}
}
