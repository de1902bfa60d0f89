package commit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
)

// readSettings finds out where git's hooks are, and whether it signs.
func (b *build) readSettings(ctx context.Context) (err error) {
	// A harness that parley does not know may blank the hooks' path for its commands too.
	env := git.CleanEnv()
	for _, entry := range env {
		name, key, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "GIT_CONFIG_KEY_") && strings.EqualFold(key, "core.hooksPath") {
			if value := env.Get(strings.Replace(name, "KEY", "VALUE", 1)); value == "" || value == os.DevNull {
				b.shared = b.shared.With(name + "=parley.unused")
			}
		}
	}
	b.hooks, err = b.shared.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	settings, _ := b.shared.List(ctx, "config", "-z", "--type=bool-or-str", "--get-regexp", `^(commit\.gpgsign|hook\..*)$`) // It fails if none is set.
	for _, setting := range settings {
		if value, ok := strings.CutPrefix(setting, "commit.gpgsign\n"); ok {
			b.sign = value == "true"
		} else {
			b.hooks = "" // Newer versions take hooks from the config too.
		}
	}
	return err
}

func (b *build) messageFile() string { return filepath.Join(b.scratch, "COMMIT_EDITMSG") }

// writeMessage writes the message with its trailers, and runs git's hooks.
func (b *build) writeMessage(ctx context.Context) (err error) {
	authors := b.CoAuthors
	if h, unknown := harness.Find(config.Config{}, b.Host); unknown == nil {
		authors = append(slices.Clip(authors), h.Author)
	} else if b.Host != "" {
		authors = append(slices.Clip(authors), b.Host+" <noreply@localhost>")
	}
	message := strings.TrimSpace(strings.ReplaceAll(b.Message, "\r\n", "\n")) + "\n"
	if len(authors) > 0 {
		args := []string{"interpret-trailers", "--no-divider", "--if-exists=addIfDifferent"}
		for _, author := range authors {
			args = append(args, "--trailer=Co-authored-by: "+author)
		}
		message, err = b.repo.Feed(ctx, strings.NewReader(message), args...)
		message += "\n"
	}
	if err := cmp.Or(err, os.WriteFile(b.messageFile(), []byte(message), 0o600)); err != nil {
		return err
	}
	for _, hook := range [][]string{{"pre-commit"}, {"prepare-commit-msg", b.messageFile(), "message"}, {"commit-msg", b.messageFile()}} {
		if err := b.hook(ctx, b.repo, hook[0], hook[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) hook(ctx context.Context, repo git.Repo, name string, args ...string) error {
	if _, absent := os.Stat(filepath.Join(b.hooks, name)); b.hooks != "" && errors.Is(absent, fs.ErrNotExist) {
		return nil
	}
	// A pipe would be held open by whatever the hook leaves running.
	log, err := os.Create(filepath.Join(b.scratch, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := repo.With("GIT_EDITOR=:").Command(ctx, append([]string{"hook", "run", "--ignore-missing", name, "--"}, args...)...)
	if cmd.Stdout, cmd.Stderr = log, log; cmd.Run() == nil {
		return nil
	}
	output := &proc.Tail{Limit: maxOutput}
	_, err = io.Copy(output, io.NewSectionReader(log, 0, math.MaxInt64))
	return cmp.Or(err, gateFailed("git's "+name+" hook", output.String()))
}
