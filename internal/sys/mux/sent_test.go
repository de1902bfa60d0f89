package mux

import (
	"strings"
	"testing"
)

func TestWhichLogsShowThatATextWasSent(t *testing.T) {
	const (
		sent  = `client-7 command: send-keys -t "%0" "parley decision approve m1" Enter`
		asked = `client-8 command: display-message -p "parley-asked decision approve m1"`
	)
	for name, c := range map[string]struct {
		earlier []string
		want    bool
	}{
		"just now":         {[]string{"00:00: " + sent}, true},
		"before midnight":  {[]string{"23:59: " + sent}, true},
		"long ago":         {[]string{"23:58: " + sent}, false},
		"another id":       {[]string{"00:00: " + strings.Replace(sent, "m1", "m12", 1)}, false},
		"by a key":         {[]string{"00:00: " + strings.Replace(sent, "command:", "key F1:", 1)}, false},
		"already answered": {[]string{"00:00: " + asked, "00:00: " + sent}, false},
		"sent twice":       {[]string{"00:00: " + asked, "00:00: " + sent, "00:00: " + sent}, true},
		"sent after a run": {[]string{"00:00: " + sent, "00:00: " + asked}, true},
	} {
		log := "00:00: " + asked + "\n" + strings.Join(c.earlier, "\n")
		if got := wasSent(recentCommands(log), []string{"decision", "approve", "m1"}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
