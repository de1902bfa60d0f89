// Package git runs the git program. No shell interprets an argument, and a path is never
// taken for a pattern or an option. Start with Repo, here, and Worktree, in worktree.go.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/proc"
)

const (
	// maxStderr is how much of a command's error output is kept, in bytes.
	maxStderr = 16 << 10
	// exitDelay is how long git has to exit after SIGTERM. It is also how long a hook's
	// background child may hold git's error output open after git has exited.
	exitDelay = time.Second
	// submoduleMode is the file mode that git gives a submodule.
	submoduleMode = "160000"
)

// Repo is one checkout.
type Repo struct {
	Root   string
	Dir    string // the checkout's own git directory
	Common string // the git directory that all the repository's worktrees share

	named    bool // whether the caller's GIT_DIR or GIT_WORK_TREE chose the checkout
	asCaller bool // see AsCaller
	env      []string
	lock     *Lock // see Holding
}

// With is r with more variables for its commands.
func (r Repo) With(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

// WithIndex is r with another index file.
func (r Repo) WithIndex(path string) Repo { return r.With("GIT_INDEX_FILE=" + path) }

// AsParley is r with commands whose commits are parley's own, and need no identity of the user's.
func (r Repo) AsParley() Repo {
	const email = "parley@localhost"
	return r.With("GIT_AUTHOR_NAME=parley", "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME=parley", "GIT_COMMITTER_EMAIL="+email)
}

// Holding is r with commands that keep a lock held until they exit, even if parley is killed
// first. They have no terminal, so Ctrl-C reaches them only through their context.
func (r Repo) Holding(lock *Lock) Repo {
	r.lock = lock
	return r
}

// Command prepares a git command at the root of the checkout. Wait for it with Wait.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	// Without optional locks, a command that only reads never blocks someone else's commit.
	cmd.Env = slices.Concat(r.baseEnv(), []string{"GIT_OPTIONAL_LOCKS=0"}, r.Location(), r.env)
	// git removes its lock files on SIGTERM, and cannot on SIGKILL.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = exitDelay
	if r.lock != nil {
		r.lock.shareWith(cmd)
	}
	return cmd
}

// Wait waits for a Command. A background child that a hook has left is no failure.
func Wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// Run gives a command's output without its last newline.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is Run with input.
func (r Repo) Feed(ctx context.Context, input io.Reader, args ...string) (string, error) {
	var output strings.Builder
	err := r.stream(ctx, input, &output, args)
	return strings.TrimSuffix(output.String(), "\n"), err
}

// List runs a command that was given -z, and splits its output.
func (r Repo) List(ctx context.Context, args ...string) ([]string, error) {
	output, err := r.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	return splitNUL(output), nil
}

// CopyBlob writes the content of a file in a tree to output, without holding it in memory.
func (r Repo) CopyBlob(ctx context.Context, output io.Writer, tree, path string) error {
	return r.stream(ctx, nil, output, []string{"cat-file", "blob", tree + ":" + path})
}

func (r Repo) stream(ctx context.Context, input io.Reader, output io.Writer, args []string) error {
	stderr := &proc.Tail{Limit: maxStderr}
	cmd := r.Command(ctx, args...)
	cmd.Stdin = input
	cmd.Stderr = stderr
	err := runAndCopy(ctx, cmd, output)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case stderr.String() != "":
		return fmt.Errorf("git %s: %s", args[0], stderr)
	default:
		return fmt.Errorf("git %s: %w", args[0], err)
	}
}

// runAndCopy reads the output itself, because exec would cut it short after exitDelay.
func runAndCopy(ctx context.Context, cmd *exec.Cmd, output io.Writer) error {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { stdout.Close() })
	defer stop()
	if _, err := io.Copy(output, stdout); err != nil {
		stdout.Close()
		return errors.Join(err, Wait(cmd))
	}
	return Wait(cmd)
}

// RunLogged runs a command that runs a hook, and gives the last limit bytes that it printed.
// The output goes to the file at logPath and not to a pipe, so whatever the hook leaves
// running does not delay parley, and can still write after parley has exited.
func (r Repo) RunLogged(ctx context.Context, logPath string, limit int, args ...string) (string, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return "", err
	}
	defer log.Close()
	cmd := r.Command(ctx, args...)
	cmd.Stdout = log
	cmd.Stderr = log
	runErr := cmd.Run()
	output := &proc.Tail{Limit: limit}
	if _, err := io.Copy(output, io.NewSectionReader(log, 0, math.MaxInt64)); err != nil {
		return "", err
	}
	return output.String(), runErr
}

func splitNUL(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// Paths is input for a command that was given -z.
func Paths(paths []string) io.Reader {
	var input bytes.Buffer
	for _, path := range paths {
		input.WriteString(path + "\x00")
	}
	return &input
}

// Resolve gives the commit that a revision names.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	sha, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if err != nil {
		return "", fault.New(fault.NotFound, "%q names no commit in %s", revision, r.Root)
	}
	return sha, nil
}

// Contains reports whether a commit is another, or has it in its history. One that does not exist is in none.
func (r Repo) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	return r.succeeds(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit), context.Cause(ctx)
}

// succeeds runs a command that answers with its exit status.
func (r Repo) succeeds(ctx context.Context, args ...string) bool {
	_, err := r.Run(ctx, args...)
	return err == nil
}

// EmptyTree names the tree that a first commit is compared with.
func (r Repo) EmptyTree(ctx context.Context) (string, error) {
	return r.Run(ctx, "hash-object", "-t", "tree", "--stdin")
}

// HooksDir gives the directory in which git looks for the checkout's hooks.
func (r Repo) HooksDir(ctx context.Context) (string, error) {
	return r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
}

// Submodule is a repository inside a checkout, and the commit that the index has for it.
type Submodule struct{ Path, Commit string }

// Submodules lists the submodules that are checked out.
func (r Repo) Submodules(ctx context.Context) ([]Submodule, error) {
	entries, err := r.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var submodules []Submodule
	for _, entry := range entries {
		// An entry is "MODE OBJECT STAGE\tPATH".
		metadata, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(metadata, submoduleMode) && exists(filepath.Join(r.Root, path, ".git")) {
			submodules = append(submodules, Submodule{Path: path, Commit: strings.Fields(metadata)[1]})
		}
	}
	return submodules, nil
}
