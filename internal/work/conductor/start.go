package conductor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/spawn"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/dispatch"
	"github.com/parley/parley/internal/work/land"
	"github.com/parley/parley/internal/work/task"
)

// workerStart is one start of a worker.
type workerStart struct {
	*conductor
	// task is as this job last stored it.
	task     task.Task
	worker   dispatch.Worker
	settings land.Settings
	request  spawn.Request
	// known is the tip of the task's branch, if that has work which the target lacks.
	known string
	// afterSetup is the tree that the setup command has left in a new worktree.
	afterSetup string
}

func (s *workerStart) run(ctx context.Context) error {
	var err error
	s.settings, err = s.Target.Settings(ctx)
	if err != nil {
		return err
	}
	if excess := s.budget.excess(s.task, 0); !excess.isNone() {
		return s.change(ctx, s.task, excess.stopFor)
	}
	wasMerged, err := s.submitIfMerged(ctx, s.task, skipFailed)
	if err != nil || wasMerged {
		return err
	}
	if err := s.logIntent(ctx, "start a worker on "+s.worker.Harness, s.task); err != nil {
		return err
	}
	if err := s.plan(ctx); err != nil {
		return s.recordFailedStart(ctx, err)
	}
	if s.options.Headless {
		return s.runHeadless(ctx)
	}
	return s.spawnInPane(ctx)
}

// plan makes the request for the worker.
func (s *workerStart) plan(ctx context.Context) error {
	if err := s.task.RequireTrusted(); err != nil {
		return err
	}
	if err := s.Target.RequireCheck(s.settings, s.task.Checks); err != nil {
		return err
	}
	b := brief{task: s.task, target: s.Target.Branch, settings: s.settings, isHeadless: s.options.Headless}
	if err := s.Hub.Read(ctx, b.load); err != nil {
		return err
	}
	if err := s.requireOnTarget(ctx, b.dependencies); err != nil {
		return err
	}
	site, err := s.chooseSite(ctx)
	if err != nil {
		return err
	}
	handle, err := s.freeHandle(ctx)
	if err != nil {
		return err
	}
	s.request = spawn.Request{
		Handle:        handle,
		Brief:         b.String(),
		HowToFinish:   b.howToFinish(),
		Parent:        s.sender(s.owner.ID),
		Site:          site,
		Settings:      spawn.Settings{Task: s.task.ID},
		WithEnrolment: s.claim,
		AfterSetup:    s.noteSetup,
		WithBrief:     s.recordBranch,
	}
	return nil
}

// requireOnTarget refuses a dependency that landed on another branch, which the target does not have.
func (s *workerStart) requireOnTarget(ctx context.Context, dependencies []task.Task) error {
	for _, needed := range dependencies {
		if needed.State != task.Landed || needed.Target == s.Target.Branch {
			continue
		}
		if isOnTarget, _ := s.Target.Repo.Contains(ctx, s.settings.Tip, needed.SHA); !isOnTarget { // The caller sees an interrupt.
			return fault.New(fault.Refused, "it comes after %s, which landed on %s and is not on %s", needed.ID, needed.Target, s.Target.Branch)
		}
	}
	return nil
}

// chooseSite gives the worker the last one's worktree, or else a new one of the task's branch, or
// else a new one of the target.
func (s *workerStart) chooseSite(ctx context.Context) (spawn.Site, error) {
	site := spawn.Site{Dir: s.Target.Repo.Root, Worktree: true, Base: s.settings.Tip, Target: s.Target.Branch, Setup: s.settings.Setup}
	last := s.task.Holder
	tip, err := s.branchTip(ctx, s.task)
	if err != nil {
		return spawn.Site{}, err
	}
	if s.task.Conducted && !last.Elsewhere() {
		hasWork := tip != "" && last.Worktree.Branch == s.task.Branch() && last.Worktree.Exists()
		if hasWork {
			site.TakeOver = last.ID
			return site, s.vacate(ctx, s.task)
		}
		s.closeWorker(ctx, s.task)
	}
	if tip != "" && s.addsTo(ctx, s.settings.Tip, tip) {
		site.Base = tip
		s.known = tip
	}
	return site, nil
}

// addsTo reports whether a commit has changes since it parted from the target.
func (s *workerStart) addsTo(ctx context.Context, target, commit string) bool {
	changed, err := s.Target.Repo.ChangedSince(ctx, target, commit)
	return err != nil || len(changed) > 0
}

// freeHandle is the task's id, with a number after it if another unit has that handle.
func (s *workerStart) freeHandle(ctx context.Context) (string, error) {
	const roomForNumber = 4
	stem := s.task.ID[:min(len(s.task.ID), unit.MaxHandle-roomForNumber)]
	handle := stem
	err := s.Hub.Read(ctx, func(tx *hub.Tx) error {
		for number := 2; ; number++ {
			holder, err := unit.Holder(tx, handle)
			if err != nil || !holder.Live() {
				return err
			}
			handle = stem + "-" + strconv.Itoa(number)
		}
	})
	return handle, err
}

func (s *workerStart) claim(tx *hub.Tx, worker unit.Unit) error {
	t, err := task.ReloadUnchanged(tx, s.task)
	if err != nil {
		return err
	}
	if !t.Spec.Equal(s.task.Spec) { // The brief is out of date.
		return task.ErrChanged
	}
	if err := t.Claim(tx, task.Claim{Holder: worker, Conducted: true}); err != nil {
		return err
	}
	s.task = t
	return nil
}

func (s *workerStart) noteSetup(ctx context.Context, worktree git.Worktree) (err error) {
	s.afterSetup, err = worktree.PendingTree(ctx, secret.IsSuggestedByName)
	return err
}

func (s *workerStart) recordBranch(tx *hub.Tx, worker unit.Unit) error {
	t, err := task.ReloadUnchanged(tx, s.task)
	if err != nil {
		return err
	}
	beginsAfresh := s.request.TakeOver == 0 && s.known == ""
	if beginsAfresh {
		t.Base = worker.Worktree.Base
		t.AfterSetup = s.afterSetup
	}
	t.Known = cmp.Or(s.known, t.Known)
	t.MoveTo(worker.Worktree.Branch)
	s.task = t
	return t.Save(tx)
}

func (s *workerStart) spawnInPane(ctx context.Context) error {
	request, err := s.rotation.dispatcher.SpawnRequest(s.worker, s.request)
	if err != nil {
		return s.recordFailedStart(ctx, err)
	}
	// One that is running but has not begun is at a dialog, or is slow. Either way it is watched.
	spawned, err := s.Spawn(ctx, s.Caller, request)
	if !spawned.IsRunning() {
		return s.recordFailedStart(ctx, err)
	}
	s.sayStarted(spawned.Handle)
	if spawned.Attach != "" {
		s.Notify("%s: to see it: %s", s.task.ID, spawned.Attach)
	}
	return nil
}

func (s *workerStart) sayStarted(handle string) {
	details := s.worker.Harness
	if handle != s.task.ID {
		details += ", as " + handle
	}
	if s.task.Attempts > 1 {
		details += fmt.Sprintf(", attempt %d", s.task.Attempts)
	}
	s.Notify("%s: started (%s)", s.task.ID, details)
}

// recordFailedStart counts a failure after the claim as an attempt, unless the target is to blame. One
// before it would only happen again.
func (s *workerStart) recordFailedStart(ctx context.Context, cause error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(cause, task.ErrChanged):
		return nil
	case s.task.State == task.Ready:
		return s.giveUpFor(ctx, s.task, cause)
	}
	targetFails := errors.Is(cause, spawn.ErrSetupFailed) && s.failingCommand(ctx, s.task, s.settings) == s.settings.Setup
	if targetFails {
		s.baseline.holdBack(s.task, s.settings.Tip)
	}
	return s.recordOutcome(ctx, func(ch *change) error {
		if !ch.task.StandsAs(s.task) {
			return nil
		}
		if targetFails {
			return ch.release("it waits until " + s.Target.Branch + " is mended, where " + cause.Error())
		}
		ch.task.LastHarness = "" // The next in turn may do better.
		return ch.fail(withEarlierFeedback(ch.task, failure{reason: "its worker could not be started: " + cause.Error()}))
	})
}

// recordOutcome is write that outlasts an outage of the hub. No later round could find what has
// become of a worker whose process is the conductor's own.
func (s *workerStart) recordOutcome(ctx context.Context, fn func(*change) error) error {
	return hub.OutlastOutage(ctx, func() error { return s.write(ctx, s.task, fn) })
}
