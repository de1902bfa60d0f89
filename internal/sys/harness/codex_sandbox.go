package harness

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// codexSettings is what one layer of Codex's settings says about how it runs commands.
type codexSettings struct {
	Mode        string `json:"sandbox_mode" toml:"sandbox_mode"`
	Permissions string `json:"default_permissions" toml:"default_permissions"`
	Workspace   struct {
		Roots []string `json:"writable_roots" toml:"writable_roots"`
	} `json:"sandbox_workspace_write" toml:"sandbox_workspace_write"`
	Profiles   object `json:"permissions" toml:"permissions"`
	LoginShell *bool  `json:"allow_login_shell" toml:"allow_login_shell"`
	Features   struct {
		Hooks *bool `json:"hooks" toml:"hooks"`
	} `json:"features" toml:"features"`
}

// codexLayer is one source of Codex's settings, such as the user's file or a project's.
type codexLayer struct {
	Name           struct{ Type string }
	Config         codexSettings
	DisabledReason string // set for a project that is not trusted
}

// codexSandbox is the sandbox that a session would have. Codex has two ways to
// describe one, and ignores the settings of the way that is not chosen.
type codexSandbox struct {
	mode        string   // sandbox_mode
	roots       []string // what workspace-write may write besides the workspace
	permissions string   // the name of a permission profile
	profiles    object   // the permission profiles that the settings define, by name
	// isImposed is set when an administrator's settings outrank a profile chosen with -c.
	isImposed bool

	noLoginShell bool
	hooks        *bool // features.hooks, if it is set
}

// modeOnceTrusted returns the mode in a trusted project, if no permission profile is chosen.
func (s codexSandbox) modeOnceTrusted() string { return cmp.Or(s.mode, "workspace-write") }

// sandbox works out the sandbox that the session would have.
func (q codexQuery) sandbox(ctx context.Context) (codexSandbox, error) {
	var settings codexLayers
	var managed struct {
		Requirements struct {
			DefaultPermissions        string
			AllowedPermissionProfiles any
		}
	}
	err := q.ask(ctx,
		codexCall{method: "config/read", params: object{"includeLayers": true, "cwd": q.dir}, result: &settings},
		codexCall{method: "configRequirements/read", result: &managed})
	if err != nil {
		return codexSandbox{}, err
	}
	layers := settings.enabled()
	if q.profile != "" {
		profile, err := readCodexProfile(q.home, q.profile)
		if err != nil {
			return codexSandbox{}, err
		}
		// A profile ranks just above the user's settings.
		user := slices.IndexFunc(layers, func(l codexLayer) bool { return l.Name.Type == "user" })
		layers = slices.Insert(layers, max(user, 0), profile)
	}

	sandbox := codexSandbox{
		permissions: managed.Requirements.DefaultPermissions,
		profiles:    object{},
		isImposed:   managed.Requirements.AllowedPermissionProfiles != nil,
	}
	for _, layer := range slices.Backward(layers) {
		sandbox.apply(layer)
	}
	if q.mode != "" {
		sandbox.mode = q.mode
		sandbox.permissions = ""
	}
	return sandbox, nil
}

// codexLayers is the app server's answer to config/read.
type codexLayers struct {
	Config codexSettings // all the layers, merged
	Layers []codexLayer  // the highest first
}

// enabled returns the layers that are in force, the highest first.
func (c codexLayers) enabled() []codexLayer {
	var layers []codexLayer
	for _, layer := range c.Layers {
		if layer.DisabledReason != "" {
			continue
		}
		// A layer's paths may be relative to its file. The merged ones are absolute.
		if layer.Config.Workspace.Roots != nil {
			layer.Config.Workspace.Roots = c.Config.Workspace.Roots
		}
		layers = append(layers, layer)
	}
	return layers
}

// apply lays a layer over the lower layers that have been applied already.
func (s *codexSandbox) apply(layer codexLayer) {
	settings := layer.Config
	mergeTables(s.profiles, settings.Profiles)
	if settings.LoginShell != nil {
		s.noLoginShell = !*settings.LoginShell
	}
	if settings.Features.Hooks != nil {
		s.hooks = settings.Features.Hooks
	}
	outranksFlags := strings.HasPrefix(layer.Name.Type, "legacyManaged")
	if outranksFlags && settings.Permissions != "" {
		s.isImposed = true
	}
	if settings.Workspace.Roots != nil {
		s.roots = settings.Workspace.Roots
	}
	switch {
	case settings.Permissions != "":
		s.mode = ""
		s.permissions = settings.Permissions
	case settings.Mode != "":
		s.mode = settings.Mode
		s.permissions = ""
	}
}

// readCodexProfile reads the file that --profile names, and makes its writable roots absolute.
func readCodexProfile(home, name string) (codexLayer, error) {
	var profile codexLayer
	if err := readSettings(filepath.Join(home, name+".config.toml"), &profile.Config); err != nil {
		return codexLayer{}, err
	}
	roots := profile.Config.Workspace.Roots
	for i, root := range roots {
		if !filepath.IsAbs(root) && !strings.HasPrefix(root, "~") {
			roots[i] = filepath.Join(home, root)
		}
	}
	return profile, nil
}
