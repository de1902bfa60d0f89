package caller

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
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
	if err := p.requireReadable(path, harness.Reading{Paths: []string{absolute, resolved}, Dir: cmp.Or(p.Self.Dir, p.Dir)}); err != nil {
		return nil, err
	}
	for _, allowed := range []string{p.Workspace, os.TempDir(), "/tmp"} {
		root, err := filepath.EvalSymlinks(allowed)
		if err != nil {
			continue
		}
		if inside, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(inside) {
			return os.OpenInRoot(root, inside) // in case a link has been put there since
		}
	}
	return nil, fault.New(fault.Refused, "%s is outside this agent's workspace and the temporary directory", path).
		WithHint("name the file in your message, and let its reader open it")
}

func (p Principal) requireReadable(path string, reading harness.Reading) error {
	const hint = "give the text itself, or pipe the file in, so that your own rules decide: cat FILE | parley … --body-file -"
	looksSecret := func(file string) bool { return secret.IsSuggestedByName(strings.TrimPrefix(file, p.Workspace)) }
	if slices.ContainsFunc(reading.Paths, looksSecret) {
		return fault.New(fault.Refused, "%s is named like a file of keys, so parley does not read it for an agent", path).WithHint(hint)
	}
	if p.Host.MayDeny(reading) {
		return fault.New(fault.Refused, "the rules of %s may keep %s from its model, so parley does not read it", p.Host.CLI, path).WithHint(hint)
	}
	return nil
}
