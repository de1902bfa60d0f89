package commit

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

// checkoutPrefix begins the name of each temporary checkout.
const checkoutPrefix = "parley-commit-"

// checkRun runs a command in the working tree, if that is the tree to be committed both
// before and after. Otherwise it runs the command in a temporary checkout.
func (b *builder) checkRun(ctx context.Context, c condition) error {
	differences, err := b.findDifferences(ctx)
	if err != nil {
		return err
	}
	if len(differences.all) > 0 {
		return b.checkRunInCheckout(ctx, c, differences)
	}
	if err := b.runCommand(ctx, c.arg, b.shared.Root, b.shared.Location()); err != nil {
		return c.failed(err.Error())
	}
	differences, err = b.findDifferences(ctx)
	if err != nil {
		return err
	}
	if len(differences.all) > 0 {
		return b.checkRunInCheckout(ctx, c, differences)
	}
	return nil
}

func (b *builder) checkRunInCheckout(ctx context.Context, c condition, differences differences) error {
	dir, remove, err := proc.TempDir(checkoutPrefix)
	if err != nil {
		return err
	}
	defer remove()
	if err := os.WriteFile(b.scratch.File(checkoutFile), []byte(dir), 0o600); err != nil {
		return err
	}
	if err := b.checkOut(ctx, dir, differences.stagedOnly); err != nil {
		return err
	}
	if err := b.runCommand(ctx, c.arg, dir, nil); err != nil {
		leftOut := text.Line(strings.Join(differences.all, ", "), 300)
		return c.failed(err.Error() + "\nIt ran in a copy of the commit, with no git repository, as the commit leaves out: " + leftOut)
	}
	return nil
}

// runCommand runs a condition's command in the caller's directory under root. An error
// holds the end of the command's output.
func (b *builder) runCommand(ctx context.Context, command, root string, extraEnv []string) error {
	env := append(git.CleanEnv().With(envTurn, b.shared.Dir), extraEnv...)
	output, err := proc.Shell(ctx, filepath.Join(root, b.prefix), command, maxOutput, env...)
	if err != nil {
		return errors.New(strings.TrimSpace(output + "\n" + err.Error()))
	}
	return nil
}

// differences are the paths at which the working tree is not the tree to be committed.
type differences struct {
	// all leaves out what git ignores, unless it is in stagedOnly.
	all []string
	// stagedOnly are the new files that someone has staged, and that this commit leaves out.
	stagedOnly []string
}

func (b *builder) findDifferences(ctx context.Context) (differences, error) {
	if err := b.unhideFiles(ctx); err != nil {
		return differences{}, err
	}
	stagedOnly, err := b.shared.List(ctx, "diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=A", b.tree)
	if err != nil {
		return differences{}, err
	}
	stagedOnly = slices.DeleteFunc(stagedOnly, func(path string) bool { return !b.isOnDisk(path) })
	modified, err := b.private.List(ctx, "diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return differences{}, err
	}
	untracked, err := b.private.List(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	if err != nil {
		return differences{}, err
	}
	all := slices.Concat(stagedOnly, modified, untracked)
	slices.Sort(all)
	return differences{all: slices.Compact(all), stagedOnly: stagedOnly}, nil
}

// unhideFiles clears assume-unchanged and skip-worktree in the private index, so that git
// looks at those files. A file that a sparse checkout leaves out keeps its flag.
func (b *builder) unhideFiles(ctx context.Context) error {
	tags, err := indexTags(ctx, b.private, nil)
	if err != nil {
		return err
	}
	var hidden []string
	for path, tag := range tags {
		if tag == tagOrdinary {
			continue
		}
		if tag == tagAssumeUnchanged || b.isOnDisk(path) {
			hidden = append(hidden, path)
		}
	}
	if len(hidden) == 0 {
		return nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if _, err := b.private.Feed(ctx, git.Paths(hidden), "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) isOnDisk(path string) bool { return exists(filepath.Join(b.shared.Root, path)) }
