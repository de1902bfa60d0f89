package conductor

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// baseline remembers how the commands that every task has to pass do on the target by itself.
type baseline struct {
	lock sync.Mutex
	// failing has the command that failed, if any, for each tip that has been tried.
	failing map[string]string
	// unprepared is the last tip at which the setup command has kept a worker from starting.
	unprepared atomic.Value
	// heldAt has that tip for each task whose worker it was.
	heldAt sync.Map
}

// holdBack notes that the setup command has kept a task's worker from starting, and fails at the tip too.
func (b *baseline) holdBack(t task.Task, tip string) {
	b.unprepared.Store(tip)
	b.heldAt.Store(t.Key, tip)
}

// holdsBack reports whether the setup command would keep a task's worker from starting. A task that has
// a branch is tried once, since it may have a worktree already, or have mended the command.
func (b *baseline) holdsBack(t task.Task, tip string) bool {
	if t.Branch() == "" {
		return b.unprepared.Load() == tip
	}
	heldAt, _ := b.heldAt.Load(t.Key)
	return heldAt == tip
}

// findFailingTip gives the target's tip if the command that has failed a task fails there too, with no
// task's work. A task's own checks are not tried, as they are meant to fail there.
func (k *Tracker) findFailingTip(ctx context.Context, t task.Task, result land.Result) string {
	command := result.FailedCommand()
	if command == "" || result.WasMerged || t.State != task.Submitted {
		return ""
	}
	settings, err := k.Target.Settings(ctx)
	isShared := command == settings.Setup || slices.Contains(settings.Checks, command)
	if err != nil || !isShared || k.failingCommand(ctx, t, settings) != command {
		return ""
	}
	return settings.Tip
}

// failingCommand tries each tip once, and the conductor tells the owner of each that fails.
func (k *Tracker) failingCommand(ctx context.Context, t task.Task, settings land.Settings) string {
	k.baseline.lock.Lock()
	defer k.baseline.lock.Unlock()
	if command, isKnown := k.baseline.failing[settings.Tip]; isKnown {
		return command
	}
	k.Notify("%s: a check failed; testing whether it also fails on %s without this work", t.ID, k.Target.Branch)
	command, err := k.Target.FailingCommand(ctx, settings)
	if err != nil {
		k.warn(ctx, t, k.Target.Branch+" could not be checked", err)
		return ""
	}
	k.baseline.failing[settings.Tip] = command
	if command != "" && k.isConductor {
		k.warn(ctx, t, "the owner could not be told", k.tellTargetFails(ctx, t, command))
	}
	return command
}

// waitsForTarget reports whether a task that fails as the target does is left submitted. Mending the
// target may be its job, so it is returned while its worker changes something, up to once for each attempt.
func (k *Tracker) waitsForTarget(t task.Task) bool {
	if !k.isConductor || t.FreeReturns == 0 {
		return false
	}
	isUnchanged := t.Commit == t.Known
	return isUnchanged || k.budget.Attempts > 0 && t.FreeReturns >= k.budget.Attempts
}

func (k *Tracker) tellTargetFails(ctx context.Context, t task.Task, command string) error {
	subject := k.Target.Branch + " fails with no task's work"
	advice := "Nothing can land until you or a task mend that. Tasks wait meanwhile, and keep their attempts."
	return k.write(ctx, t, func(ch *change) error {
		ch.sayf("%s: %s. %s", subject, command, advice)
		if err := ch.withdrawTargetFails(); err != nil {
			return err
		}
		return ch.sendToOwner(ch.sender(0), mail.Draft{
			Subject: subject,
			Body:    "This fails: " + command + "\n" + advice + "\nTo see the output: parley task show " + t.ID,
			Request: mail.Request{Notice: mail.TaskBlocked, FailingBranch: k.Target.Branch},
		})
	})
}

// withdrawTargetFails takes back any notice that the target fails by itself.
func (ch *change) withdrawTargetFails() error {
	notices, err := mail.OpenNotices(ch.tx, mail.TaskBlocked)
	if err != nil {
		return err
	}
	for _, m := range notices {
		if m.FailingBranch != ch.Target.Branch || !m.Repository.Same(ch.Repository) {
			continue
		}
		if err := mail.Withdraw(ch.tx, m.ID); err != nil {
			return err
		}
	}
	return nil
}
