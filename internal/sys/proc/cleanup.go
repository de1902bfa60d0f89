package proc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
)

// cleanupArg is the argument with which the guard runs parley. Like cleanupPlan, it must stay
// the same between versions, because the binary may be upgraded while a guard waits.
const cleanupArg = "__cleanup"

// cleanupPlan is what a process would leave behind if it were killed now.
type cleanupPlan struct {
	Families []familySnapshot
	Dirs     [][]byte // not strings, because JSON would alter a path that is not UTF-8
}

// HandleCleanup must be the first call in main. If a guard started this process, it cleans up
// after the parley that died, and exits. Otherwise it turns the guard on, and returns. A
// program that never calls it, such as a test binary, has no guard and is never run by one.
func HandleCleanup() {
	if !slices.Equal(os.Args[1:], []string{cleanupArg}) {
		processGuard.enable()
		return
	}
	if err := cleanUp(os.Stdin); err != nil {
		fmt.Fprintln(os.Stderr, "parley:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// cleanUp ends the processes first, so that none of them writes to a directory again.
func cleanUp(input io.Reader) error {
	var plan cleanupPlan
	if err := json.NewDecoder(input).Decode(&plan); err != nil {
		return fmt.Errorf("cannot read the clean-up plan: %w", err)
	}
	for _, snapshot := range plan.Families {
		snapshot.restore().kill()
	}
	for _, dir := range plan.Dirs {
		removeTree(string(dir))
	}
	return nil
}

// waitForCleanups gives the guard of any parley that was just killed time to finish.
func waitForCleanups() {
	guards := slices.DeleteFunc(processes(), func(p Process) bool { return !p.isCleaningUp() })
	// A guard that takes longer than this is past its processes, and is removing files.
	_, _ = waitUntilGone(context.Background(), guards, killTimeout)
}
