package spar

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// maxCall is the longest that a model's call or a cited command may take.
	maxCall = 600 * time.Second
	// stallTimeout is how long a model may print nothing, unless the user has set a limit.
	stallTimeout = 90 * time.Second
)

// findCallable finds a harness, and checks that it can run headless with the configured model.
func findCallable(settings config.Config, name string) (harness.Harness, error) {
	h, err := harness.Find(settings, name)
	if err != nil {
		return harness.Harness{}, err
	}
	if err := headless.Check(h); err != nil {
		return harness.Harness{}, err
	}
	if err := tuningFor(settings, h).Check(); err != nil {
		return harness.Harness{}, err
	}
	return h, nil
}

func tuningFor(settings config.Config, h harness.Harness) harness.Tuning {
	return harness.Tuning{Model: settings.Spar.Models[h.Name]}
}

// call sends a prompt to one side, and returns the answer.
func (s *Spar) call(ctx context.Context, h harness.Harness, prompt string) (string, error) {
	if h.Headless.Mentions && strings.Contains(prompt, "@") {
		prompt = strings.ReplaceAll(prompt, "@", `\@`) + "\nThe backslash before each at sign above is not part of the material."
	}
	request := headless.Call{
		Harness: h,
		Job:     harness.Job{Dir: s.review.dir, Confined: true, Tuning: tuningFor(s.settings, h)},
		Prompt:  prompt,
		Limit:   maxCall,
		Stall:   stallTimeout,
		Env:     anonymousEnv(),
	}
	if s.TimeoutMS > 0 {
		request.Limit = time.Duration(s.TimeoutMS) * time.Millisecond
		request.Stall = 0
	}
	answer, err := headless.Run(ctx, request)
	return answer.Text, err
}

// anonymousEnv is the environment without the caller's identity, pane or previous directory.
func anonymousEnv() []string {
	return slices.DeleteFunc(unit.CleanEnv(), func(entry string) bool {
		return hasAnyPrefix(entry, "PARLEY_", "TMUX", "HERDR_", "OLDPWD=")
	})
}
