package harness

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
)

// codexServers are entries of mcp_servers that turn a server off, by its name.
type codexServers map[string]object

// disableCodexServers gives the arguments with which Codex starts no MCP server.
// Ignoring the user's settings would drop their provider too, so each server is turned
// off by name. Some layers of settings come from the system, a device profile or the
// cloud, and some outrank the command line, so Codex is asked what is still on.
func disableCodexServers(job Job) ([]string, error) {
	off, err := codexServersInFiles(codexHomeIn(job.Environ), job.Dir)
	if err != nil {
		return nil, err
	}
	var enabled codexServers
	for range 2 { // once to find the other servers, and once to confirm that they are off
		args, err := off.args()
		if err != nil {
			return nil, err
		}
		enabled, err = enabledCodexServers(job, args)
		if err != nil {
			return nil, err
		}
		if len(enabled) == 0 {
			return args, nil
		}
		maps.Copy(off, enabled)
	}
	names := strings.Join(slices.Sorted(maps.Keys(enabled)), ", ")
	return nil, fault.New(fault.Refused, "Codex's managed settings keep MCP servers on (%s), and a headless call must have none; "+
		"use another harness, or ask an administrator to remove enabled = true from managed_config.toml", names)
}

// codexServersInFiles reads the user's settings and the project's. That usually saves a
// second query, and covers a project that Codex comes to trust only as it starts.
func codexServersInFiles(userHome, dir string) (codexServers, error) {
	servers := codexServers{}
	for _, home := range []string{userHome, filepath.Join(config.Workspace(dir), ".codex"), filepath.Join(dir, ".codex")} {
		var settings struct {
			Servers map[string]struct{ URL string } `toml:"mcp_servers"`
		}
		if err := readSettings(filepath.Join(home, "config.toml"), &settings); err != nil {
			return nil, err
		}
		for name, server := range settings.Servers {
			servers.add(name, server.URL)
		}
	}
	return servers, nil
}

func enabledCodexServers(job Job, args []string) (codexServers, error) {
	printed, err := job.Query(Command{Argv: slices.Concat([]string{"codex", "mcp", "list", "--json"}, args)})
	if err != nil {
		return nil, err
	}
	var listed []struct {
		Name      string
		Enabled   *bool
		Transport struct{ URL string }
	}
	if err := json.Unmarshal(printed, &listed); err != nil {
		return nil, fmt.Errorf("cannot tell which MCP servers Codex would start: %w", err)
	}
	enabled := codexServers{}
	for _, server := range listed {
		if server.Enabled == nil || *server.Enabled {
			enabled.add(server.Name, server.Transport.URL)
		}
	}
	return enabled, nil
}

// add makes a complete entry with the server's own transport. Codex requires one even when
// it does not load the file that defines the server.
func (s codexServers) add(name, url string) {
	if url == "" {
		s[name] = object{"enabled": false, "command": "false"}
		return
	}
	s[name] = object{"enabled": false, "url": "http://localhost"}
}

// args returns the arguments that turn off these servers, and the plugins and apps that
// would add more.
func (s codexServers) args() ([]string, error) {
	setting, err := codexOverride("mcp_servers", s)
	if err != nil {
		return nil, err
	}
	return []string{
		"-c", "features.plugins=false", "-c", "features.apps=false", "-c", "apps._default.enabled=false",
		"-c", setting,
	}, nil
}
