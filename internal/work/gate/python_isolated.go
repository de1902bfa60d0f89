package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
"version": "%d.%d" % sys.version_info[:2], "release": "%d.%d.%d" % sys.version_info[:3],
"sites": site.getsitepackages(), "isVenv": sys.prefix != sys.base_prefix}))`
	describeTimeout = 10 * time.Second
)

const (
	// pythonPath matches the path to an interpreter in a line for the shell.
	pythonPath = `(?:^|[\s;&|(='"!@\x60])((?:~/|\$|/)(?:(?:\\[ ()]|[^\s;&|()"'=:\x60])*/)python[\d.]*)`
	// quotedPythonPath matches one with a space in it. It also matches a quoted command, which names no file and so is left alone.
	quotedPythonPath = `['"]([$/][^'"]* [^'"]*/python[\d.]*)\\?['"]`
	isolatingFlag    = `(?: +-[XW] +\S+| +-\S+)* +-[a-zA-Z]*[IE]`
)

var (
	pythonProgram        = text.Pattern(`^/[^:]*/python[\d.]*$`)
	namedPython          = text.Pattern(pythonPath + `(?:$|\\"|[\s;&|)'"\x60])`)
	quotedPython         = text.Pattern(quotedPythonPath)
	isolatedPython       = text.Pattern(pythonPath + `(?:\\?['"])?` + isolatingFlag)
	isolatedQuotedPython = text.Pattern(quotedPythonPath + isolatingFlag)

	// proseExtensions are those of files that only mention a command.
	proseExtensions = []string{".md", ".rst", ".txt"}

	errIsolatedPython = errors.New("the commit runs your own Python with -I or -E, which would import your working tree")
)

// interpreter is what describePython prints.
type interpreter struct {
	Executable string
	Version    string
	Release    string
	Sites      []string
	IsVenv     bool
}

// guardPythons deals with those that a command can reach without naming them, if the commit is a Python project.
func (c *Checkout) guardPythons(ctx context.Context, tracked map[string]pathKind) error {
	isProject := false
	for path := range tracked {
		isProject = isProject || isPythonManifest(path)
	}
	if !isProject {
		return nil
	}
	if err := c.refuseIsolatedPythons(ctx); err != nil {
		return err
	}
	if err := c.guardPythonsInVariables(ctx); err != nil {
		return err
	}
	return c.guardPythonsOnPath(ctx)
}

// guardPythonsOnPath replaces those that the commands find by name.
func (c *Checkout) guardPythonsOnPath(ctx context.Context) error {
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

// guardPythonsInVariables replaces those that a variable names, as in PYTHON=/path/to/python.
func (c *Checkout) guardPythonsInVariables(ctx context.Context) error {
	for _, entry := range c.env {
		name, value, _ := strings.Cut(entry, "=")
		if !pythonProgram().MatchString(value) {
			continue
		}
		guarded, err := c.guardPython(ctx, value)
		if err != nil {
			return err
		}
		if guarded != "" {
			c.env = c.env.With(name, guarded)
		}
	}
	return nil
}

// guardNamedPythons replaces the environments and interpreters that a command names by their path.
func (c *Checkout) guardNamedPythons(ctx context.Context, line string) (string, error) {
	redirected, _ := c.toEnvironments.withEscapedSpaces().text([]byte(line))
	guardedLine, err := c.guardMatches(ctx, string(redirected), quotedPython())
	if err != nil {
		return "", err
	}
	guardedLine, err = c.guardMatches(ctx, guardedLine, namedPython())
	if err != nil {
		return "", err
	}
	// A path may be inside any number of quotes, so only one that needs none can take its place.
	if guardedLine != line && text.Shell(c.store.dir) != c.store.dir {
		return "", fmt.Errorf("the command names your Python by its path, which cannot be redirected to %s; "+
			"use a relative path or PATH", c.store.dir)
	}
	return guardedLine, nil
}

// guardMatches replaces the interpreters that a pattern's first group finds in a line.
func (c *Checkout) guardMatches(ctx context.Context, line string, pattern *regexp.Regexp) (string, error) {
	for _, match := range slices.Backward(pattern.FindAllStringSubmatchIndex(line, -1)) {
		start := match[2]
		end := match[3]
		guarded, err := c.guardPython(ctx, c.expand(line[start:end]))
		if err != nil {
			return "", err
		}
		if guarded != "" {
			line = line[:start] + guarded + line[end:]
		}
	}
	return line, nil
}

// expand gives a path as the shell would, or nothing if that depends on a variable that the command sets.
func (c *Checkout) expand(word string) string {
	isKnown := true
	path := os.Expand(strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")").Replace(word), func(name string) string {
		value, isSet := c.env.With("PWD", c.Root()).Lookup(name)
		isKnown = isKnown && isSet
		return value
	})
	if !isKnown {
		return ""
	}
	if rest, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		return filepath.Join(config.Home(), rest)
	}
	return path
}

// refuseIsolatedPythons fails if a committed file, which cannot be edited as a command can, would
// import the user's files. It does not run what the file names.
func (c *Checkout) refuseIsolatedPythons(ctx context.Context) error {
	for _, r := range c.repositories {
		found, err := r.git().Run(ctx, "grep", "-z", "-I", "--no-color", "--no-line-number", "--no-column", "-F", "bin/python")
		var exit *exec.ExitError
		if isNoMatch := errors.As(err, &exit) && exit.ExitCode() == 1; err != nil && !isNoMatch {
			return err
		}
		for row := range strings.SplitSeq(found, "\n") {
			file, line, _ := strings.Cut(row, "\x00")
			if slices.Contains(proseExtensions, filepath.Ext(file)) {
				continue
			}
			matches := slices.Concat(isolatedPython().FindAllStringSubmatch(line, -1), isolatedQuotedPython().FindAllStringSubmatch(line, -1))
			for _, match := range matches {
				program := c.expand(match[1])
				sites := files.Glob(filepath.Dir(filepath.Dir(program)), sitePackages)
				if filepath.IsAbs(program) && c.hasEditableInstall(sites) {
					return fmt.Errorf("%w: %s has %s; use a relative path or PATH", errIsolatedPython, filepath.Join(r.path, file), match[1])
				}
			}
		}
	}
	return nil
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
	if reason := wrongPython(c.Root(), python.Release); reason != "" {
		return guarded, writeRefusal(guarded, program, reason)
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
