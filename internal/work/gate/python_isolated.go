package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/text"
)

// With -I or -E, Python ignores the variables that load the guard. It still reads its own site
// directory, so an interpreter that has an editable install of the repository is replaced by a
// small virtual environment, which has the same packages and loads the guard from there.

const (
	describePython = `import json, os, site, sys; print(json.dumps({"executable": os.path.realpath(sys.executable),
"version": "%d.%d" % sys.version_info[:2], "sites": site.getsitepackages(), "isVenv": sys.prefix != sys.base_prefix}))`
	describeTimeout = 10 * time.Second
)

// isolatedPython matches a path to an interpreter, with the flag that isolates it.
var isolatedPython = text.Pattern(`(?:^|[\s;&|(])("?[~$/][^\s;&|()"']*/python[\d.]*"?)(?: +-\w+)* +-[a-zA-Z]*[IE]`)

// interpreter is what describePython prints.
type interpreter struct {
	Executable string
	Version    string
	Sites      []string
	IsVenv     bool
}

// guardPythonsOnPath replaces those that the commands find by name, if the commit is a Python project.
func (c *Checkout) guardPythonsOnPath(ctx context.Context, tracked map[string]pathKind) error {
	isProject := false
	for path := range tracked {
		isProject = isProject || isPythonManifest(path)
	}
	if !isProject {
		return nil
	}
	var bins []string
	for _, name := range []string{"python", "python3"} {
		guarded, err := c.guardPython(ctx, c.lookPath(name))
		if err != nil {
			return err
		}
		if guarded != "" {
			bins = append(bins, filepath.Dir(guarded))
		}
	}
	for _, bin := range bins {
		c.env = prepend(c.env, "PATH", bin)
	}
	return nil
}

func (c *Checkout) lookPath(name string) string {
	for _, dir := range filepath.SplitList(c.env.Get("PATH")) {
		if path := filepath.Join(dir, name); filepath.IsAbs(dir) && unix.Access(path, unix.X_OK) == nil {
			return path
		}
	}
	return ""
}

// guardNamedPythons replaces those that a command names by their path, and isolates.
func (c *Checkout) guardNamedPythons(ctx context.Context, line string) (string, error) {
	for _, match := range slices.Backward(isolatedPython().FindAllStringSubmatchIndex(line, -1)) {
		start := match[2]
		end := match[3]
		path := os.Expand(strings.Trim(line[start:end], `"`), c.env.Get)
		if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
			path = filepath.Join(config.Home(), rest)
		}
		guarded, err := c.guardPython(ctx, path)
		if err != nil {
			return "", err
		}
		if guarded != "" {
			line = line[:start] + text.Command([]string{guarded}) + line[end:]
		}
	}
	return line, nil
}

// guardPython gives the program to run in place of an interpreter, or nothing if that needs none.
func (c *Checkout) guardPython(ctx context.Context, program string) (string, error) {
	if _, isOwn := within(c.store.dir, program); isOwn || !filepath.IsAbs(program) {
		return "", nil
	}
	python := c.describe(ctx, program)
	if !c.hasEditableInstall(python.Sites) {
		return "", context.Cause(ctx)
	}
	guard := c.store.file("python")
	dir := filepath.Join(guard, "env-"+shortHash(program))
	guarded := filepath.Join(dir, "bin", filepath.Base(program))
	if files.Exists(guarded) {
		return guarded, nil
	}
	settings := fmt.Sprintf("home = %s\ninclude-system-site-packages = %t\n", filepath.Dir(python.Executable), !python.IsVenv)
	if err := writeFile(filepath.Join(dir, venvMark), settings); err != nil {
		return "", err
	}
	var start strings.Builder
	for _, site := range python.Sites {
		fmt.Fprintf(&start, "import site; site.addsitedir(%+q)\n", site)
	}
	fmt.Fprintf(&start, "import sys; sys.path.insert(0, %+q)\n", guard)
	if err := writeFile(filepath.Join(dir, "lib", "python"+python.Version, "site-packages", "parley.pth"), start.String()); err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Dir(guarded), 0o777); err != nil {
		return "", err
	}
	versioned := filepath.Join(dir, "bin", "python"+python.Version)
	for _, link := range slices.Compact([]string{versioned, guarded}) {
		if err := os.Symlink(python.Executable, link); err != nil {
			return "", err
		}
	}
	return guarded, nil
}

// describe gives the zero interpreter for a program that does not run as Python 3.
func (c *Checkout) describe(ctx context.Context, program string) interpreter {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-I", "-B", "-c", describePython)
	cmd.Dir = c.Root() // pyenv goes by the directory.
	cmd.Env = c.env.With("PWD", c.Root())
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	var python interpreter
	if err != nil || json.Unmarshal(output, &python) != nil {
		return interpreter{}
	}
	return python
}
