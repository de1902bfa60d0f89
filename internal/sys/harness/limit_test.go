package harness

import (
	"testing"
	"time"
)

func TestALimitIsReadFromAnError(t *testing.T) {
	now := time.Date(2030, time.March, 1, 18, 0, 0, 0, time.Local)
	until := func(wait time.Duration) Limit { return Limit{Hit: true, ResetsAt: now.Add(wait)} }
	for message, want := range map[string]Limit{
		"exceeded retry limit, last status: 429 Too Many Requests":     {Hit: true},
		"You exceeded your current quota. Please retry in 34.5s.":      until(34500 * time.Millisecond),
		"Your quota will reset after 2h3m.":                            until(123 * time.Minute),
		"You’ve hit your usage limit; try again at 8:29 PM.":           until(150 * time.Minute),
		"You’ve hit your usage limit; try again at 5:59 PM.":           until(0),
		"You’ve hit your usage limit; try again at 4:59\u202fPM.":      until(23 * time.Hour),
		"Usage limit reached; try again at Mar 3rd, 2030 5:59 PM.":     until(48 * time.Hour),
		"exceeded retry limit, last status: 500 Internal Server Error": {},
		"write failed: disk quota exceeded":                            {},
	} {
		got := limitIn(message, now)
		if got.Hit != want.Hit || !got.ResetsAt.Equal(want.ResetsAt) {
			t.Errorf("%s: %+v", message, got)
		}
	}
}
