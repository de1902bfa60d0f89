package proc

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheMachineIDBelongsToTheHome(t *testing.T) {
	home := t.TempDir()
	first, _ := startChild(t, home)
	second, _ := startChild(t, home)
	machine := first.parse().place.machine
	if machine == "" || machine != second.parse().place.machine || machine == here().machine {
		t.Fatalf("one home gave %q and %q, and another gave %q", first, second, Self())
	}
}

func TestAProcessWithNoMachineIDIsKnownByItsPID(t *testing.T) {
	id, cmd := startChild(t, os.DevNull)
	parsed := id.parse()
	if parsed.place.machine != "" || parsed.lock != 0 || id.Liveness() != Running {
		t.Fatalf("%q has the liveness %v", id, id.Liveness())
	}
	killAndAwaitGone(t, id, cmd)
}

func TestOnlyDraftsOfTheMachineFileAreRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "machine-id")
	if err := createMachineFile(path); err != nil {
		t.Fatal(err)
	}
	if err := createMachineFile(path); err == nil {
		t.Error("the machine file was replaced")
	}
	for _, suffix := range []string{".bak", "." + rand.Text()} {
		if err := os.WriteFile(path+suffix, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	removeMachineDrafts(path)
	left, err := filepath.Glob(path + "*")
	if err != nil || !slices.Equal(left, []string{path, path + ".bak"}) {
		t.Fatalf("left %q; error %v", left, err)
	}
}
