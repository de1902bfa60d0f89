package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

func setUpGemini(site Site, events []Event) Plan {
	home := site.Account.geminiHome()
	extension := filepath.Join(home, "extensions", "parley")
	manifest, hooks := object{"name": "parley", "version": "1.0.0"}, object{}
	for _, event := range events {
		// With no name, the whole command would fill its status line.
		hook := object{"name": "parley", "type": "command", "command": site.hookCommand("gemini", event), "timeout": 10000}
		hooks[event.Name] = []object{{"hooks": []object{hook}}}
	}
	policy := fmt.Sprintf("[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = [\"parley %s\"]\ndecision = \"allow\"\npriority = 100\n",
		strings.Join(Preapproved(), `", "parley `))
	if site.MCP {
		manifest["mcpServers"] = object{"parley": site.server()}
		policy += "\n[[rule]]\nmcpName = \"parley\"\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 100\n"
	}
	return Plan{
		Files: []File{
			jsonFile(filepath.Join(extension, "gemini-extension.json"), manifest),
			jsonFile(filepath.Join(extension, "hooks", "hooks.json"), object{"hooks": hooks}),
			{filepath.Join(home, "policies", "parley.toml"), policy},
		},
		Skills: filepath.Join(extension, "skills"),
		Steps:  []string{"restart any session that is running"},
		Check:  func(ctx context.Context, session Session) []Obstacle { return checkGemini(ctx, home, session) },
	}
}
