package harness

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/parley/parley/internal/text"
)

func checkCodex(ctx context.Context, options SetupOptions, events []Event, session Session) []Obstacle {
	if _, err := exec.LookPath("codex"); err != nil {
		return nil
	}
	query := newCodexQuery(options.Account.codexHome(), session)
	return append(checkCodexHooks(ctx, query, options, events, session), checkCodexSandbox(ctx, query, options)...)
}

// codexHook is a hook as Codex's app server lists it.
type codexHook struct {
	Command     string
	Enabled     bool
	TrustStatus string
}

func (h codexHook) isTrusted() bool { return h.TrustStatus == "trusted" || h.TrustStatus == "managed" }

// listHooks returns the hooks that the session would load.
func (q codexQuery) listHooks(ctx context.Context) ([]codexHook, error) {
	// The app server takes no --profile, so the profile's features.hooks is passed as an override.
	if q.profile != "" {
		settings, err := q.sandbox(ctx)
		if err != nil {
			return nil, err
		}
		if settings.hooks != nil {
			q = q.withOverrides("features.hooks=" + text.JSON(*settings.hooks))
		}
	}
	var list struct{ Data []struct{ Hooks []codexHook } }
	if err := q.ask(ctx, codexCall{method: "hooks/list", params: object{}, result: &list}); err != nil {
		return nil, err
	}
	var hooks []codexHook
	for _, entry := range list.Data {
		hooks = append(hooks, entry.Hooks...)
	}
	return hooks, nil
}

func checkCodexHooks(ctx context.Context, query codexQuery, options SetupOptions, events []Event, session Session) []Obstacle {
	hooks, err := query.listHooks(ctx)
	if err != nil {
		return []Obstacle{hooksUnknown(err)}
	}
	var missing, disabled, untrusted []string
	for _, event := range events {
		command := options.hookCommand("codex", event)
		i := slices.IndexFunc(hooks, func(hook codexHook) bool { return hook.Command == command })
		switch {
		case i < 0:
			missing = append(missing, event.Name)
		case !hooks[i].Enabled:
			disabled = append(disabled, event.Name)
		case !hooks[i].isTrusted():
			untrusted = append(untrusted, event.Name)
		}
	}

	var found []Obstacle
	if len(missing) > 0 {
		const fix = "remove hooks = false from [features] in its settings or profile; " +
			"if it is not there, ask your administrator about allow_managed_hooks_only"
		found = append(found, hooksOff("Codex does not load "+strings.Join(missing, ", "), fix))
	}
	if len(disabled) > 0 {
		found = append(found, hooksOff("disabled: "+strings.Join(disabled, ", "), "start codex, and turn them on under /hooks"))
	}
	if len(untrusted) > 0 {
		obstacle := hooksOff("not trusted: "+strings.Join(untrusted, ", "), codexTrustStep)
		// With this flag, the sessions that parley spawns do run untrusted hooks.
		obstacle.Minor = slices.Contains(session.Args, "--dangerously-bypass-hook-trust")
		found = append(found, obstacle)
	}
	return found
}
