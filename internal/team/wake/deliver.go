package wake

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/screen"
	"github.com/parley/parley/internal/team/unit"
)

const (
	// proofTimeout is how long a unit has to confirm a line.
	proofTimeout = 8 * time.Second
	// retryAfter is the time between two tries at a wake-up for mail.
	retryAfter = 3 * time.Second
)

// route is one way to put a line before an idle unit: by keys, by a socket or by a command.
type route interface {
	// probe says what would stop a line now. It sends nothing.
	probe(ctx context.Context) (result, error)
	// staged is the text that already waits in the unit's input box, if the route can see it.
	staged() string
	// send submits the line. Its result is Taken only after isTaken has returned true.
	send(ctx context.Context, a attempt, isTaken func() bool) (result, error)
}

// deliver makes one attempt to wake a unit, and logs how it went.
func (s *Service) deliver(ctx context.Context, u unit.Unit, a attempt) result {
	r := s.tryDeliver(ctx, u, a)
	level := slog.LevelInfo
	if r.fix != "" {
		level = slog.LevelWarn
	}
	s.Log.Log(ctx, level, "wake-up", logfile.Unit(u.ID, u.Handle), "for", a.kind, "status", r.status, "reason", r.reason)
	return r
}

func (s *Service) tryDeliver(ctx context.Context, u unit.Unit, a attempt) result {
	t := s.target(u)
	if r := t.checkReachable(); r.stops() {
		if a.kind == forMail && r.fix != "" {
			s.record(ctx, func(tx *hub.Tx) error { return recordObstacle(tx, u.ID, r) })
		}
		return r
	}

	u, r, err := s.lease(ctx, &a)
	if err != nil {
		return failure(err)
	}
	if r.stops() {
		return r
	}
	t.Unit = u
	t.leased = true

	r, err = s.send(ctx, &t, &a)
	if err != nil {
		r = failure(err)
	}
	s.record(ctx, func(tx *hub.Tx) error { return a.end(tx, r) })
	return r
}

// record stores what has been learnt of a wake-up, even after ctx has ended. A failed write is
// only logged: the wake-up's result is still true, and an unreleased lease ends with its process.
func (s *Service) record(ctx context.Context, write func(*hub.Tx) error) {
	if err := s.Hub.WriteNoSync(context.WithoutCancel(ctx), write); err != nil {
		s.Log.Warn("cannot record a wake-up", "error", err)
	}
}

// send chooses a route to a unit that is leased, and sends the line by it.
func (s *Service) send(ctx context.Context, t *target, a *attempt) (result, error) {
	via, r := s.chooseRoute(ctx, t, *a)
	if r.stops() {
		return r, nil
	}
	firstPrompt, isStaged, err := s.stagedFirstPrompt(ctx, *a, via.staged())
	if err != nil {
		return proceed, err
	}
	if isStaged {
		return s.submitFirstPrompt(ctx, *t, via, firstPrompt)
	}
	if err := s.adoptStagedLine(ctx, a, via.staged()); err != nil {
		return proceed, err
	}
	return via.send(ctx, *a, func() bool { return s.isTaken(ctx, *t, *a) })
}

// stagedFirstPrompt finds the launch whose prompt is all that the input box holds, as it is after
// a spawn or resume that was interrupted before Enter. Only a wake-up for mail looks for one.
func (s *Service) stagedFirstPrompt(ctx context.Context, a attempt, staged string) (launch attempt, found bool, err error) {
	if a.kind != forMail || staged == "" {
		return attempt{}, false, nil
	}
	launches, err := hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) ([]attempt, error) { return untakenLaunches(tx, a.unit) })
	if err != nil {
		return attempt{}, false, err
	}
	for _, launch := range launches {
		if screen.Squeeze(launch.line()) == screen.Squeeze(staged) {
			return launch, true, nil
		}
	}
	return attempt{}, false, nil
}

// submitFirstPrompt submits a prompt that is staged, and leaves the mail for the next try.
func (s *Service) submitFirstPrompt(ctx context.Context, t target, via route, launch attempt) (result, error) {
	r, err := via.send(ctx, launch, func() bool { return s.isTaken(ctx, t, launch) })
	if err != nil || r.status != Taken {
		return r, err
	}
	return tryLater("it has just taken its first prompt"), nil
}

// adoptStagedLine takes over the line of an earlier wake-up for mail that is still in the
// input box. parley deletes nothing there, so only that same line can be submitted.
func (s *Service) adoptStagedLine(ctx context.Context, a *attempt, staged string) error {
	_, afterID, _ := strings.Cut(screen.Squeeze(staged), "(id")
	earlier := *a
	earlier.token = strings.TrimSuffix(afterID, ")")
	isEarlierLine := len(earlier.token) == tokenLength && screen.Squeeze(earlier.line()) == screen.Squeeze(staged)
	if a.kind != forMail || !isEarlierLine {
		return nil
	}
	if err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error { return a.reuseToken(tx, earlier.token) }); err != nil {
		return err
	}
	*a = earlier
	return nil
}

// isTaken reports whether there is proof that the unit took the line. Every route uses it.
func (s *Service) isTaken(ctx context.Context, t target, a attempt) bool {
	if a.kind == forClear {
		return s.isCleared(ctx, t)
	}
	if t.Hooked {
		return s.seenByHook(ctx, a)
	}
	v := t.look(ctx)
	// A plain prompt shows that it has taken a line only by no longer holding it.
	isRecognised := v.Activity == harness.Ready || v.Activity == harness.Working || !t.hasHooks()
	return v.isReadable() && isRecognised && !shows(v.Input, a.token)
}

func (s *Service) isCleared(ctx context.Context, t target) bool {
	if t.Hooked && !t.harness.Hooks.StartsAtFirstPrompt {
		now, err := s.load(ctx, t.ID)
		return err == nil && now.Session != t.Session
	}
	v := t.look(ctx)
	return v.isReadable() && v.Fresh && v.Input == ""
}

// end releases the lease and, for mail, says when the next try is due.
func (a attempt) end(tx *hub.Tx, r result) error {
	if err := a.release(tx, r.status); err != nil {
		return err
	}
	switch {
	case a.kind != forMail:
		return nil
	case r.status != Taken:
		return scheduleRetry(tx, a.unit, r)
	case a.hooked: // The unit's hook shows the mail, and cancels the pending wake-up.
		return nil
	}
	if err := clearObstacle(tx, a.unit); err != nil {
		return err
	}
	return unit.CancelWake(tx, a.unit)
}

func scheduleRetry(tx *hub.Tx, id unit.ID, r result) error {
	_, stoppedBefore, err := loadObstacle(tx, id)
	if err != nil {
		return err
	}
	if err := recordObstacle(tx, id, r); err != nil {
		return err
	}
	// A line that was typed gets a second try. One that was posted does not, since the
	// session may be holding it.
	getsSecondTry := r.mayRetry && !stoppedBefore
	if r.status == Failed && !getsSecondTry {
		return unit.CancelWake(tx, id)
	}
	return unit.PostponeWake(tx, id, tx.Now.Add(retryAfter))
}
