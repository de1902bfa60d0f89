package harness

import (
	"context"
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/sys/config"
)

// openCodeDenials returns rules that deny what the project's settings forbid or would ask about.
// The project's other settings are left out, as they can name programs or undo the user's rules.
func openCodeDenials(dir string) (object, error) {
	denied := object{}
	for _, root := range []string{config.Workspace(dir), dir} {
		for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
			var settings struct{ Permission any }
			if err := readSettings(filepath.Join(root, name), &settings); err != nil {
				return nil, err
			}
			addOpenCodeDenials(denied, settings.Permission)
		}
	}
	return denied, nil
}

// openCodeReadDenials gives the rules for the read tool, in the user's settings and the project's.
func openCodeReadDenials(_ context.Context, r Reading) ([]Denial, error) {
	denied, err := openCodeDenials(r.Dir)
	if err != nil {
		return nil, err
	}
	files := []string{os.Getenv("OPENCODE_CONFIG")}
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		files = append(files, filepath.Join(openCodeHome(), name))
		if dir := os.Getenv("OPENCODE_CONFIG_DIR"); dir != "" {
			files = append(files, filepath.Join(dir, name))
		}
	}
	for _, file := range files {
		var settings struct{ Permission any }
		if err := readSettings(file, &settings); err != nil {
			return nil, err
		}
		addOpenCodeDenials(denied, settings.Permission)
	}
	if denied["read"] == nil {
		return nil, nil
	}
	var denials []Denial
	for pattern := range expandOpenCodeRule(denied["read"]) {
		denials = append(denials, Denial{Pattern: pattern})
	}
	return denials, nil
}

// addOpenCodeDenials adds the deny and ask rules of one "permission" setting to denied.
func addOpenCodeDenials(denied object, permission any) {
	for tool, rule := range expandOpenCodeRule(permission) {
		for pattern, action := range expandOpenCodeRule(rule) {
			if action == "deny" || action == "ask" {
				denyOpenCodeTool(denied, tool, pattern)
			}
		}
	}
}

// expandOpenCodeRule returns a rule as a table. A single word stands for every tool, or for
// every use of one tool.
func expandOpenCodeRule(rule any) object {
	if table, isTable := rule.(object); isTable {
		return table
	}
	return object{"*": rule}
}

func denyOpenCodeTool(denied object, tool, pattern string) {
	if pattern == "*" { // Some tools take no patterns, so the rule is a single word.
		denied[tool] = "deny"
		return
	}
	if denied[tool] == nil {
		denied[tool] = object{}
	}
	// If the rule is not a table, the whole tool is denied already.
	if patterns, isTable := denied[tool].(object); isTable {
		patterns[pattern] = "deny"
	}
}
