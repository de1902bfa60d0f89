package harness

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
)

// Copilot CLI's own rules know a command only by its program, so they could allow all of
// parley or none of it. A hook allows the pre-approved verbs instead.

// isPreapproved reports whether a shell command is one pre-approved verb with literal
// arguments: no variable, substitution, pattern, pipe or redirection.
func isPreapproved(command string) bool {
	const literalWords = `\A( +([\w@%+=:,./-]|'[^']*'|"[^"$\\!` + "`" + `]*")+)* *\z`
	for _, verb := range Preapproved() {
		if args, found := strings.CutPrefix(command, "parley "+verb); found && regexp.MustCompile(literalWords).MatchString(args) {
			return true
		}
	}
	return false
}

// copilotRestrictsShell reports whether the user or an administrator may have a rule
// against such a command. A hook's yes would override it, so the hook then gives none.
func copilotRestrictsShell(args []string, dir string) bool {
	denying := false
	for _, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(arg, "-") {
			denying = flag == "--deny-tool"
		} else {
			value = arg // The flag takes any number of them.
		}
		if denying && slices.ContainsFunc(strings.Split(value, ","), mayCoverParley) {
			return true
		}
	}
	managed := "/etc/github-copilot"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/GitHubCopilot"
	}
	project := filepath.Join(config.Workspace(dir), ".github", "copilot")
	files := []string{
		filepath.Join(managed, "managed-settings.json"), filepath.Join(copilot().CurrentAccount().copilotHome(), "settings.json"),
		filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json"),
	}
	return slices.ContainsFunc(files, func(file string) bool {
		var settings struct{ Permissions struct{ Deny, Ask []string } }
		err := readSettings(file, &settings)
		return err != nil || slices.ContainsFunc(slices.Concat(settings.Permissions.Deny, settings.Permissions.Ask), mayCoverParley)
	})
}

// mayCoverParley reports whether a rule such as shell(git push) might match a parley command.
func mayCoverParley(rule string) bool {
	tool, pattern, _ := strings.Cut(strings.ToLower(strings.TrimSpace(rule)), "(")
	stem, _, _ := strings.Cut(strings.TrimSuffix(pattern, ")"), "*")
	stem = strings.TrimSuffix(stem, ":")
	isShell := tool == "shell" || tool == "bash" || tool == "*"
	const program = "parley"
	shared := min(len(stem), len(program))
	return isShell && stem[:shared] == program[:shared]
}
