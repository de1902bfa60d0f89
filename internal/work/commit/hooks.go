package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
)

// withHooksEnabled is repo without any setting in the environment that blanks core.hooksPath.
// CleanEnv undoes that for the harnesses that parley knows, but another may do it too.
func withHooksEnabled(repo git.Repo) git.Repo {
	env := git.CleanEnv()
	for _, entry := range env {
		name, key, _ := strings.Cut(entry, "=")
		number, isSetting := strings.CutPrefix(name, "GIT_CONFIG_KEY_")
		if !isSetting || !strings.EqualFold(key, "core.hooksPath") {
			continue
		}
		value := env.Get("GIT_CONFIG_VALUE_" + number)
		if value == "" || value == os.DevNull {
			repo = repo.With(name + "=parley.unused")
		}
	}
	return repo
}

// readGitConfig finds out where git's hooks are, and whether git signs commits.
func (b *builder) readGitConfig(ctx context.Context) error {
	hooksDir, err := b.shared.HooksDir(ctx)
	if err != nil {
		return err
	}
	b.hooksDir = hooksDir
	// git config fails if no key matches.
	settings, _ := b.shared.List(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", `^(commit\.gpgsign|hook\..*)$`)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		if key == "commit.gpgsign" {
			b.sign = value == "true"
		} else {
			b.hooksDir = "" // Newer versions of git take hooks from the config too.
		}
	}
	return nil
}

func (b *builder) messageFile() string { return b.scratch.File("COMMIT_EDITMSG") }

// writeMessage writes the message, with a trailer for each co-author.
func (b *builder) writeMessage(ctx context.Context) error {
	message := strings.TrimSpace(strings.ReplaceAll(b.Message, "\r\n", "\n")) + "\n"
	if authors := b.allCoAuthors(); len(authors) > 0 {
		args := []string{"interpret-trailers", "--no-divider", "--if-exists=addIfDifferent"}
		for _, author := range authors {
			args = append(args, "--trailer=Co-authored-by: "+author)
		}
		withTrailers, err := b.private.Feed(ctx, strings.NewReader(message), args...)
		if err != nil {
			return err
		}
		message = withTrailers + "\n"
	}
	return os.WriteFile(b.messageFile(), []byte(message), 0o600)
}

// allCoAuthors gives the co-authors that were named, and the harness that the caller runs in.
func (r Request) allCoAuthors() []string {
	authors := slices.Clone(r.CoAuthors)
	if r.Host == "" {
		return authors
	}
	host, err := harness.Find(config.Config{}, r.Host)
	if err != nil {
		return append(authors, r.Host+" <noreply@localhost>")
	}
	return append(authors, host.Author)
}

// runCommitHooks runs the hooks that git runs before a commit, on the private index.
func (b *builder) runCommitHooks(ctx context.Context) error {
	if err := b.runHook(ctx, b.private, "pre-commit"); err != nil {
		return err
	}
	if err := b.runHook(ctx, b.private, "prepare-commit-msg", b.messageFile(), "message"); err != nil {
		return err
	}
	return b.runHook(ctx, b.private, "commit-msg", b.messageFile())
}

func (b *builder) runHook(ctx context.Context, repo git.Repo, name string, hookArgs ...string) error {
	if !b.mayHaveHook(name) {
		return nil
	}
	args := append([]string{"hook", "run", "--ignore-missing", name, "--"}, hookArgs...)
	output, err := repo.With("GIT_EDITOR=:").RunLogged(ctx, b.scratch.File(name+".log"), maxOutput, args...)
	if _, hookRan := errors.AsType[*exec.ExitError](err); hookRan {
		return gateFailed("git's "+name+" hook", output)
	}
	return err
}

func (b *builder) mayHaveHook(name string) bool {
	if b.hooksDir == "" {
		return true
	}
	_, err := os.Stat(filepath.Join(b.hooksDir, name))
	return !errors.Is(err, fs.ErrNotExist)
}
