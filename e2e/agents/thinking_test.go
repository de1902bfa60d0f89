//go:build agents

package agents

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
)

// shortStall stands for spar's 90 seconds.
const shortStall = 500 * time.Millisecond

// callPartner makes spar's call from this process, so that it can have a short limit.
func callPartner(ctx context.Context, t *testing.T, name string, b *rig.Box) (harness.Answer, error) {
	for _, entry := range b.Env {
		variable, value, _ := strings.Cut(entry, "=")
		t.Setenv(variable, value)
	}
	h, err := harness.Find(config.Config{}, name)
	rig.Must(t, err)
	return headless.Run(ctx, headless.Call{
		Harness: h, Job: harness.Job{Dir: b.Dir}, Prompt: "xyzzy", Env: b.Env, Limit: time.Minute, Stall: shortStall,
	})
}

func TestAPartnerMayBeSlowToItsFirstToken(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		m.On(name, "xyzzy", rig.Step{From: func(rig.Request) rig.Step {
			time.Sleep(3 * shortStall)
			return rig.Step{Say: "At last."}
		}})
		answer, err := callPartner(t.Context(), t, name, b)
		if err != nil || answer.Text != "At last." {
			t.Fatalf("got %q, %v", answer.Text, err)
		}
	})
}

func TestSilenceAfterReasoningIsAStallOnlyInClaudeCode(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string, b *rig.Box, m *rig.Model) {
		errStillWaiting := errors.New("was still waiting")
		want := errStillWaiting.Error()
		waitLimit := 3 * shortStall
		if name == "claude" {
			want = "broke off"
			waitLimit = time.Minute
		}
		ctx, stop := context.WithCancelCause(t.Context())
		defer stop(nil)
		m.On(name, "xyzzy", rig.Step{From: func(rig.Request) rig.Step {
			time.AfterFunc(waitLimit, func() { stop(errStillWaiting) })
			return rig.Step{Reasoning: "Let me think."}
		}})
		_, err := callPartner(ctx, t, name, b)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("want %q, got %v", want, err)
		}
	})
}
