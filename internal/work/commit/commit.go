// Package commit commits exactly the files that are named, and only if its conditions hold
// for the very tree that is committed.
//
// The commit is built in a private index (stage.go), and lands by a compare-and-swap of HEAD
// (land.go). Until then the repository has not changed. The next commit clears away whatever
// a killed one has left (recover.go).
package commit

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/spar"
)

// maxTries bounds how often a commit is built again because HEAD has moved.
const maxTries = 25

var coAuthorPattern = text.Pattern(`^[^<>\n]+ <[^<>\s]+>$`)

// Request is a commit to make.
type Request struct {
	Dir        string // the directory that Files are relative to
	Files      []string
	Message    string
	CoAuthors  []string
	Conditions []string // each KIND:ARG
	Host       string   // the harness that the caller runs in
	Settings   config.Config
	// Notify, if set, is told what the commit is waiting for.
	Notify func(format string, args ...any)
}

// Result is a commit that has landed.
type Result struct {
	SHA   string   `json:"sha"`
	Files []string `json:"files"`
	// Unseen is what a spar partner was not shown.
	Unseen []string `json:"unseen,omitempty"`

	changes []change
}

// builder holds a commit while it is being made.
type builder struct {
	Request
	conditions []condition
	repo       git.Repo // the checkout, as anyone would open it
	shared     git.Repo // the checkout with its own index
	scratch    git.ScratchDir
	prefix     string   // Dir, from the checkout's root
	paths      []string // Files, from the checkout's root
	hooksDir   string   // empty if git has to be asked for each hook
	sign       bool

	// Each try sets these again.
	private git.Repo // the checkout with the private index
	branch  string   // the ref that HEAD points at, or empty if HEAD is detached
	parent  string   // empty for a first commit
	base    string   // the parent, or the empty tree
	tree    string   // the tree to be committed
	changes []change // from base to tree
	review  spar.Report
}

// Run makes the commit.
func Run(ctx context.Context, r Request) (Result, error) {
	b, err := newBuilder(ctx, r)
	if err != nil {
		return Result{}, err
	}
	b.scratch, err = b.shared.NewScratchDir(ctx)
	if err != nil {
		return Result{}, err
	}
	defer b.scratch.Remove()
	sha, err := b.commitInTurn(ctx)
	if err != nil {
		return Result{}, err
	}
	_ = b.runHook(ctx, b.shared, "post-commit") // As in git, its failure cannot undo the commit.
	result := Result{SHA: sha, Unseen: b.review.Omitted, changes: b.changes}
	for _, c := range b.changes {
		result.Files = append(result.Files, c.path)
	}
	return result, nil
}

func (r Request) validate() error {
	if strings.TrimSpace(r.Message) == "" {
		return fault.New(fault.Usage, "the commit has no message").WithHint("give -m 'MESSAGE', or --message-file PATH")
	}
	if len(r.Files) == 0 {
		return fault.New(fault.Usage, "no file is named").WithHint("name each file to commit, deletions too")
	}
	for _, author := range r.CoAuthors {
		if !coAuthorPattern().MatchString(author) {
			return fault.New(fault.Usage, "%q is not a co-author", author).WithHint("write it as 'Name <mail@example.org>'")
		}
	}
	return text.Valid("the message", r.Message)
}

func (r Request) notify(format string, args ...any) {
	if r.Notify != nil {
		r.Notify(format, args...)
	}
}

// newBuilder checks the request, and finds the repository and the files in it.
func newBuilder(ctx context.Context, r Request) (*builder, error) {
	conditions, err := parseConditions(r.Conditions)
	if err != nil {
		return nil, err
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	r.Dir, err = filepath.EvalSymlinks(r.Dir)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, r.Dir)
	if err != nil {
		return nil, err
	}
	prefix, err := filepath.Rel(repo.Root, r.Dir)
	if err != nil {
		return nil, err
	}
	b := &builder{Request: r, conditions: conditions, repo: repo, prefix: prefix}
	b.shared = withHooksEnabled(repo.AsCaller().WithCryptFilters(ctx))
	if err := b.readGitConfig(ctx); err != nil {
		return nil, err
	}
	for _, name := range r.Files {
		path, err := b.pathFromRoot(name)
		if err != nil {
			return nil, err
		}
		b.paths = append(b.paths, path)
	}
	return b, nil
}

// pathFromRoot turns a name that the caller gave into a path from the checkout's root.
func (b *builder) pathFromRoot(name string) (string, error) {
	absolute := filepath.Join(b.Dir, name)
	if filepath.IsAbs(name) {
		absolute = resolveParent(name)
	}
	path, err := filepath.Rel(b.shared.Root, absolute)
	isInside := err == nil && filepath.IsLocal(path)
	isInGitDir := slices.Contains(strings.Split(path, "/"), ".git")
	if name == "" || !isInside || isInGitDir {
		return "", fault.New(fault.Usage, "%q is not a path in the checkout at %s", name, b.shared.Root)
	}
	return path, nil
}

// resolveParent resolves the symlinks in a path's directory, if that exists. The last
// element is left alone, as a symlink is itself a file to commit.
func resolveParent(path string) string {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return path
	}
	return filepath.Join(dir, filepath.Base(path))
}

// commitInTurn builds and lands the commit, and starts again if HEAD moves meanwhile.
func (b *builder) commitInTurn(ctx context.Context) (string, error) {
	endTurn, err := b.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer endTurn()
	if err := b.recoverKilledCommits(ctx); err != nil {
		return "", err
	}
	for range maxTries {
		sha, err := b.try(ctx)
		if err != nil && ctx.Err() != nil {
			return "", context.Cause(ctx) // Whichever step failed, the interrupt is the reason.
		}
		if !errors.Is(err, errHeadMoved) {
			return sha, err
		}
	}
	return "", fault.New(fault.Conflict, "HEAD moved during each of %d tries; nothing was committed", maxTries).WithHint("try again")
}

// try builds the commit on the present HEAD, checks it and lands it.
func (b *builder) try(ctx context.Context) (string, error) {
	if err := b.stage(ctx); err != nil {
		return "", err
	}
	if err := b.writeMessage(ctx); err != nil {
		return "", err
	}
	if err := b.runCommitHooks(ctx); err != nil {
		return "", err
	}
	if err := b.writeTree(ctx); err != nil {
		return "", err
	}
	if err := b.shared.CheckEncrypted(ctx, b.base, b.tree); err != nil {
		return "", err
	}
	if err := b.checkConditions(ctx, kindExists, kindAbsent, kindContains); err != nil {
		return "", err
	}
	sha, err := b.writeCommit(ctx)
	if err != nil {
		return "", err
	}
	if err := b.checkRuns(ctx, sha, b.conditionsOf(kindRun)); err != nil {
		return "", err
	}
	if err := b.checkConditions(ctx, kindSpar); err != nil {
		return "", err
	}
	return sha, b.land(ctx, sha)
}
