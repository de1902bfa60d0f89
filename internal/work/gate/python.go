package gate

import (
	_ "embed" // for the Python sources
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

const (
	// envUserBase holds the PYTHONUSERBASE that the user has.
	envUserBase = "PARLEY_PYTHONUSERBASE"
	// maxPythonMinor is past the newest Python 3, each of which has its own site directory.
	maxPythonMinor = 30
)

// pythonGuard redirects an editable install in an interpreter that cannot be copied: the
// system's, conda's or pyenv's.
//
//go:embed sitecustomize.py
var pythonGuard string

//go:embed usersite.py
var pythonUserSite string

// withPythonGuard has Python load the guard by two ways, since commands often set PYTHONPATH.
func (c *Checkout) withPythonGuard(env proc.Env, user userTrees) (proc.Env, error) {
	dir := c.store.file("python")
	// It may hold compiled code from a run with other trees.
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	roots := slices.Clone(user.roots)
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) })
	for name, content := range map[string]string{
		"sitecustomize.py": pythonGuard,
		"trees.txt":        strings.Join(append([]string{c.Root()}, roots...), "\n"),
		"user/lib/python/site-packages/parley_usersite.py": pythonUserSite,
		"user/lib/python/site-packages/parley.pth":         "import parley_usersite\n",
	} {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return nil, err
		}
	}
	for minor := range maxPythonMinor {
		if err := os.Symlink("python", filepath.Join(dir, fmt.Sprintf("user/lib/python3.%d", minor))); err != nil {
			return nil, err
		}
	}
	if isNested := env.Get(envHeld) != ""; !isNested {
		env = env.With(envUserBase, env.Get("PYTHONUSERBASE"))
	}
	return prepend(env.With("PYTHONUSERBASE", filepath.Join(dir, "user")), "PYTHONPATH", dir), nil
}
