package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/config"
	"github.com/parley/parley/internal/proc"
)

// A Claude Code session's channel is the path of its inbox socket. In two permission
// modes the inbox may hold messages, so there the mode and a colon come first.
const (
	bypassMode = "bypassPermissions"
	planMode   = "plan"
)

// claudeChannel is empty for a hook that does not know the session's mode.
func claudeChannel(event Event, mode string) string {
	socket := os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")
	if event.Moment == Start && mode == "" && startedWith("--dangerously-skip-permissions", bypassMode, "--permission-mode="+bypassMode) {
		mode = bypassMode
	}
	switch {
	case socket == "", mode == "" && event.Moment != Start && event.Moment != Prompt:
		return ""
	case mode == bypassMode, mode == planMode:
		return mode + ":" + socket
	}
	return socket
}

func splitClaudeChannel(channel string) (mode, socket string) {
	for _, mode := range []string{bypassMode, planMode} {
		if socket, found := strings.CutPrefix(channel, mode+":"); found {
			return mode, socket
		}
	}
	return "", channel
}

// postToClaude uses the session's inbox, which keeps a draft, waits behind a dialog and
// needs no pane.
func postToClaude(to Address, line string) Post {
	_, socket := splitClaudeChannel(to.Channel)
	post := postJSON(socket, object{"type": "user", "message": object{"role": "user", "content": line}})
	post.IfIgnored = `look at its pane: if it holds the message, deliver that, and see Claude Code's "crossSessionInbound" setting`
	return post
}

// inboundRule is one source's value for crossSessionInbound: accept, hold or refuse.
type inboundRule struct{ source, value string }

// claudeRefuses reads the settings afresh each time, as the session itself does.
func claudeRefuses(to Address) Refusal {
	process, _ := proc.Find(to.Process.PID())
	rule := claudeInboundRule(process, to.Dir)
	if rule.value != "" && rule.value != "accept" {
		return Refusal{
			Reason: `Claude Code takes no outside messages, because "crossSessionInbound" is not "accept" in ` + rule.source,
			Fix:    `set it to "accept" there if you want the session woken; until then it gets mail only during its own turns`,
		}
	}
	mode, _ := splitClaudeChannel(to.Channel)
	mayBypass := slices.ContainsFunc(process.Args(), func(arg string) bool { return strings.HasSuffix(arg, "dangerously-skip-permissions") })
	if rule.value == "" && (mode == bypassMode || mode == planMode && mayBypass) {
		return Refusal{
			Reason: "Claude Code holds outside messages while it bypasses permissions",
			Fix: `set "crossSessionInbound" to "accept" in ` + claudeUserSettings(process) +
				" if you want it woken; until then it gets mail only during its own turns",
		}
	}
	return Refusal{}
}

// claudeInboundRule is the one in force. A repository's settings can only tighten it.
func claudeInboundRule(process proc.Process, dir string) inboundRule {
	var rule inboundRule
	user := claudeUserSettings(process)
	// From the weakest source to the strongest.
	for _, source := range slices.Concat([]string{user}, settingsArguments(process.Args(), dir), claudeManagedFiles(filepath.Dir(user))) {
		rule = cmp.Or(readInboundRule(source), rule)
	}
	for _, root := range []string{dir, config.Workspace(dir)} {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			path := filepath.Join(root, ".claude", name)
			own := readInboundRule(path)
			if own.value != "" && own.value != "accept" && path != user {
				return own
			}
		}
	}
	return rule
}

// readInboundRule reads a file, or the JSON of a --settings argument. What it cannot
// read has no rule; if the session holds the line all the same, no proof comes.
func readInboundRule(source string) inboundRule {
	var settings struct{ CrossSessionInbound string }
	if isJSONObject(source) {
		_ = json.Unmarshal([]byte(source), &settings)
		source = "its --settings argument"
	} else {
		_ = readSettings(source, &settings)
	}
	if settings.CrossSessionInbound == "" {
		return inboundRule{}
	}
	return inboundRule{source, settings.CrossSessionInbound}
}

func claudeUserSettings(process proc.Process) string {
	account, _ := process.Getenv("CLAUDE_CONFIG_DIR")
	home, _ := process.Getenv("HOME")
	return filepath.Join(cmp.Or(account, filepath.Join(cmp.Or(home, config.Home()), ".claude")), "settings.json")
}

// settingsArguments are the values of --settings, each a file or JSON.
func settingsArguments(args []string, dir string) []string {
	sources, _ := cutFlag(args, []string{"--settings"})
	for i, source := range sources {
		if !isJSONObject(source) && !filepath.IsAbs(source) {
			sources[i] = filepath.Join(dir, source)
		}
	}
	return sources
}

func isJSONObject(source string) bool { return strings.HasPrefix(strings.TrimSpace(source), "{") }
