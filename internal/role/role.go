// Package role reads the role and skill files that people already have for their
// harnesses. A file that it cannot read is named, and never passed over in silence.
package role

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/harness"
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

// folder is a place to look, and the harness that it belongs to.
type folder struct{ path, harness string }

// folders lists the places of one kind, the project's before the user's, or else
// only the one that is named.
func folders(kind, workspace, only string) ([]folder, error) {
	if only != "" {
		if info, err := os.Stat(only); err != nil || !info.IsDir() {
			return nil, fault.New(fault.NotFound, "%s is not a directory", only)
		}
		return []folder{{path: only}}, nil
	}
	var all []folder
	for _, root := range slices.Compact([]string{workspace, config.Home()}) {
		all = append(all, folder{path: filepath.Join(root, ".agents", kind)})
		for _, name := range []string{"claude", "codex", "gemini"} {
			all = append(all, folder{filepath.Join(root, "."+name, kind), name})
		}
	}
	return all, nil
}

// Unreadable is a file that could not be read, and why.
type Unreadable struct {
	Path string
	Err  error
}

func (u Unreadable) Error() string { return u.Path + " is left out: " + u.Err.Error() }

// walk calls read for each file under the folders whose name is wanted.
func walk(folders []folder, wanted func(name string) bool, read func(path string, in folder) error) (unreadable []Unreadable) {
	var visit func(dir string, in folder, depth int)
	visit = func(dir string, in folder, depth int) {
		entries, err := os.ReadDir(dir)
		if err != nil && (depth > 0 || !errors.Is(err, fs.ErrNotExist)) {
			unreadable = append(unreadable, Unreadable{dir, errors.Unwrap(err)})
		}
		var below []string
		for _, entry := range entries {
			path, isDir := filepath.Join(dir, entry.Name()), entry.IsDir()
			if entry.Type() == fs.ModeSymlink {
				info, err := os.Stat(path)
				isDir = err == nil && info.IsDir()
			}
			if isDir && depth < 3 && entry.Name()[0] != '.' {
				below = append(below, path)
			} else if !isDir && wanted(entry.Name()) {
				if err := read(path, in); err != nil {
					unreadable = append(unreadable, Unreadable{path, err})
				}
			}
		}
		for _, path := range below {
			visit(path, in, depth+1)
		}
	}
	for _, in := range folders {
		visit(in.path, in, 0)
	}
	return unreadable
}

// List gives the roles, by name. Of two with one name, the first found counts.
func List(workspace, only string) ([]Role, []Unreadable, error) {
	places, err := folders("agents", workspace, only)
	roles, seen := []Role{}, map[string]bool{}
	isRole := func(name string) bool { return strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".toml") }
	unreadable := walk(places, isRole, func(path string, in folder) error {
		r, err := read(path, in.harness)
		if err == nil && !seen[r.Name] {
			roles = append(roles, r)
		}
		// A file that cannot be read still hides its namesakes, which may allow more.
		seen[cmp.Or(r.Name, stem(path))] = true
		return err
	})
	slices.SortFunc(roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
	return roles, unreadable, err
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
	if f.get("hooks") != nil {
		r.Guards = []string{"hooks"}
	}
	readOnly, badReadOnly := f.flag("readonly")
	r.ReadOnly = readOnly || f.text("sandbox_mode") == "read-only" || f.text("permissionMode") == "plan" ||
		r.Tools != nil && !slices.ContainsFunc(r.Tools, mayWrite)
	var badWarm, badInteractive error
	r.Warm, badWarm = f.flag("warm")
	if r.Interactive, badInteractive = f.flag("interactive"); r.Interactive && !r.Warm {
		badInteractive = errors.New("it is interactive but not warm, and a one-shot worker cannot be talked to")
	}
	return r, cmp.Or(badReadOnly, badWarm, badInteractive)
}

// mayWrite reports whether a tool is not known to be one that only looks.
func mayWrite(tool string) bool {
	return !slices.Contains([]string{
		"read", "grep", "glob", "ls", "notebookread", "webfetch", "websearch", "todowrite",
		"read_file", "read_many_files", "list_directory", "grep_search", "search_file_content", "web_fetch", "google_web_search",
	}, strings.ToLower(tool))
}
