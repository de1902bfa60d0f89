package caller

import (
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
)

// OpenFile opens a file for a command that an agent may run without asking, and so outside
// its sandbox. An agent gets only what is in its repository or the temporary directory.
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
	for _, allowed := range []string{p.Repository, os.TempDir(), "/tmp"} {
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
