package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"

	"github.com/parley/parley/internal/lists"
)

// The modes that git gives the entries of a tree.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

var errLinkToUser = errors.New("the commit has a link into your working tree")

// repository is the checkout's top repository, or one of its submodules.
type repository struct {
	store  *store
	source git.Repo // the user's
	path   string   // from the checkout's root
	commit string
	branch string
	// moreObjects is a directory of objects that source's own lacks, if there is one.
	moreObjects string
	entries     []entry
}

// entry is a file of a commit.
type entry struct{ mode, object, path string }

func (r *repository) root() string { return filepath.Join(r.store.checkout(), r.path) }

// index is the gate's own record of the files. A command gets a copy, and so cannot hide a change.
func (r *repository) index() string { return r.store.file("index-" + shortHash(r.path)) }

// git runs git in the checkout. The git directory is named, lest git find one further up.
func (r *repository) git() git.Repo {
	repo := git.Repo{Root: r.root()}.WithIndex(r.index()).With("GIT_DIR="+filepath.Join(r.root(), ".git"), "GIT_WORK_TREE="+r.root())
	return repo.Holding(r.store.lock)
}

// addRepository reads a repository's commit, and those of its submodules.
func (c *Checkout) addRepository(ctx context.Context, r *repository, user userTrees) error {
	lines, err := r.source.List(ctx, "ls-tree", "-r", "-z", "--full-tree", r.commit)
	if err != nil {
		return err
	}
	c.repositories = append(c.repositories, r)
	for _, line := range lines {
		// A line is "MODE TYPE OBJECT\tPATH".
		metadata, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(metadata)
		if !filepath.IsLocal(path) {
			return fmt.Errorf("the commit has the path %q", path)
		}
		e := entry{mode: fields[0], object: fields[2], path: path}
		r.entries = append(r.entries, e)
		if e.mode != modeSubmodule {
			continue
		}
		if err := c.addSubmodule(ctx, filepath.Join(r.path, path), e.object, user); err != nil {
			return err
		}
	}
	return nil
}

// addSubmodule leaves a submodule empty if none of the user's checkouts has its commit.
func (c *Checkout) addSubmodule(ctx context.Context, path, commit string, user userTrees) error {
	for _, root := range user.lenders {
		source, err := git.OpenRoot(ctx, filepath.Join(root, path))
		if err != nil {
			continue
		}
		if _, err := source.Resolve(ctx, commit); err == nil {
			return c.addRepository(ctx, &repository{store: c.store, source: source.WithCryptFilters(ctx), path: path, commit: commit}, user)
		}
	}
	c.leftOut = append(c.leftOut, path+" (a submodule whose commit is not here: run git submodule update --init)")
	return nil
}

// checkOut makes the git directory anew, and writes the files that differ from the commit.
func (r *repository) checkOut(ctx context.Context, untracked []string) error {
	conversions, err := r.writeGitDir(ctx, untracked)
	if err != nil {
		return err
	}
	if err := r.forgetFilesUnless(conversions); err != nil {
		return err
	}
	if err := files.RemoveIfPresent(r.index() + ".lock"); err != nil {
		return err
	}
	lfsObjects := "lfs.storage=" + r.lfsStorage(ctx)
	if _, err := r.git().Run(ctx, "-c", lfsObjects, "read-tree", "--reset", "-u", "--no-recurse-submodules", r.commit); err != nil {
		return err
	}
	return git.CopyFile(r.index(), filepath.Join(r.root(), ".git", "index"))
}

// lfsStorage is where Git LFS keeps the user's files.
func (r *repository) lfsStorage(ctx context.Context) string {
	dir, _ := r.source.Run(ctx, "config", "lfs.storage") // It fails if that is not set.
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(r.source.Common, cmp.Or(dir, "lfs"))
}

// forgetFilesUnless has git write every file again, unless the settings and attributes that
// convert files are as at the last run. git itself rewrites only a file whose blob has changed.
func (r *repository) forgetFilesUnless(settings string) error {
	conversions := []string{settings}
	for _, e := range r.entries {
		if filepath.Base(e.path) == ".gitattributes" {
			conversions = append(conversions, e.path, e.object)
		}
	}
	current := shortHash(strings.Join(conversions, "\x00"))
	record := r.index() + ".conversions"
	if files.ReadLine(record) == current {
		return nil
	}
	if err := files.RemoveIfPresent(r.index()); err != nil {
		return err
	}
	return os.WriteFile(record, []byte(current), 0o600)
}

// refuseLinksToUser fails for a committed link that leads to the user's files, as the gate
// can neither follow it nor change it.
func refuseLinksToUser(repositories []*repository, user userTrees) error {
	for _, r := range repositories {
		for _, e := range r.entries {
			if e.mode != modeLink {
				continue
			}
			target, err := linkTarget(filepath.Join(r.root(), e.path))
			if err == nil && user.hold(files.RealPath(target)) {
				return fmt.Errorf("%w, %s; make it relative", errLinkToUser, filepath.Join(r.path, e.path))
			}
		}
	}
	return nil
}

// linkTarget gives the absolute path that a link names.
func linkTarget(link string) (string, error) {
	target, err := os.Readlink(link)
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target), nil
	}
	return filepath.Join(filepath.Dir(link), target), nil
}

// changedFiles lists the tracked files that are not as they were checked out.
func (r *repository) changedFiles(ctx context.Context) ([]string, error) {
	paths, err := r.git().List(ctx, "-c", "diff.autoRefreshIndex=true", "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	suspects := lists.Set(paths)
	var changed []string
	for _, e := range r.entries {
		if !suspects[e.path] {
			continue
		}
		if len(changed) >= maxNamed || !r.isAsCheckedOut(ctx, e) {
			changed = append(changed, filepath.Join(r.path, e.path))
		}
	}
	return changed, nil
}

// isAsCheckedOut tells a change from a file that git calls modified in every clone, such as
// one that was committed with line endings that its attributes forbid.
func (r *repository) isAsCheckedOut(ctx context.Context, e entry) bool {
	path := filepath.Join(r.root(), e.path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	mode := modeFile
	if info.Mode()&0o100 != 0 {
		mode = modeExecutable
	}
	object, err := r.git().Run(ctx, "hash-object", "--no-filters", "--", path)
	return err == nil && object == e.object && mode == e.mode
}
