package rig

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// Skip skips a test that the machine cannot run. In CI that is a failure.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	fmt.Fprintf(os.Stderr, "skipped %s: %s\n", t.Name(), why)
	t.SkipNow()
}

// Need skips a test unless a program is installed.
func Need(t testing.TB, program, debianPackage string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		Skip(t, "it needs "+program+"; install "+debianPackage)
	}
}

// Eventually waits for a condition, and fails the test if it never holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	start := time.Now()
	for !condition() {
		waited := time.Since(start)
		if waited > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(min(time.Millisecond+waited/10, 100*time.Millisecond))
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Source reads a file of the repository.
func Source(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Contains fails the test unless s holds each of the phrases, none of which may be empty.
func Contains(t testing.TB, s string, phrases ...string) {
	t.Helper()
	if len(phrases) == 0 || slices.Contains(phrases, "") {
		t.Fatal("the expected text is empty, so anything would match it")
	}
	for _, phrase := range phrases {
		if !strings.Contains(s, phrase) {
			t.Fatalf("want %q in:\n%.5000s", phrase, s)
		}
	}
}
