package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const (
	// programTime is how long a program has to print its version, or a shell to log in.
	programTime = 15 * time.Second
	oldestTmux  = "3.3"
)

var errNoAnswer = errors.New("it did not answer within " + programTime.String())

// output runs a program with no input, and gives the end of its standard output.
func output(ctx context.Context, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, programTime)
	defer cancel()
	printed := &proc.Tail{Limit: 64 << 10}
	complaints := &proc.Tail{Limit: 300}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout = printed
	cmd.Stderr = complaints
	err := proc.Run(cmd)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = errNoAnswer
	case complaints.String() != "":
		err = fmt.Errorf("%w: %s", err, text.Line(complaints.String(), 300))
	}
	return printed.String(), err
}

// loginOutput runs a script in a login shell, and gives the end of its standard output.
// It ends nothing but the shell: a profile may start a tmux server or an ssh-agent that
// the user goes on to rely on. Those may keep the output open, so that is not a pipe.
func loginOutput(ctx context.Context, shell, script string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, programTime)
	defer cancel()
	file, err := os.CreateTemp("", "parley-doctor")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	cmd := exec.CommandContext(ctx, shell, "-l", "-c", script)
	cmd.Stdout = file
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // It gets no terminal to ask at.
	runErr := cmd.Run()
	if runErr != nil && ctx.Err() != nil {
		runErr = errNoAnswer
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	printed := &proc.Tail{Limit: 64 << 10}
	if _, err := io.Copy(printed, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return "", err
	}
	return printed.String(), runErr
}

// versionIn finds the first version number in a program's output.
func versionIn(printed string) string {
	return regexp.MustCompile(`\d+(\.\d+)+`).FindString(printed)
}

func compareVersions(a, b string) int {
	numbers := func(version string) (all []int) {
		for part := range strings.SplitSeq(version, ".") {
			n, _ := strconv.Atoi(part) // versionIn gives only digits.
			all = append(all, n)
		}
		return all
	}
	return slices.Compare(numbers(a), numbers(b))
}

func checkVersion(ctx context.Context, h harness.Harness) Finding {
	finding := Finding{Name: h.Name + " version", Status: Note}
	if _, err := h.Locate(h.Program); err != nil {
		finding.Detail = "there is no " + h.Program + " on the PATH"
		return finding
	}
	printed, err := output(ctx, h.Program, "--version")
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
		return []Finding{{Name: "tmux", Status: Note, Detail: "it is not installed, so agents can be spawned only inside herdr", Fix: "install tmux"}}
	}
	printed, err := output(ctx, "tmux", "-V")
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

// loginShells are the user's: the one in SHELL, and the one in the password file, which
// is the one that Codex takes.
func loginShells() []string {
	shells := []string{os.Getenv("SHELL")}
	users, _ := os.ReadFile("/etc/passwd") // A directory service may hold the user instead.
	for line := range strings.Lines(string(users)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) {
			shells = append(shells, fields[6])
			break
		}
	}
	shells = slices.DeleteFunc(shells, func(shell string) bool {
		return !slices.Contains([]string{"sh", "dash", "bash", "zsh", "ksh", "fish"}, filepath.Base(shell))
	})
	if len(shells) == 0 {
		return []string{"/bin/sh"}
	}
	return slices.Compact(shells)
}

// checkLoginShell looks for this binary as a login shell would, since a profile may set
// the PATH anew. A failure is a problem only if isUsed says that an agent uses one.
func checkLoginShell(ctx context.Context, isUsed func() bool) []Finding {
	program, err := Program()
	if err != nil {
		return []Finding{problem("login shell", err)}
	}
	// The marks set the answer apart from whatever a profile prints.
	const script = `exec /bin/sh -c 'echo "<parley>$(command -v parley)</parley>"'`
	for _, shell := range loginShells() {
		printed, err := loginOutput(ctx, shell, script)
		_, rest, _ := strings.Cut(printed, "<parley>")
		found, _, answered := strings.Cut(rest, "</parley>")
		finding := Finding{Name: "login shell", Status: Note, Fix: "put " + filepath.Dir(program) + " first on the PATH in that shell's login profile"}
		switch {
		case !answered:
			finding.Detail = shell + " -l did not run a command"
			if err != nil {
				finding.Detail += ": " + err.Error()
			}
			finding.Fix = "have its profile neither wait nor start another program when there is no terminal"
		case found == "":
			finding.Detail = shell + " -l does not find parley"
		case !sameFile(found, program):
			finding.Detail = shell + " -l finds another parley, " + text.Line(found, 300)
		default:
			continue
		}
		if isUsed() {
			finding.Status = Problem
			finding.Detail += "; Codex runs its commands in a login shell"
		}
		return []Finding{finding}
	}
	return []Finding{{Name: "login shell", Status: OK, Detail: "it finds " + program}}
}
