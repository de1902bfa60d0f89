package text

import (
	"errors"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
)

func TestRewriting(t *testing.T) {
	line := func(s string) string { return Line(s, 7) }
	headline := func(s string) string { return Headline(s, 10) }
	cut := func(s string) string { return Cut(s, 3) }
	cleanJSON := func(s string) string { return string(CleanJSON([]byte(s))) }
	joined := errors.Join(errors.New("first"), errors.New("second")).Error()
	for _, test := range []struct {
		name     string
		rewrite  func(string) string
		in, want string
	}{
		{"Clean keeps text", Clean, "é\t日本\n", "é\t日本\n"},
		{"Clean escapes controls", Clean, "\x1b[2J\r\x7f\u009b", `\x1b[2J\x0d\x7f\u009b`},
		{"Clean escapes separators and direction marks", Clean, "\u2028\u202e\u2066", `\u2028\u202e\u2066`},
		{"Clean converts CRLF", Clean, "a\r\nb", "a\nb"},
		{"Clean replaces invalid bytes", Clean, "a\xff", "a\ufffd"},
		{"CleanJSON escapes controls", cleanJSON, "\"\x7f\u202e\"", `"\u007f\u202e"`},
		{"Line joins lines", line, " a\n\tb ", "a b"},
		{"Line shortens", line, "one two three", "one tw…"},
		{"Headline keeps what fits", headline, "one\ntwo 12", "one two 12"},
		{"Headline ends after a word", headline, "one two three", "one two…"},
		{"Headline ends after the last word that fits", headline, "one three and", "one three…"},
		{"Headline cuts a long word", headline, "a 日本語です日本語です", "a 日本語です日本…"},
		{"Cut keeps what fits", cut, "日本語", "日本語"},
		{"Cut counts characters", cut, "日本語です", "日本…"},
		{"Quote bars every line", Quote, "a\n\nb\n", "| a\n| \n| b"},
		{"Hang keeps one line", Hang, "hint: a\n", "hint: a"},
		{"Hang indents joined errors", Hang, joined, "first\n  second"},
		{"Hang keeps a quotation", Hang, "it said:\n" + Quote("hint: a\n\nb"), "it said:\n| hint: a\n| \n| b"},
		{"Hang quotes labels", Hang, "a\nhint: b\r\nparley: c", "a\n| hint: b\n| parley: c"},
		{"Hang quotes a disguised label", Hang, "a\n \u200bＨint : b", "a\n|  \u200bＨint : b"},
		{"Hang escapes a carriage return", Hang, "a\rhint: b", `a\x0dhint: b`},
		{"Shell keeps a plain word", Shell, "a/b-1.txt", "a/b-1.txt"},
		{"Shell quotes an empty word", Shell, "", "''"},
		{"Shell quotes special characters", Shell, "it's $x", `'it'\''s $x'`},
		{"ShellLine keeps a backslash", ShellLine, `a\n b`, `'a\n b'`},
		{"ShellLine stays on one line", ShellLine, "it's\n\x1b1\\n", `"$(printf %b 'it'\''s\n\00331\\n')"`},
		{"Lines", Lines, "\ufeffa\r\nb\rc", "a\nb\nc"},
		{"Fold lowers ASCII", Fold, "Main", "main"},
		{"Fold unifies width and accents", Fold, "ＣafE\u0301", "café"},
	} {
		if got := test.rewrite(test.in); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFormatting(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Age(-time.Second), "0s"},
		{Age(59 * time.Second), "59s"},
		{Age(time.Minute), "1m"},
		{Age(47 * time.Hour), "47h"},
		{Age(48 * time.Hour), "2d"},
		{Count(0, "file"), "0 files"},
		{Count(1, "file"), "1 file"},
		{Command([]string{"echo", "a b"}), "echo 'a b'"},
		{JSON([]string{"<a>"}), "[\n  \"<a>\"\n]"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, test := range []struct{ in, wantErr string }{
		{"日本語", ""},
		{"four", "the body is over the limit of 3 characters"},
		{"\xff", "the body is not valid UTF-8"},
		{"a\x00", "the body holds a NUL byte, so it is binary or UTF-16 and not UTF-8 text"},
	} {
		err := Check("the body", test.in, 3)
		if err == nil && test.wantErr == "" {
			continue
		}
		if !fault.Is(err, fault.Usage) || err.Error() != test.wantErr {
			t.Errorf("%q: got %v, want %q", test.in, err, test.wantErr)
		}
	}
}
