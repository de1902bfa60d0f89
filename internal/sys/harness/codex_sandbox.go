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
	// awaitsTrust is set when a project that is not trusted yet has permissions of its own.
	awaitsTrust bool

	noLoginShell bool
	hooks        *bool // features.hooks, if it is set
}

// modeOnceTrusted is the mode in a trusted project, where there are no permissions.
func (s codexSandbox) modeOnceTrusted() string { return cmp.Or(s.mode, "workspace-write") }

func (q codexQuery) sandbox(ctx context.Context) (codexSandbox, error) {
	var settings struct {
		Config codexSettings
		Layers []codexLayer // the highest first
	}
	var managed struct {
		Requirements struct {
			DefaultPermissions        string
			AllowedPermissionProfiles any
		}
	}
	err := q.ask(ctx,
		codexCall{"config/read", object{"includeLayers": true, "cwd": q.dir}, &settings},
		codexCall{"configRequirements/read", nil, &managed})
	if err != nil {
		return codexSandbox{}, err
	}
	awaitsTrust := slices.ContainsFunc(settings.Layers, func(l codexLayer) bool {
		return l.DisabledReason != "" && (l.Config.Permissions != "" || len(l.Config.Profiles) > 0)
	})
	layers := slices.DeleteFunc(settings.Layers, func(l codexLayer) bool { return l.DisabledReason != "" })
	for i := range layers {
		// A layer's paths may be relative to its file. The merged ones are absolute.
		if layers[i].Config.Workspace.Roots != nil {
			layers[i].Config.Workspace.Roots = settings.Config.Workspace.Roots
		}
	}
	if q.profile != "" {
		profile, err := readCodexProfile(q.home, q.profile)
		if err != nil {
			return codexSandbox{}, err
		}
		user := slices.IndexFunc(layers, func(l codexLayer) bool { return l.Name.Type == "user" })
		layers = slices.Insert(layers, max(user, 0), profile)
	}

	sandbox := codexSandbox{
		permissions: managed.Requirements.DefaultPermissions,
		profiles:    object{},
		awaitsTrust: awaitsTrust,
		isImposed:   managed.Requirements.AllowedPermissionProfiles != nil,
	}
	for _, layer := range slices.Backward(layers) {
		mergeTables(sandbox.profiles, layer.Config.Profiles)
		if layer.Config.LoginShell != nil {
			sandbox.noLoginShell = !*layer.Config.LoginShell
		}
		if layer.Config.Features.Hooks != nil {
			sandbox.hooks = layer.Config.Features.Hooks
		}
		outranksFlags := strings.HasPrefix(layer.Name.Type, "legacyManaged")
		if outranksFlags && layer.Config.Permissions != "" {
			sandbox.isImposed = true
		}
		if layer.Config.Workspace.Roots != nil {
			sandbox.roots = layer.Config.Workspace.Roots
		}
		switch {
		case layer.Config.Permissions != "":
			sandbox.mode = ""
			sandbox.permissions = layer.Config.Permissions
		case layer.Config.Mode != "":
			sandbox.mode = layer.Config.Mode
			sandbox.permissions = ""
		}
	}
	if q.mode != "" {
		sandbox.mode = q.mode
		sandbox.permissions = ""
	}
	return sandbox, nil
}

// mergeTables lays one table over another, as Codex does. It shares no table with over.
func mergeTables(base, over object) {
	for key, value := range over {
		table, isTable := value.(object)
		if !isTable {
			base[key] = value
			continue
		}
		merged, hasTable := base[key].(object)
		if !hasTable {
			merged = object{}
			base[key] = merged
		}
		mergeTables(merged, table)
	}
}

func readCodexProfile(home, name string) (codexLayer, error) {
	var profile codexLayer
	err := readSettings(filepath.Join(home, name+".config.toml"), &profile.Config)
	roots := profile.Config.Workspace.Roots
	for i, root := range roots {
		if !filepath.IsAbs(root) && !strings.HasPrefix(root, "~") {
			roots[i] = filepath.Join(home, root)
		}
	}
	return profile, err
}
