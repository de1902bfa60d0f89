package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
)

// A Claude Code session's channel is the path of its inbox socket. In two permission
// modes the inbox may hold messages, so there the mode and a colon come first.
const (
	bypassMode = "bypassPermissions"
	planMode   = "plan"
)

// claudeChannel is empty for a hook that does not know the session's mode.
func claudeChannel(event Event, mode, dir string) string {
	socket := os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")
	if event.Moment == Start && mode == "" && socket != "" {
		mode = claudeSessionOf(HookProcess(), dir).startingMode()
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

// claudeRefuses reads the settings afresh each time, as the session itself does.
func claudeRefuses(to Address) Refusal {
	process, _ := proc.Find(to.Process.PID())
	mode, _ := splitClaudeChannel(to.Channel)
	return claudeSessionOf(process, to.Dir).refusal(mode)
}

// claudeSession is what decides a session's settings.
type claudeSession struct {
	home, dir string
	args      []string
}

func claudeSessionOf(process proc.Process, dir string) claudeSession {
	account, _ := process.Getenv("CLAUDE_CONFIG_DIR")
	return claudeSession{home: Account{"CLAUDE_CONFIG_DIR": account}.claudeHome(), dir: dir, args: process.Args()}
}

// inboxSettings are those of one source that bear on the inbox.
type inboxSettings struct {
	source              string
	CrossSessionInbound string // accept, hold or refuse
	Permissions         struct{ DefaultMode string }
}

func (s claudeSession) userFile() string { return filepath.Join(s.home, "settings.json") }

// ownSettings are the user's and their administrator's, in rising precedence.
func (s claudeSession) ownSettings() []inboxSettings {
	given, _ := cutFlag(s.args, []string{"--settings"})
	return s.read(slices.Concat([]string{s.userFile()}, given, claudeManagedFiles(s.home)))
}

// projectSettings can only tighten those.
func (s claudeSession) projectSettings() []inboxSettings {
	var files []string
	for _, root := range slices.Compact([]string{s.dir, config.Workspace(s.dir)}) {
		if root != config.Home() { // That would be the default account's.
			files = append(files, filepath.Join(root, ".claude", "settings.json"), filepath.Join(root, ".claude", "settings.local.json"))
		}
	}
	return s.read(files)
}

// read takes files, or the JSON of a --settings argument. What it cannot read counts as
// empty; if the session holds a line all the same, no proof comes.
func (s claudeSession) read(sources []string) (all []inboxSettings) {
	for _, source := range sources {
		settings := inboxSettings{source: source}
		switch {
		case isJSONObject(source):
			settings.source = "its --settings argument"
			_ = json.Unmarshal([]byte(source), &settings)
		case filepath.IsAbs(source):
			_ = readSettings(source, &settings)
		default:
			_ = readSettings(filepath.Join(s.dir, source), &settings)
		}
		all = append(all, settings)
	}
	return all
}

func isJSONObject(source string) bool { return strings.HasPrefix(strings.TrimSpace(source), "{") }

// startingMode is the permission mode that it has until a hook says otherwise.
func (s claudeSession) startingMode() (mode string) {
	if slices.Contains(s.args, "--dangerously-skip-permissions") {
		return bypassMode
	}
	if given, _ := cutFlag(s.args, []string{"--permission-mode"}); len(given) > 0 {
		return given[len(given)-1]
	}
	for _, settings := range s.ownSettings() {
		mode = cmp.Or(settings.Permissions.DefaultMode, mode)
	}
	return mode
}

func (s claudeSession) refusal(mode string) Refusal {
	const otherwise = " if you want it woken; until then it gets mail only during its own turns"
	var rule inboxSettings
	for _, settings := range s.ownSettings() {
		if settings.CrossSessionInbound != "" {
			rule = settings
		}
	}
	for _, settings := range append(s.projectSettings(), rule) {
		if value := settings.CrossSessionInbound; value != "" && value != "accept" {
			return Refusal{
				Reason: `Claude Code takes no outside messages, because "crossSessionInbound" is not "accept" in ` + settings.source,
				Fix:    `set it to "accept" there` + otherwise,
			}
		}
	}
	mayBypass := slices.ContainsFunc(s.args, func(arg string) bool { return strings.HasSuffix(arg, "dangerously-skip-permissions") })
	bypasses := mode == bypassMode || mode == planMode && mayBypass
	if bypasses && rule.CrossSessionInbound == "" {
		return Refusal{
			Reason: "Claude Code holds outside messages while it bypasses permissions",
			Fix:    `set "crossSessionInbound" to "accept" in ` + s.userFile() + otherwise,
		}
	}
	return Refusal{}
}

// checkClaudeInbox says whether a session that is started now could not be woken.
func checkClaudeInbox(home string, session Session) []Obstacle {
	s := claudeSession{home: home, dir: session.Dir, args: session.Args}
	refusal := s.refusal(s.startingMode())
	if refusal.Reason == "" {
		return nil
	}
	return []Obstacle{{Topic: InboxTopic, Detail: "a session could not be woken: " + refusal.Reason, Fix: refusal.Fix}}
}
