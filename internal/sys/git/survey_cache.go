package git

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// surveyRetention is how long an entry that has not changed is kept.
const surveyRetention = 7 * 24 * time.Hour

// surveyCache is a directory with a file for each worktree. An entry holds what it depends on, and
// is checked before each use, so a write that fails or is lost costs only time.
type surveyCache string

// surveyEntry is what was last found out about a worktree.
type surveyEntry struct {
	Checkout   checkoutState
	Compared   comparedCommits
	Comparison *Comparison
}

func (c surveyCache) file(w Worktree) string {
	return filepath.Join(string(c), fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(w.Common+"\x00"+w.Path+"\x00"+w.ID))))
}

func (c surveyCache) load(w Worktree) surveyEntry {
	var entry surveyEntry
	encoded, err := os.ReadFile(c.file(w))
	if err != nil || json.Unmarshal(encoded, &entry) != nil {
		return surveyEntry{}
	}
	return entry
}

func (c surveyCache) store(w Worktree, entry surveyEntry) {
	encoded, err := json.Marshal(entry)
	if err != nil || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	if !exists(c.file(w)) {
		c.removeOld()
	}
	temporary, err := os.CreateTemp(string(c), "")
	if err != nil {
		return
	}
	defer os.Remove(temporary.Name())
	_, writeErr := temporary.Write(encoded)
	closeErr := temporary.Close()
	if writeErr == nil && closeErr == nil {
		_ = os.Rename(temporary.Name(), c.file(w)) // The next survey tries again.
	}
}

func (c surveyCache) removeOld() {
	entries, _ := os.ReadDir(string(c)) // What cannot be listed stays.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > surveyRetention {
			os.Remove(filepath.Join(string(c), entry.Name()))
		}
	}
}
