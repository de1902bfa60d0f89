package setup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const (
	// programTimeout is how long a program has to print its version, or a shell to log in.
	programTimeout = 15 * time.Second
	// maxOutput is how much of the end of a program's output is kept, in bytes.
	maxOutput  = 64 << 10
	oldestTmux = "3.3"
)

var errNoAnswer = errors.New("it did not answer within " + programTimeout.String())

// programOutput runs a program with no input, and returns the end of its standard output.
func programOutput(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	stdout := &proc.Tail{Limit: maxOutput}
	stderr := &proc.Tail{Limit: 300}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	err := proc.Run(cmd)
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", errNoAnswer
	case stderr.String() != "":
		return "", fmt.Errorf("%w: %s", err, text.Line(stderr.String(), 300))
	default:
		return "", err
	}
}

// versionIn finds the first version number in a program's output.
func versionIn(printed string) string {
	return regexp.MustCompile(`\d+(\.\d+)+`).FindString(printed)
}

func compareVersions(a, b string) int {
	return slices.Compare(versionNumbers(a), versionNumbers(b))
}

func versionNumbers(version string) []int {
	var numbers []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // versionIn returns only digits and dots.
		numbers = append(numbers, number)
	}
	return numbers
}

func checkVersion(ctx context.Context, h harness.Harness) Finding {
	finding := Finding{Name: h.Name + " version", Status: Note}
	if _, err := h.Locate(h.Program); err != nil {
		finding.Detail = "there is no " + h.Program + " on the PATH"
		return finding
	}
	printed, err := programOutput(ctx, h.Program, "--version")
	version := versionIn(printed)
	tested := "tested with " + h.Tested.Oldest + " to " + h.Tested.Newest
	switch {
	case errors.Is(err, errNoAnswer):
		finding.Detail = "unknown: " + err.Error()
	case err != nil:
		finding.Status = Problem
		finding.Detail = h.Program + " --version failed: " + err.Error()
		finding.Fix = "install it again: " + h.Install
	case version == "":
		finding.Detail = "unknown: it printed " + strconv.Quote(text.Line(printed, 100))
	case h.Tested == harness.Versions{}:
		finding.Detail = version + "; no version has been tested"
	case compareVersions(version, h.Tested.Oldest) < 0:
		finding.Detail = version + " is older than any tested; " + tested
		finding.Fix = h.Install
	case compareVersions(version, h.Tested.Newest) > 0:
		finding.Detail = version + " is newer than any tested; " + tested
	default:
		finding.Status = OK
		finding.Detail = version + "; " + tested
	}
	return finding
}

func checkTmux(ctx context.Context) []Finding {
	if _, err := exec.LookPath("tmux"); err != nil {
		return []Finding{{
			Name:   "tmux",
			Status: Note,
			Detail: "it is not installed, so agents can be spawned only inside herdr",
			Fix:    "install tmux",
		}}
	}
	printed, err := programOutput(ctx, "tmux", "-V")
	version := versionIn(printed)
	finding := Finding{Name: "tmux", Status: OK, Detail: text.Line(strings.TrimPrefix(printed, "tmux "), 100)}
	switch {
	case err != nil:
		finding.Status = Problem
		finding.Detail = "tmux -V failed: " + err.Error()
		finding.Fix = "install tmux again"
	case version == "":
		finding.Status = Note
		finding.Detail += " has no version number; parley needs " + oldestTmux
	case compareVersions(version, oldestTmux) < 0:
		finding.Status = Problem
		finding.Detail += " is too old to spawn and wake agents in"
		finding.Fix = "install tmux " + oldestTmux + " or later"
	}
	return []Finding{finding}
}
