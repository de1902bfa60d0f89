package wake

import (
	"context"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/unit"
)

// CheckAll says of each of this machine's idle sessions whether it could be woken now. It
// sends nothing. An Outcome with no Reason means that it could.
func (s *Service) CheckAll(ctx context.Context) ([]Outcome, error) {
	units, err := hub.ReadValue(ctx, s.Hub, func(tx *hub.Tx) ([]unit.Unit, error) { return unit.List(tx, unit.OnlyLive) })
	if err != nil {
		return nil, err
	}
	s.Observe(ctx, units)
	var outcomes []Outcome
	for _, u := range units {
		if !isWorthChecking(u) {
			continue
		}
		r, err := s.probe(ctx, u)
		if err != nil {
			r = failure(err)
		}
		clearsByItself := r.stops() && r.fix == "" // It has become busy, or the like.
		if !clearsByItself {
			outcomes = append(outcomes, r.outcomeFor(u))
		}
	}
	return outcomes, nil
}

func isWorthChecking(u unit.Unit) bool {
	if u.Kind != unit.Session || !u.Process.Visible() {
		return false
	}
	switch u.Recorded() {
	case unit.Idle, unit.Paused:
		return u.Attended // A headless session is about to end.
	case unit.Unknown:
		return !u.Pane.IsZero()
	case unit.Busy:
		return u.WakeAt != 0 // Mail is waiting, and it may have been interrupted.
	}
	return false
}

// probe goes as far as a wake-up would without sending it, and then asks how the last one went.
func (s *Service) probe(ctx context.Context, u unit.Unit) (result, error) {
	t := s.target(u)
	if r := t.checkReachable(); r.stops() {
		return r, nil
	}
	via, r := s.chooseRoute(ctx, &t, attempt{kind: forMail})
	if r.stops() {
		return r, nil
	}
	if r, err := via.probe(ctx); err != nil || r.stops() {
		return r, err
	}
	if t.WakeAt != 0 { // The next try will get through.
		return proceed, nil
	}
	var last obstacle
	var stands bool
	err := s.Hub.Read(ctx, func(tx *hub.Tx) (err error) {
		last, stands, err = currentObstacle(tx, t.Unit)
		return err
	})
	if !stands {
		return proceed, err
	}
	return last.cause, err
}

// Refusal is what in a unit's own settings keeps it from being woken, with the fix. It is
// empty if nothing does.
func (s *Service) Refusal(u unit.Unit) string {
	t := s.target(u)
	if !t.hasChannel() {
		return ""
	}
	r := t.refusal()
	if !r.stops() {
		return ""
	}
	return r.reason + "; " + r.fixFor(u)
}
