package rig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// crashReport matches what a Go program prints when it panics, meets a fatal error, runs
// out of memory or has a data race. The exit status cannot show these: Go exits 2, as
// parley does for a usage error, and a hook exits 0 after a panic.
var crashReport = regexp.MustCompile(
	`panic: |fatal error: |runtime: out of memory|goroutine \d+ [^\n]*\[running|WARNING: DATA RACE`)

// WantNoCrash fails the test if a program's output reports a crash. A box checks its own
// commands, so a test needs this only for output that it has redirected. It may be called
// from any goroutine.
func WantNoCrash(t testing.TB, program, output string) {
	t.Helper()
	if match := crashReport.FindStringIndex(output); match != nil {
		const lead = 300
		t.Errorf("%.300s crashed:\n%.5000s", program, output[max(0, match[0]-lead):])
	}
}

// checkStderr looks for a crash among the programs that Command has prepared.
func (b *Box) checkStderr() {
	Must(b.T, b.stderr.Close())
	output, err := os.ReadFile(b.stderr.Name())
	Must(b.T, err)
	WantNoCrash(b.T, "a background program", string(output))
}

// checkLogs looks for a crash of the supervisor or of a hook, whose stderr no test sees.
func (b *Box) checkLogs() {
	logs, _ := filepath.Glob(b.Path("~/.local/share/parley/logs/*")) // The pattern is well formed.
	for _, path := range logs {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It has just been set aside.
		}
		Must(b.T, err)
		WantNoCrash(b.T, "the supervisor or a hook", string(content))
	}
}
