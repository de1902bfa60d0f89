package cli

import (
	"testing"
	"time"
)

func TestDurationValue(t *testing.T) {
	valid := map[string]time.Duration{"0s": 0, "90s": 90 * time.Second, "7d": 168 * time.Hour, "1.5d": 36 * time.Hour}
	for input, want := range valid {
		var got durationValue
		if err := got.Set(input); err != nil || time.Duration(got) != want {
			t.Errorf("%q gave %v and %v, want %v", input, time.Duration(got), err, want)
		}
	}
	for _, input := range []string{"", "d", "7", "-1s", "-1d", "-200000d", "200000d", "1h2d"} {
		var got durationValue
		if err := got.Set(input); err == nil {
			t.Errorf("%q was taken as %v", input, time.Duration(got))
		}
	}
}
