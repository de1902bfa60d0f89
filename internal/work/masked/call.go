package masked

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/headless"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/sys/secret"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/text"
)

// absolutePath matches what may be an absolute path in prose.
var absolutePath = text.Pattern(`(?:^|[\s"'(@` + "`" + `])(~?/[^\s"'(),;:` + "`" + `]*[\w])`)

// Call makes a read-only call, confined to the copy. It masks the prompt, and has the answer
// name the caller's files in place of the copy's. call.Env is added to the user's environment.
func (c *Copy) Call(ctx context.Context, call headless.Call) (harness.Answer, error) {
	call.Job = harness.Job{Tuning: call.Tuning, Dir: c.Root, Project: c.Source, Private: []string{c.Source, config.Home()}}
	if call.Harness.IsCustom() { // Nothing confines it to the directory that it starts in.
		call.Dir = filepath.Join(c.Root, c.Subdirectory)
	}
	call.Prompt, _ = secret.Mask(call.Prompt)
	if call.Harness.Headless.Mentions && strings.Contains(call.Prompt, "@") {
		call.Prompt = strings.ReplaceAll(call.Prompt, "@", `\@`) + "\nThe backslash before each at sign above is not part of the text."
	}
	anonymous := proc.Env(unit.CleanEnv()).Without("PARLEY_*", "TMUX*", "HERDR_*", "OLDPWD")
	call.Env = slices.Concat(call.Harness.WithAccount(anonymous, call.Harness.CurrentAccount()), call.Env)

	answer, err := headless.Run(ctx, call)
	answer.Text = strings.ReplaceAll(answer.Text, c.Root, c.Source)
	return answer, err
}

// Redirect rewrites the absolute paths of the caller's files in a text as paths in the copy.
func (c *Copy) Redirect(prose string) string {
	if c.repo.Root == "" {
		return prose
	}
	spellings := regexp.QuoteMeta(c.Source)
	// The caller may know the checkout by a path through a link.
	if typed, found := strings.CutSuffix(c.options.Dir, strings.TrimSuffix("/"+c.Subdirectory, "/.")); found && typed != "" {
		spellings += "|" + regexp.QuoteMeta(typed)
	}
	if fromHome, isInside := below(config.Home(), c.Source); isInside {
		spellings += "|" + regexp.QuoteMeta("~/"+fromHome)
	}
	whole := regexp.MustCompile(`(^|[^\w./-])(?:` + spellings + `)($|[^\w.-]|\.(?:\s|$))`)
	replacement := "${1}" + strings.ReplaceAll(c.Root, "$", "$$") + "${2}"
	return whole.ReplaceAllString(prose, replacement)
}

// Unreachable lists the files that a text names by absolute path, and that a reader cannot open.
func (c *Copy) Unreachable(prose string) []string {
	var paths []string
	for _, match := range absolutePath().FindAllStringSubmatch(prose, -1) {
		named := match[1]
		path := named
		if fromHome, found := strings.CutPrefix(named, "~"); found {
			path = config.Home() + fromHome
		}
		redirected := c.Redirect(named)
		isCopied := redirected != named && isFile(redirected)
		if isFile(path) && !isCopied && !slices.Contains(paths, named) {
			paths = append(paths, named)
		}
	}
	return paths
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
