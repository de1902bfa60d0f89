package harness

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

func openCodeHome() string { return filepath.Join(config.XDGConfigHome(), "opencode") }

func setUpOpenCode(options SetupOptions) Plan {
	secrets := object{"dir": config.NotifyDir(), "mention": notifyDirMention(), "denial": notifyDirDenial}
	blanks := strings.NewReplacer(`"PARLEY_PROGRAM"`, text.JSON(options.Program), `"PARLEY_SECRETS"`, text.JSON(secrets))
	plan := Plan{
		Files: []File{{
			Path:    filepath.Join(openCodeHome(), "plugins", "parley.js"),
			Content: blanks.Replace(openCodePlugin),
		}},
		Skills: filepath.Join(openCodeHome(), "skills"),
		Steps:  []string{restartStep},
		Check: func(_ context.Context, session Session) []Obstacle {
			return hookSwitches{flags: []string{"--pure"}, variables: []string{"OPENCODE_PURE"}}.check(session)
		},
	}
	if options.MCP {
		server := object{"type": "local", "command": []string{options.Program, "mcp"}}
		plan.Entries = []Entry{mcpServerEntry(filepath.Join(openCodeHome(), "opencode.json"), "mcp", server)}
	}
	return plan
}
