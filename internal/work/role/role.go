// Package role reads the role and skill files that people already have for their
// harnesses. A file that it cannot read is named, and never passed over in silence.
package role

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
)

// Role is a kind of worker.
type Role struct {
	Name         string `json:"name"`
	Description  string `json:"description"`
	Model        string `json:"model"`
	Effort       string `json:"effort"`
	Harness      string `json:"harness"`
	Instructions string `json:"instructions"`
	// Warm is set when it keeps its context between briefs, and Interactive when a
	// person may talk to it.
	Warm        bool   `json:"warm"`
	Interactive bool   `json:"interactive"`
	Path        string `json:"path"`

	// Tools are all that it may use, if not nil.
	Tools    []string `json:"tools"`
	Denied   []string `json:"denied_tools,omitempty"`
	ReadOnly bool     `json:"read_only"`
	// Guards are its other restrictions, which only its own harness can apply.
	Guards []string `json:"guards,omitempty"`
	// Native is the harness that reads the folder that it is in, if any.
	Native string `json:"-"`
}

// List gives the roles, by name.
func List(workspace, only string) ([]Role, []Unreadable, error) {
	isRole := func(name string) bool { return strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".toml") }
	return gather("agents", workspace, only, isRole, func(path, harness string) (Role, string, error) {
		r, err := read(path, harness)
		return r, cmp.Or(r.Name, stem(path)), err
	})
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Resolve finds one role.
func Resolve(workspace, only, name string) (Role, error) {
	roles, unreadable, err := List(workspace, only)
	if err != nil {
		return Role{}, err
	}
	if i := slices.IndexFunc(roles, func(r Role) bool { return r.Name == name }); i >= 0 {
		return roles[i], nil
	}
	for _, file := range unreadable {
		if stem(file.Path) == name {
			return Role{}, fault.New(fault.Usage, "the role in %s cannot be read: %w", file.Path, file.Err)
		}
	}
	return Role{}, fault.New(fault.NotFound, "there is no role %q", name).WithHint("list them with: parley agent list")
}

func read(path, native string) (r Role, err error) {
	content, err := readText(path)
	if err != nil {
		return r, err
	}
	f, body, home := frontMatter{}, "", native
	if filepath.Ext(path) == ".toml" {
		err = toml.Unmarshal([]byte(content), &f)
		body, home = f.text("developer_instructions"), "codex"
	} else {
		f, body, err = parseFrontMatter(content)
	}
	if err != nil {
		return r, err
	}
	r = Role{
		Name: cmp.Or(f.text("name"), stem(path)), Description: f.text("description"), Instructions: body, Path: path, Native: native,
		Model: f.text("model"), Effort: f.text("effort", "model_reasoning_effort"), Harness: harness.ShortName(cmp.Or(f.text("harness"), home)),
		Tools: f.list("tools", "allowed-tools"), Denied: f.list("disallowedTools", "disallowed-tools"),
	}
	if r.Model == "inherit" {
		r.Model = ""
	}
	if slices.Equal(r.Tools, []string{"*"}) {
		r.Tools = nil
	}
	for _, guard := range []string{"hooks", "permission", "permissions"} {
		if f.get(guard) != nil {
			r.Guards = append(r.Guards, guard)
		}
	}
	readOnly, badReadOnly := f.flag("readonly", "read_only", "read-only", "readOnly")
	r.ReadOnly = readOnly || f.text("sandbox_mode") == "read-only" || f.text("permissionMode") == "plan" ||
		r.Tools != nil && !slices.ContainsFunc(r.Tools, MayWrite)
	var badWarm, badInteractive error
	r.Warm, badWarm = f.flag("warm")
	if r.Interactive, badInteractive = f.flag("interactive"); r.Interactive && !r.Warm {
		badInteractive = errors.New("it is interactive but not warm, and a one-shot worker cannot be talked to")
	}
	return r, cmp.Or(badReadOnly, badWarm, badInteractive)
}

// MayWrite reports whether a tool is not known to be one that only looks.
func MayWrite(tool string) bool {
	return !slices.Contains([]string{
		"read", "grep", "glob", "ls", "notebookread", "webfetch", "websearch", "todowrite",
		"read_file", "read_many_files", "list_directory", "grep_search", "search_file_content", "web_fetch", "google_web_search",
	}, strings.ToLower(tool))
}
