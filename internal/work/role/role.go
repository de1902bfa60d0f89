// Package role reads the role and skill files that people already have for their
// harnesses. It reports every file that it cannot read.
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
	// Warm is set if the worker keeps its context between briefs.
	Warm bool `json:"warm"`
	// Interactive is set if a person may talk to the worker.
	Interactive bool   `json:"interactive"`
	Path        string `json:"path"`

	// Tools are the only tools that the worker may use. Nil allows every tool.
	Tools    []string `json:"tools"`
	Denied   []string `json:"denied_tools,omitempty"`
	ReadOnly bool     `json:"read_only"`
	// Guards name the role's other restrictions, which only its own harness can apply.
	Guards []string `json:"guards,omitempty"`
	// Native is the harness whose folder holds the role's file, if any.
	Native string `json:"-"`
}

// List returns the project's and the user's roles, or those in onlyDir, sorted by name.
func List(workspace, onlyDir string) ([]Role, []Unreadable, error) {
	kind := fileKind[Role]{subdir: "agents", isWanted: isRoleFile, read: readRole}
	return kind.load(workspace, onlyDir)
}

// Resolve finds one role by name.
func Resolve(workspace, onlyDir, name string) (Role, error) {
	roles, unreadable, err := List(workspace, onlyDir)
	if err != nil {
		return Role{}, err
	}
	for _, r := range roles {
		if r.Name == name {
			return r, nil
		}
	}
	for _, file := range unreadable {
		if file.name == name {
			return Role{}, fault.New(fault.Usage, "the role in %s cannot be read: %w", file.Path, file.Err)
		}
	}
	return Role{}, fault.New(fault.NotFound, "there is no role %q", name).WithHint("list them with: parley agent list")
}

func isRoleFile(filename string) bool {
	return filepath.Ext(filename) == ".md" || isTOML(filename)
}

// isTOML reports whether a role is in Codex's format.
func isTOML(path string) bool { return filepath.Ext(path) == ".toml" }

// stem is a file's name without its extension.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func readRole(file location) loaded[Role] {
	read := readMarkdown
	if isTOML(file.path) {
		read = readTOML
	}
	f, instructions, err := read(file.path)
	if err != nil {
		return loaded[Role]{name: stem(file.path), err: err}
	}
	r := newRole(file, f, instructions)
	if err := r.setFlags(f); err != nil {
		return loaded[Role]{name: r.Name, err: err}
	}
	return loaded[Role]{name: r.Name, value: r}
}

func readTOML(path string) (f fields, instructions string, err error) {
	content, err := readText(path)
	if err != nil {
		return nil, "", err
	}
	f = fields{}
	if err := toml.Unmarshal([]byte(content), &f); err != nil {
		return nil, "", err
	}
	return f, f.text("developer_instructions"), nil
}

// newRole fills in everything but the flags, which may be invalid: see setFlags.
func newRole(file location, f fields, instructions string) Role {
	defaultHarness := file.harness
	if isTOML(file.path) {
		defaultHarness = "codex"
	}
	r := Role{
		Name:         cmp.Or(f.text("name"), stem(file.path)),
		Description:  f.text("description"),
		Model:        f.text("model"),
		Effort:       f.text("effort", "model_reasoning_effort"),
		Harness:      harness.ShortName(cmp.Or(f.text("harness"), defaultHarness)),
		Instructions: instructions,
		Path:         file.path,
		Tools:        f.list("tools", "allowed-tools"),
		Denied:       f.list("disallowedTools", "disallowed-tools"),
		Native:       file.harness,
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
	return r
}

// setFlags sets ReadOnly, Warm and Interactive.
func (r *Role) setFlags(f fields) error {
	saysReadOnly, err := f.flag("readonly", "read_only", "read-only", "readOnly")
	if err != nil {
		return err
	}
	hasReadOnlyMode := f.text("sandbox_mode") == "read-only" || f.text("permissionMode") == "plan"
	hasOnlyReadingTools := r.Tools != nil && !slices.ContainsFunc(r.Tools, MayWrite)
	r.ReadOnly = saysReadOnly || hasReadOnlyMode || hasOnlyReadingTools

	r.Warm, err = f.flag("warm")
	if err != nil {
		return err
	}
	r.Interactive, err = f.flag("interactive")
	if err != nil {
		return err
	}
	if r.Interactive && !r.Warm {
		return errors.New("it is interactive but not warm, and a one-shot worker cannot be talked to; add warm: true")
	}
	return nil
}

// readingTools are the harnesses' tools that change no file, in lower case.
var readingTools = []string{
	"read", "grep", "glob", "ls", "notebookread", "webfetch", "websearch", "todowrite",
	"read_file", "read_many_files", "list_directory", "grep_search", "search_file_content", "web_fetch", "google_web_search",
}

// MayWrite reports whether a tool may change files. An unknown tool may.
func MayWrite(tool string) bool {
	return !slices.Contains(readingTools, strings.ToLower(tool))
}
