package caller

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/secret"
)

// OpenFile opens a file for a command that an agent may run without asking, and so outside
// its sandbox. An agent gets only what is in its workspace or the temporary directory, and
// nothing that its harness's own rules may keep from it.
func (p Principal) OpenFile(path string) (*os.File, error) {
	if !p.InAgent() {
		return os.Open(path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil, err
	}
	root, inside, isAllowed := p.allowedRootOf(resolved)
	if !isAllowed {
		return nil, fault.New(fault.Refused, "%s is outside this agent's workspace and the temporary directory", path).
			WithHint("name the file in your message, and let its reader open it")
	}

	if config.IsInDataDir(resolved) { // A workspace may be the home directory.
		return nil, fault.New(fault.Refused, "%s is in parley's data directory, so parley does not read it for an agent", path)
	}

	const hint = "give the text itself, or pipe the file in, so that your own rules decide: cat FILE | parley … --body-file -"
	if secret.IsSuggestedByName(inside) || secret.IsSuggestedByName(strings.TrimPrefix(absolute, root)) {
		return nil, fault.New(fault.Refused, "%s is named like a file of keys, so parley does not read it for an agent", path).WithHint(hint)
	}
	dir := cmp.Or(p.Self.Dir, p.Dir)
	if p.Host.MayDeny(harness.Reading{Paths: []string{absolute, resolved}, Dir: dir, MainCheckout: git.Identify(dir).Path()}) {
		return nil, fault.New(fault.Refused, "the rules of %s may keep %s from its model, so parley does not read it", p.Host.CLI, path).
			WithHint(hint)
	}
	return os.OpenInRoot(root, inside) // in case a link has been put there since
}

// allowedRootOf gives the workspace or temporary directory that holds a file, and the path from there.
func (p Principal) allowedRootOf(file string) (root, inside string, found bool) {
	for _, allowed := range []string{p.Workspace, os.TempDir(), "/tmp"} {
		root, err := filepath.EvalSymlinks(allowed)
		if err != nil {
			continue
		}
		if inside, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(inside) {
			return root, inside, true
		}
	}
	return "", "", false
}
