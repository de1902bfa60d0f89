package harness

import (
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

func checkCopilot(home string, session Session) []Obstacle {
	user := filepath.Join(home, "settings.json")
	former := filepath.Join(home, "config.json") // where settings used to be
	found := checkDisableAllHooks(append([]string{user, former}, copilotProjectFiles(session.Dir)...))
	// The list holds hashes, which do not say whose hooks they are.
	var settings struct{ DisabledHooks []string }
	if err := readSettings(user, &settings); err == nil && len(settings.DisabledHooks) > 0 {
		found = append(found, Obstacle{
			Topic:  HooksTopic,
			Minor:  true,
			Detail: "disabledHooks turns some off, which may be parley's",
			Fix:    "see that parley's have fired lately; if not, remove disabledHooks from " + user,
		})
	}
	return found
}

// copilotProjectFiles returns the settings files of the project that holds dir, in rising precedence.
func copilotProjectFiles(dir string) []string {
	project := filepath.Join(config.Workspace(dir), ".github", "copilot")
	return []string{filepath.Join(project, "settings.json"), filepath.Join(project, "settings.local.json")}
}
