package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

const (
	// MaxCall is the longest that a model's call or a cited command may take.
	MaxCall = 600 * time.Second
	// stallTimeout is how long a model may print nothing, unless the user has set a limit.
	stallTimeout = 90 * time.Second
)

// Reader is a harness that may be asked about the work, with its model.
type Reader struct {
	Harness harness.Harness
	Tuning  harness.Tuning
	// ownCopy, if set, is where it works in place of the review's copy.
	ownCopy *masked.Copy
}

// FindReader finds a harness, and checks that it can run headless and that the repository allows
// it. An empty model means the one in the settings.
func FindReader(settings config.Config, name, model string) (Reader, error) {
	if settings.Spar.IsExclusive && !IsListed(settings, name) {
		const format = "this repository's spar.partners does not list %s, so its code does not go there"
		return Reader{}, fault.New(fault.Refused, format, name).
			WithHint("name a harness that .parley/config.toml lists: %s", text.Line(strings.Join(settings.Spar.Partners, ", "), 200))
	}
	h, err := harness.Find(settings, name)
	if err != nil {
		return Reader{}, err
	}
	if err := headless.CheckReader(h); err != nil {
		return Reader{}, err
	}
	reader := Reader{Harness: h, Tuning: harness.Tuning{Model: cmp.Or(model, settings.Spar.Models[h.Name])}}
	if err := reader.Tuning.Check(); err != nil {
		return Reader{}, err
	}
	return reader, nil
}

// IsListed reports whether spar.partners names a harness.
func IsListed(settings config.Config, name string) bool {
	return slices.ContainsFunc(settings.Spar.Partners, func(listed string) bool { return harness.ShortName(listed) == name })
}

// InstalledPartners gives a reader for each harness in spar.partners that is installed.
func InstalledPartners(settings config.Config) ([]Reader, error) {
	var readers []Reader
	isSeen := map[string]bool{"": true}
	for _, listed := range settings.Spar.Partners {
		name := harness.ShortName(listed)
		if isSeen[name] {
			continue
		}
		isSeen[name] = true
		reader, err := FindReader(settings, name, "")
		if isMissing := fault.Is(err, fault.Unconfirmed); isMissing {
			continue
		}
		if err != nil {
			return nil, err
		}
		readers = append(readers, reader)
	}
	return readers, nil
}

// CheckTimeout refuses a limit on a call that is out of range. Zero means the default limits.
func CheckTimeout(milliseconds int) error {
	if milliseconds < 0 || milliseconds > int(MaxCall.Milliseconds()) {
		return fault.New(fault.Usage, "--timeout-ms is from 1 to the limit of %d", MaxCall.Milliseconds())
	}
	return nil
}

// ReachHint says what to look at when the named harnesses do not answer.
func ReachHint(names string) string {
	return "see that " + names + " runs and is logged in, and that this shell may reach the network; or give --with another harness"
}

// Isolate gives a reader a copy of its own if nothing keeps it from writing, so that it does not
// change what the others read. The copy goes when the review is closed.
func (r *Review) Isolate(reader Reader) (Reader, error) {
	if !reader.Harness.IsCustom() {
		return reader, nil
	}
	var err error
	reader.ownCopy, err = r.copy.Clone()
	return reader, err
}

// Ask sends a prompt to a reader, and returns the answer. timeoutMS, if set, replaces the default
// limits. Several calls may run at once.
func (r *Review) Ask(ctx context.Context, reader Reader, prompt string, timeoutMS int) (string, error) {
	place := cmp.Or(reader.ownCopy, r.copy)
	call := headless.Call{
		Harness: reader.Harness,
		Job:     harness.Job{Tuning: reader.Tuning},
		Prompt:  strings.ReplaceAll(prompt, r.copy.Root, place.Root),
		Limit:   MaxCall,
		Stall:   stallTimeout,
	}
	if timeoutMS > 0 {
		call.Limit = time.Duration(timeoutMS) * time.Millisecond
		call.Stall = 0
	}
	if reader.Harness.IsCustom() && reader.Tuning.Model != "" { // Its command line is the user's, and has no place for a model.
		call.Env = []string{"PARLEY_MODEL=" + reader.Tuning.Model}
	}
	answer, err := place.Call(ctx, call)
	return answer.Text, err
}
