package harness

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// claudeReadSettings are the settings that can keep a file from the model.
type claudeReadSettings struct {
	Permissions permissionRules
	Hooks       struct{ PreToolUse []struct{ Matcher string } }
}

func claudeReadDenials(r Reading) ([]string, error) {
	home := claude().CurrentAccount().claudeHome()
	files := append(claudeManagedFiles(home), filepath.Join(home, "settings.json"))
	for _, dir := range r.dirs() {
		files = append(files, claudeProjectFiles(dir)...)
	}
	patterns := readPatterns(claudeDisallowedTools(r.args))
	for _, source := range append(files, flagValues(r.args, "--settings")...) {
		settings, err := readClaudeReadSettings(source)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, settings.patterns()...)
	}
	return patterns, nil
}

// readClaudeReadSettings takes a path, or the JSON that --settings may have in its place.
func readClaudeReadSettings(source string) (claudeReadSettings, error) {
	var settings claudeReadSettings
	if isJSONObject(source) {
		err := json.Unmarshal([]byte(source), &settings)
		return settings, err
	}
	err := readSettings(source, &settings)
	return settings, err
}

func (s claudeReadSettings) patterns() []string {
	patterns := readPatterns(s.Permissions.all())
	for _, hook := range s.Hooks.PreToolUse {
		// A hook that also checks shell commands has seen this one, with the file's name.
		tools := strings.FieldsFunc(hook.Matcher, func(r rune) bool { return strings.ContainsRune("|, ^$()", r) })
		if slices.Contains(tools, "Read") && !slices.Contains(tools, "Bash") {
			patterns = append(patterns, everyFile)
		}
	}
	return patterns
}

// claudeDisallowedTools gives the rules of --disallowedTools, which commas or spaces divide.
func claudeDisallowedTools(args []string) []string {
	given := strings.Join(listFlagValues(args, "--disallowedTools", "--disallowed-tools"), " ")
	return regexp.MustCompile(`[^\s,(]+(\([^)]*\))?`).FindAllString(given, -1)
}
