package harness

import (
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

func checkCopilot(home string, session Session) []Obstacle {
	user := filepath.Join(home, "settings.json")
	project := filepath.Join(config.Workspace(session.Dir), ".github", "copilot")
	found := checkDisableAllHooks([]string{
		user,
		filepath.Join(home, "config.json"), // where settings used to be
		filepath.Join(project, "settings.json"),
		filepath.Join(project, "settings.local.json"),
	})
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
