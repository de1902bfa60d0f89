package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/parley/parley/internal/text"
)

// geminiShellRule allows the pre-approved commands.
const geminiShellRule = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ["parley %s"]
decision = "allow"
priority = 100
`

// geminiMCPRule allows the tools of parley's MCP server.
const geminiMCPRule = `
[[rule]]
mcpName = "parley"
toolName = "*"
decision = "allow"
priority = 100
`

// geminiNotifyRule denies a call that names the directory of the phone's token. A policy sees
// only the text of a call's arguments, so the tools that write are left to mention it.
const geminiNotifyRule = `
[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "run_shell_command"]
argsPattern = %s
decision = "deny"
priority = 999
denyMessage = %q
`

func geminiNotifyPattern() string { return regexp.QuoteMeta(notifyDirMention()) }

func setUpGemini(options SetupOptions, events []Event) Plan {
	home := options.Account.geminiHome()
	extension := filepath.Join(home, "extensions", "parley")
	manifest := object{"name": "parley", "version": "1.0.0"}
	hooks := object{}
	for _, event := range events {
		// With no name, the whole command would fill Gemini CLI's status line.
		hook := object{"name": "parley", "type": "command", "command": options.hookCommand("gemini", event), "timeout": 10000}
		hooks[event.Name] = []object{{"hooks": []object{hook}}}
	}
	policy := fmt.Sprintf(geminiShellRule, strings.Join(AllowedPrefixes(), `", "parley `))
	policy += fmt.Sprintf(geminiNotifyRule, text.JSON(geminiNotifyPattern()), notifyDirDenial)
	if options.MCP {
		manifest["mcpServers"] = object{"parley": options.mcpServer()}
		policy += geminiMCPRule
	}
	return Plan{
		Files: []File{
			jsonFile(filepath.Join(extension, "gemini-extension.json"), manifest),
			jsonFile(filepath.Join(extension, "hooks", "hooks.json"), object{"hooks": hooks}),
			{Path: filepath.Join(home, "policies", "parley.toml"), Content: policy},
		},
		Skills: filepath.Join(extension, "skills"),
		Steps:  []string{restartStep},
		Check:  func(ctx context.Context, session Session) []Obstacle { return checkGemini(ctx, home, session) },
	}
}
