package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// release builds both ways of installing, beside the tools: an archive, and a build
// of a clone. It runs before the seal, because Go needs the user's caches.
func release(tools string) error {
	out, err := exec.Command("sh", "-ec", `
		cd ..
		scripts/dist "$0/archive" v9.9.9 "$1"
		git init -q "$0/origin"
		git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - | tar -xC "$0/origin"
		git -C "$0/origin" add -A
		git -C "$0/origin" -c user.name=Test -c user.email=test@example.org -c commit.gpgSign=false commit -qm release
		git clone -q "file://$0/origin" "$0/clone"
		GOFLAGS=-trimpath make -C "$0/clone" install PREFIX="$0/built"`,
		filepath.Join(filepath.Dir(tools), "release"), runtime.GOOS+"/"+runtime.GOARCH).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func TestInstalling(t *testing.T) {
	if !*install {
		t.Skip("make test runs this, with -install")
	}
	b := rig.NewBox(t)
	built := filepath.Join(rig.Tools(), "..", "release")
	b.In(built+"/archive").Run("sh", "-ec", "sha256sum -c checksums.txt; mkdir ~/.local; tar -xzf parley_v9.9.9_*.tar.gz -C ~/.local")
	rig.Contains(t, b.Run(b.Path("~/.local/bin/parley"), "--version"), "v9.9.9")
	rig.Contains(t, b.Read("~/.local/share/man/man1/parley-mail-send.1"), "Store a message")
	rig.Contains(t, b.Read("~/.local/share/bash-completion/completions/parley"), "__start_parley")
	b.Write("demo.sh", rig.Source(t, "../examples/demo.sh"))
	for _, bin := range []string{b.Path("~/.local/bin"), built + "/built/bin"} {
		b.Run("test", "-x", bin+"/parley")
		rig.Contains(t, b.With("PATH="+bin+":"+rig.Tools()).Run("./demo.sh"), "pruning, as agreed")
	}
}
