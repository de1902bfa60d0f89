package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// projectSettings are the paths, by harness, at which a directory can hold its rules.
//
// Claude Code and Gemini CLI read them only where they start. The others look further up,
// but how far depends on their version and settings, so that is not relied on.
var projectSettings = map[string][]string{
	"claude":   {".claude/settings.json", ".claude/settings.local.json"},
	"codex":    {".codex/config.toml", ".codex/hooks.json", ".codex/rules"},
	"gemini":   {".gemini", ".geminiignore"},
	"opencode": {"opencode.json", "opencode.jsonc", ".opencode"},
	"copilot":  {".github/copilot", ".github/hooks", ".claude/settings.json", ".claude/settings.local.json"},
	"cursor":   {".cursor", ".cursorignore", ".claude/settings.json", ".claude/settings.local.json"},
}

// NearestSettings finds the innermost of the harness's project settings, from a
// subdirectory of root up to root itself. It gives the directory that they belong to and
// their path, both from root. The path is empty if there are none.
func (h Harness) NearestSettings(root, subdirectory string) (dir, path string) {
	for dir = subdirectory; ; dir = filepath.Dir(dir) {
		for _, name := range h.projectSettings() {
			path = filepath.Join(dir, name)
			if mayExist(filepath.Join(root, path)) {
				return dir, path
			}
		}
		if dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// projectSettings returns the paths of this harness's project settings. A custom harness may
// wrap any built-in one, so it gets the paths of them all.
func (h Harness) projectSettings() []string {
	if names, isBuiltin := projectSettings[h.Name]; isBuiltin {
		return names
	}
	var all []string
	for _, names := range projectSettings {
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// mayExist reports whether a path exists, or permissions hide whether it does.
func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}
