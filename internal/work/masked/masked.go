// Package masked makes the copy of a checkout that a read-only model works in, and calls the
// model there. The copy has no ignored, secret-like, encrypted or denied file, and the keys in
// the other files are masked.
//
// Start with New, here. withhold.go says what stays out, and call.go runs a harness in the copy.
package masked

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// Options say what to copy, and for whom.
type Options struct {
	// Dir is where the caller works. The whole checkout that holds it is copied.
	Dir string
	// Worktree, if set, is the root of another checkout of the repository to take the files from.
	Worktree string
	// Tree, if set, is a git tree to take the files from.
	Tree string
	// Base, if set, is the old side of a diff. What it encrypts is withheld too.
	Base string
	// AnyFolder has Dir copied even if it is in no checkout. Otherwise the copy is then empty.
	AnyFolder bool
	// Readers are the harnesses that will be called. What any one's rules deny is withheld.
	Readers []harness.Harness
}

// Omission is something that was left out.
type Omission struct {
	Path   string
	Reason Reason
}

func (o Omission) String() string { return text.Line(o.Path, 200) + " (" + string(o.Reason) + ")" }

// Copy is a masked copy. It is removed by Remove, or when parley ends in any way.
type Copy struct {
	// Root is the copy's top directory, and Source is the caller's directory that it stands for.
	Root   string
	Source string
	// Subdirectory is the caller's place below either, or ".".
	Subdirectory string
	// Omitted has all that was left out, except what git ignores.
	Omitted []Omission
	// Keys is how many keys were masked in the files.
	Keys int

	options Options
	// repo is where the files come from. Its Root is empty if there is none.
	repo     git.Repo
	isFolder bool
	denials  []harness.Denials
	scratch  string
	remove   func()
	// written is what was put in the copy. It is only in memory, where no reader can change it.
	written manifest
	clones  []*Copy
}

// New makes a copy.
func New(ctx context.Context, options Options) (*Copy, error) {
	scratch, remove, err := proc.TempDir("parley-copy-")
	if err != nil {
		return nil, err
	}
	c := &Copy{options: options, scratch: scratch, remove: remove, written: newManifest()}
	if err := c.build(ctx); err != nil {
		remove()
		return nil, err
	}
	return c, nil
}

// Remove deletes the copy and its clones.
func (c *Copy) Remove() {
	var removing sync.WaitGroup
	for _, clone := range c.clones {
		removing.Go(clone.Remove)
	}
	c.remove()
	removing.Wait()
}

// Clone makes another copy with the same files, for a reader that could write to them.
func (c *Copy) Clone() (*Copy, error) {
	scratch, remove, err := proc.TempDir("parley-copy-")
	if err != nil {
		return nil, err
	}
	clone := *c
	clone.scratch = scratch
	clone.remove = remove
	clone.clones = nil
	c.clones = append(c.clones, &clone)
	if err := clone.makeRoot(); err != nil {
		return nil, err
	}
	return &clone, os.CopyFS(clone.Root, os.DirFS(c.Root))
}

func (c *Copy) makeRoot() error {
	scratch, err := filepath.EvalSymlinks(c.scratch)
	if err != nil {
		return err
	}
	c.Root = filepath.Join(scratch, "tree")
	return os.Mkdir(c.Root, 0o700)
}

func (c *Copy) build(ctx context.Context) error {
	if err := c.makeRoot(); err != nil {
		return err
	}
	if err := c.locate(ctx); err != nil {
		return err
	}
	if err := c.loadDenials(ctx); err != nil {
		return err
	}
	if err := c.fill(ctx); err != nil {
		return err
	}
	if err := c.makeSubdirectory(); err != nil {
		return err
	}
	// A harness lets its model read all of the checkout that it starts in, and TMPDIR may be in one.
	if config.Workspace(c.Root) != c.Root {
		_, err := git.Repo{Root: c.Root}.Run(ctx, "init", "--quiet", "--template=")
		return err
	}
	return nil
}

// locate finds where the files come from.
func (c *Copy) locate(ctx context.Context) error {
	dir := c.options.Dir
	repo, err := git.Open(ctx, dir)
	if err != nil {
		_, statErr := os.Stat(filepath.Join(config.Workspace(dir), ".git", "HEAD"))
		isUnreadableCheckout := !os.IsNotExist(statErr)
		if isUnreadableCheckout {
			return err
		}
		return c.locateFolder(ctx)
	}
	c.Source = repo.Root
	c.Subdirectory, err = repo.Relative(dir)
	if err != nil {
		return err
	}
	c.repo = repo
	if c.options.Worktree != "" {
		c.repo = git.Repo{Root: c.options.Worktree}
	}
	return nil
}

// locateFolder lends a folder an empty repository, so that git applies its ignore files.
func (c *Copy) locateFolder(ctx context.Context) error {
	var err error
	c.Subdirectory = "."
	c.Source, err = filepath.EvalSymlinks(c.options.Dir)
	if err != nil {
		return err
	}
	if !c.options.AnyFolder || c.HoldsHome() {
		c.omit("the working directory", notInCheckout)
		return nil
	}
	c.isFolder = true
	c.repo = git.Repo{Root: c.Source}.With("GIT_DIR="+filepath.Join(c.scratch, "git"), "GIT_WORK_TREE="+c.Source)
	_, err = c.repo.Run(ctx, "init", "--quiet", "--template=")
	return err
}

// HoldsHome reports whether the source is the user's home directory, or above it. Only the
// files that git tracks are then part of the work.
func (c *Copy) HoldsHome() bool {
	home, _ := filepath.EvalSymlinks(config.Home()) // It is empty on failure.
	_, isInside := below(c.Source, cmp.Or(home, config.Home()))
	return isInside
}

func (c *Copy) makeSubdirectory() error {
	dir := filepath.Join(c.Root, c.Subdirectory)
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	c.omit(c.Subdirectory, nothingToCopy)
	return os.MkdirAll(dir, 0o700)
}

func (c *Copy) omit(path string, reason Reason) {
	c.Omitted = append(c.Omitted, Omission{Path: path, Reason: reason})
}

// Describe lists each omission once, up to a limit.
func Describe(omitted []Omission, limit int) []string {
	list := []string{}
	seen := map[Omission]bool{}
	for _, omission := range omitted {
		if !seen[omission] {
			seen[omission] = true
			list = append(list, omission.String())
		}
	}
	if extra := len(list) - limit; extra > 0 {
		return append(list[:limit], fmt.Sprintf("and %d more", extra))
	}
	return list
}

// below gives a path from dir, if it is dir or inside it.
func below(dir, path string) (relative string, isInside bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && relative != ".." && !strings.HasPrefix(relative, "../")
}
