package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/proc"
)

// codexReaderSettings close the ways round a reader's sandbox: variables that its shell would
// inherit or be given, and tools that do not run in the sandbox.
var codexReaderSettings = []string{
	`shell_environment_policy.inherit="core"`,
	`shell_environment_policy.include_only=["PATH","HOME","TMPDIR","LANG","LC_*"]`,
	"allow_login_shell=false",
	"features.shell_snapshot=false",
	"features.shell_snapshot_v2=false",
	"features.view_image=false",
	"features.image_generation=false",
	"features.browser_use=false",
	"features.computer_use=false",
	"features.memories=false",
	`web_search="disabled"`,
}

// confine gives the arguments with which a job reads only its directory and the system's
// programs. -s read-only would let it read the whole disk. The sandbox is tried before it is trusted.
func (q codexQuery) confine(ctx context.Context, private []string) ([]string, error) {
	refuse := func(cause error) error {
		return fault.New(fault.Refused, "Codex cannot be confined to the copy: %w", cause).WithHint("name another harness")
	}
	programs, err := q.ownPrograms(ctx)
	if err != nil {
		return nil, refuse(err)
	}
	rules := object{":minimal": "read", q.dir: "read"}
	for _, program := range programs {
		rules[program] = "read"
	}
	for _, dir := range private {
		if isSystemPath(dir) {
			rules[dir] = "deny"
		}
	}
	confined, args, err := q.withProfile(object{"filesystem": rules})
	if err != nil {
		return nil, err
	}
	if err := confined.checkConfined(ctx); err != nil {
		return nil, refuse(err)
	}
	for _, setting := range codexReaderSettings {
		args = append(args, "-c", setting)
	}
	return append(args, "--ignore-rules"), nil // An allow rule would override the sandbox.
}

// isSystemPath reports whether a directory is inside one that :minimal may let be read, as
// /usr/src/app is.
func isSystemPath(dir string) bool {
	return hasAnyPrefix(dir, "/usr/", "/etc/", "/opt/", "/lib/", "/private/")
}

// ownPrograms finds Codex's executable, which starts each command inside the sandbox, and its
// ripgrep. What is on the PATH may be a script or a version manager's shim, so Codex is asked.
func (q codexQuery) ownPrograms(ctx context.Context) ([]string, error) {
	reader := q.withOverrides(`default_permissions=":read-only"`, `shell_environment_policy.inherit="core"`)
	printed, err := reader.sandboxed(ctx, `readlink "$(command -v apply_patch)"; command -v rg; true`)
	if err != nil {
		return nil, err
	}
	var programs []string
	for line := range strings.Lines(printed) {
		if program, err := filepath.EvalSymlinks(strings.TrimSpace(line)); err == nil && filepath.IsAbs(program) {
			programs = append(programs, program)
		}
	}
	return programs, nil
}

// checkConfined runs a command that must read the job's directory, and must neither write
// there nor read a file elsewhere.
func (q codexQuery) checkConfined(ctx context.Context) error {
	elsewhere, remove, err := proc.TempDir("parley-probe-")
	if err != nil {
		return err
	}
	defer remove()
	outside := filepath.Join(elsewhere, "file")
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		return err
	}
	const probe = `fail() { echo "its sandbox $1" >&2; exit 1; }
		test -r "$1" || fail "cannot read the copy"
		test ! -w "$1" || fail "can write the copy"
		test ! -r "$2" || fail "can read outside the copy"`
	_, err = q.sandboxed(ctx, probe, q.dir, outside)
	return err
}
