package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
)

// inheritedSettings matches the user's settings that say how files are written, who commits,
// and where missing objects come from.
const inheritedSettings = `^(filter\..*|lfs\.url|core\.(autocrlf|eol|ignorecase|precomposeunicode)|user\.(name|email)|` +
	`remote\..*\.(url|promisor|partialclonefilter))$`

// ownSettings override any global setting by which git would skip a file or start a daemon.
const ownSettings = `[core]
	bare = false
	fileMode = true
	fsmonitor = false
	ignoreStat = false
	trustctime = true
	checkStat = default
	sparseCheckout = false
	splitIndex = false
[gc]
	auto = 0
[maintenance]
	auto = false
[submodule]
	active = .
`

// writeGitDir makes a git directory that borrows the user's objects, and has copies of the
// user's refs. It returns a text that changes whenever files would be written differently.
func (r *repository) writeGitDir(ctx context.Context, untracked []string) (conversions string, err error) {
	dir := filepath.Join(r.root(), ".git")
	refs, err := r.source.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return "", err
	}
	settings := r.settings(ctx)
	content := map[string]string{
		"HEAD":                    r.commit,
		"config":                  settings,
		"packed-refs":             refs,
		"shallow":                 files.ReadLine(filepath.Join(r.source.Common, "shallow")),
		"objects/info/alternates": strings.TrimSpace(filepath.Join(r.source.Common, "objects") + "\n" + r.moreObjects),
		"info/exclude":            r.excludes(untracked),
	}
	if r.branch != "" {
		content["HEAD"] = "ref: " + r.branch
		content[r.branch] = r.commit
	}
	for _, name := range []string{"refs/heads", "refs/tags", "objects/pack", "hooks"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
			return "", err
		}
	}
	for name, lines := range content {
		if lines == "" {
			continue
		}
		if err := writeFile(filepath.Join(dir, name), lines+"\n"); err != nil {
			return "", err
		}
	}
	keys, err := r.source.LendCryptKeys(git.Repo{Dir: dir})
	return settings + strings.Join(keys, " "), err
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}

// settings gives the content of the checkout's config. No remote can be pushed to.
func (r *repository) settings(ctx context.Context) string {
	var config strings.Builder
	config.WriteString(ownSettings)
	if len(r.commit) == 2*sha256.Size {
		config.WriteString(setting("core.repositoryFormatVersion", "1") + setting("extensions.objectFormat", "sha256"))
	}
	inherited, _ := r.source.List(ctx, "config", "-z", "--get-regexp", inheritedSettings) // It fails if no key matches.
	for _, line := range inherited {
		key, value, hasValue := strings.Cut(line, "\n")
		if !hasValue {
			value = "true"
		}
		config.WriteString(setting(key, value))
		if remote, isURL := strings.CutSuffix(key, ".url"); isURL && strings.HasPrefix(key, "remote.") {
			config.WriteString(setting(remote+".pushurl", os.DevNull))
		}
	}
	return config.String()
}

// setting writes SECTION[.SUBSECTION].NAME in the syntax of a config file.
func setting(key, value string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	lastDot := strings.LastIndex(key, ".")
	section, subsection, hasSubsection := strings.Cut(key[:lastDot], ".")
	if hasSubsection {
		section += ` "` + escape(subsection) + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", section, key[lastDot+1:], escape(value))
}

// excludes has git ignore what is provided or kept, whatever the commit's own patterns are.
func (r *repository) excludes(untracked []string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace
	var patterns []string
	for _, absolute := range untracked {
		if path, isInside := within(r.root(), absolute); isInside {
			patterns = append(patterns, "/"+escape(path))
		}
	}
	return strings.Join(patterns, "\n")
}
