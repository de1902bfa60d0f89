package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/git"
)

// inheritedSettings matches the user's settings that say how files are written, who commits,
// what each branch follows, and where missing objects come from.
const inheritedSettings = `^(filter\..*|lfs\.url|core\.(autocrlf|eol|ignorecase|precomposeunicode)|user\.(name|email)|` +
	`branch\..*\.(remote|merge)|remote\..*\.(url|fetch|promisor|partialclonefilter))$`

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
	content, err := r.refFiles(ctx)
	if err != nil {
		return "", err
	}
	settings := r.settings(ctx)
	content["config"] = strings.Join(settings, "")
	content["shallow"] = files.ReadLine(filepath.Join(r.source.Common, "shallow"))
	content["objects/info/alternates"] = strings.TrimSpace(filepath.Join(r.source.Common, "objects") + "\n" + r.moreObjects)
	content["info/exclude"] = r.excludes(untracked)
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
	converting := slices.DeleteFunc(settings, func(s string) bool { return strings.HasPrefix(s, "[branch ") })
	return strings.Join(slices.Concat(converting, keys), " "), err
}

// refFiles gives the files that hold HEAD and the copies of the user's refs, by their paths.
func (r *repository) refFiles(ctx context.Context) (map[string]string, error) {
	refs, err := r.source.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	content := map[string]string{"HEAD": r.commit}
	var packed []string
	for line := range strings.Lines(refs) {
		object, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		name, target, _ := strings.Cut(rest, " ")
		if target == "" {
			packed = append(packed, object+" "+name)
		} else {
			content[name] = "ref: " + target
		}
	}
	content["packed-refs"] = strings.Join(packed, "\n")
	if r.branch != "" {
		content["HEAD"] = "ref: " + r.branch
		content[r.branch] = r.commit
	}
	return content, nil
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}

// settings gives the sections of the checkout's config. No remote can be pushed to.
func (r *repository) settings(ctx context.Context) []string {
	config := []string{ownSettings}
	if len(r.commit) == 2*sha256.Size {
		config = append(config, setting("core.repositoryFormatVersion", "1"), setting("extensions.objectFormat", "sha256"))
	}
	inherited, _ := r.source.List(ctx, "config", "-z", "--get-regexp", inheritedSettings) // It fails if no key matches.
	for _, line := range inherited {
		key, value, hasValue := strings.Cut(line, "\n")
		if !hasValue {
			value = "true"
		}
		config = append(config, setting(key, value))
		if remote, isURL := strings.CutSuffix(key, ".url"); isURL && strings.HasPrefix(key, "remote.") {
			config = append(config, setting(remote+".pushurl", os.DevNull))
		}
	}
	return config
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
