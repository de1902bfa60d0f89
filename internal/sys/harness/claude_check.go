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
	givenFiles, inline := claudeSettingsArguments(session.Args)
	managed := claudeManagedFiles(home)
	files := slices.Concat( // in rising precedence
		[]string{filepath.Join(home, "settings.json")},
		claudeProjectFiles(config.Workspace(session.Dir)),
		givenFiles,
		managed,
	)

	found := switches.check(session)
	for _, settings := range inline {
		if settings.DisableAllHooks {
			found = append(found, hooksOff("disableAllHooks is set", removeFromArgs))
		}
	}
	for _, variable := range switches.variables {
		found = append(found, checkClaudeEnv(variable, files, inline)...)
	}
	return slices.Concat(found, checkDisableAllHooks(files), checkClaudePolicy(managed), checkClaudeInbox(home, session))
}

// claudeHookSettings are the settings that can turn hooks off.
type claudeHookSettings struct {
	DisableAllHooks bool
	Env             object
}

// claudeSettingsArguments sorts the values of --settings into paths and inline JSON. It
// skips JSON that does not parse.
func claudeSettingsArguments(args []string) (files []string, inline []claudeHookSettings) {
	for _, value := range flagValues(args, "--settings") {
		if !isJSONObject(value) {
			files = append(files, value)
			continue
		}
		var settings claudeHookSettings
		if err := json.Unmarshal([]byte(value), &settings); err == nil {
			inline = append(inline, settings)
		}
	}
	return files, inline
}

// claudeProjectFiles returns a project's settings files, in rising precedence. The home
// directory has none: the files there belong to the default account.
func claudeProjectFiles(root string) []string {
	if root == config.Home() {
		return nil
	}
	dir := filepath.Join(root, ".claude")
	return []string{filepath.Join(dir, "settings.json"), filepath.Join(dir, "settings.local.json")}
}

// checkClaudeEnv looks under the "env" setting for a variable that turns hooks off. The
// files are in rising precedence.
func checkClaudeEnv(variable string, files []string, inline []claudeHookSettings) []Obstacle {
	for _, settings := range inline {
		if isOn(fmt.Sprint(settings.Env[variable])) {
			return []Obstacle{hooksOff(variable+" turns them off", removeFromArgs)}
		}
	}
	for _, file := range slices.Backward(files) {
		var settings claudeHookSettings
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

// checkClaudePolicy looks for a policy that allows no hooks in a user's settings.
func checkClaudePolicy(managed []string) (found []Obstacle) {
	for _, file := range managed {
		var policy struct {
			AllowManagedHooksOnly         bool
			StrictPluginOnlyCustomization any // true, or a list of what it covers
		}
		if err := readSettings(file, &policy); err != nil {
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
