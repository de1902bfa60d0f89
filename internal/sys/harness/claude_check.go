package harness

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/config"
)

func checkClaude(home string, session Session) []Obstacle {
	switches := hookSwitches{
		flags:     []string{"--bare", "--safe-mode"},
		variables: []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"},
	}
	found := switches.check(session)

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
	files = append(files, managed...)
	for _, variable := range switches.variables {
		found = append(found, checkClaudeEnv(variable, files, given)...)
	}
	return slices.Concat(found, checkDisableAllHooks(files), checkClaudePolicy(managed), checkClaudeInbox(home, session))
}

// checkClaudeEnv looks under env for a variable that turns hooks off: in the values of
// --settings, and in files of rising precedence.
func checkClaudeEnv(variable string, files, given []string) []Obstacle {
	type withEnv struct{ Env object }
	for _, value := range given {
		var inline withEnv
		err := json.Unmarshal([]byte(value), &inline)
		if err == nil && isOn(fmt.Sprint(inline.Env[variable])) {
			return []Obstacle{hooksOff(variable+" turns them off", "take it out of the harness's args in parley's settings")}
		}
	}
	for _, file := range slices.Backward(files) {
		var settings withEnv
		_ = readSettings(file, &settings) // checkDisableAllHooks reports a file that does not parse.
		value, isSet := settings.Env[variable]
		if !isSet {
			continue
		}
		if isOn(fmt.Sprint(value)) {
			return []Obstacle{hooksOff(variable+" turns them off", "remove it from env in "+file)}
		}
		return nil
	}
	return nil
}

// claudeManagedFiles hold an administrator's settings, in rising precedence.
func claudeManagedFiles(home string) []string {
	dir := claudeManagedDir()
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
