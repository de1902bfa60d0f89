package harness

import "time"

// defaultMaxWait suits the shell tools that end a command after two minutes, as Claude Code's
// and OpenCode's do, and leaves time for the rest of the command. It also stands for an agent
// CLI whose limit is not known.
const defaultMaxWait = 100 * time.Second

// MaxWait is how long a command may wait inside this host, and still answer before the host's
// shell tool gives up on it. It is zero for a plain shell, which has no limit.
func (h Host) MaxWait() time.Duration {
	switch h.Name {
	case "":
		return 0
	case "gemini": // It ends a command that has printed nothing for five minutes.
		return 4 * time.Minute
	}
	// Codex and Copilot CLI end no command. They leave a slow one running, and their models look
	// in on it, so a shorter wait would only add calls.
	return defaultMaxWait
}
