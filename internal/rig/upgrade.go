package rig

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/parley/parley/internal/sys/hub"
)

const (
	// OldParley is the name, on a box's PATH, of the release whose hubs have format 1.
	OldParley = "parley-format-1"
	// oldCommit is the source of that release.
	oldCommit = "108d591c6ad385313f333f4f62720f03f35c6773"
)

// InstallOldParley builds the release from git's history into the user's cache, once. Without
// that history it does nothing, and BeforeUpgrade skips its test.
func InstallOldParley(tools string) error {
	hasHistory := exec.Command("git", "cat-file", "-e", oldCommit).Run() == nil
	if !hasHistory {
		return nil
	}
	dir, err := cached("parley-"+oldCommit, buildOldParley)
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join(dir, "parley"), filepath.Join(tools, OldParley))
}

func buildOldParley(dir string) error {
	// In a subdirectory, git archive would take only that subdirectory.
	const script = `git -C "$(git rev-parse --show-toplevel)" archive --output "$1/source.tar" "$2"
		mkdir "$1/source"
		cd "$1/source"
		tar -xf ../source.tar
		CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -buildvcs=false -o ../parley ./cmd/parley
		cd ..
		rm -r source source.tar`
	if out, err := exec.Command("sh", "-ec", script, "sh", dir, oldCommit).CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", OldParley, err, out)
	}
	return nil
}

// BeforeUpgrade installs the old release as the box's parley.
func (b *Box) BeforeUpgrade() *Box {
	b.T.Helper()
	if !b.Exists(filepath.Join(Tools(), OldParley)) {
		Skip(b.T, "it needs commit "+oldCommit+"; run it in a clone with the whole history")
	}
	b.installParley(OldParley)
	return b
}

// Upgrade replaces the box's parley with the one under test. It does not touch the hub, or
// any process that is running.
func (b *Box) Upgrade() {
	b.T.Helper()
	b.installParley("parley")
}

// installParley renames a copy of one of the tools into place, as an installer would.
func (b *Box) installParley(tool string) {
	b.T.Helper()
	path := b.Path("~/../bin/parley")
	b.Run("cp", filepath.Join(Tools(), tool), path+".new")
	Must(b.T, os.Rename(path+".new", path))
}

// Database opens the hub's database directly. Unlike SQL, it never migrates the hub.
func (b *Box) Database() *sql.DB {
	b.T.Helper()
	driver := "pgx"
	source := b.Hub
	if !hub.IsURL(b.Hub) {
		driver = "sqlite"
		source = "file:" + filepath.Join(b.Hub, "hub.db") + "?_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, source)
	Must(b.T, err)
	b.T.Cleanup(func() { db.Close() })
	return db
}
