package caller

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/harness"
)

func TestASandboxIsNamedForADenialWhateverItsCode(t *testing.T) {
	agent := Principal{Origin: Origin{Host: harness.Host{Name: "codex", CLI: "codex"}}}
	gitErr := errors.New("unable to create file a: Read-only file system")
	for err, want := range map[error]bool{
		fault.New(fault.NotFound, "cannot read notes: %w", syscall.EPERM):            true,
		fault.New(fault.Conflict, "git did not move main: %w", gitErr):               true,
		fault.New(fault.NotFound, "no unit is called %q", "operation not permitted"): false,
	} {
		hint := fault.From(agent.ExplainSandbox(err, "parley")).Hint
		if got := strings.Contains(hint, "outside the sandbox"); got != want {
			t.Errorf("%v: the hint is %q", err, hint)
		}
	}
}
