package harness

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/parley/parley/internal/config"
)

func checkClaude(home string, session Session) []Obstacle {
	found := hookSwitches{
		flags:     []string{"--bare", "--safe-mode"},
		variables: []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"},
	}.check(session)

	project := filepath.Join(config.Workspace(session.Dir), ".claude")
	files := []string{filepath.Join(home, "settings.json")}
	if config.Workspace(session.Dir) != config.Home() { // That would be the default account's.
		files = append(files, filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"))
	}
	given, _ := cutFlag(session.Args, []string{"--settings"})
	for _, value := range given {
		var inline struct{ DisableAllHooks bool }
		if !isJSONObject(value) {
			files = append(files, value)
		} else if json.Unmarshal([]byte(value), &inline) == nil && inline.DisableAllHooks {
			found = append(found, hooksOff("disableAllHooks is set", "take it out of the harness's args in parley's settings"))
		}
	}
	managed := claudeManagedFiles(home)
	return slices.Concat(found, checkDisableAllHooks(append(files, managed...)), checkClaudePolicy(managed), checkClaudeInbox(home, session))
}

// claudeManagedFiles hold an administrator's settings, in rising precedence.
func claudeManagedFiles(home string) []string {
	dir := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		dir = "/Library/Application Support/ClaudeCode"
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json")) // The pattern is well formed.
	return slices.Concat([]string{filepath.Join(dir, "managed-settings.json")}, parts, []string{filepath.Join(home, "remote-settings.json")})
}

// checkClaudePolicy looks for a policy that allows no hooks in a user's settings.
func checkClaudePolicy(managed []string) (found []Obstacle) {
	for _, file := range managed {
		var policy struct {
			AllowManagedHooksOnly         bool
			StrictPluginOnlyCustomization any // true, or a list of what it covers
		}
		if readSettings(file, &policy) != nil {
			continue // checkDisableAllHooks has reported it.
		}
		covered, _ := policy.StrictPluginOnlyCustomization.([]any)
		pluginsOnly := policy.StrictPluginOnlyCustomization == true || slices.Contains(covered, any("hooks"))
		fix := "ask your administrator to allow users' hooks in " + file
		switch {
		case policy.AllowManagedHooksOnly:
			found = append(found, hooksOff("allowManagedHooksOnly turns them off", fix))
		case pluginsOnly:
			found = append(found, hooksOff("strictPluginOnlyCustomization turns them off", fix))
		}
	}
	return found
}
