package unit

import (
	"os"
	"path/filepath"

	"github.com/parley/parley/internal/fault"
)

// OpenFile opens a file for a verb that an agent may run unasked, and so outside
// its sandbox. An agent gets only what is in its workspace or the temporary directory.
func (c Caller) OpenFile(path string) (*os.File, error) {
	if !c.InAgent() {
		return os.Open(path)
	}
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return nil, err
	}
	for _, root := range []string{c.Workspace(), os.TempDir(), "/tmp"} {
		root, _ = filepath.EvalSymlinks(root)
		if inside, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(inside) {
			return os.OpenInRoot(root, inside) // in case a link has been put there since
		}
	}
	return nil, fault.New(fault.Refused, "%s is outside this agent's workspace and the temporary directory", path).
		WithHint("name the file in your message, and let its reader open it")
}
