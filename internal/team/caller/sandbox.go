package caller

import (
	"errors"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// ErrSandboxed is part of the refusal of a command that cannot work inside a sandbox.
var ErrSandboxed = errors.New("this command is inside a sandbox")

// sandboxSymptoms are how a sandbox's refusals read. Many come from git or tmux, and so only as text.
var sandboxSymptoms = []string{"read-only file system", "operation not permitted"}

// confinedSymptoms have other causes more often, so they count only in a known sandbox.
var confinedSymptoms = []string{"permission denied", "network is unreachable", "connection refused"}

// isAnswer reports whether parley itself has found something missing or in conflict. No sandbox causes
// that, whatever words it quotes. An error that wraps another, such as git's, is no answer.
func isAnswer(err error) bool {
	failure, isFault := errors.AsType[*fault.Error](err)
	return isFault && (failure.Code == fault.NotFound || failure.Code == fault.Conflict) && !failure.Wraps()
}

// ExplainSandbox says of an error that an agent's sandbox has caused it, and what to ask for.
// It leaves any other error as it is. command is the one that failed.
func (p Principal) ExplainSandbox(err error, command string) error {
	if !p.InAgent() && !p.Sandboxed() {
		return err
	}
	if isAnswer(err) {
		return err
	}
	failure := fault.From(err)
	message := strings.ToLower(failure.Message)
	shows := func(symptom string) bool { return strings.Contains(message, symptom) }
	isDenial := slices.ContainsFunc(sandboxSymptoms, shows)
	switch {
	case errors.Is(err, ErrSandboxed):
	case p.Sandboxed() && (isDenial || slices.ContainsFunc(confinedSymptoms, shows)):
		failure.Message += "\n" + ErrSandboxed.Error() + ", which does not allow that"
	case p.Sandboxed() && failure.Code == fault.Unconfirmed: // A partner or a worker that has no network may not say so.
		failure.Message += "\n" + ErrSandboxed.Error() + ", which may be the cause"
	case isDenial && failure.Code != fault.Refused: // Not every sandbox can be detected. A refusal may quote a check's output.
		failure.Message += "\nthis command is probably inside a sandbox, which does not allow that"
	default:
		return err
	}
	how := ""
	if p.Host.Name == "codex" {
		how = " (require_escalated)"
	}
	return failure.WithHint("ask for permission to run it outside the sandbox%s: %s", how, command)
}
