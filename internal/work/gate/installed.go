package gate

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/deps"
)

var errInstalledCopy = errors.New("a copy of your working tree; install it with pip install -e")

// withoutInstalledCopies leaves out of a site-packages directory what pip install . has put
// there, which is the user's files as they were, and not the commit's.
func (m *mirror) withoutInstalledCopies(dir string, names []string) []string {
	if filepath.Base(dir) != "site-packages" {
		return names
	}
	copies := map[string]bool{}
	for _, name := range names {
		distribution := filepath.Join(dir, name)
		if !strings.HasSuffix(name, ".dist-info") || !m.isInstalledCopy(distribution) {
			continue
		}
		m.note(distribution, errInstalledCopy)
		for path := range deps.Recorded(distribution) {
			top, _, _ := strings.Cut(path, "/")
			copies[top] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return copies[name] })
}

// isInstalledCopy reads the record of a distribution's origin that PEP 610 defines.
func (m *mirror) isInstalledCopy(distribution string) bool {
	content, err := os.ReadFile(filepath.Join(distribution, "direct_url.json"))
	if err != nil {
		return false
	}
	var origin struct {
		URL string
		Dir *struct{ Editable bool } `json:"dir_info"`
	}
	if err := json.Unmarshal(content, &origin); err != nil || origin.Dir == nil || origin.Dir.Editable {
		return false
	}
	source, err := url.Parse(origin.URL)
	if err != nil {
		return false
	}
	_, isUsers := m.redirect.path(source.Path)
	return isUsers
}
