package caller

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/mux"
	"github.com/parley/parley/internal/sys/proc"
)

// This file is the one rule for whose a terminal is. It is an agent's if an agent CLI is among
// the ancestors of the process that reads it. A multiplexer's server belongs to nobody, whoever
// started it, so there the question passes to its clients.

// maxNesting bounds the search through multiplexers, one of which may be attached to itself.
const maxNesting = 4

// seat is a process at a terminal, with what stands between it and a keyboard.
type seat struct {
	env proc.Env
	// lineage is the process and its ancestors, up to the server if there is one.
	lineage []proc.Process
	// own is how many of the first in lineage are the agent CLI whose seat this is, and its launchers.
	own int
	// server is the nearest multiplexer's, or zero.
	server proc.Process
}

func seatOf(pid int, env proc.Env) seat {
	s := seat{env: env}
	for p := range proc.Lineage(pid) {
		if mux.IsServer(p) {
			s.server = p
			break
		}
		s.lineage = append(s.lineage, p)
	}
	return s
}

func ownSeat() seat { return seatOf(os.Getpid(), os.Environ()) }

func (s seat) isInMultiplexer() bool { return s.server.PID != 0 && len(s.lineage) > 0 }

// hasOwnMarker reports whether an agent has marked the environment. A server that an agent
// happened to start passes that agent's markers on to every pane, and those do not count.
func (s seat) hasOwnMarker() bool {
	markers := harness.MarkersIn(s.env)
	if len(markers) == 0 || !s.isInMultiplexer() {
		return len(markers) > 0
	}
	inherited := s.server.Environ()
	return slices.ContainsFunc(markers, func(marker string) bool { return !slices.Contains(inherited, marker) })
}

// tmuxSocket looks at the ancestors too, since a program such as sudo drops the variable.
func (s seat) tmuxSocket() (socket string, found bool) {
	if socket, found := mux.TmuxSocket(s.server, s.env); found {
		return socket, true
	}
	return mux.TmuxSocket(s.server, s.lineage[len(s.lineage)-1].Environ())
}

// inquiry is one search for the person behind a process.
type inquiry struct {
	agents harness.Recogniser
	// typedSince is the earliest that the person's last key may have been. If it is zero, a
	// person need only be attached.
	typedSince time.Time
	// words are nil if a person need only be attached.
	words *words
	depth int
}

// requireNoAgent refuses a seat that an agent CLI has started.
func (q inquiry) requireNoAgent(s seat) error {
	for _, p := range s.lineage[s.own:] {
		if name := q.agents.Agent(p); name != "" {
			return fmt.Errorf("this terminal was opened by the agent %s (process %d)", name, p.PID)
		}
	}
	if s.hasOwnMarker() {
		return errors.New("this terminal was opened by an agent")
	}
	return nil
}

// requirePerson follows a seat to a keyboard, and refuses it unless that is a person's.
func (q inquiry) requirePerson(ctx context.Context, s seat) error {
	if err := q.requireNoAgent(s); err != nil {
		return err
	}
	if !s.isInMultiplexer() {
		return q.requireNoAgentsLogin(s)
	}
	q.depth++
	if q.depth > maxNesting {
		return errors.New("this terminal is inside too many multiplexers")
	}
	if socket, found := s.tmuxSocket(); found {
		return q.requireTmuxClient(ctx, s, socket)
	}
	program := mux.Program(s.server)
	return q.requireAnyClient(program, func(p proc.Process) error {
		if mux.Program(p) != program {
			return errNoClient
		}
		return q.requirePerson(ctx, seatOf(p.PID, p.Environ()))
	})
}

// requireNoAgentsLogin refuses a login from this very machine while an agent is running ssh.
func (q inquiry) requireNoAgentsLogin(s seat) error {
	connection := strings.Fields(s.env.Get("SSH_CONNECTION")) // the client's address and port, then the server's
	if len(connection) < 3 || connection[0] != connection[2] {
		return nil
	}
	for _, client := range proc.Select(func(p proc.Process) bool { return p.Name == "ssh" }) {
		if q.requireNoAgent(seatOf(client.PID, client.Environ())) != nil {
			return fmt.Errorf("this login is from the same machine, where an agent is running ssh (process %d)", client.PID)
		}
	}
	return nil
}

var errNoClient = errors.New("not a client")

// requireAnyClient is for a server that cannot be asked for its clients. Some foreground
// process must have just read its terminal, and pass the check.
func (q inquiry) requireAnyClient(program string, check func(proc.Process) error) error {
	for _, p := range proc.Select(func(p proc.Process) bool { return p.HasTerminal && p.Foreground }) {
		if check(p) == nil && !p.LastInput().Before(q.typedSince) {
			return nil
		}
	}
	return fmt.Errorf("no person has just typed into %s", program)
}

func (q inquiry) requireTmuxClient(ctx context.Context, s seat, socket string) error {
	attendance, err := mux.TmuxAttendance(ctx, socket)
	if err != nil {
		return fmt.Errorf("cannot ask tmux who is attached: %w", err)
	}
	if len(attendance.Clients) > 0 {
		if err := q.requireNotSent(ctx, socket); err != nil {
			return err
		}
	}
	pane := s.lineage[len(s.lineage)-1]
	isPopup := !slices.Contains(attendance.PanePIDs, pane.PID)
	refusal := errors.New("no person has just typed into this tmux pane")
	for _, client := range attendance.Clients {
		process, err := proc.Find(client.PID)
		if err != nil {
			continue
		}
		keys := keystrokes{client: client, lastInput: process.LastInput(), since: q.typedSince}
		hasTyped := keys.wentToPane(pane, pane.Started()) || isPopup && keys.wentToPopup(pane, pane.Started())
		if !hasTyped && !q.typedSince.IsZero() {
			continue
		}
		refusal = q.requirePerson(ctx, seatOf(client.PID, process.Environ()))
		if refusal == nil {
			return nil
		}
	}
	return refusal
}

var errSent = errors.New("no person has just typed these words: a program sent them to tmux with send-keys")

func (q inquiry) requireNotSent(ctx context.Context, socket string) error {
	if q.words == nil {
		return nil
	}
	if q.words.wasSent.Load() {
		return errSent
	}
	wasSent, err := mux.TmuxWasSent(ctx, socket, q.words.text)
	if err != nil {
		return fmt.Errorf("cannot ask tmux what it has been sent: %w", err)
	}
	if wasSent {
		q.words.wasSent.Store(true)
		return errSent
	}
	return nil
}

// judgeTerminal corrects what the environment says of a command that has a terminal.
func (o *Origin) judgeTerminal() {
	settings, _ := config.Load() // The command itself reports settings that cannot be read.
	q := inquiry{agents: harness.NewRecogniser(settings)}
	s := ownSeat()
	o.AgentsTerminal = q.requireNoAgent(s)
	hasOnlyInheritedMarkers := o.InAgent() && o.AgentsTerminal == nil
	if hasOnlyInheritedMarkers && q.requirePerson(context.Background(), s) == nil {
		o.Host = harness.Host{}
	}
}

// RequireKeyboard says why this command cannot have come from a person's keyboard just now,
// or gives nil. A pass holds until the next input, so a command may take its time over several ids.
func RequireKeyboard(ctx context.Context, settings config.Config) error {
	order := currentInput()
	if order.isTyped.Load() {
		return nil
	}
	q := inquiry{agents: harness.NewRecogniser(settings), typedSince: order.earliestKey(), words: &order.words}
	err := q.requirePerson(ctx, ownSeat())
	order.isTyped.Store(err == nil)
	return err
}

// IsAgents reports whether an agent CLI has started the process with this pid, or may have.
func IsAgents(settings config.Config, pid int) bool {
	process, err := proc.Find(pid)
	if err != nil {
		return true
	}
	q := inquiry{agents: harness.NewRecogniser(settings)}
	return q.requireNoAgent(seatOf(pid, process.Environ())) != nil
}

// RequireKeyboardAtPrompt is RequireKeyboard for the prompt that has fired this hook. A
// harness cannot tell keys from what a program sends to its terminal. The person must have
// typed since the session's last turn, whose commands could have done that.
func RequireKeyboardAtPrompt(ctx context.Context, settings config.Config, call harness.Call, lastTurn time.Time) error {
	q := inquiry{agents: harness.NewRecogniser(settings), typedSince: time.Now().Add(-maxKeyAge), words: &words{text: call.Text}}
	afterTurn := lastTurn.Truncate(time.Second).Add(time.Second) // Keys are timed only to the second.
	if afterTurn.After(q.typedSince) {
		q.typedSince = afterTurn
	}
	program := harness.HookProcess()
	if !call.Shared {
		return q.requirePerson(ctx, q.seatOfAgent(program))
	}
	name := q.agents.Agent(program)
	return q.requireAnyClient("this session", func(p proc.Process) error {
		if name == "" || q.agents.Agent(p) != name {
			return errNoClient
		}
		return q.requirePerson(ctx, q.seatOfAgent(p))
	})
}

// seatOfAgent is the seat of an agent CLI, in which the CLI and its own launchers are not
// held against it.
func (q inquiry) seatOfAgent(program proc.Process) seat {
	name := q.agents.Agent(program)
	s := seatOf(program.PID, nil)
	isLauncher := func(p proc.Process) bool { return name != "" && p.SharesTerminal(program) && q.agents.Agent(p) == name }
	for _, p := range s.lineage {
		if !isLauncher(p) {
			break
		}
		s.own++
		if p.HasTerminal { // An editor that runs the CLI without one sets its markers too.
			s.env = p.Environ()
		}
	}
	// A wrapper may start the CLI through other programs. An agent that does so leaves its marker in s.env.
	for i, p := range s.lineage {
		if p.HasTerminal && isLauncher(p) {
			s.own = i + 1
		}
	}
	return s
}
