package spar

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// maxListed is the most omissions that are named.
const maxListed = 200

// review is what is under review: a temporary copy of a tree, and the files that were passed.
// Both sides' citations are checked against the review, and nothing else.
type review struct {
	copy *masked.Copy
	// scratch holds whatever git has to write.
	scratch string
	// removeScratch deletes it. It also goes if parley is killed.
	removeScratch func()
	repo          git.Repo
	// from is the old side of the diff. If it is empty, there is no diff.
	from string
	// to is the tree that is copied, and the new side of the diff. Empty means the working tree.
	to    string
	files []passedFile
	// omitted names what was left out, each with the reason.
	omitted []masked.Omission
	// changed are the files of the diff, and shown has the quoted diff of each that is in the prompt.
	changed []string
	shown   map[string]string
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
func openReview(ctx context.Context, options Options, readers []harness.Harness) (*review, error) {
	scratch, removeScratch, err := proc.TempDir("parley-spar-")
	if err != nil {
		return nil, err
	}
	r := &review{scratch: scratch, removeScratch: removeScratch, shown: map[string]string{}}
	if err := r.fill(ctx, options, readers); err != nil {
		r.remove()
		return nil, err
	}
	return r, nil
}

func (r *review) remove() {
	if r.copy != nil {
		r.copy.Remove()
	}
	r.removeScratch()
}

func (r *review) fill(ctx context.Context, options Options, readers []harness.Harness) error {
	if err := r.findSides(ctx, options); err != nil {
		return err
	}
	var err error
	r.copy, err = masked.New(ctx, masked.Options{Dir: options.Dir, Tree: r.to, Base: r.from, Readers: readers})
	if err != nil {
		return err
	}
	for _, name := range options.Files {
		if err := r.addFile(ctx, name, options.Dir); err != nil {
			return err
		}
	}
	r.omitted = append(r.omitted, r.copy.Omitted...)
	return nil
}

// findSides opens the repository, if there is one, and chooses the sides of the diff.
func (r *review) findSides(ctx context.Context, options Options) error {
	repo, err := git.Open(ctx, options.Dir)
	needsRepository := options.Diff != "" || options.Trees != nil
	if err != nil && !needsRepository {
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.useRepository(repo); err != nil {
		return err
	}
	return r.chooseSides(ctx, options)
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
func (r *review) addFile(ctx context.Context, name, dir string) error {
	absolute := name
	if !filepath.IsAbs(name) {
		absolute = filepath.Join(dir, name)
	}
	reason, err := r.copy.WithheldFile(ctx, absolute)
	if err != nil {
		return err
	}
	if reason != "" {
		r.omit(name, reason)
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

func (r *review) omit(name string, reason masked.Reason) {
	r.omitted = append(r.omitted, masked.Omission{Path: name, Reason: reason})
}

// omissions lists each omission once, up to maxListed.
func (r *review) omissions() []string { return masked.Describe(r.omitted, maxListed) }

// read gives the content of a file under review, by the name that a citation has for it.
func (r *review) read(name string) (string, error) {
	cleanName := filepath.Clean(name)
	for _, file := range r.files {
		if cleanName == filepath.Clean(file.name) || cleanName == file.absolute {
			return file.content, nil
		}
	}
	file, err := os.OpenInRoot(r.copy.Root, r.relative(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, masked.MaxFile))
	return string(content), err
}

// relative removes the root of the copy, or of the repository, from the start of a path.
func (r *review) relative(path string) string {
	for _, root := range []string{r.copy.Root, r.copy.Source} {
		path = strings.TrimPrefix(path, root+"/")
	}
	return path
}
