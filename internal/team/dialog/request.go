package dialog

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// The files in a request's directory.
const (
	requestFile = "request" // there while the dialog is open
	answerFile  = "answer"  // locked by whoever is answering
	sentFile    = "sent"    // there once an answer has gone to the harness
	rulingFile  = "ruling"  // what the harness said became of it
)

const (
	maxTool = 200
	// keptFor is how long the directory of a closed dialog is left for whoever was answering it.
	keptFor = time.Minute
)

// Request is a hook's own record of a dialog. It is kept in the data directory, which no
// sandboxed agent can write, and an answer goes by it alone. The hub has a copy, for display.
type Request struct {
	harness.Permission
	Unit    unit.ID `json:"-"`
	Process proc.ID `json:"process"`
	// Waiter is the hook that waits for an answer, on the route harness.ByHook.
	Waiter proc.ID   `json:"waiter"`
	Salt   string    `json:"salt"`
	Asked  time.Time `json:"asked"`
	// Subagent is set if one of the session's subagents asks.
	Subagent bool `json:"subagent"`
	// Obstacle says why it has no route.
	Obstacle string `json:"obstacle"`
}

// idOf names a dialog by all that a person is shown of it, and by a salt that is never used again.
func idOf(owner unit.ID, salt, tool, detail string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q", owner, salt, tool, detail)))
}

// ID is that of the request's dialog.
func (r Request) ID() string { return idOf(r.Unit, r.Salt, r.Tool, r.Detail) }

// Dialog is the request as a person is shown it.
func (r Request) Dialog() Dialog {
	return Dialog{ID: r.ID(), Tool: r.Tool, Detail: r.Detail, Answerable: r.Route != harness.NoRoute}
}

// Prompt is the request on one line, for notices and events. Those are kept, and other models read
// them, so its keys are masked.
func (r Request) Prompt() string {
	masked, _ := secret.Mask(r.Question())
	return Summary(masked)
}

func requestsDir() string { return filepath.Join(config.DataDir(), "dialogs") }

func namePrefix(owner unit.ID) string { return fmt.Sprintf("%d-", owner) }

func (r Request) dir() string { return filepath.Join(requestsDir(), namePrefix(r.Unit)+r.Salt) }

func (r Request) file(name string) string { return filepath.Join(r.dir(), name) }

// Asking is what a hook knows of its own situation.
type Asking struct {
	// Attended is set when a person can type into the session.
	Attended bool
	// Subagent is set if the hook fired for one of the session's subagents.
	Subagent bool
	// MayWait is set if the harness lets the hook wait for as long as the dialog is open.
	MayWait bool
}

// New makes the request for a dialog that this hook has been told of.
func New(u unit.Unit, p harness.Permission, asking Asking) Request {
	r := Request{Permission: p, Unit: u.ID, Process: u.Process, Salt: rand.Text(), Asked: time.Now(), Subagent: asking.Subagent}
	r.Tool = text.Line(p.Tool, maxTool)
	// PostgreSQL can store neither a NUL nor a stray byte.
	r.Detail = strings.ReplaceAll(text.Cut(strings.ToValidUTF8(p.Detail, "\uFFFD"), MaxDetail), "\x00", "\uFFFD")
	r.Subject = text.Cut(p.Subject, MaxDetail)
	switch {
	case p.Route == harness.NoRoute:
		r.Obstacle = "it is a question, or parley cannot tell all that it would allow"
	case r.Detail != p.Detail || len(p.Detail) > MaxDetail:
		r.Obstacle = "what it asks cannot be shown whole, being over " + text.Bytes(MaxDetail) + " or not text"
	case !asking.Attended:
		r.Obstacle = "its session is headless"
	case p.Route == harness.ByHook && !asking.MayWait:
		r.Obstacle = "its hooks were installed by an older parley; run parley init, and restart the session"
	case p.Route == harness.ByKey && u.Pane.IsZero():
		r.Obstacle = "it needs a key, and has no pane"
	}
	if r.Obstacle != "" {
		r.Route = harness.NoRoute
	}
	if r.Route == harness.ByHook {
		r.Waiter = proc.Of(os.Getpid())
	}
	return r
}

// Open stores the request.
func (r Request) Open() error {
	sweep()
	if err := os.MkdirAll(r.dir(), 0o700); err != nil {
		return err
	}
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(r.file(requestFile), content, 0o600)
}

// IsOpen reports whether nothing has yet shown that the dialog has closed.
func (r Request) IsOpen() bool {
	return files.Exists(r.file(requestFile)) && r.Waiter.Liveness() != proc.Gone && r.Process.Liveness() != proc.Gone
}

// Close ends a request, and with it the hook that waits. It leaves the ruling, if one is known,
// for whoever is answering. A sandbox can do neither, and the next hook then does.
func (r Request) Close(ruling harness.Ruling) {
	if !files.Exists(r.file(answerFile)) {
		_ = os.RemoveAll(r.dir())
		return
	}
	// Its hook has ended, so it is closed as it stands, and a later hook may still bring its ruling.
	if ruling == harness.NoRuling && r.Route == harness.ByHook && r.WasSent() {
		return
	}
	if ruling != harness.NoRuling {
		_ = os.WriteFile(r.file(rulingFile), []byte(ruling), 0o600)
	}
	_ = os.Remove(r.file(requestFile))
}

// Ruling is what Close was told, while an answer is being given.
func (r Request) Ruling() harness.Ruling { return harness.Ruling(files.ReadLine(r.file(rulingFile))) }

// Pending lists a unit's requests that have not been closed, oldest first.
func Pending(u unit.Unit) []Request {
	var requests []Request
	entries, _ := os.ReadDir(requestsDir()) // With no directory there are none.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), namePrefix(u.ID)) {
			continue
		}
		// The unit of another hub may have the same id.
		if r, err := readRequest(entry.Name()); err == nil && r.Process.Same(u.Process) {
			r.Unit = u.ID
			requests = append(requests, r)
		}
	}
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Or(cmp.Compare(a.Place, b.Place), a.Asked.Compare(b.Asked)) })
	return requests
}

// Find gives the unit's pending request with this id, if there is one.
func Find(u unit.Unit, id string) (r Request, found bool) {
	for _, r := range Pending(u) {
		if r.ID() == id {
			return r, true
		}
	}
	return Request{}, false
}

func readRequest(name string) (Request, error) {
	content, err := os.ReadFile(filepath.Join(requestsDir(), name, requestFile))
	if err != nil {
		return Request{}, err
	}
	var r Request
	err = json.Unmarshal(content, &r)
	return r, err
}

// sweep deletes what was left by an agent, or by an answer, that was killed.
func sweep() {
	entries, _ := os.ReadDir(requestsDir())
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < keptFor {
			continue
		}
		if r, err := readRequest(entry.Name()); err != nil || r.Process.Liveness() == proc.Gone {
			_ = os.RemoveAll(filepath.Join(requestsDir(), entry.Name()))
		}
	}
}
