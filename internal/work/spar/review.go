package spar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/text"
)

// maxListed is the most omissions that are named.
const maxListed = 200

// secretLike is the reason given for omitting a file that may hold a key.
const secretLike = "secret-like"

// review is what is under review: a temporary copy of a tree, and the files that were passed.
// Both sides' citations are checked against the review, and nothing else.
type review struct {
	// scratch holds the copy, and whatever git has to write.
	scratch string
	// remove deletes scratch, which also goes if parley is killed.
	remove func()
	// dir is the root of the copy.
	dir  string
	repo git.Repo
	// from is the old side of the diff. If it is empty, there is no diff.
	from string
	// to is the tree that is copied, and the new side of the diff. Empty means the working tree.
	to    string
	files []passedFile
	// omitted names what was left out, each with the reason.
	omitted []string
	// diffIsPartial is set if some of the diff did not fit in the prompt.
	diffIsPartial bool
}

// passedFile is a file that was named with --file.
type passedFile struct {
	name     string
	absolute string
	content  string
}

// openReview copies the work. The caller calls remove.
func openReview(ctx context.Context, options Options) (*review, error) {
	scratch, remove, err := proc.TempDir("parley-spar-")
	if err != nil {
		return nil, err
	}
	r := &review{scratch: scratch, remove: remove, dir: filepath.Join(scratch, "tree")}
	if err := r.fill(ctx, options); err != nil {
		remove()
		return nil, err
	}
	return r, nil
}

func (r *review) fill(ctx context.Context, options Options) error {
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return err
	}
	for _, name := range options.Files {
		if err := r.addFile(name, options.Dir); err != nil {
			return err
		}
	}
	repo, err := git.Open(ctx, options.Dir)
	needsRepository := options.Diff != "" || options.Trees != nil
	if err != nil && !needsRepository {
		r.omit("the working directory", "not in a git checkout")
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.useRepository(repo); err != nil {
		return err
	}
	if err := r.chooseSides(ctx, options); err != nil {
		return err
	}
	return r.copyTree(ctx)
}

// useRepository sets r.repo. Git writes any new objects to the scratch directory, so that the
// spar leaves no trace in the repository.
func (r *review) useRepository(repo git.Repo) error {
	newObjects := filepath.Join(r.scratch, "objects")
	existingObjects := filepath.Join(repo.Common, "objects")
	r.repo = repo.With("GIT_OBJECT_DIRECTORY="+newObjects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(existingObjects))
	return os.Mkdir(newObjects, 0o700)
}

// addFile reads a passed file, whose name may be relative to dir.
func (r *review) addFile(name, dir string) error {
	absolute := name
	if !filepath.IsAbs(name) {
		absolute = filepath.Join(dir, name)
	}
	target, _ := filepath.EvalSymlinks(absolute) // Open reports a path that does not resolve.
	if secret.IsSuggestedByName(name) || secret.IsSuggestedByName(target) {
		r.omit(name, secretLike)
		return nil
	}
	file, err := os.Open(absolute)
	if err != nil {
		return fault.New(fault.NotFound, "cannot read %s: %w", name, errors.Unwrap(err))
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, MaxPrompt+1))
	if err != nil {
		return err
	}
	if len(raw) > MaxPrompt {
		return tooLong(name)
	}
	if err := text.Valid(name, string(raw)); err != nil {
		return err
	}
	const byteOrderMark = "\ufeff"
	r.files = append(r.files, passedFile{name: name, absolute: absolute, content: strings.TrimPrefix(string(raw), byteOrderMark)})
	return nil
}

// chooseSides sets r.from and r.to.
func (r *review) chooseSides(ctx context.Context, options Options) error {
	if options.Trees != nil {
		r.from = options.Trees.From
		r.to = options.Trees.To
		return nil
	}
	if options.Diff == "" {
		return nil
	}
	if from, to, found := strings.Cut(options.Diff, "..."); found {
		return r.compareWithMergeBase(ctx, from, to)
	}
	if from, to, found := strings.Cut(options.Diff, ".."); found {
		return r.compareRevisions(ctx, from, to)
	}
	return r.compareWithWorkingTree(ctx, options.Diff)
}

// compareRevisions chooses the sides of FROM..TO. As in git, an empty revision means HEAD.
func (r *review) compareRevisions(ctx context.Context, from, to string) error {
	var err error
	r.from, err = r.repo.Resolve(ctx, cmp.Or(from, "HEAD"))
	if err != nil {
		return err
	}
	r.to, err = r.repo.Resolve(ctx, cmp.Or(to, "HEAD"))
	return err
}

// compareWithMergeBase chooses the sides of FROM...TO.
func (r *review) compareWithMergeBase(ctx context.Context, from, to string) error {
	err := r.compareRevisions(ctx, from, to)
	if err != nil {
		return err
	}
	r.from, err = r.repo.Run(ctx, "merge-base", r.from, r.to)
	return err
}

func (r *review) compareWithWorkingTree(ctx context.Context, revision string) error {
	var err error
	r.from, err = r.repo.Resolve(ctx, revision)
	hasNoCommit := err != nil && revision == "HEAD"
	if hasNoCommit {
		r.from, err = r.repo.EmptyTree(ctx)
	}
	return err
}

func (r *review) omit(name, reason string) {
	r.omitted = append(r.omitted, text.Line(name, 200)+" ("+reason+")")
}

// omissions lists each omission once, up to maxListed.
func (r *review) omissions() []string {
	list := []string{}
	seen := map[string]bool{}
	for _, entry := range r.omitted {
		if !seen[entry] {
			seen[entry] = true
			list = append(list, entry)
		}
	}
	if extra := len(list) - maxListed; extra > 0 {
		return append(list[:maxListed], fmt.Sprintf("and %d more", extra))
	}
	return list
}

// read gives the content of a file under review, by the name that a citation has for it.
func (r *review) read(name string) (string, error) {
	cleanName := filepath.Clean(name)
	for _, file := range r.files {
		if cleanName == filepath.Clean(file.name) || cleanName == file.absolute {
			return file.content, nil
		}
	}
	file, err := os.OpenInRoot(r.dir, r.relative(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCopied))
	return string(content), err
}

// relative removes the root of the copy, or of the repository, from the start of a path.
func (r *review) relative(path string) string {
	resolvedDir, _ := filepath.EvalSymlinks(r.dir) // It is empty on failure, and is then skipped.
	for _, root := range []string{resolvedDir, r.dir, r.repo.Root} {
		if root != "" {
			path = strings.TrimPrefix(path, root+"/")
		}
	}
	return path
}
