// Package commit commits exactly the files that are named, and only if its
// conditions hold for the very tree that is committed.
//
// The commit is built in a private index, and lands by a compare-and-swap of HEAD.
// Until then nothing has changed, so there is never anything to undo.
package commit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/spar"
)

const (
	// maxTries bounds how often a commit is built again because HEAD has moved.
	maxTries = 25
	// fewPaths is the most that git is given as patterns. It tries each against each
	// entry of the index, so for more it is quicker to take the whole index.
	fewPaths = 100
)

// Request is a commit to make.
type Request struct {
	Dir        string // that the names are relative to
	Files      []string
	Message    string
	CoAuthors  []string
	Conditions []string // each KIND:ARG
	Host       string   // the harness that the caller runs in
	Settings   config.Config
}

// Result is a commit that has landed.
type Result struct {
	SHA   string   `json:"sha"`
	Files []string `json:"files"`
	// Unseen is what a partner was not shown.
	Unseen []string `json:"unseen,omitempty"`
	// Unproven are its objections, none of which had a citation that checked out.
	Unproven []spar.Objection `json:"unproven,omitempty"`

	changes []change
}

// change is one path's difference between two trees.
type change struct{ mode, object, path string }

func (c change) deleted() bool { return strings.Trim(c.mode, "0") == "" }

// build is one try at the commit.
type build struct {
	Request
	shared  git.Repo // with the checkout's own index
	repo    git.Repo // with the private one
	scratch string
	prefix  string // Dir, from the root
	paths   []string
	branch  string // what HEAD pointed at
	hooks   string // their directory, or empty if git has to be asked for each
	sign    bool
	review  spar.Report // a partner's

	parent     string // empty for a first commit
	base, tree string // what the commit is compared with, and what it holds
	changes    []change
}

// Run makes the commit.
func Run(ctx context.Context, r Request) (Result, error) {
	conditions, err := parseConditions(r.Conditions)
	if err := cmp.Or(err, r.check()); err != nil {
		return Result{}, err
	}
	b := &build{Request: r}
	if err := b.locate(ctx); err != nil {
		return Result{}, err
	}
	if b.scratch, err = os.MkdirTemp(b.shared.Dir, "parley-"); err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(b.scratch)
	sha, err := b.inTurn(ctx, conditions)
	if err != nil {
		return Result{}, err
	}
	_ = b.hook(ctx, b.shared, "post-commit") // As in git, it cannot undo the commit.
	result := Result{SHA: sha, Unseen: b.review.Omitted, Unproven: b.review.Objections, changes: b.changes}
	for _, c := range b.changes {
		result.Files = append(result.Files, c.path)
	}
	return result, nil
}

func (r Request) check() error {
	switch {
	case strings.TrimSpace(r.Message) == "":
		return fault.New(fault.Usage, "the commit has no message").WithHint("give -m 'MESSAGE', or --message-file PATH")
	case len(r.Files) == 0:
		return fault.New(fault.Usage, "no file is named").WithHint("name each file to commit, deletions too")
	}
	for _, author := range r.CoAuthors {
		if !regexp.MustCompile(`^[^<>\n]+ <[^<>\s]+>$`).MatchString(author) {
			return fault.New(fault.Usage, "%q is not a co-author", author).WithHint("write it as 'Name <mail@example.org>'")
		}
	}
	return text.Valid("the message", r.Message)
}

// locate finds the repository, and the files in it.
func (b *build) locate(ctx context.Context) (err error) {
	if b.Dir, err = filepath.EvalSymlinks(b.Dir); err != nil {
		return err
	}
	if b.shared, err = git.Open(ctx, b.Dir); err != nil {
		return err
	}
	b.shared = b.shared.AsCaller().WithCryptFilters(ctx)
	if err := b.readSettings(ctx); err != nil {
		return err
	}
	b.prefix, _ = filepath.Rel(b.shared.Root, b.Dir) // Both are absolute.
	for _, name := range b.Files {
		path, err := b.fromRoot(name)
		if err != nil {
			return err
		}
		b.paths = append(b.paths, path)
	}
	return nil
}

func (b *build) fromRoot(name string) (string, error) {
	path := filepath.Join(b.prefix, name)
	if filepath.IsAbs(name) {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(name))
		path, _ = filepath.Rel(b.shared.Root, filepath.Join(cmp.Or(dir, filepath.Dir(name)), filepath.Base(name)))
	}
	if name == "" || !filepath.IsLocal(path) || slices.Contains(strings.Split(path, "/"), ".git") {
		return "", fault.New(fault.Usage, "%q is not a path in the checkout at %s", name, b.shared.Root)
	}
	return path, nil
}

// inTurn builds and lands the commit, again if HEAD moves meanwhile.
func (b *build) inTurn(ctx context.Context, conditions []condition) (sha string, err error) {
	unlock, err := b.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	for range maxTries {
		if err := b.stage(ctx); err != nil {
			return "", err
		}
		if err := b.writeMessage(ctx); err != nil {
			return "", err
		}
		if err := b.writeTree(ctx); err != nil {
			return "", err
		}
		if err := b.shared.CheckEncrypted(ctx, b.base, b.tree); err != nil {
			return "", err
		}
		for _, c := range conditions {
			if err := b.judge(ctx, c); err != nil {
				return "", err
			}
		}
		if sha, err = b.land(ctx); !errors.Is(err, errMoved) {
			return sha, err
		}
	}
	return "", fault.New(fault.Conflict, "HEAD moved during each of %d tries; nothing was committed", maxTries).WithHint("try again")
}

// atRest refuses while git is in the middle of something.
func (b *build) atRest(ctx context.Context) error {
	for _, state := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase"}, {"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"},
	} {
		if b.hasState(ctx, state[0]) {
			return fault.New(fault.Conflict, "%s is in progress; nothing was committed", state[1]).WithHint("whoever began it should finish or abort it first")
		}
	}
	return nil
}

// hasState looks for a file in the git directory, or for the ref that reftable has in its place.
func (b *build) hasState(ctx context.Context, name string) bool {
	if _, err := os.Stat(filepath.Join(b.shared.Dir, name)); err == nil {
		return true
	}
	if !strings.HasSuffix(name, "_HEAD") || !b.shared.UsesReftable() {
		return false
	}
	_, err := b.shared.Resolve(ctx, name)
	return err == nil
}

// stage makes the private index: HEAD, and the named files as they are on disk.
func (b *build) stage(ctx context.Context) (err error) {
	if err := b.atRest(ctx); err != nil {
		return err
	}
	if err := b.followHead(ctx); err != nil {
		return err
	}
	os.Remove(filepath.Join(b.scratch, "index"))
	if b.repo, err = b.shared.Scratch(b.scratch); err != nil {
		return err
	}
	if _, err := b.repo.Run(ctx, "read-tree", "--reset", b.base); err != nil {
		return err
	}
	if err := b.checkNames(ctx); err != nil {
		return err
	}
	_, err = b.repo.Feed(ctx, git.Paths(b.paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// followHead takes HEAD as the parent, unless that would undo what moved it.
func (b *build) followHead(ctx context.Context) (err error) {
	before := b.base
	branch := b.currentBranch(ctx)
	if b.parent, _ = b.shared.Resolve(ctx, "HEAD"); b.parent != "" {
		b.base = b.parent
	} else if b.base, err = b.shared.EmptyTree(ctx); err != nil {
		return err
	}
	if before == "" {
		b.branch = branch
		return nil
	}
	if branch != b.branch {
		return fault.New(fault.Conflict, "another branch was checked out meanwhile; nothing was committed")
	}
	theirs, err := b.diff(ctx, before, b.base)
	named, ours := setOf(b.paths), setOf(b.changes)
	for _, c := range theirs {
		if named[c.path] && !ours[c] {
			return fault.New(fault.Conflict, "another commit changed %s meanwhile; nothing was committed", c.path).
				WithHint("see that the file has both changes, then commit again")
		}
	}
	return err
}

func (b *build) currentBranch(ctx context.Context) string {
	if b.shared.UsesReftable() { // Its HEAD file is a placeholder.
		branch, _ := b.shared.Run(ctx, "symbolic-ref", "--quiet", "HEAD") // It fails if HEAD is detached.
		return branch
	}
	head, _ := os.ReadFile(filepath.Join(b.shared.Dir, "HEAD"))
	if branch, attached := strings.CutPrefix(string(head), "ref: "); attached {
		return branch
	}
	return ""
}

// checkNames refuses a name that would not be committed as it is on disk, or that
// should not be.
func (b *build) checkNames(ctx context.Context) error {
	tags, err := tagsOf(ctx, b.repo, b.paths)
	if err != nil {
		return err
	}
	var added []string
	for _, path := range b.paths {
		info, absent := os.Lstat(filepath.Join(b.shared.Root, path))
		_, plain := os.Lstat(filepath.Join(b.shared.Root, path, ".git"))
		switch tag := tags[path]; {
		case tag == "" && absent != nil:
			return fault.New(fault.NotFound, "%s is not a file, on disk or in HEAD; nothing was committed", path)
		case tag == "" && info.IsDir() && (path == "." || plain != nil):
			return fault.New(fault.Usage, "%s is a directory, which may hold others' work", path).WithHint("name each file")
		case tag == "":
			added = append(added, "./"+path) // A leading colon would be pathspec magic.
		case tag != "H":
			return fault.New(fault.Refused, "git is told not to look at %s (skip-worktree or assume-unchanged); nothing was committed", path).WithHint("leave it out")
		}
	}
	if len(added) == 0 {
		return nil
	}
	ignored, _ := b.shared.Feed(ctx, git.Paths(added), "check-ignore", "--no-index", "-z", "--stdin") // It fails if none is.
	if ignored == "" {
		return nil
	}
	staged, err := tagsOf(ctx, b.shared, b.paths)
	for path := range strings.SplitSeq(strings.TrimSuffix(ignored, "\x00"), "\x00") {
		if path = strings.TrimPrefix(path, "./"); err == nil && staged[path] == "" { // as for git add
			return fault.New(fault.Refused, "%s is ignored by git; nothing was committed", path).WithHint("leave it out")
		}
	}
	return err
}

// tagsOf gives git's letter for each of the paths that an index has.
func tagsOf(ctx context.Context, repo git.Repo, paths []string) (map[string]string, error) {
	if len(paths) > fewPaths {
		paths = nil
	}
	entries, err := repo.List(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "-v", "--"}, paths...)...)
	tags := map[string]string{}
	for _, entry := range entries {
		tags[entry[2:]] = entry[:1]
	}
	return tags, err
}

func setOf[T comparable](items []T) map[T]bool {
	set := map[T]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}

func (b *build) writeTree(ctx context.Context) (err error) {
	if b.tree, err = b.repo.Run(ctx, "write-tree"); err != nil {
		return err
	}
	if b.changes, err = b.diff(ctx, b.base, b.tree); err == nil && len(b.changes) == 0 {
		err = fault.New(fault.Conflict, "there is nothing to commit: those files are the same as in HEAD")
	}
	return err
}

func (b *build) diff(ctx context.Context, from, to string) (changes []change, err error) {
	raw, err := b.shared.List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	for pair := range slices.Chunk(raw, 2) {
		f := strings.Fields(pair[0]) // the modes, the objects and the status
		changes = append(changes, change{f[1], f[3], pair[1]})
	}
	return changes, err
}
