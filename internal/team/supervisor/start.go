package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// Ensure starts the supervisor in the background, unless a fit one is running. The caller has
// already stored what there is to do, and is not inside a sandbox.
func Ensure(h *hub.Hub) error {
	file := lockFileFor(h)
	last := file.read()
	if last.isFit() {
		return nil
	}
	if err := file.create(); err != nil { // In a sandbox that parley could not detect, this fails.
		return fmt.Errorf("cannot start the supervisor: %w", err)
	}
	return start(last.Path, h.Variable())
}

// IsRunning reports whether Ensure would find nothing to do.
func IsRunning(h *hub.Hub) bool { return lockFileFor(h).read().isFit() }

// WasWatching reports whether the last supervisor had work to do. If so, a command calls
// Ensure, in case that one has died.
func WasWatching(h *hub.Hub) bool {
	if _, err := os.Stat(lockDir(h)); err != nil { // This hub has never had one.
		return false
	}
	return lockFileFor(h).read().Process != ""
}

// Start starts a supervisor for a hub that is not open. It exits if another is running.
func Start(location string) error { return start("", hub.Variable(location)) }

// StartUnder is Start for the supervisor of another XDG_DATA_HOME than this process's.
func StartUnder(h *hub.Hub, dataHome string) error {
	return start("", h.Variable(), "XDG_DATA_HOME="+dataHome)
}

// start runs `parley watch --background`, as no unit and in no pane. Whoever starts it may have
// a short PATH, as under cron, so it also gets the last supervisor's.
func start(lastPath string, variables ...string) error {
	env := proc.Env(unit.CleanEnv()).Without("TMUX_PANE", "HERDR_PANE_ID")
	path := filepath.SplitList(env.Get("PATH"))
	for _, dir := range filepath.SplitList(lastPath) {
		if !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	env = env.With("PATH", strings.Join(path, string(filepath.ListSeparator)))
	return proc.Detach(append(env, variables...), "watch", "--background")
}

// RunInBackground supervises until there is nothing to watch, or another process takes over.
// It returns at once if another is the supervisor.
func (s *Supervisor) RunInBackground(ctx context.Context) error {
	lock, err := lockFileFor(s.Hub).acquire(ctx)
	if lock == nil {
		return err
	}
	defer lock.release()
	s.Log.Info("supervisor started", "pid", os.Getpid())

	err = s.runWhileNeeded(ctx, lock)
	s.Log.Info("supervisor stopped", "pid", os.Getpid(), "error", err)
	// A successor would make the tables of an emptied database again, in the way of a restore.
	hasNewHub := errors.Is(err, hub.ErrReplaced) && !hub.IsURL(s.Hub.String()) && hub.Exists(s.Hub.String())
	if hasNewHub && !lock.isLost() {
		// A command on the new hub may have taken this process for that hub's supervisor.
		lock.withdraw()
		return Ensure(s.Hub)
	}
	return err
}

func (s *Supervisor) runWhileNeeded(ctx context.Context, lock *heldLock) error {
	s.isReplaced = lock.isLost
	s.holdsLock = true
	hasWork := func(found survey) bool { return found.hasWork() || !s.jobs.isIdle() }
	return s.run(ctx, func(found survey) bool {
		if hasWork(found) {
			return false
		}
		// A command may have stored work since that round, and then seen the record and
		// started nobody. One more round, with the record gone, finds any such work.
		lock.withdraw()
		found, err := s.round(ctx)
		if err == nil && !hasWork(found) {
			return true
		}
		lock.announce()
		return false
	})
}

// RunInForeground supervises until ctx ends. If no other process is the supervisor, this one
// is that meanwhile, and afterwards hands over to a background one.
func (s *Supervisor) RunInForeground(ctx context.Context) error {
	lock, err := lockFileFor(s.Hub).acquire(ctx)
	if err != nil { // It can do the work without the lock.
		s.noteError(err)
	}
	s.holdsLock = lock != nil
	var last survey
	err = s.run(ctx, func(found survey) bool {
		last = found
		return false
	})
	if lock == nil {
		return err
	}
	lock.withdraw()
	lock.release()
	if last.hasWork() {
		return errors.Join(err, Ensure(s.Hub))
	}
	return err
}

// RunBeside supervises until ctx ends, and leaves the lock to the background supervisor.
func (s *Supervisor) RunBeside(ctx context.Context) error {
	return s.run(ctx, func(survey) bool { return false })
}

// RunUntilExit supervises until this start of a unit has ended.
func (s *Supervisor) RunUntilExit(ctx context.Context, u unit.Unit) error {
	s.awaited = u.ID
	return s.run(ctx, func(found survey) bool { return !found.hasLive(u) && s.jobs.isIdle() })
}

// RunUntilWoken supervises until a unit has no mail to be seen through, or has ended.
func (s *Supervisor) RunUntilWoken(ctx context.Context, u unit.Unit) error {
	s.awaited = u.ID
	return s.run(ctx, func(found survey) bool { return (!found.hasLive(u) || !found.awaitingMail[u.ID]) && s.jobs.isIdle() })
}

// hasLive reports whether the same start of a unit is still live.
func (found survey) hasLive(u unit.Unit) bool {
	return slices.ContainsFunc(found.units, func(now unit.Unit) bool {
		return now.ID == u.ID && now.Incarnation == u.Incarnation && now.Live()
	})
}
