package headless

import (
	"io"
	"testing"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

func TestWhatCodexsLogOnlyQuotesIsNoRefusal(t *testing.T) {
	const (
		toolError = "codex_core::tools::router: error="
		refusal   = toolError + "approval policy is Never; reject command\n"
		earlier   = "2020-01-01T00:00:00.000000Z ERROR "
	)
	codex, err := harness.Find(config.Config{}, "codex")
	if err != nil {
		t.Fatal(err)
	}
	during := time.Now().Add(time.Hour).UTC().Format(time.RFC3339Nano) + " ERROR "
	for log, want := range map[string]int{
		during + refusal:                  1,
		during + "turn{id=1}: " + refusal: 1,
		during + toolError + "apply_patch verification failed: Failed to find expected lines in f:\n" + earlier + refusal: 0,
		during + toolError + "failed to parse function arguments: " + refusal:                                             0,
	} {
		o := newOutput(Call{Harness: codex}, func(error) {})
		if _, err := io.WriteString(logWriter{o}, log); err != nil {
			t.Fatal(err)
		}
		if len(o.answer.Denied) != want {
			t.Errorf("%s: denied %q", log, o.answer.Denied)
		}
	}
}
