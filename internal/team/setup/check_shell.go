package setup

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

const loginShellCheck = "login shell"

// checkLoginShell looks for this binary as a login shell would, since a profile may reset
// the PATH. A failure is a problem only if isUsed says that an agent uses a login shell.
func checkLoginShell(ctx context.Context, isUsed func() bool) []Finding {
	program, err := Program()
	if err != nil {
		return []Finding{problem(loginShellCheck, err)}
	}
	for _, shell := range loginShells() {
		finding := checkShell(ctx, shell, program)
		if finding.Status == OK {
			continue
		}
		if isUsed() {
			finding.Status = Problem
			finding.Detail += "; Codex runs its commands in a login shell"
		}
		return []Finding{finding}
	}
	return []Finding{{Name: loginShellCheck, Status: OK, Detail: "it finds " + program}}
}

// checkShell checks that one shell finds the program after logging in.
func checkShell(ctx context.Context, shell, program string) Finding {
	// The tags set the answer apart from whatever a profile prints.
	const script = `exec /bin/sh -c 'echo "<parley>$(command -v parley)</parley>"'`
	printed, err := loginOutput(ctx, shell, script)
	_, rest, _ := strings.Cut(printed, "<parley>")
	found, _, answered := strings.Cut(rest, "</parley>")

	pathFix := "put " + filepath.Dir(program) + " first on the PATH in that shell's login profile"
	finding := Finding{Name: loginShellCheck, Status: Note}
	switch {
	case !answered:
		finding.Detail = shell + " -l did not run a command"
		if err != nil {
			finding.Detail += ": " + err.Error()
		}
		finding.Fix = "change its login profile so that, with no terminal, it waits for no input and starts no other program"
	case found == "":
		finding.Detail = shell + " -l does not find parley"
		finding.Fix = pathFix
	case !sameFile(found, program):
		finding.Detail = shell + " -l finds another parley, " + text.Line(found, 300)
		finding.Fix = pathFix
	default:
		finding.Status = OK
	}
	return finding
}

// loginShells returns the shell in SHELL and the shell in the password file. Codex uses
// the second.
func loginShells() []string {
	supported := []string{"sh", "dash", "bash", "zsh", "ksh", "fish"}
	var shells []string
	for _, shell := range []string{os.Getenv("SHELL"), passwdShell()} {
		if slices.Contains(supported, filepath.Base(shell)) {
			shells = append(shells, shell)
		}
	}
	if len(shells) == 0 {
		return []string{"/bin/sh"}
	}
	return slices.Compact(shells)
}

// passwdShell returns the user's shell in /etc/passwd, or "" if the user is not there.
func passwdShell() string {
	const (
		uidField   = 2
		shellField = 6
		fieldCount = 7
	)
	users, _ := os.ReadFile("/etc/passwd") // A directory service may hold the user instead.
	for line := range strings.Lines(string(users)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == fieldCount && fields[uidField] == strconv.Itoa(os.Getuid()) {
			return fields[shellField]
		}
	}
	return ""
}

// loginOutput runs a script in a login shell, and returns the end of its standard output.
// It kills nothing but the shell: a profile may start a tmux server or an ssh-agent that
// the user goes on to rely on. Such a process may keep the output open, so the output goes
// to a file and not a pipe.
func loginOutput(ctx context.Context, shell, script string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	file, err := os.CreateTemp("", "parley-doctor")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil { // With no name, it cannot be left behind.
		return "", err
	}
	cmd := exec.CommandContext(ctx, shell, "-l", "-c", script)
	cmd.Stdout = file
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // The shell gets no terminal to prompt on.
	runErr := cmd.Run()
	if runErr != nil && ctx.Err() != nil {
		runErr = errNoAnswer
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	printed := &proc.Tail{Limit: maxOutput}
	if _, err := io.Copy(printed, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return "", err
	}
	return printed.String(), runErr
}
