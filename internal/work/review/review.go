// Package review holds what a spar and a roundtable share: the work under review, the call to a
// model that reads it, and the check of what that model cites. Nothing is stored.
//
// Open, here, copies the work. describe.go presents it, reader.go says who may read it, call.go
// asks a model, and cite.go checks the evidence.
package review

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/masked"
)

// maxListed is the most omissions that are named.
const maxListed = 200

// Review is what is under review: a temporary copy of a tree, and the files that were passed.
// Every citation is checked against the review, and nothing else.
type Review struct {
	subject Subject
	copy    *masked.Copy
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
	// description is the part of every prompt that presents the work.
	description string
}

// passedFile is a file that was named with --file.
type passedFile struct {
	name     string
	absolute string
	content  string
}

// Open copies the work, without what any reader's rules deny. The caller closes it.
func Open(ctx context.Context, subject Subject, readers []Reader) (*Review, error) {
	if err := checkPassedFiles(subject, readers); err != nil {
		return nil, err
	}
	if err := checkNetwork(readers); err != nil {
		return nil, err
	}
	scratch, removeScratch, err := proc.TempDir("parley-review-")
	if err != nil {
		return nil, err
	}
	r := &Review{subject: subject, scratch: scratch, removeScratch: removeScratch, shown: map[string]string{}}
	if err := r.fill(ctx, subject, readers); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the copy.
func (r *Review) Close() {
	if r.copy != nil {
		r.copy.Remove()
	}
	r.removeScratch()
}

func (r *Review) fill(ctx context.Context, subject Subject, readers []Reader) error {
	if err := r.findSides(ctx, subject); err != nil {
		return err
	}
	options := masked.Options{Dir: subject.Dir, Tree: r.to, Base: r.from}
	isAdded := map[string]bool{}
	for _, reader := range readers {
		if !isAdded[reader.Harness.Name] {
			isAdded[reader.Harness.Name] = true
			options.Readers = append(options.Readers, reader.Harness)
		}
	}
	var err error
	r.copy, err = masked.New(ctx, options)
	if err != nil {
		return err
	}
	for _, name := range subject.Files {
		if err := r.addFile(ctx, name); err != nil {
			return err
		}
	}
	r.omitted = append(r.omitted, r.copy.Omitted...)
	return r.withholdContext(ctx)
}

// withholdContext drops a context that was read from a file that no reader may see.
func (r *Review) withholdContext(ctx context.Context) error {
	if r.subject.ContextFile == "" {
		return nil
	}
	reason, err := r.copy.WithheldFile(ctx, r.subject.absolute(r.subject.ContextFile))
	if reason != "" {
		r.subject.Context = ""
		r.omit(r.subject.ContextFile, reason)
	}
	return err
}

// findSides opens the repository, if there is one, and chooses the sides of the diff.
func (r *Review) findSides(ctx context.Context, subject Subject) error {
	repo, err := git.Open(ctx, subject.Dir)
	needsRepository := subject.Diff != "" || subject.Trees != nil
	if err != nil && !needsRepository {
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.useRepository(repo); err != nil {
		return err
	}
	return r.chooseSides(ctx, subject)
}

// useRepository sets r.repo. Git writes any new objects to the scratch directory, so that the
// review leaves no trace in the repository.
func (r *Review) useRepository(repo git.Repo) error {
	newObjects := filepath.Join(r.scratch, "objects")
	existingObjects := filepath.Join(repo.Common, "objects")
	r.repo = repo.With("GIT_OBJECT_DIRECTORY="+newObjects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(existingObjects))
	return os.Mkdir(newObjects, 0o700)
}

// addFile reads a passed file.
func (r *Review) addFile(ctx context.Context, name string) error {
	absolute := r.subject.absolute(name)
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
	if errors.Is(err, syscall.EISDIR) {
		return fault.New(fault.Usage, "%s is a directory", name).WithHint("name it in your question; a model can read the repository for itself")
	}
	if err != nil {
		return err
	}
	if len(raw) > MaxPrompt {
		return tooLong(name)
	}
	if err := text.Valid(name, string(raw)); err != nil {
		return err
	}
	r.files = append(r.files, passedFile{name: name, absolute: absolute, content: strings.TrimPrefix(string(raw), text.ByteOrderMark)})
	return nil
}

// chooseSides sets r.from and r.to.
func (r *Review) chooseSides(ctx context.Context, subject Subject) error {
	if subject.Trees != nil {
		r.from = subject.Trees.From
		r.to = subject.Trees.To
		return nil
	}
	if subject.Diff == "" {
		return nil
	}
	if from, to, found := strings.Cut(subject.Diff, "..."); found {
		return r.compareWithMergeBase(ctx, from, to)
	}
	if from, to, found := strings.Cut(subject.Diff, ".."); found {
		return r.compareRevisions(ctx, from, to)
	}
	return r.compareWithWorkingTree(ctx, subject.Diff)
}

// compareRevisions chooses the sides of FROM..TO. As in git, an empty revision means HEAD.
func (r *Review) compareRevisions(ctx context.Context, from, to string) error {
	var err error
	r.from, err = r.repo.Resolve(ctx, cmp.Or(from, "HEAD"))
	if err != nil {
		return err
	}
	r.to, err = r.repo.Resolve(ctx, cmp.Or(to, "HEAD"))
	return err
}

// compareWithMergeBase chooses the sides of FROM...TO.
func (r *Review) compareWithMergeBase(ctx context.Context, from, to string) error {
	err := r.compareRevisions(ctx, from, to)
	if err != nil {
		return err
	}
	r.from, err = r.repo.Run(ctx, "merge-base", r.from, r.to)
	return err
}

func (r *Review) compareWithWorkingTree(ctx context.Context, revision string) error {
	var err error
	r.from, err = r.repo.Resolve(ctx, revision)
	hasNoCommit := err != nil && revision == "HEAD"
	if hasNoCommit {
		r.from, err = r.repo.EmptyTree(ctx)
	}
	return err
}

func (r *Review) omit(name string, reason masked.Reason) {
	r.omitted = append(r.omitted, masked.Omission{Path: name, Reason: reason})
}

// Omissions lists each omission once, up to maxListed.
func (r *Review) Omissions() []string { return masked.Describe(r.omitted, maxListed) }

// read gives the content of a file under review, by the name that a citation has for it.
func (r *Review) read(name string) (string, error) {
	cleanName := filepath.Clean(name)
	for _, file := range r.files {
		if cleanName == filepath.Clean(file.name) || cleanName == file.absolute {
			return file.content, nil
		}
	}
	return r.readCopy(name)
}

func (r *Review) readCopy(name string) (string, error) { return r.copy.ReadFile(r.relative(name)) }

// relative removes the root of the copy, or of the repository, from the start of a path.
func (r *Review) relative(path string) string {
	for _, root := range []string{r.copy.Root, r.copy.Source} {
		path = strings.TrimPrefix(path, root+"/")
	}
	return path
}

// Redirect rewrites the absolute paths of the caller's files as paths in the copy. An answer has the
// former, so it needs this before another reader is shown it.
func (r *Review) Redirect(prose string) string { return r.copy.Redirect(prose) }

// Commit is the new side of the diff. It is empty if that is the working tree.
func (r *Review) Commit() string { return r.to }

// InRepository reports whether the caller works in a git checkout.
func (r *Review) InRepository() bool { return r.repo.Root != "" }

// DiffIsPartial reports whether some of the diff did not fit in the prompt.
func (r *Review) DiffIsPartial() bool { return r.diffIsPartial }
