package git

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// This file has the ways to run git in a unit's worktree. parley does so outside the unit's sandbox,
// while the unit can write the files, the .git link, and the adminDir with its config.worktree.

// harmlessSettings are those of a worktree's own config that name no program and no other directory.
var harmlessSettings = []string{"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse", "user.name", "user.email"}

// withGitDir is the worktree's index and HEAD, with root as the working tree and the config of the
// repository that it was made from. It is for commands that run no filter.
func (w Worktree) withGitDir(admin adminDir, root string) Repo {
	return w.repoAt(admin, root).Inert()
}

func (w Worktree) repoAt(admin adminDir, root string) Repo {
	return Repo{Root: root, Dir: string(admin), Common: w.Common, named: true}.With("GIT_COMMON_DIR=" + w.Common)
}

// linkedRepo is the worktree as its .git file has it. Without that file, git would take the worktree
// for part of the checkout around it.
func (w Worktree) linkedRepo() (Repo, error) {
	gitDir, err := w.linkedGitDir()
	if err != nil {
		return Repo{}, err
	}
	return w.repoAt(adminDir(gitDir), w.Path), nil
}

// open is the worktree for commands that read its files, and run nothing that the unit wrote or chose.
func (w Worktree) open(ctx context.Context) (Repo, error) {
	r, err := w.linkedRepo()
	if err != nil {
		return Repo{}, err
	}
	return w.confine(ctx, r)
}

// confine is r without hooks or a monitor, and with only the filters that the user has set. Those run
// in the user's checkout, because a command such as ./strip or python -m strip finds its code there.
func (w Worktree) confine(ctx context.Context, r Repo) (Repo, error) {
	c, err := r.readConfiguration(ctx)
	if err != nil {
		return Repo{}, err
	}
	r = r.withoutProgramsOf(c)
	if !slices.ContainsFunc(c.settings, isOtherFilter) {
		return r, nil
	}
	users, err := w.mainRepo().readConfiguration(ctx)
	if err != nil {
		return Repo{}, err
	}
	return r.With("PARLEY_FILTER_DIR=" + w.usersCheckout()).withSettings(movedFilters(users)), nil
}

// movedFilters gives the settings of c's other filters, with commands that run in $PARLEY_FILTER_DIR.
// One that encrypts becomes required: if it failed there, git would store the plaintext.
func movedFilters(c configuration) []setting {
	move := `cd "$PARLEY_FILTER_DIR" || exit; unset ` + strings.Join(locationVariables, " ") + "; "
	var filters, required []setting
	for _, s := range c.settings {
		if !isOtherFilter(s) {
			continue
		}
		kind := filepath.Ext(s.key)
		filter := strings.TrimSuffix(s.key, kind)
		if isCommand := s.value != "" && kind != ".required"; isCommand {
			if kind == ".clean" && strings.Contains(s.value, "%f") {
				s.value = failingUnlessItReads(s.value)
			}
			s.value = move + s.value
			if encrypts(filter) && kind != ".smudge" {
				required = append(required, setting{key: filter + ".required", value: "true"})
			}
		}
		filters = append(filters, s)
	}
	return append(filters, required...)
}

// failingUnlessItReads guards a moved clean command that is given the file's path. If it opens that
// and leaves its input unread, it has cleaned the user's copy, which counts only if the two are the same.
func failingUnlessItReads(command string) string {
	return "(" + command + "\n) || exit\n" +
		`if [ $(wc -c) -eq 0 ] || cmp -s ./%f "$OLDPWD"/%f; then exit 0; fi
		echo 'the filter has to read the file from its standard input' >&2; exit 1`
}

// isOtherFilter reports whether a setting is of a filter other than those of Git LFS and git-crypt.
func isOtherFilter(s setting) bool {
	name, isFilter := strings.CutPrefix(s.key, "filter.")
	return isFilter && !strings.HasPrefix(name, "lfs.") && !strings.HasPrefix(name, cryptFilter)
}

// usersCheckout is the checkout that the worktree was made from, or the one that holds it if it is a unit's too.
func (w Worktree) usersCheckout() string {
	root, _, _ := strings.Cut(w.From, "/"+WorktreesDir+"/")
	if !exists(root) {
		return w.Common
	}
	return root
}

// openLocked is the worktree for commands that change it, with the user's hooks and filters. They finish
// even if parley is killed. It refuses a worktree whose adminDir would have git do anything else.
func (w Worktree) openLocked(ctx context.Context) (r Repo, release func(), err error) {
	state, admin, err := w.inspect()
	if err != nil {
		return Repo{}, nil, err
	}
	if state != stateComplete {
		return Repo{}, nil, fault.New(fault.NotFound, "there is no worktree at %s", w.Path)
	}
	if err := w.requireNoLinks(admin); err != nil {
		return Repo{}, nil, err
	}
	if err := w.requireUsersSettings(ctx, admin); err != nil {
		return Repo{}, nil, err
	}
	lock, err := WaitForLock(ctx, string(admin))
	if err != nil {
		return Repo{}, nil, err
	}
	r = w.repoAt(admin, w.Path)
	r.named = false // A hook would take GIT_WORK_TREE with it into any other repository.
	return r.WithCryptFilters(ctx).Holding(lock), lock.Release, nil
}

// requireNoLinks refuses a link that git would write through.
func (w Worktree) requireNoLinks(admin adminDir) error {
	if common := absoluteFrom(string(admin), readLine(admin.file("commondir"))); !samePath(common, w.Common) {
		return w.orphaned()
	}
	neverWritten := []string{admin.file("git-crypt"), admin.file("modules")}
	check := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && slices.Contains(neverWritten, path) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(neverWritten, path):
			return nil
		case err == nil && entry.Type()&fs.ModeSymlink != 0:
			return fault.New(fault.Refused, "%s is a symbolic link, where git keeps a file", path)
		case !exists(path):
			return nil
		}
		return err
	}
	if err := filepath.WalkDir(string(admin), check); err != nil {
		return err
	}
	return filepath.WalkDir(filepath.Join(w.Common, "logs", w.branchRef()), check)
}

// requireUsersSettings refuses a setting in the worktree's own config, unless it is harmless or git has
// copied it from the user's checkout.
func (w Worktree) requireUsersSettings(ctx context.Context, admin adminDir) error {
	own, err := w.worktreeSettingsIn(ctx, string(admin))
	if err != nil || len(own) == 0 {
		return err
	}
	usersDir := w.Common
	if users, err := discover(ctx, w.usersCheckout()); err == nil {
		usersDir = users.Dir
	}
	copied, err := w.worktreeSettingsIn(ctx, usersDir)
	if err != nil {
		return err
	}
	for _, entry := range own {
		key, _, _ := strings.Cut(entry, "\n")
		if !slices.Contains(harmlessSettings, key) && !slices.Contains(copied, entry) {
			return fault.New(fault.Refused, "the worktree has a git setting of its own, %s", key).
				WithHint("remove it with git config --worktree --unset")
		}
	}
	return nil
}

// worktreeSettingsIn lists a git directory's config.worktree. An entry is "KEY\nVALUE".
func (w Worktree) worktreeSettingsIn(ctx context.Context, gitDir string) ([]string, error) {
	path := filepath.Join(gitDir, "config.worktree")
	if !exists(path) {
		return nil, nil
	}
	return w.mainRepo().List(ctx, "config", "--file", path, "--list", "-z")
}
