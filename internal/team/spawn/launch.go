package spawn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/logfile"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/wake"
)

// NoCommitNote is for a sandboxed child that cannot be given its worktree's branch.
const NoCommitNote = "its sandbox can edit and stage, but not commit: a reftable repository keeps its branch in the same files as yours"

// start is one start of a unit's program.
type start struct {
	unit     unit.Unit
	harness  harness.Harness
	settings Settings
	at       mux.Place
	prompt   string
}

// launch opens the unit's pane, and finishes its operation if the program is then running.
func (s *Service) launch(ctx context.Context, by caller.Principal, st start) (Spawned, error) {
	env := st.settings.withoutAccount(st.harness, unit.CleanEnv())
	command, notes, err := s.commandFor(ctx, st, env)
	if err != nil {
		return Spawned{}, err
	}
	beside := by.Pane
	if by.Self.Hooked { // The caller's variables may be those of a daemon's first pane.
		beside = by.Self.Pane
	}
	open := func(argv []string) (mux.Pane, error) {
		return s.openPane(ctx, st.unit.ID, beside, mux.Launch{
			Argv:     argv,
			Dir:      st.unit.Dir,
			Title:    st.unit.Handle,
			At:       st.at,
			Env:      env,
			Own:      slices.Concat(st.unit.Identity(), st.settings.Account.Variables(), st.settings.TaskVariable(), []string{s.Hub.Variable()}),
			KeepDead: st.unit.IsChild(), // The supervisor reads the exit status there.
		})
	}

	launched, err := s.Wake.Launch(ctx, st.unit, wake.LaunchOptions{Launch: command, From: by.Name(), Open: open})
	u := launched.Unit
	s.Log.Info("launch", logfile.Unit(u.ID, u.Handle), "harness", u.Harness, "began", launched.Start == wake.Began, "failed", err != nil)
	if err != nil {
		failure := fault.New(fault.Unconfirmed, "%s could not be started: %w", st.harness.Title, err).WithHint("%s", fault.From(err).Hint)
		return Spawned{}, errors.Join(failure, u.Pane.Close(context.WithoutCancel(ctx)))
	}

	spawned := Spawned{
		ID:       u.ID,
		Handle:   u.Handle,
		Harness:  u.Harness,
		State:    u.State().Public(),
		Pane:     u.Pane.ID,
		Thread:   u.Thread,
		Dir:      u.Dir,
		Worktree: u.Worktree,
		Notes:    append(notes, s.wakeNotes(launched, st.harness)...),
	}
	if beside.IsZero() {
		spawned.Attach = u.Pane.Attach()
	}
	switch launched.Start {
	case wake.AtDialog:
		spawned.State = unit.Blocked
		return spawned, notBegun(spawned, "it is at a dialog, which a person must answer")
	case wake.Unseen:
		return spawned, notBegun(spawned, "it has not been seen to take its first turn")
	}
	return spawned, nil
}

func notBegun(spawned Spawned, reason string) error {
	return fault.New(fault.Unconfirmed, "%s is running, but %s", spawned.Handle, reason).
		WithHint("do not spawn it again; a person can see it with: %s", cmp.Or(spawned.Attach, "parley unit focus "+spawned.Handle))
}

// commandFor gives what the harness makes its command line from, with notes on its sandbox.
func (s *Service) commandFor(ctx context.Context, st start, env []string) (harness.Launch, []string, error) {
	command := harness.Launch{
		Tuning: st.settings.Tuning,
		Resume: st.unit.Session,
		Prompt: st.prompt,
		Session: harness.Session{
			Dir:  st.unit.Dir,
			Env:  slices.Concat(env, st.settings.Account.Variables()),
			Args: slices.Concat(st.harness.TUI.Extra, st.settings.Args),
		},
	}
	if location := s.Hub.String(); !hub.IsURL(location) {
		command.HubDir = location
	}
	worktree := st.unit.Worktree
	writesFromSandbox := st.harness.TUI.Sandboxed && !worktree.IsZero()
	if !writesFromSandbox {
		return command, nil, nil
	}

	writable, err := worktree.Writable(ctx)
	if err != nil {
		return harness.Launch{}, nil, err
	}
	command.Writable = writable
	var shown []string
	for _, dir := range writable {
		shown = append(shown, strings.TrimPrefix(dir, worktree.From+"/"))
	}
	asked := "its sandbox is asked to allow writes to: " + strings.Join(shown, ", ") + " (relative to " + worktree.From + ")"
	if !worktree.SandboxCanCommit() {
		return command, []string{NoCommitNote, asked}, nil
	}
	return command, []string{"so that it can commit, " + asked}, nil
}

// openPane stores the pane's token before the pane exists, so that it can be found even if
// this process is killed just after opening it.
func (s *Service) openPane(ctx context.Context, id unit.ID, beside mux.Pane, l mux.Launch) (mux.Pane, error) {
	l.Token = mux.NewToken()
	// No fsync: no pane outlasts a power cut.
	err := s.Hub.WriteNoSync(ctx, func(tx *hub.Tx) error {
		_, err := unit.UpdateInOperation(tx, id, func(u *unit.Unit) { u.Pane = mux.Planned(beside, l.Token) })
		return err
	})
	if err != nil {
		return mux.Pane{}, err
	}
	proc.WithholdInherited()
	return mux.Open(ctx, beside, l)
}

// wakeNotes warn of what will keep a unit that is running from being woken.
func (s *Service) wakeNotes(launched wake.Launched, h harness.Harness) []string {
	var notes []string
	hooksAreSilent := launched.Start == wake.Began && !launched.Unit.Hooked && h.Hooks.Events != nil
	if hooksAreSilent {
		notes = append(notes, "its hooks have not fired, so only its screen shows that it began; to see why, run: parley doctor")
	}
	if refusal := s.Wake.Refusal(launched.Unit); refusal != "" {
		notes = append(notes, "it cannot be woken: "+refusal)
	}
	return notes
}
