package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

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
	if err := w.fetchRuleFiles(ctx, atHead); err != nil {
		return rescueRules{}, err
	}
	committed, err := atHead.checkOutIgnoreFiles(ctx, scratch.File("head-ignores"))
	if err != nil {
		return rescueRules{}, err
	}
	return rescueRules{repo: r, head: head, atHead: atHead, committed: committed, origin: w.origin(ctx)}, nil
}

// fetchRuleFiles has a partial clone fetch the .gitignore and .gitattributes files of r's index. r itself
// may fetch nothing, since the worktree's own config could name the program to do it with.
func (w Worktree) fetchRuleFiles(ctx context.Context, r Repo) error {
	entries, err := r.List(ctx, "ls-files", "-z", "--stage", "--", ":(glob)**/.gitignore", ":(glob)**/.gitattributes")
	if err != nil || len(entries) == 0 {
		return err
	}
	var objects strings.Builder
	for _, entry := range entries { // An entry is "MODE OBJECT STAGE\tPATH".
		objects.WriteString(strings.Fields(entry)[1] + "\n")
	}
	_, err = w.mainRepo().Feed(ctx, strings.NewReader(objects.String()), "cat-file", "--batch-check")
	return err
}

// checkOutIgnoreFiles writes the index's .gitignore files in a new directory, and gives r with
// that as its working tree.
func (r Repo) checkOutIgnoreFiles(ctx context.Context, dir string) (Repo, error) {
	ignoreFiles, err := r.List(ctx, "ls-files", "-z", "--", ":(glob)**/.gitignore")
	if err != nil {
		return Repo{}, err
	}
	if err := os.Mkdir(dir, ownerAccess); err != nil {
		return Repo{}, err
	}
	if _, err := r.Feed(ctx, Paths(ignoreFiles), "checkout-index", "--prefix="+dir+"/", "-z", "--stdin"); err != nil {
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
	unmoved, err := r.unmovedSubmodules(ctx, modified)
	if err != nil {
		return "", err
	}
	withheld = append(withheld, unmoved...)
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

// unmovedSubmodules lists those whose commit is unchanged. git add has nothing to store for them, and
// would run git status in each, with the programs that its config names.
func (r Repo) unmovedSubmodules(ctx context.Context, modified []string) ([]string, error) {
	submodules, err := r.Submodules(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, submodule := range submodules {
		if !slices.Contains(modified, submodule.Path) {
			paths = append(paths, submodule.Path)
		}
	}
	return paths, nil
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
