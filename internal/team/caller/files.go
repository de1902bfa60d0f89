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

	const hint = "give the text itself, or give - for the file and pipe it in, so that your own rules decide: cat FILE | parley …"
	if secret.IsSuggestedByName(inside) || secret.IsSuggestedByName(strings.TrimPrefix(absolute, root)) {
		return nil, fault.New(fault.Refused, "%s is named like a file of keys, so parley does not read it for an agent", path).WithHint(hint)
	}
	if p.mayBeDenied(absolute, resolved) {
		return nil, fault.New(fault.Refused, "the rules of %s may keep %s from its model, so parley does not read it", p.Host.CLI, path).
			WithHint(hint)
	}
	return os.OpenInRoot(root, inside) // in case a link has been put there since
}

// MayNotRead reports whether a repository's file is one that OpenFile would keep from the caller, for its
// name or its harness's rules. path is from the root of each of the checkouts, of which an empty one is ignored.
func (p Principal) MayNotRead(path string, checkouts ...string) bool {
	var paths []string
	for _, checkout := range checkouts {
		if checkout != "" {
			paths = append(paths, filepath.Join(checkout, path))
		}
	}
	return secret.IsSuggestedByName(path) || p.mayBeDenied(paths...)
}

// mayBeDenied reports whether the harness's own rules may keep a file from its model, under any of its paths.
func (p Principal) mayBeDenied(paths ...string) bool {
	dir := cmp.Or(p.Self.Dir, p.Dir)
	return p.Host.MayDeny(harness.Reading{Paths: paths, Dir: dir, MainCheckout: git.Identify(dir).Path()})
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
