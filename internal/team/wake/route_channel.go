package wake

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os/exec"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// channel is what the socket and command routes share: both hand the line to the harness
// itself, and need no screen.
type channel struct {
	service *Service
	target  target
	post    harness.Post
}

func (s *Service) channelTo(t target, post harness.Post) route {
	c := channel{service: s, target: t, post: post}
	if post.Argv != nil {
		return commandRoute{c}
	}
	return socketRoute{c}
}

func (channel) staged() string { return "" }

// awaitProof waits for the unit to take a line that its harness has accepted.
func (c channel) awaitProof(ctx context.Context, isTaken func() bool) result {
	if waitFor(ctx, c.service.clock, c.post.Delay+proofTimeout, isTaken) {
		return taken
	}
	// The harness may be asking its user whether to take the line.
	if v := c.target.look(ctx); v.Activity == harness.Dialog {
		c.service.correctOrLog(ctx, &c.target, unit.Input{Trigger: unit.DialogOpened, Text: v.Input})
	}
	ignored := noProof
	ignored.fix = cmp.Or(c.post.IfIgnored, ignored.fix)
	return ignored
}

// socketRoute writes the line to a socket that the harness listens on.
type socketRoute struct{ channel }

func (s socketRoute) probe(ctx context.Context) (result, error) { return s.write(ctx, nil) }

func (s socketRoute) send(ctx context.Context, _ attempt, isTaken func() bool) (result, error) {
	if r, err := s.write(ctx, s.post.Line); err != nil || r.stops() {
		return r, err
	}
	return s.awaitProof(ctx, isTaken), nil
}

func (s socketRoute) write(ctx context.Context, message []byte) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", s.post.Socket)
	if err != nil {
		return unreachableSocket(err), nil
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	_, err = conn.Write(message)
	return proceed, err
}

func unreachableSocket(err error) result {
	return result{
		status: Deferred,
		reason: "its inbox cannot be reached: " + err.Error(),
		fix:    "restart the session, which opens its inbox again",
	}
}

// commandRoute runs a command of the harness's that queues the line for the session.
type commandRoute struct{ channel }

func (c commandRoute) probe(context.Context) (result, error) {
	_, err := c.target.harness.Locate(c.post.Argv[0])
	return proceed, err
}

func (c commandRoute) send(ctx context.Context, _ attempt, isTaken func() bool) (result, error) {
	if err := c.run(ctx); err != nil {
		return proceed, err
	}
	return c.awaitProof(ctx, isTaken), nil
}

func (c commandRoute) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.post.Argv[0], c.post.Argv[1:]...)
	cmd.Env = c.accountEnv()
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", c.post.Argv[0], err, output)
	}
	return nil
}

// accountEnv is the environment for a command that has to find the unit's session, which
// may belong to another account than the caller's.
func (c commandRoute) accountEnv() []string {
	env := proc.Env(unit.CleanEnv())
	process, _ := c.target.process()
	theirs := process.Environ()
	if len(theirs) == 0 { // It cannot be read.
		return env
	}
	for _, name := range c.target.harness.AccountVariables {
		env = env.Restore(name, theirs)
	}
	return env
}
