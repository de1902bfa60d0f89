package spawn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// Settings are how a child's harness is run. They are kept on this machine and
// not in the hub, which a sandboxed agent can write.
type Settings struct {
	harness.Tuning
	Args     []string `json:"args"`
	ReadOnly bool     `json:"read_only"`
	// Account is nil if it is not known, and empty for the harness's default one.
	Account harness.Account `json:"account,omitzero"`
}

func (s Spawner) settingsFile(u unit.Unit) string {
	return filepath.Join(config.DataDir(), "launches", fmt.Sprintf("%.8x-%d.json", sha256.Sum256([]byte(s.Hub.String())), u.ID))
}

func (s Spawner) remember(u unit.Unit, settings Settings) error {
	path := s.settingsFile(u)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), renameio.WriteFile(path, []byte(text.JSON(settings)), 0o600))
}

func (s Spawner) recall(u unit.Unit) (settings Settings, err error) {
	if u.Parent == 0 {
		return settings, nil
	}
	data, err := os.ReadFile(s.settingsFile(u))
	if errors.Is(err, fs.ErrNotExist) { // Without them it might have more power than it had.
		return settings, fault.New(fault.NotFound, "this machine has no record of how %s was started from this hub", u.Handle).
			WithHint("a person can take up its session, %s, with %s itself, and it gets its handle back", u.Session, u.Harness)
	}
	return settings, cmp.Or(err, json.Unmarshal(data, &settings))
}

// Resumable lists this machine's children that exited without being closed, and
// the roots that they belong to, as far as the caller may resume them.
func (s Spawner) Resumable(ctx context.Context) (units []unit.Unit, err error) {
	err = s.Hub.Read(ctx, func(tx *hub.Tx) error {
		units, err = unit.List(tx, unit.Everyone)
		return cmp.Or(s.Caller.Known(), err)
	})
	units = slices.DeleteFunc(units, func(u unit.Unit) bool {
		return u.Kind != unit.Session || u.Live() || u.Pane.IsZero() || u.Process.Elsewhere() || s.Caller.Commands(u, "resume") != nil
	})
	parents := map[unit.ID]bool{}
	for _, u := range units {
		parents[u.Parent] = true
	}
	units = slices.DeleteFunc(units, func(u unit.Unit) bool { return u.IsRoot() && !parents[u.ID] })
	slices.SortFunc(units, func(a, b unit.Unit) int { return cmp.Compare(a.ID, b.ID) }) // parents first
	return units, err
}

// Resume starts a unit that has exited again, in its own conversation.
func (s Spawner) Resume(ctx context.Context, name string) (Spawned, error) {
	was, err := s.Find(ctx, name, "resume")
	if err != nil {
		return Spawned{}, err
	}
	if was.Kind != unit.Session || was.Process.Elsewhere() || was.Session != "" && !harness.IsName(was.Session) {
		return Spawned{}, fault.New(fault.Usage, "%s is not an agent session of this machine", was.Handle)
	}
	h, err := s.harness(was.Harness)
	settings, unread := s.recall(was)
	if err := cmp.Or(err, unread); err != nil {
		return Spawned{}, err
	}
	dir, dirNote, err := resumeDir(was)
	if err != nil {
		return Spawned{}, err
	}
	var u unit.Unit
	err = s.Hub.Write(ctx, func(tx *hub.Tx) error {
		if u, err = unit.Get(tx, was.ID); err != nil {
			return err
		}
		if u.Live() {
			return fault.New(fault.Conflict, "%s is still running", u.Handle)
		}
		u.Become(unit.Starting, tx.Now)
		u.Process, u.Pane, u.Channel, u.Hooked = proc.Of(os.Getpid()), mux.Pane{}, "", false
		u.Dir = dir
		u.Incarnation++
		return cmp.Or(unit.RoomFor(tx, unit.Unit{ID: u.Parent, Handle: "its parent"}), unit.Reenrol(tx, &u))
	})
	if err != nil {
		return Spawned{}, err
	}
	closeDead(ctx, was.Pane)
	words := "You have been resumed. "
	if dirNote != "" {
		words += "The directory that you started in was moved or deleted; your worktree is intact. "
	}
	spawned, err := s.launch(ctx, u, h, settings, mux.Tab, words+"Go on from where you were; see: parley mail inbox --unread")
	if spawned.ID != 0 && dirNote != "" {
		spawned.Notes = append(spawned.Notes, dirNote)
	}
	if err != nil && spawned.ID == 0 {
		if settings.Account == nil {
			err = suspectAccount(err, h, was)
		}
		err = errors.Join(err, s.release(ctx, u.ID, func(u *unit.Unit) { u.Pane = was.Pane }))
	}
	if spawned.ID != 0 && was.Session == "" {
		spawned.Notes = append(spawned.Notes, "parley knew no conversation of its, so it starts a new one")
	}
	return spawned, err
}

// resumeDir gives the directory to resume a unit in, with a note if its own was gone. In a
// worktree that is made again, since harnesses file a session under its directory.
func resumeDir(u unit.Unit) (dir, note string, err error) {
	if info, err := os.Stat(u.Dir); err == nil && info.IsDir() {
		return u.Dir, "", nil
	}
	gone := fault.New(fault.NotFound, "%s worked in %s, which is gone", u.Handle, u.Dir)
	if u.Worktree.IsZero() {
		return "", "", gone
	}
	dir, err = u.Worktree.RestoreDir(u.Dir)
	if err != nil {
		return "", "", gone
	}
	if dir != u.Dir {
		return dir, fmt.Sprintf("%s is gone, so it starts in %s", u.Dir, dir), nil
	}
	return dir, u.Dir + " was gone, and has been made again, empty, so that its session is found", nil
}

// closeDead closes a pane that stayed only to show a program's last words. Any
// other may by now be a person's shell.
func closeDead(ctx context.Context, pane mux.Pane) {
	if view, err := pane.Look(ctx); err == nil && view.Dead {
		_ = pane.Close(ctx) // It does no harm if it stays.
	}
}

// release frees a unit's handle without a notice to its parent.
func (s Spawner) release(ctx context.Context, id unit.ID, also func(*unit.Unit)) error {
	return s.Hub.Write(context.WithoutCancel(ctx), func(tx *hub.Tx) error {
		_, err := unit.Update(tx, id, func(u *unit.Unit) {
			u.Release(tx.Now)
			also(u)
		})
		return err
	})
}
