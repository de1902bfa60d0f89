package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
)

// Inert is r for commands that only read history. They fetch nothing, and run no monitor or hook.
func (r Repo) Inert() Repo {
	r = r.With("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1")
	return r.withSettings([]setting{
		{key: "core.fsmonitor", value: "false"},
		{key: "core.hooksPath", value: os.DevNull},
		{key: "log.showSignature", value: "false"},
	})
}

// withoutPrograms is r for commands that read a checkout's files, and run no monitor, hook or named filter.
func (r Repo) withoutPrograms(ctx context.Context) (Repo, error) {
	c, err := r.readConfiguration(ctx)
	if err != nil {
		return Repo{}, err
	}
	return r.withoutProgramsOf(c), nil
}

func (r Repo) withoutProgramsOf(c configuration) Repo {
	var disabled []setting
	for _, s := range c.settings { // A recent git also has hooks in its config, whatever core.hooksPath says.
		hook, isCommand := strings.CutSuffix(s.key, ".command")
		if isCommand && strings.HasPrefix(hook, "hook.") {
			disabled = append(disabled, setting{key: hook + ".enabled", value: "false"})
		}
	}
	return r.Inert().withoutNamedFilters(c).withSettings(disabled)
}

// configuration is all the config that applies to a checkout.
type configuration struct {
	settings []setting
	// files are those that it is read from, or would be if they existed, and those that it names
	// for ignore rules and attributes.
	files []string
}

func (r Repo) readConfiguration(ctx context.Context) (configuration, error) {
	fields, err := r.List(ctx, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return configuration{}, err
	}
	userDir := filepath.Join(config.XDGConfigHome(), "git")
	c := configuration{files: []string{
		"/etc/gitconfig", filepath.Join(config.Home(), ".gitconfig"), os.Getenv("GIT_CONFIG_GLOBAL"), os.Getenv("GIT_CONFIG_SYSTEM"),
		filepath.Join(userDir, "config"), filepath.Join(userDir, "ignore"), filepath.Join(userDir, "attributes"),
		filepath.Join(r.Common, "config"), filepath.Join(r.Common, "info", "exclude"), filepath.Join(r.Common, "info", "attributes"),
	}}
	for pair := range slices.Chunk(fields, 2) {
		key, value, _ := strings.Cut(pair[len(pair)-1], "\n")
		c.settings = append(c.settings, setting{key: key, value: value})
		origin, isFile := strings.CutPrefix(pair[0], "file:")
		origin = absoluteFrom(r.Root, origin)
		if isFile {
			c.files = append(c.files, origin)
		}
		switch {
		case key == "core.excludesfile", key == "core.attributesfile":
			c.files = append(c.files, absoluteFrom(r.Root, expandHome(value)))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			c.files = append(c.files, absoluteFrom(filepath.Dir(origin), expandHome(value)))
		}
	}
	slices.Sort(c.files)
	c.files = slices.Compact(c.files)
	return c, nil
}

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(config.Home(), rest)
	}
	return path
}

// withoutNamedFilters is r with none of the filters that its config names. Those of Git LFS
// and git-crypt are put back under parley's own commands, since without them an untouched
// file can look changed.
func (r Repo) withoutNamedFilters(c configuration) Repo {
	var overrides []setting
	hasLFS := false
	extendsLFS := false
	for _, s := range c.settings {
		hasLFS = hasLFS || strings.HasPrefix(s.key, "filter.lfs.")
		extendsLFS = extendsLFS || strings.HasPrefix(s.key, "lfs.extension.")
		if strings.HasPrefix(s.key, "filter.") {
			overrides = append(overrides, setting{key: s.key, value: ""}) // To git, an empty "required" is false.
		}
	}
	if hasLFS && !extendsLFS {
		overrides = append(overrides, setting{key: "filter.lfs.process", value: "git-lfs filter-process"})
	}
	for _, key := range cryptKeysIn(r.Dir) {
		overrides = append(overrides, key.settings()...)
	}
	return r.withSettings(overrides)
}
