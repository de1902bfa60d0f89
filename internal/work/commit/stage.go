package commit

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"

	"github.com/parley/parley/internal/lists"
)

// maxPathspecs is the most paths that git is given as patterns. git tries each against each
// entry of the index, so for more paths it is quicker to take the whole index.
const maxPathspecs = 100

// indexTag is the letter that git ls-files -v shows for a path.
type indexTag string

const (
	tagNotInIndex      indexTag = ""
	tagOrdinary        indexTag = "H"
	tagAssumeUnchanged indexTag = "h"
)

// change is one path's difference between two trees, with its new mode and object.
type change struct{ mode, object, path string }

func (c change) deleted() bool { return strings.Trim(c.mode, "0") == "" }

// stage makes the private index: HEAD, and the named files as they are on disk.
func (b *builder) stage(ctx context.Context) error {
	if err := b.requireNoOperation(ctx); err != nil {
		return err
	}
	if err := b.followHead(ctx); err != nil {
		return err
	}
	if err := b.resetPrivateIndex(); err != nil {
		return err
	}
	if _, err := b.private.Run(ctx, "read-tree", "--reset", b.base); err != nil {
		return err
	}
	if err := b.checkPaths(ctx); err != nil {
		return err
	}
	if err := b.rehearseEncryption(ctx); err != nil {
		return err
	}
	return b.addPaths(ctx, b.private)
}

func (b *builder) addPaths(ctx context.Context, repo git.Repo) error {
	_, err := repo.Feed(ctx, git.Paths(b.paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// rehearseEncryption refuses a file that would miss its encryption, before its plaintext is
// among the repository's objects. It stages the files with an index and objects of its own.
func (b *builder) rehearseEncryption(ctx context.Context) error {
	attributes, err := b.private.Feed(ctx, git.Paths(b.paths), "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return err
	}
	unencrypted := strings.Count(attributes, "\x00filter\x00unspecified\x00") + strings.Count(attributes, "\x00filter\x00lfs\x00")
	if unencrypted == len(b.paths) {
		return nil
	}
	dir, err := os.MkdirTemp(b.scratch.Path, "rehearsal-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	rehearsal := b.shared.WritingObjectsTo(dir).WithIndex(filepath.Join(dir, indexFile))
	if _, err := rehearsal.Run(ctx, "read-tree", b.base); err != nil {
		return err
	}
	if err := b.addPaths(ctx, rehearsal); err != nil {
		return err
	}
	tree, err := rehearsal.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	return rehearsal.CheckEncrypted(ctx, b.base, tree)
}

// resetPrivateIndex makes the private index a fresh copy of the shared one.
func (b *builder) resetPrivateIndex() error {
	if err := files.RemoveIfPresent(b.scratch.File(indexFile)); err != nil {
		return err
	}
	private, err := b.shared.Scratch(b.scratch.Path)
	if err != nil {
		return err
	}
	b.private = private
	return nil
}

// requireNoOperation refuses while git is in the middle of a merge or the like.
func (b *builder) requireNoOperation(ctx context.Context) error {
	if operation := b.shared.Operation(ctx); operation != "" {
		return fault.New(fault.Conflict, "%s is in progress; nothing was committed", operation).
			WithHint("whoever began it should finish or abort it first")
	}
	return nil
}

// followHead takes HEAD as the parent. After the first try, it refuses if that would undo
// the commit that moved HEAD.
func (b *builder) followHead(ctx context.Context) error {
	branch := b.currentBranch(ctx)
	parent, err := b.currentHead(ctx)
	if err != nil {
		return err
	}
	base := parent
	if parent == "" {
		base, err = b.shared.EmptyTree(ctx)
		if err != nil {
			return err
		}
	}
	isRetry := b.base != ""
	if isRetry {
		if err := b.checkCanMoveTo(ctx, branch, base); err != nil {
			return err
		}
	}
	b.branch = branch
	b.parent = parent
	b.base = base
	return nil
}

// checkCanMoveTo refuses a new base that is on another branch, or in which someone else has
// changed a named file.
func (b *builder) checkCanMoveTo(ctx context.Context, branch, base string) error {
	if branch != b.branch {
		return fault.New(fault.Conflict, "another branch was checked out meanwhile; nothing was committed")
	}
	theirs, err := b.diff(ctx, b.base, base)
	if err != nil {
		return err
	}
	named := lists.Set(b.paths)
	ours := lists.Set(b.changes)
	for _, c := range theirs {
		if named[c.path] && !ours[c] {
			return fault.New(fault.Conflict, "another commit changed %s meanwhile; nothing was committed", c.path).
				WithHint("see that the file has both changes, then commit again")
		}
	}
	return nil
}

// currentHead gives the commit at HEAD, or nothing on a branch that has no commit yet.
func (b *builder) currentHead(ctx context.Context) (string, error) {
	head, err := b.shared.Resolve(ctx, "HEAD")
	if fault.Is(err, fault.NotFound) {
		return "", nil
	}
	return head, err
}

// currentBranch gives the ref that HEAD points at, or nothing if HEAD is detached.
func (b *builder) currentBranch(ctx context.Context) string {
	if b.shared.UsesReftable() { // The HEAD file is then only a placeholder.
		branch, _ := b.shared.Run(ctx, "symbolic-ref", "--quiet", "HEAD") // It fails if HEAD is detached.
		return branch
	}
	branch, attached := strings.CutPrefix(files.ReadLine(filepath.Join(b.shared.Dir, "HEAD")), "ref: ")
	if !attached {
		return ""
	}
	return branch
}

// checkPaths refuses a path that would not be committed as it is on disk, or that should
// not be committed.
func (b *builder) checkPaths(ctx context.Context) error {
	tags, err := indexTags(ctx, b.private, b.paths)
	if err != nil {
		return err
	}
	var added []string
	for _, path := range b.paths {
		if tags[path] == tagOrdinary {
			continue
		}
		if tags[path] != tagNotInIndex {
			return fault.New(fault.Refused, "git is told not to look at %s (skip-worktree or assume-unchanged); nothing was committed", path).
				WithHint("leave it out")
		}
		if err := b.checkNewPath(path); err != nil {
			return err
		}
		added = append(added, path)
	}
	return b.checkNotIgnored(ctx, added)
}

// checkNewPath requires a path that is not in HEAD to be a file, a symlink or a submodule.
func (b *builder) checkNewPath(path string) error {
	info, err := os.Lstat(filepath.Join(b.shared.Root, path))
	if err != nil {
		return fault.New(fault.NotFound, "%s is not a file, on disk or in HEAD; nothing was committed", path)
	}
	isSubmodule := path != "." && files.Exists(filepath.Join(b.shared.Root, path, ".git"))
	if info.IsDir() && !isSubmodule {
		return fault.New(fault.Usage, "%s is a directory, which may hold others' work", path).WithHint("name each file")
	}
	return nil
}

// checkNotIgnored refuses, as git add does, an ignored path that nobody has staged by force.
func (b *builder) checkNotIgnored(ctx context.Context, added []string) error {
	if len(added) == 0 {
		return nil
	}
	var pathspecs []string
	for _, path := range added {
		pathspecs = append(pathspecs, "./"+path) // A leading colon would be pathspec magic.
	}
	// check-ignore fails if no path is ignored.
	ignored, _ := b.shared.Feed(ctx, git.Paths(pathspecs), "check-ignore", "--no-index", "-z", "--stdin")
	if ignored == "" {
		return nil
	}
	staged, err := indexTags(ctx, b.shared, added)
	if err != nil {
		return err
	}
	for pathspec := range strings.SplitSeq(strings.TrimSuffix(ignored, "\x00"), "\x00") {
		path := strings.TrimPrefix(pathspec, "./")
		if staged[path] == tagNotInIndex {
			return fault.New(fault.Refused, "%s is ignored by git; nothing was committed", path).WithHint("leave it out")
		}
	}
	return nil
}

// indexTags gives the tags of at least these paths in an index, or of all if none is named.
func indexTags(ctx context.Context, repo git.Repo, paths []string) (map[string]indexTag, error) {
	args := []string{"--literal-pathspecs", "ls-files", "-z", "-v", "--"}
	if len(paths) <= maxPathspecs {
		args = append(args, paths...)
	}
	entries, err := repo.List(ctx, args...)
	if err != nil {
		return nil, err
	}
	tags := map[string]indexTag{}
	for _, entry := range entries {
		tag, path, _ := strings.Cut(entry, " ")
		tags[path] = indexTag(tag)
	}
	return tags, nil
}

// writeTree stores the private index as the tree to be committed.
func (b *builder) writeTree(ctx context.Context) error {
	tree, err := b.private.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	changes, err := b.diff(ctx, b.base, tree)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return fault.New(fault.Conflict, "there is nothing to commit: those files are the same as in HEAD")
	}
	b.tree = tree
	b.changes = changes
	return nil
}

func (b *builder) diff(ctx context.Context, from, to string) ([]change, error) {
	raw, err := b.shared.List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var changes []change
	// Each change is ":OLDMODE NEWMODE OLDOBJECT NEWOBJECT STATUS", and then its path.
	for pair := range slices.Chunk(raw, 2) {
		fields := strings.Fields(pair[0])
		changes = append(changes, change{mode: fields[1], object: fields[3], path: pair[1]})
	}
	return changes, nil
}
