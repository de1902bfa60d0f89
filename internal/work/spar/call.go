package spar

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/text"
)

const (
	// maxCall is the longest that a model's call or a cited command may take.
	maxCall = 600 * time.Second
	// stallTimeout is how long a model may print nothing, unless the user has set a limit.
	stallTimeout = 90 * time.Second
)

// findCallable finds a harness, and checks that it can run headless with the configured model,
// and that the repository allows it.
func findCallable(settings config.Config, name string) (harness.Harness, error) {
	if settings.Spar.IsExclusive && !isListed(settings, name) {
		const format = "this repository's spar.partners does not list %s, so its code does not go there"
		return harness.Harness{}, fault.New(fault.Refused, format, name).
			WithHint("name a harness that .parley/config.toml lists: %s", text.Line(strings.Join(settings.Spar.Partners, ", "), 200))
	}
	h, err := harness.Find(settings, name)
	if err != nil {
		return harness.Harness{}, err
	}
	if err := headless.CheckReader(h); err != nil {
		return harness.Harness{}, err
	}
	if err := tuningFor(settings, h).Check(); err != nil {
		return harness.Harness{}, err
	}
	return h, nil
}

func isListed(settings config.Config, name string) bool {
	return slices.ContainsFunc(settings.Spar.Partners, func(listed string) bool { return harness.ShortName(listed) == name })
}

func tuningFor(settings config.Config, h harness.Harness) harness.Tuning {
	return harness.Tuning{Model: settings.Spar.Models[h.Name]}
}

// call sends a prompt to one side, and returns the answer.
func (s *Spar) call(ctx context.Context, h harness.Harness, prompt string) (string, error) {
	request := headless.Call{
		Harness: h,
		Job:     harness.Job{Tuning: tuningFor(s.settings, h)},
		Prompt:  prompt,
		Limit:   maxCall,
		Stall:   stallTimeout,
	}
	if s.TimeoutMS > 0 {
		request.Limit = time.Duration(s.TimeoutMS) * time.Millisecond
		request.Stall = 0
	}
	answer, err := s.review.copy.Call(ctx, request)
	return answer.Text, err
}
