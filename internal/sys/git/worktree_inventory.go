package git

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
)

// inventory is what a removal has to find out while the worktree is still whole. It is stored
// before anything is moved, so that a later attempt judges what is left in the same way.
// By the zero inventory, none of the user's files is spare.
type inventory struct {
	// Path and Admin are where the two directories were, without symlinks.
	Path  string `json:"path"`
	Admin string `json:"admin"`
	// Commits outlast the worktree, by a ref or in the trash.
	Commits []string `json:"commits"`
	// Rebuildable has the dependency and cache directories that git ignores.
	Rebuildable map[string]deps.Layout `json:"rebuildable"`
	// SpareAdminFiles are in the adminDir, and have their content somewhere else too.
	SpareAdminFiles []string `json:"spare_admin_files"`
}

func (e trashEntry) storeInventory(inv inventory) error {
	encoded, err := json.Marshal(inv)
	if err != nil {
		return err
	}
	return e.writeFile(entryInventory, func(file *os.File) error {
		_, err := file.Write(encoded)
		return err
	})
}

func (e trashEntry) inventory() inventory {
	var inv inventory
	if err := json.Unmarshal([]byte(readLine(e.file(entryInventory))), &inv); err != nil {
		return inventory{}
	}
	return inv
}

// writeFile makes one of the entry's files, which is whole if it is there at all.
func (e trashEntry) writeFile(name string, write func(*os.File) error) error {
	if err := os.MkdirAll(e.file(entryScratch), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(e.file(entryScratch), "")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	return os.Rename(file.Name(), e.file(name))
}

// takeInventory also puts in the trash the commits and staged files that only the worktree reaches.
func (w Worktree) takeInventory(ctx context.Context, entry trashEntry, state worktreeState, admin adminDir) (inventory, error) {
	inv := inventory{Path: realPath(w.Path), Admin: realPath(string(admin))}
	neverHadFiles := state == stateEmpty || state == stateAbsent && admin.isUnfinished()
	if neverHadFiles {
		inv.SpareAdminFiles = w.copiedAdminFiles(admin)
		return inv, nil
	}
	history, err := w.readHistory(ctx, admin)
	if err != nil {
		return inventory{}, err
	}
	if err := w.keepUnreachable(ctx, entry, admin, history); err != nil {
		return inventory{}, err
	}
	inv.Commits = history.snapshots
	inv.SpareAdminFiles = w.copiedAdminFiles(admin)
	if history.hasMessage(readLine(admin.file(messageFile))) {
		inv.SpareAdminFiles = append(inv.SpareAdminFiles, messageFile)
	}
	if state == stateAbsent {
		return inv, nil
	}
	inv.Rebuildable, err = w.withGitDir(admin, w.Path).rebuildableDirs(ctx)
	return inv, err
}

// copiedAdminFiles lists the keys and settings that are as the worktree was given them.
func (w Worktree) copiedAdminFiles(admin adminDir) []string {
	var copied []string
	for _, name := range []string{"config.worktree", "info/sparse-checkout"} {
		if sameContent(admin.file(name), filepath.Join(w.Common, name)) {
			copied = append(copied, name)
		}
	}
	given := strings.Fields(readLine(admin.file(keyChecksumsFile)))
	for _, key := range cryptKeysIn(string(admin)) {
		name := path.Join(cryptKeysDir, key.name())
		if slices.Contains(given, checksum(string(key))) || sameContent(string(key), filepath.Join(w.Common, name)) {
			copied = append(copied, name)
		}
	}
	return copied
}
