package harness

import (
	"os"
	"strconv"
	"time"
)

// usualToolLimit is when the shell tools of Claude Code and OpenCode give a command up. It also
// stands for an agent CLI whose limit is not known, and for Codex and Copilot CLI, which leave a
// slow command running for their models to look in on.
const usualToolLimit = 2 * time.Minute

// geminiToolLimit is how long Gemini CLI lets a command print nothing.
const geminiToolLimit = 5 * time.Minute

// MaxWait is how long a command may wait inside this host, and still answer before the host's
// shell tool gives up on it. It is zero for a plain shell, which has no limit.
func (h Host) MaxWait() time.Duration {
	limit := h.toolLimit()
	return limit - limit/6 // The rest of the command needs time too.
}

func (h Host) toolLimit() time.Duration {
	switch h.Name {
	case "":
		return 0
	case "gemini":
		return geminiToolLimit
	case "claude":
		return limitFromEnv("BASH_DEFAULT_TIMEOUT_MS")
	case "opencode":
		return limitFromEnv("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS")
	}
	return usualToolLimit
}

// limitFromEnv gives the limit that the user has set in a variable, in milliseconds, or else the usual one.
func limitFromEnv(variable string) time.Duration {
	milliseconds, err := strconv.ParseInt(os.Getenv(variable), 10, 32)
	if err != nil || milliseconds <= 0 {
		return usualToolLimit
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// EndsSlowCommands reports whether the host's shell tool may end a command that outlasts MaxWait.
func (h Host) EndsSlowCommands() bool {
	return h.Name != "" && h.Name != "codex" && h.Name != "copilot"
}
