package harness

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Copilot CLI's own rules know a command only by its program, so they could allow all of
// parley or none of it. A hook allows the pre-approved commands instead.

// isPreapproved reports whether a shell command is one pre-approved command with literal
// arguments: no variable, substitution, pattern, pipe or redirection.
func isPreapproved(command string) bool {
	const (
		plainCharacter = `[\w@%+=:,./-]`
		singleQuoted   = `'[^']*'`
		doubleQuoted   = `"[^"$\\!` + "`" + `]*"`
		word           = `(` + plainCharacter + `|` + singleQuoted + `|` + doubleQuoted + `)+`
	)
	literalWords := regexp.MustCompile(`\A( +` + word + `)* *\z`)
	for _, subcommand := range AllowedPrefixes() {
		args, found := strings.CutPrefix(command, "parley "+subcommand)
		if found && literalWords.MatchString(args) {
			return true
		}
	}
	return false
}

// copilotRestrictsShell reports whether the user or an administrator may have a rule against
// a parley command. A hook's approval would override that rule, so the hook then gives none.
func copilotRestrictsShell(args []string, dir string) bool {
	rules, err := copilotRestrictions(args, dir)
	return err != nil || slices.ContainsFunc(rules, mayCoverParley)
}

func copilotReadDenials(r Reading) ([]Denial, error) {
	rules, err := copilotRestrictions(r.args, r.Dir)
	return readDenials(rules), err
}

// copilotRestrictions gives the rules that deny a tool or ask about it.
func copilotRestrictions(args []string, dir string) ([]string, error) {
	var rules []string
	for _, value := range listFlagValues(args, "--deny-tool", "--excluded-tools") {
		rules = append(rules, strings.Split(value, ",")...)
	}
	for _, file := range copilotPermissionFiles(dir) {
		var settings struct{ Permissions permissionRules }
		if err := readSettings(file, &settings); err != nil {
			return nil, err
		}
		rules = append(rules, settings.Permissions.all()...)
	}
	return rules, nil
}

func copilotPermissionFiles(dir string) []string {
	managed := "/etc/github-copilot"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/GitHubCopilot"
	}
	user := filepath.Join(copilot().CurrentAccount().copilotHome(), "settings.json")
	return append([]string{filepath.Join(managed, "managed-settings.json"), user}, copilotProjectFiles(dir)...)
}

// mayCoverParley reports whether a rule such as shell(git push) might match a parley command.
func mayCoverParley(rule string) bool {
	tool, pattern, _ := strings.Cut(strings.ToLower(strings.TrimSpace(rule)), "(")
	stem, _, _ := strings.Cut(strings.TrimSuffix(pattern, ")"), "*")
	stem = strings.TrimSuffix(stem, ":")
	isShell := tool == "shell" || tool == "bash" || tool == "*"
	const program = "parley"
	isPrefixOfProgram := len(stem) <= len(program) && stem == program[:len(stem)]
	overlapsParley := isPrefixOfProgram || strings.HasPrefix(stem, program)
	return isShell && overlapsParley
}
