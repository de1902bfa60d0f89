package mux

import (
	"errors"
	"testing"
)

func TestStoredPanes(t *testing.T) {
	opened := Pane{Mux: "tmux", ID: "%3", Token: "T", Server: "/a dir/socket"}
	planned := Planned(opened, "U")
	if !planned.IsZero() || !planned.IsPlanned() || opened.IsPlanned() || planned.SameAs(Planned(opened, "V")) {
		t.Errorf("the planned pane is %+v", planned)
	}
	for _, want := range []Pane{{}, opened, planned} {
		stored, err := want.Value()
		if err != nil {
			t.Fatal(err)
		}
		var got Pane
		if err := got.Scan(stored); err != nil || got != want {
			t.Errorf("%+v came back as %+v, %v", want, got, err)
		}
	}
}

func TestUnsafePanesReachNoMultiplexer(t *testing.T) {
	t.Setenv("PATH", "")
	for _, pane := range []Pane{
		{Mux: "tmux", Token: "T"},
		{Mux: "tmux", ID: "%1;x", Token: "T"},
		{Mux: "tmux", ID: "%1", Token: "T}"},
		{Mux: "screen", ID: "1", Token: "T"},
	} {
		if err := pane.Enter(t.Context()); !errors.Is(err, ErrGone) {
			t.Errorf("%+v: got %v", pane, err)
		}
	}
}

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		status, signal string
		want           int
	}{
		{"0", "", 0},
		{"3", "", 3},
		{"", "9", 137},
		{"", "term", 143},
		{"", "", -1},
	} {
		if got := exitStatus(c.status, c.signal); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
