package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/fault"
)

const (
	// rescueTime is the layout of the time that ends a rescue's ref, and rescueTimeGlob matches it.
	rescueTime     = "20060102T150405.000"
	rescueTimeGlob = "????????T??????.???"
)

func (w Worktree) rescuePrefix() string {
	return "refs/parley/saved/" + filepath.Base(w.Path) + "-"
}

// rescues lists the refs that Rescue has made for this record, newest first. An earlier worktree
// may have had the same name, so each has the record's ID as the body of its commit's message.
func (w Worktree) rescues(ctx context.Context) ([]string, error) {
	listed, err := w.mainRepo().Run(ctx, "for-each-ref", "--sort=-refname", "--format=%(refname) %(body)", w.rescuePrefix()+rescueTimeGlob)
	if err != nil {
		return nil, err
	}
	var refs []string
	for line := range strings.Lines(listed) {
		ref, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		if id == w.ID && strings.HasPrefix(ref, w.rescuePrefix()) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// lastRescue is the newest of the rescues, or nothing.
func (w Worktree) lastRescue(ctx context.Context) (string, error) {
	refs, err := w.rescues(ctx)
	if err != nil || len(refs) == 0 {
		return "", err
	}
	return refs[0], nil
}

// Rescue commits unsaved work to a ref, and gives the ref's name, or nothing if there is none that
// a ref may hold. It leaves out ignored files, inner repositories and files that it cannot encrypt,
// all of which Remove keeps. If an interrupted close has saved the same work, it gives that ref.
func (w Worktree) Rescue(ctx context.Context) (string, error) {
	r, err := discover(ctx, w.Path)
	if err != nil {
		return "", err
	}
	scratch, err := r.NewScratchDir(ctx)
	if err != nil {
		return "", err
	}
	defer scratch.Remove()
	r = r.With("GIT_AUTHOR_NAME=parley", "GIT_AUTHOR_EMAIL=parley@localhost")
	r = r.With("GIT_COMMITTER_NAME=parley", "GIT_COMMITTER_EMAIL=parley@localhost")
	r, err = r.WithCryptFilters(ctx).Scratch(scratch.Path)
	if err != nil {
		return "", err
	}
	tip, err := r.Resolve(ctx, "HEAD")
	if fault.Is(err, fault.NotFound) { // The branch is unborn, as after git switch --orphan.
		tip, err = r.Resolve(ctx, w.Base)
	}
	if err != nil {
		return "", err
	}
	snapshots, err := w.takeSnapshots(ctx, r, scratch, tip)
	if err != nil || len(snapshots) == 0 {
		return "", err
	}
	for _, s := range snapshots {
		tip, err = r.Run(ctx, "commit-tree", "--no-gpg-sign", "-p", tip, "-m", s.message+"\n\n"+w.ID, s.tree)
		if err != nil {
			return "", err
		}
	}
	earlier, err := w.findRescue(ctx, r, tip, len(snapshots))
	if err != nil || earlier != "" {
		return earlier, err
	}
	ref := w.rescuePrefix() + time.Now().UTC().Format(rescueTime)
	if _, err := r.Run(ctx, "update-ref", ref, tip, ""); err != nil {
		return "", err
	}
	return ref, nil
}

// findRescue gives one of the rescues that has the same snapshots as tip, on top of the same
// commit, or "" if there is none. There are one or two snapshots.
func (w Worktree) findRescue(ctx context.Context, r Repo, tip string, snapshots int) (string, error) {
	content := func(commit string) (string, error) {
		return r.Run(ctx, "rev-parse", commit+"^{tree}", commit+"~1^{tree}", commit+"~"+strconv.Itoa(snapshots))
	}
	want, err := content(tip)
	if err != nil {
		return "", err
	}
	refs, err := w.rescues(ctx)
	if err != nil {
		return "", err
	}
	for _, ref := range refs {
		// A ref with too few commits cannot be read this way, and is no match.
		if got, err := content(ref); err == nil && got == want {
			return ref, nil
		}
	}
	return "", nil
}

// snapshot is a tree to save, and the message for its commit.
type snapshot struct{ tree, message string }

// takeSnapshots stores what is staged and what is on disk, as the two may differ. It works in
// r's private index, and gives none if they would add nothing to a branch.
func (w Worktree) takeSnapshots(ctx context.Context, r Repo, scratch ScratchDir, head string) ([]snapshot, error) {
	rules, err := w.newRescueRules(ctx, r, scratch, head)
	if err != nil {
		return nil, err
	}
	if err := rules.unstageWithheld(ctx); err != nil {
		return nil, err
	}
	var snapshots []snapshot
	// An index with conflicts cannot be written as a tree.
	if staged, err := r.Run(ctx, "write-tree"); err == nil {
		snapshots = append(snapshots, snapshot{tree: staged, message: "What was staged in " + w.Branch})
	}
	onDisk, err := rules.treeOnDisk(ctx)
	if err != nil {
		return nil, err
	}
	snapshots = append(snapshots, snapshot{tree: onDisk, message: "What was unsaved in " + w.Branch})
	headTree, _ := r.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{tree}") // With none, every snapshot is needed.
	detached, err := r.detachedCommit(ctx)
	if err != nil {
		return nil, err
	}
	if detached == "" && !slices.ContainsFunc(snapshots, func(s snapshot) bool { return s.tree != headTree }) {
		return nil, nil
	}
	return snapshots, nil
}

// rescueRules decide what may be saved, before git stores any of it. The worktree's .gitignore
// and .gitattributes may be half edited, so they are never the only ones asked.
type rescueRules struct {
	repo      Repo
	head      string // the commit that stands for HEAD
	atHead    Repo   // with an index that is HEAD
	committed Repo   // with only HEAD's .gitignore files as its working tree
	origin    Repo
	// withholds, if set, names more changes that treeOnDisk leaves out.
	withholds func(path string) bool
}

func (w Worktree) newRescueRules(ctx context.Context, r Repo, scratch ScratchDir, head string) (rescueRules, error) {
	atHead := r.WithIndex(scratch.File("head-index"))
	if _, err := atHead.Run(ctx, "read-tree", head); err != nil {
		return rescueRules{}, err
	}
	committed, err := atHead.checkOutIgnoreFiles(ctx, scratch.File("head-ignores"))
	if err != nil {
		return rescueRules{}, err
	}
	return rescueRules{repo: r, head: head, atHead: atHead, committed: committed, origin: w.origin(ctx)}, nil
}

// checkOutIgnoreFiles writes the index's .gitignore files in a new directory, and gives r with
// that as its working tree.
func (r Repo) checkOutIgnoreFiles(ctx context.Context, dir string) (Repo, error) {
	files, err := r.List(ctx, "ls-files", "-z", "--", ":(glob)**/.gitignore")
	if err != nil {
		return Repo{}, err
	}
	if err := os.Mkdir(dir, ownerAccess); err != nil {
		return Repo{}, err
	}
	if _, err := r.Feed(ctx, Paths(files), "checkout-index", "--prefix="+dir+"/", "-z", "--stdin"); err != nil {
		return Repo{}, err
	}
	r.Root = dir
	r.named = true
	return r, nil
}

// unstageWithheld takes out of the index each new ignored file, and each change to an encrypted
// one, which may have been staged without its filter.
func (rules rescueRules) unstageWithheld(ctx context.Context) error {
	r := rules.repo
	staged := func(kinds string) ([]string, error) {
		return r.List(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter="+kinds, rules.head, "--")
	}
	added, err := staged("A")
	if err != nil {
		return err
	}
	withheld, err := rules.ignored(ctx, added)
	if err != nil {
		return err
	}
	changed, err := staged("AMT")
	if err != nil {
		return err
	}
	encrypted, err := rules.encrypted(ctx, changed)
	if err != nil {
		return err
	}
	return r.resetPaths(ctx, rules.head, slices.AppendSeq(withheld, maps.Keys(encrypted)))
}

// resetPaths puts paths in the index back as they are in a commit.
func (r Repo) resetPaths(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.Feed(ctx, Paths(paths), "--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", commit)
	return err
}

// treeOnDisk stores the worktree's files.
func (rules rescueRules) treeOnDisk(ctx context.Context) (string, error) {
	r := rules.repo
	untracked, err := r.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	modified, err := r.List(ctx, "ls-files", "-z", "--modified")
	if err != nil {
		return "", err
	}
	withheld, err := rules.ignored(ctx, untracked)
	if err != nil {
		return "", err
	}
	for _, path := range untracked {
		if repository, ok := strings.CutSuffix(path, "/"); ok {
			withheld = append(withheld, repository)
		}
	}
	changed := slices.Concat(untracked, modified)
	for _, path := range changed {
		if rules.withholds != nil && rules.withholds(path) {
			withheld = append(withheld, path)
		}
	}
	encrypted, err := rules.encrypted(ctx, changed)
	if err != nil {
		return "", err
	}
	for path, filter := range encrypted {
		if !r.hasFilter(ctx, filter) {
			withheld = append(withheld, path)
		}
	}
	pathspecs := []string{"."}
	for _, path := range withheld {
		pathspecs = append(pathspecs, ":(exclude,literal)"+path)
	}
	if _, err := r.Feed(ctx, Paths(pathspecs), "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return "", err
	}
	tree, err := r.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return tree, r.CheckEncrypted(ctx, rules.head, tree)
}

// ignored gives those of the paths that the worktree, its HEAD or its origin ignores.
func (rules rescueRules) ignored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var fromRoot []string
	for _, path := range paths {
		fromRoot = append(fromRoot, "./"+path) // A leading colon would be taken for a pattern.
	}
	var ignored []string
	for _, r := range []Repo{rules.repo, rules.committed, rules.origin} {
		if r.Dir == "" { // The origin is gone.
			continue
		}
		matched, err := r.Feed(ctx, Paths(fromRoot), "check-ignore", "--no-index", "-z", "--stdin")
		exit, isExit := errors.AsType[*exec.ExitError](err)
		matchedNone := isExit && exit.ExitCode() == 1
		if err != nil && !matchedNone {
			return nil, err
		}
		for _, path := range splitNUL(matched) {
			ignored = append(ignored, strings.TrimPrefix(path, "./"))
		}
	}
	return ignored, nil
}

// encrypted gives those of the paths that have a filter which encrypts, on disk or in HEAD.
// Each has the filter that git add would use, which is "unspecified" if it is only in HEAD.
func (rules rescueRules) encrypted(ctx context.Context, paths []string) (map[string]string, error) {
	onDisk, err := rules.repo.filtersOf(ctx, paths)
	if err != nil {
		return nil, err
	}
	inHead, err := rules.atHead.filtersOf(ctx, paths, "--cached")
	if err != nil {
		return nil, err
	}
	encrypted := map[string]string{}
	for path, filter := range onDisk {
		switch {
		case encrypts(filter):
			encrypted[path] = filter
		case encrypts(inHead[path]):
			encrypted[path] = "unspecified"
		}
	}
	return encrypted, nil
}
