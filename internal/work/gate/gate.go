// Package gate runs commands on exactly one commit, as they would run in a fresh clone of it
// with its dependencies installed.
//
// The commands run in a checkout that is kept between runs, outside the user's tree (store.go).
// It is a repository of its own, which borrows the user's objects (repository.go). Nothing that
// an earlier run left there is trusted: Open removes it or puts it right (sweep.go), so a kill
// at any point is harmless. Dependencies are copied in (provide.go, mirror.go), less what a clone
// would not have (inputs.go, lockfile.go, generated.go, edits.go, python_version.go). Each path that
// led to the user's files is turned to the checkout (redirect.go, env.go, python.go).
package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// maxNamed is how many paths a message names.
const maxNamed = 20

var errWhatToCheck = errors.New("the gate needs either a commit or the working tree")

// Options say what to check out.
type Options struct {
	// Repo is the user's checkout, which lends its objects and its dependencies.
	Repo git.Repo
	// Commit is the full name of a commit in Repo. One that a command makes in the checkout is
	// lost at the next Open.
	Commit string
	// WorkingTree, in place of Commit, has one made of the working tree, new files included.
	// The user's repository gets no trace of it.
	WorkingTree bool
	// Branch is the full name of the ref that HEAD points at in the checkout. If it is empty, HEAD is detached.
	Branch string
	// Dir is where the commands run, from the root.
	Dir string
	// Anonymous keeps from the commands the variables that identify the caller as a unit or an agent.
	Anonymous bool
	// Notify, if set, is told what Open is waiting for.
	Notify func(format string, args ...any)
}

// Checkout is a commit that is ready for commands. Only one is open at a time for a repository.
type Checkout struct {
	options Options
	store   *store
	// repositories has the top one first, and each submodule after the one that holds it.
	repositories []*repository
	env          proc.Env
	// toCheckout turns a path in one of the user's checkouts to this one.
	toCheckout redirection
	// toEnvironments turns a path in one of the user's Python environments to its copy.
	toEnvironments redirection
	// included has the path here of each file that .worktreeinclude names, and of the directories above it.
	included map[string]bool
	// leftOut is what the user's checkout has, and this one was not given.
	leftOut []string
}

// Open waits for its turn, and brings the repository's checkout to the commit. The caller closes
// it before opening another, which would wait for it.
func Open(ctx context.Context, options Options) (*Checkout, error) {
	if hasCommit := options.Commit != ""; hasCommit == options.WorkingTree {
		return nil, errWhatToCheck
	}
	if options.Notify == nil {
		options.Notify = func(string, ...any) {}
	}
	options.Repo = options.Repo.WithCryptFilters(ctx)
	user, err := findUserTrees(ctx, options)
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx, options, user)
	if err != nil {
		return nil, err
	}
	c := &Checkout{options: options, store: store}
	if err := c.prepareOrRebuild(ctx, user); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot prepare the checkout in which commands run: %w", err)
	}
	return c, nil
}

// Close lets the next run have the checkout.
func (c *Checkout) Close() { c.store.release() }

// Root is the checkout's directory.
func (c *Checkout) Root() string { return c.store.checkout() }

// prepareOrRebuild takes a failure for damage, and tries once more from nothing.
func (c *Checkout) prepareOrRebuild(ctx context.Context, user userTrees) error {
	err := c.prepare(ctx, user)
	if err == nil || ctx.Err() != nil || errors.Is(err, errLinkToUser) || errors.Is(err, errIsolatedPython) {
		return err
	}
	if err := c.store.clear(ctx); err != nil {
		return err
	}
	err = c.prepare(ctx, user)
	if errors.Is(err, syscall.ENOSPC) { // Half a checkout must not keep the user's disk full.
		return errors.Join(err, c.store.clear(ctx))
	}
	return err
}

func (c *Checkout) prepare(ctx context.Context, user userTrees) error {
	c.repositories = nil
	c.leftOut = nil
	if err := c.store.makeDirs(); err != nil {
		return err
	}
	top, err := c.topRepository(ctx)
	if err != nil {
		return err
	}
	if err := c.addRepository(ctx, top, user); err != nil {
		return err
	}
	tracked := trackedPaths(c.repositories)
	provisions, err := c.findProvisions(ctx, user, tracked)
	if err != nil {
		return err
	}
	usual, err := c.store.usualMode()
	if err != nil {
		return err
	}
	untracked, err := sweep(ctx, c.Root(), usual, tracked, provisions)
	if err != nil {
		return err
	}
	for _, r := range c.repositories {
		if err := r.checkOut(ctx, untracked); err != nil {
			return err
		}
	}
	if err := refuseLinksToUser(c.repositories, user); err != nil {
		return err
	}
	c.toCheckout = newRedirection(user, c.Root(), nil)
	if err := c.provide(ctx, user, tracked, provisions); err != nil {
		return err
	}
	return c.guardPythons(ctx, tracked)
}

// Command is a line for the shell.
type Command struct {
	Line string
	// Timeout ends the command and all that it has started. Zero is no limit.
	Timeout time.Duration
	// MaxOutput is how many bytes are kept, from the end of the output.
	MaxOutput int
	// Env has more variables, which are passed as they are.
	Env []string
}

// Result is what became of a command.
type Result struct {
	Output string
	// Exit is nil if the command exited 0 in time.
	Exit error
	// Changed are the tracked files that are no longer as in the commit.
	Changed []string
}

// Passed reports whether the command succeeded on the commit itself.
func (r Result) Passed() bool { return r.Exit == nil && len(r.Changed) == 0 }

// Run runs a command, which sees the untracked files that earlier ones have made since Open.
// An error means that there is no verdict, and its result has not passed.
func (c *Checkout) Run(ctx context.Context, command Command) (Result, error) {
	result, err := c.run(ctx, command)
	if err != nil {
		return Result{Exit: err}, err
	}
	return result, nil
}

func (c *Checkout) run(ctx context.Context, command Command) (Result, error) {
	dir := filepath.Join(c.Root(), c.options.Dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Result{}, err
	}
	limited := ctx
	if command.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, command.Timeout)
		defer cancel()
	}
	var result Result
	env := slices.Concat(c.env.With("PWD", dir), command.Env)
	line, err := c.guardNamedPythons(ctx, command.Line)
	if err != nil {
		return Result{}, err
	}
	result.Output, result.Exit = proc.Shell(limited, dir, line, command.MaxOutput, env...)
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	if limited.Err() != nil {
		result.Exit = fmt.Errorf("it did not finish in %s", command.Timeout)
	}
	for _, r := range c.repositories {
		changed, err := r.changedFiles(ctx)
		if err != nil {
			return Result{}, fmt.Errorf("cannot tell whether the command changed tracked files: %w", err)
		}
		result.Changed = append(result.Changed, changed...)
	}
	return result, nil
}

// Explain says why a result did not pass: the end of the output, and what the checkout lacks.
func (c *Checkout) Explain(result Result) string {
	lines := []string{result.Output}
	if result.Exit != nil {
		lines = append(lines, result.Exit.Error(), "It ran in a checkout of the commit, at "+c.Root())
	}
	if result.Exit != nil && len(c.leftOut) > 0 {
		lines = append(lines, c.DescribeLeftOut())
	}
	if len(result.Changed) > 0 {
		lines = append(lines,
			"It changed tracked files, so it did not judge the commit: "+Names(result.Changed),
			"Run it yourself, and commit those files too.")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// DescribeLeftOut names what the user has and the commands were not given, if there is any.
func (c *Checkout) DescribeLeftOut() string {
	if len(c.leftOut) == 0 {
		return ""
	}
	return "The checkout was not given: " + Names(c.leftOut) + ". To give it an ignored file, name that in .worktreeinclude."
}

// Names lists the first few paths on one line.
func Names(paths []string) string {
	list := strings.Join(paths[:min(len(paths), maxNamed)], ", ")
	if len(paths) > maxNamed {
		list += fmt.Sprintf(" and %d more", len(paths)-maxNamed)
	}
	return text.Line(list, 2000)
}
