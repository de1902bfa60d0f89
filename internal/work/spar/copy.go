package spar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/text"
)

// maxCopied is the size in bytes past which a file is no use to a reader.
const maxCopied = 8 << 20

// maxListed is the most omissions that are named.
const maxListed = 200

// review is what is under review: a temporary copy of a tree, and the files that
// were passed. Both sides' citations are checked against it, and nothing else.
type review struct {
	scratch string
	dir     string // the copy
	repo    git.Repo
	// from and to are the two sides of the diff. With no to, it is the working tree.
	from, to string
	files    []passed
	omitted  []string // each with its reason
	cut      bool     // some of the diff did not fit
}

type passed struct{ name, absolute, content string }

// openReview copies the tree. The caller closes it.
func openReview(ctx context.Context, o Options) (r *review, err error) {
	r = &review{}
	if r.scratch, err = os.MkdirTemp("", "parley-spar-"); err != nil {
		return nil, err
	}
	r.dir = filepath.Join(r.scratch, "tree")
	if err := cmp.Or(os.Mkdir(r.dir, 0o700), r.fill(ctx, o)); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *review) close() { os.RemoveAll(r.scratch) }

func (r *review) omit(name, why string) {
	r.omitted = append(r.omitted, text.Line(name, 200)+" ("+why+")")
}

// leftOut lists each omission once, up to a limit.
func (r *review) leftOut() []string {
	list, seen := []string{}, map[string]bool{}
	for _, entry := range r.omitted {
		if !seen[entry] && len(seen) < maxListed {
			list = append(list, entry)
		}
		seen[entry] = true
	}
	if len(seen) > maxListed {
		list = append(list, fmt.Sprintf("and %d more", len(seen)-maxListed))
	}
	return list
}

func (r *review) fill(ctx context.Context, o Options) (err error) {
	for _, name := range o.Files {
		if err := r.pass(name, o.Dir); err != nil {
			return err
		}
	}
	if r.repo, err = git.Open(ctx, o.Dir); err != nil && o.Diff == "" && o.Trees == nil {
		r.omit("the working directory", "not in a git checkout")
		return nil
	} else if err != nil {
		return err
	}
	// Whatever git has to write goes to the scratch, and leaves no trace.
	objects := filepath.Join(r.scratch, "objects")
	r.repo = r.repo.With("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(r.repo.Common, "objects")))
	if err := cmp.Or(os.Mkdir(objects, 0o700), r.chooseSides(ctx, o)); err != nil {
		return err
	}
	var paths []string
	if r.to == "" {
		paths, err = r.copyWorkingTree(ctx)
	} else {
		paths, err = r.checkOut(ctx)
	}
	return cmp.Or(err, r.cutLinks(paths))
}

func (r *review) pass(name, dir string) error {
	absolute := name
	if !filepath.IsAbs(name) {
		absolute = filepath.Join(dir, name)
	}
	if target, _ := filepath.EvalSymlinks(absolute); isSecret(name) || isSecret(target) {
		r.omit(name, "secret-like")
		return nil
	}
	file, err := os.Open(absolute)
	if err != nil {
		return fault.New(fault.NotFound, "cannot read %s: %w", name, errors.Unwrap(err))
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxPrompt+1))
	if len(content) > MaxPrompt {
		return tooLong(name)
	}
	r.files = append(r.files, passed{name, absolute, strings.TrimPrefix(string(content), "\ufeff")})
	return cmp.Or(err, text.Valid(name, string(content)))
}

func (r *review) chooseSides(ctx context.Context, o Options) (err error) {
	a, b, symmetric := strings.Cut(o.Diff, "...")
	ranged := symmetric
	if !symmetric {
		a, b, ranged = strings.Cut(o.Diff, "..")
	}
	switch {
	case o.Trees != nil:
		r.from, r.to = o.Trees[0], o.Trees[1]
	case o.Diff != "":
		if r.from, err = r.repo.Resolve(ctx, cmp.Or(a, "HEAD")); err != nil && o.Diff == "HEAD" { // before a first commit
			r.from, err = r.repo.EmptyTree(ctx)
		}
	}
	if err == nil && ranged {
		r.to, err = r.repo.Resolve(ctx, cmp.Or(b, "HEAD"))
	}
	if err == nil && symmetric {
		r.from, err = r.repo.Run(ctx, "merge-base", r.from, r.to)
	}
	return err
}

// safe drops the secret-like paths from a list.
func (r *review) safe(paths []string) []string {
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		if isSecret(path) {
			r.omit(path, "secret-like")
		}
		return isSecret(path)
	})
}

func (r *review) copyWorkingTree(ctx context.Context) (links []string, err error) {
	paths, err := r.repo.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if paths = r.safe(paths); err != nil {
		return nil, err
	}
	var copiers sync.WaitGroup
	var noting sync.Mutex
	for share := range slices.Chunk(paths, len(paths)/runtime.NumCPU()+1) {
		copiers.Go(func() {
			isDir := map[string]bool{} // whether a directory is one, and not a link out of the tree
			for _, path := range share {
				mode, failure := r.copyOne(path, isDir)
				noting.Lock()
				if err = cmp.Or(err, ctx.Err()); failure != nil {
					r.omit(path, failure.Error())
				} else if mode == fs.ModeSymlink {
					links = append(links, path)
				}
				stop := err != nil
				noting.Unlock()
				if stop {
					return
				}
			}
		})
	}
	copiers.Wait()
	return links, err
}

func (r *review) copyOne(path string, isDir map[string]bool) (fs.FileMode, error) {
	from := filepath.Join(r.repo.Root, path)
	dir := filepath.Dir(from)
	if _, known := isDir[dir]; !known {
		resolved, _ := filepath.EvalSymlinks(dir)
		isDir[dir] = resolved == dir
	}
	info, err := os.Lstat(from)
	switch {
	case err != nil || !isDir[dir]:
		return 0, nil //nolint:nilerr // It has been deleted.
	case info.IsDir():
		return 0, errors.New("a repository of its own")
	case info.Size() > maxCopied:
		return 0, errors.New("over 8 MiB")
	case !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink:
		return 0, errors.New("not a file")
	}
	return info.Mode().Type(), git.CopyFile(from, filepath.Join(r.dir, path))
}

func (r *review) checkOut(ctx context.Context) (paths []string, err error) {
	repo := r.repo.WithIndex(filepath.Join(r.scratch, "index"))
	if _, err := repo.Run(ctx, "read-tree", r.to); err != nil {
		return nil, err
	}
	paths, err = repo.List(ctx, "ls-files", "-z")
	if paths = r.safe(paths); err == nil {
		_, err = repo.Feed(ctx, git.Paths(paths), "checkout-index", "-z", "--stdin", "--prefix="+r.dir+"/")
	}
	return paths, err
}

// cutLinks removes each symlink that leads out of the copy.
func (r *review) cutLinks(paths []string) error {
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range paths {
		if _, notLink := os.Readlink(filepath.Join(r.dir, path)); notLink != nil {
			continue
		}
		if _, outside := root.Stat(path); outside != nil {
			r.omit(path, "a link to outside the copy")
			err = errors.Join(err, root.Remove(path))
		}
	}
	return err
}

// read gives a file of the review, by the name that a citation has for it.
func (r *review) read(name string) (string, error) {
	for _, file := range r.files {
		if clean := filepath.Clean(name); clean == filepath.Clean(file.name) || clean == file.absolute {
			return file.content, nil
		}
	}
	resolved, _ := filepath.EvalSymlinks(r.dir)
	for _, root := range []string{resolved, r.dir, cmp.Or(r.repo.Root, r.dir)} {
		name = strings.TrimPrefix(name, root+"/")
	}
	file, err := os.OpenInRoot(r.dir, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCopied))
	return string(content), err
}

// check marks each citation of a file.
func (r *review) check(citations []Citation) {
	for i, c := range citations {
		if c.Command != "" {
			continue
		}
		content, err := r.read(c.Path)
		switch {
		case c.isURL():
			c.Check, c.Note = Uncheckable, "parley fetches nothing"
		case errors.Is(err, fs.ErrNotExist) && !isSecret(c.Path):
			c.Check, c.Note = Mismatch, "there is no such file under review; paths begin at the root of the repository"
		case err != nil:
			c.Check, c.Note = Uncheckable, "it is not among the files under review"
		default:
			if c = c.against(content); c.Check == Mismatch && strings.ContainsRune(content, 0) {
				c.Check, c.Note = Uncheckable, "the file is binary or UTF-16"
			}
		}
		citations[i] = c
	}
}
