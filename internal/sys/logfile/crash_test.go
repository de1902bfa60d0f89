package logfile

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestACrashIsAppendedToTheLog(t *testing.T) {
	const envLog = "PARLEY_TEST_CRASH_LOG"
	if path := os.Getenv(envLog); path != "" {
		File(path).CaptureCrashes()
		go func() { panic("on purpose") }()
		select {}
	}

	log := File(filepath.Join(t.TempDir(), "logs", "hub.log"))
	if _, err := log.Write([]byte("earlier\n")); err != nil {
		t.Fatal(err)
	}
	crasher := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	crasher.Env = append(os.Environ(), envLog+"="+string(log))
	if err := crasher.Run(); err == nil {
		t.Fatal("the process did not crash")
	}
	lines, err := log.Lines()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(lines, "earlier") || !slices.Contains(lines, "panic: on purpose") {
		t.Fatalf("the log is %q", lines)
	}
}
