package land

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"

	"github.com/parley/parley/internal/lists"
)

// maxOutput is how much of a failed check's output is kept, in bytes.
const maxOutput = 4000

// verdict is one run of the checks, which stops at the first that fails.
type verdict struct {
	checks []Check
	// failure is empty if all passed.
	failure string
}

func (v verdict) passed() bool { return v.failure == "" }

func (v verdict) result() Result { return Result{Status: Failed, Reason: v.failure, Checks: v.checks} }

// announcements are the commands that the caller has been told of.
type announcements struct{ commands sync.Map }

// MarkAnnounced records that the caller has already been shown these commands.
func (t *Target) MarkAnnounced(commands ...string) {
	for _, command := range commands {
		t.announced.commands.Store(command, true)
	}
}

// announce tells the caller of each command that may run under these settings, once.
func (l *landing) announce() {
	commands := [][]string{{l.settings.Setup}, l.settings.Checks}
	for _, it := range l.items {
		commands = append(commands, it.Checks)
	}
	for _, command := range slices.Concat(commands...) {
		if _, wasKnown := l.announced.commands.LoadOrStore(command, true); !wasKnown && strings.TrimSpace(command) != "" {
			l.options.Notify("will run: %s", command)
		}
	}
}

// check runs, on the last of the steps, the checks of them all.
func (l *landing) check(ctx context.Context, steps []step) (verdict, error) {
	commands := l.commandsFor(steps)
	if len(commands) == 0 {
		return verdict{}, nil
	}
	l.announce()
	commit := steps[len(steps)-1].commit
	found, err := l.run(ctx, l.settings, commit, commands)
	if err != nil {
		return verdict{}, err
	}
	return found, l.logVerdict(ctx, steps, found)
}

// commandsFor includes the checks of any candidate whose commits a step brings along, so that a
// branch cannot carry in one that it is stacked on.
func (l *landing) commandsFor(steps []step) []string {
	commands := [][]string{l.settings.Checks}
	for _, s := range steps {
		commands = append(commands, s.item.Checks)
		for _, other := range l.items {
			if slices.ContainsFunc(s.item.work.commits, func(e logEntry) bool { return e.id == other.Commit }) {
				commands = append(commands, other.Checks)
			}
		}
	}
	return lists.Union(commands...)
}

func (t *Target) openGate(ctx context.Context, commit string) (*gate.Checkout, error) {
	return gate.Open(ctx, gate.Options{
		Repo: t.Repo, Commit: commit, Branch: branchPrefix + t.Branch, Anonymous: true, Notify: t.options.Notify,
	})
}

// FailingCommand runs the setup and the shared checks on the target by itself. It gives the first that fails, if any does.
func (t *Target) FailingCommand(ctx context.Context, settings Settings) (string, error) {
	found, err := t.run(ctx, settings, settings.Tip, settings.Checks)
	return failedCommand(found.checks), err
}

// FailedCommand is the check or the setup that has failed, if one has.
func (r Result) FailedCommand() string { return failedCommand(r.Checks) }

func failedCommand(checks []Check) string {
	for _, check := range checks {
		if !check.Passed {
			return check.Command
		}
	}
	return ""
}

func (t *Target) run(ctx context.Context, settings Settings, commit string, commands []string) (verdict, error) {
	checkout, err := t.openGate(ctx, commit)
	if err != nil {
		return t.explainUnopened(ctx, settings.Tip, err)
	}
	defer checkout.Close()
	hasSetup := strings.TrimSpace(settings.Setup) != ""
	if hasSetup {
		commands = append([]string{settings.Setup}, commands...)
	}
	var found verdict
	for i, line := range commands {
		isSetup := hasSetup && i == 0
		result, err := checkout.Run(ctx, gate.Command{Line: line, Timeout: t.options.Timeout, MaxOutput: maxOutput})
		if err != nil {
			return verdict{}, err
		}
		check := Check{Command: line, Passed: result.Passed(), Commit: commit}
		if !check.Passed {
			check.Output, _ = secret.Mask(text.Clean(checkout.Explain(result))) // It goes into the hub, and to a model.
			return verdict{checks: append(found.checks, check), failure: describeFailure(check, isSetup)}, nil
		}
		if !isSetup {
			found.checks = append(found.checks, check)
		}
	}
	return found, nil
}

func describeFailure(check Check, isSetup bool) string {
	what := "the check"
	if isSetup {
		what = "the setup"
	}
	return what + " failed: " + text.Line(check.Command, maxSubject) + "\n" + check.Output
}

// explainUnopened puts a commit that cannot be checked out down to its work, if the target can be.
// One worker's bad file then does not stop the others' landings.
func (t *Target) explainUnopened(ctx context.Context, tip string, cause error) (verdict, error) {
	checkout, err := t.openGate(ctx, tip)
	if err != nil {
		return verdict{}, cause
	}
	checkout.Close()
	return verdict{failure: cause.Error()}, nil
}

func (l *landing) logVerdict(ctx context.Context, steps []step, found verdict) error {
	outcome := "passed"
	if !found.passed() {
		outcome = "failed"
	}
	commit := steps[len(steps)-1].commit
	return l.service.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		for _, s := range steps {
			data := event.Data{"subject": s.item.Branch, "verdict": outcome, "sha": commit, "onto": l.Branch, "batch": len(steps)}
			if err := event.LogTask(tx, l.service.Caller.Author(), "conductor.cross_check", s.item.Task, data); err != nil {
				return err
			}
		}
		return nil
	})
}
