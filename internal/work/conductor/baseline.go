package conductor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// baseline remembers how the commands that every task has to pass do on the target by itself.
type baseline struct {
	lock sync.Mutex
	// failing has the command that failed, if any, for each tip that has been tried.
	failing map[string]string
}

// failsOnTarget reports whether the command that has failed a task fails with no task's work too.
// The owner is told once for each tip. A task's own checks are not tried, as they are meant to fail there.
func (k *Tracker) failsOnTarget(ctx context.Context, t task.Task, result land.Result) bool {
	i := slices.IndexFunc(result.Checks, func(check land.Check) bool { return !check.Passed })
	if i < 0 || result.WasMerged || k.checkTimeout == 0 {
		return false
	}
	command := result.Checks[i].Command
	settings, err := k.Target.Settings(ctx)
	shared := append([]string{settings.Setup}, settings.Checks...)
	if err != nil || !slices.Contains(shared, command) {
		return false
	}
	k.baseline.lock.Lock()
	defer k.baseline.lock.Unlock()
	if failing, isKnown := k.baseline.failing[settings.Tip]; isKnown {
		return failing == command
	}
	k.Notify("%s: a check has failed, so trying %s by itself", t.ID, k.Target.Branch)
	failing, err := k.firstToFail(ctx, settings.Tip, shared)
	if err != nil {
		k.warn(ctx, t, k.Target.Branch+" could not be checked", err)
		return false
	}
	k.baseline.failing[settings.Tip] = failing
	if failing != "" {
		k.warn(ctx, t, "the owner could not be told", k.tellOfRedTarget(ctx, t, failing))
	}
	return failing == command
}

// firstToFail runs commands on a commit. It gives nothing if all pass.
func (k *Tracker) firstToFail(ctx context.Context, commit string, commands []string) (string, error) {
	checkout, err := gate.Open(ctx, gate.Options{
		Repo: k.Target.Repo, Commit: commit, Branch: "refs/heads/" + k.Target.Branch, Anonymous: true, Notify: k.Notify,
	})
	if err != nil {
		return "", err
	}
	defer checkout.Close()
	for _, command := range commands {
		if strings.TrimSpace(command) == "" {
			continue
		}
		result, err := checkout.Run(ctx, gate.Command{Line: command, Timeout: k.checkTimeout, MaxOutput: maxQuoted})
		if err != nil || !result.Passed() {
			return command, err
		}
	}
	return "", nil
}

func (k *Tracker) tellOfRedTarget(ctx context.Context, t task.Task, command string) error {
	subject := k.redTargetSubject()
	advice := "Nothing can land until you or a task mend that. Meanwhile tasks use up their attempts, unless you stop the conductor."
	return k.write(ctx, t, func(ch *change) error {
		ch.sayf("%s: %s. %s", subject, command, advice)
		if err := ch.withdrawRedTarget(); err != nil {
			return err
		}
		return ch.tellOwner(mail.TaskBlocked, subject, "This fails: "+command+"\n"+advice+"\nTo see the output: parley task show "+t.ID)
	})
}

func (k *Tracker) redTargetSubject() string {
	return text.Line(k.Target.Branch+" fails with no task's work", maxSubject)
}

// withdrawRedTarget takes back any notice that the target fails by itself.
func (ch *change) withdrawRedTarget() error {
	notices, err := mail.OpenNotices(ch.tx, mail.TaskBlocked)
	if err != nil {
		return err
	}
	for _, m := range notices {
		if m.Subject != ch.redTargetSubject() || !m.Repository.Same(ch.Repository) {
			continue
		}
		if err := mail.Withdraw(ch.tx, m.ID); err != nil {
			return err
		}
	}
	return nil
}
