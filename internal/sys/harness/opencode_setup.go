package harness

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/text"
)

func opencodeHome() string { return filepath.Join(config.XDGConfigHome(), "opencode") }

func setUpOpenCode(site Site) Plan {
	plan := Plan{
		Files: []File{{
			filepath.Join(opencodeHome(), "plugins", "parley.js"),
			strings.Replace(opencodePlugin, `"PARLEY_PROGRAM"`, text.JSON(site.Program), 1),
		}},
		Skills: filepath.Join(opencodeHome(), "skills"),
		Steps:  []string{"restart any session that is running"},
		Check: func(_ context.Context, session Session) []Obstacle {
			return hookSwitches{flags: []string{"--pure"}, variables: []string{"OPENCODE_PURE"}}.check(session)
		},
	}
	if site.MCP {
		plan.Entries = []Entry{{
			Path: filepath.Join(opencodeHome(), "opencode.json"), At: []string{"mcp", "parley"}, Member: true,
			Value: object{"type": "local", "command": []string{site.Program, "mcp"}},
		}}
	}
	return plan
}
