package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/team/unit"
)

// maxSearched is the most entries that an ignored directory may have, for dependencies to be
// looked for just inside it, as in .tox or vendor/bundle.
const maxSearched = 64

// provision is a file or directory that is not in the commit, and is copied for the commands.
type provision struct{ from, to string }

func (p provision) isPythonEnvironment() bool { return files.Exists(filepath.Join(p.from, venvMark)) }

// projectDir is the directory that dependencies are in, from the checkout's root. For those outside the repository, it is the root.
func (p provision) projectDir(root string) string {
	if dir, isInside := within(root, filepath.Dir(p.to)); isInside {
		return dir
	}
	return "."
}

// provisionFinder collects what is provided in the checkout.
type provisionFinder struct {
	root       string // of the checkout
	tracked    map[string]pathKind
	provided   map[string]bool // by path from the root
	provisions []provision
}

// findProvisions lists the dependencies and the files that .worktreeinclude names. A linked
// worktree gets the main checkout's dependencies where it has none of its own.
func (c *Checkout) findProvisions(ctx context.Context, user userTrees, tracked map[string]pathKind) ([]provision, error) {
	finder := provisionFinder{root: c.Root(), tracked: tracked, provided: map[string]bool{}}
	var ignored []string
	for _, r := range c.repositories {
		paths, err := finder.addDependencies(ctx, r.source, r.path)
		if err != nil {
			return nil, err
		}
		ignored = append(ignored, paths...)
	}
	for _, main := range user.lenders[1:] {
		if _, err := finder.addDependencies(ctx, git.Repo{Root: main}, ""); err != nil {
			return nil, err
		}
	}
	included, err := c.options.Repo.Included(ctx)
	if err != nil {
		return nil, err
	}
	c.included = map[string]bool{}
	for _, path := range included {
		for above := path; above != "."; above = filepath.Dir(above) {
			c.included[filepath.Join(c.Root(), above)] = true
		}
		finder.add(finder.includedSource(c.options.Repo.Root, path), path)
	}
	for _, path := range ignored {
		isCache := deps.KindOf(filepath.Join(c.options.Repo.Root, path)) == deps.Cache
		_, holdsWorktrees := within(path, git.WorktreesDir)
		_, isAmongWorktrees := within(git.WorktreesDir, path)
		if finder.isFree(path) && !isCache && !holdsWorktrees && !isAmongWorktrees {
			c.leftOut = append(c.leftOut, path)
		}
	}
	return finder.provisions, nil
}

// addDependencies adds those of the repository that belongs at repoPath, and returns all that it ignores.
func (f *provisionFinder) addDependencies(ctx context.Context, source git.Repo, repoPath string) ([]string, error) {
	listed, err := source.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	var ignored []string
	for _, name := range listed {
		path := filepath.Join(repoPath, name)
		ignored = append(ignored, path)
		// The dependencies of a package that the commit lacks would make its directory appear.
		if f.tracked[filepath.Dir(path)] != kindDir {
			continue
		}
		from := filepath.Join(source.Root, name)
		if f.addIfDependencies(from, path) || !strings.HasSuffix(name, "/") {
			continue
		}
		for _, child := range fewChildren(from) {
			f.addIfDependencies(filepath.Join(from, child), filepath.Join(path, child))
		}
	}
	return ignored, nil
}

func fewChildren(path string) []string {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, err := dir.Readdirnames(maxSearched + 1)
	if err != nil || len(names) > maxSearched {
		return nil
	}
	slices.Sort(names)
	return names
}

// addIfDependencies follows a link, by which a worktree often shares the main checkout's.
func (f *provisionFinder) addIfDependencies(from, path string) bool {
	from = files.RealPath(from)
	if deps.KindOf(from) != deps.Dependencies {
		return false
	}
	f.add(from, path)
	return true
}

// includedSource follows an included link, unless it leads to what the commit has its own version of.
func (f *provisionFinder) includedSource(root, path string) string {
	link := filepath.Join(root, path)
	target := files.RealPath(link)
	if inTree, isInside := within(root, target); isInside && f.tracked[inTree] != kindNothing {
		return link
	}
	return target
}

func (f *provisionFinder) add(from, path string) {
	if !f.isFree(path) {
		return
	}
	f.provided[path] = true
	f.provisions = append(f.provisions, provision{from: from, to: filepath.Join(f.root, path)})
}

// isFree reports whether a path is in the way of nothing that is tracked or provided.
func (f *provisionFinder) isFree(path string) bool {
	if f.tracked[path] != kindNothing {
		return false
	}
	for ; path != "."; path = filepath.Dir(path) {
		if f.provided[path] || f.tracked[path] == kindFile {
			return false
		}
	}
	return true
}

// provide copies the provisions, and makes the commands' environment.
func (c *Checkout) provide(ctx context.Context, user userTrees, tracked map[string]pathKind, provisions []provision) error {
	env := git.CleanEnv()
	if c.options.Anonymous {
		env = unit.WithoutIdentity(env)
	}
	provisions = append(provisions, c.outsideEnvironments(env, user, provisions)...)
	redirect := newRedirection(user, c.Root(), provisions)
	m := newMirror(c.store.file("copied"), redirect)
	m.packages = findLocalPackages(c.Root(), tracked, provisions)
	var err error
	m.unsuited, err = findUnsuited(ctx, c.Root(), user, tracked, provisions)
	if err != nil {
		return err
	}
	for _, p := range provisions {
		c.leaveOutGenerated(p, m.unsuited)
		if reason := c.wrongEnvironment(p); reason != "" {
			m.unsuited[p.from] = reason
		}
	}
	if err := c.leaveOutEdited(ctx, tracked, provisions, m); err != nil {
		return err
	}
	if err := m.update(ctx, provisions); err != nil {
		return err
	}
	if err := m.packages.install(c.Root(), tracked, provisions); err != nil {
		return err
	}
	c.leftOut = append(m.unsafe, c.leftOut...)
	isNoEnvironment := func(p provision) bool { return !p.isPythonEnvironment() }
	c.toEnvironments = newRedirection(userTrees{}, c.Root(), slices.DeleteFunc(slices.Clone(provisions), isNoEnvironment))
	env, err = c.environment(env, user, redirect)
	if err != nil {
		return err
	}
	c.env, err = c.withoutWrongPythons(env, provisions)
	return err
}
