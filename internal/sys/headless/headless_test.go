package headless

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

func TestACallAnswersOrSaysWhyNot(t *testing.T) {
	for _, c := range []struct {
		script string
		limit  time.Duration
		want   string
	}{
		{`touch "$TMPDIR/litter"; cat`, time.Minute, "the prompt"},
		{"true", time.Minute, "gave an empty answer"},
		{"echo 'HTTP 429' >&2; exit 1", time.Minute, `is rate-limited; it said: "HTTP 429"`},
		{"echo 'bad API key' >&2; exit 1", time.Minute, "is not logged in"},
		{"yes", time.Minute, "flooded its output"},
		{"sleep 60", 100 * time.Millisecond, "gave no answer within 100ms"},
	} {
		t.Run(c.want, func(t *testing.T) {
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			settings := config.Config{Harness: map[string]config.Harness{"own": {Headless: []string{"sh", "-c", c.script}}}}
			h, err := harness.Find(settings, "own")
			if err != nil {
				t.Fatal(err)
			}
			call := Call{Harness: h, Prompt: "the prompt", Env: []string{"PATH=/usr/bin:/bin"}, Limit: c.limit}
			answer, err := Run(t.Context(), call)
			got := answer.Text
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q", got)
			}
			if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

func TestAHarnessOfTheUsersOwnReportsALimitByItsStatus(t *testing.T) {
	for script, want := range map[string]bool{"exit 75": true, "echo 'fixing the rate limit' >&2; exit 1": false} {
		h, err := harness.Find(config.Config{Harness: map[string]config.Harness{"own": {Headless: []string{"sh", "-c", script}}}}, "own")
		if err != nil {
			t.Fatal(err)
		}
		_, err = Run(t.Context(), Call{Harness: h, Env: []string{"PATH=/usr/bin:/bin"}, Limit: time.Minute})
		if _, isLimit := errors.AsType[*LimitError](err); err == nil || isLimit != want {
			t.Errorf("%s: %v", script, err)
		}
	}
}
