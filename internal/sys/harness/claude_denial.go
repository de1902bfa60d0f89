package harness

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
)

// claudeReadSettings are the settings that can keep a file from the model.
type claudeReadSettings struct {
	Permissions permissionRules
	Hooks       struct{ PreToolUse []struct{ Matcher string } }
}

func claudeReadDenials(r Reading) ([]Denial, error) {
	home := claude().CurrentAccount().claudeHome()
	files := append(claudeManagedFiles(home), filepath.Join(home, "settings.json"))
	for _, dir := range r.dirs() {
		files = append(files, claudeProjectFiles(dir)...)
	}
	denials := readDenials(claudeDisallowedTools(r.args))
	for _, source := range append(files, flagValues(r.args, "--settings")...) {
		settings, err := readClaudeReadSettings(source)
		if err != nil {
			return nil, err
		}
		if r.forCopy {
			settings.Hooks.PreToolUse = nil
		}
		denials = append(denials, settings.denials()...)
	}
	return denials, nil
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

func (s claudeReadSettings) denials() []Denial {
	denials := readDenials(s.Permissions.all())
	for _, hook := range s.Hooks.PreToolUse {
		// A hook that also checks shell commands has seen this one, with the file's name.
		if claudeMatches(hook.Matcher, "Read") && !claudeMatches(hook.Matcher, "Bash") {
			denials = append(denials, everyFile)
		}
	}
	return denials
}

// claudeMatches reports whether a hook's matcher, a list or a regular expression, takes in a tool.
func claudeMatches(matcher, tool string) bool {
	alternatives := strings.NewReplacer(",", "|", " ", "").Replace(matcher)
	isMatch, err := regexp.MatchString(alternatives, tool)
	return isMatch || err != nil // A lone star is no regular expression, and matches every tool.
}

// claudeDisallowedTools gives the rules of --disallowedTools, which commas or spaces divide.
func claudeDisallowedTools(args []string) []string {
	given := strings.Join(listFlagValues(args, "--disallowedTools", "--disallowed-tools"), " ")
	return regexp.MustCompile(`[^\s,(]+(\([^)]*\))?`).FindAllString(given, -1)
}
