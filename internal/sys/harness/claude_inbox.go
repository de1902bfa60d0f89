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

// claudeChannel returns the session's channel. It returns "" if the session has no inbox, or
// if a hook in mid-turn does not know the permission mode, which leaves the channel as it is.
func claudeChannel(event Event, mode, dir string) string {
	socket := os.Getenv("CLAUDE_CODE_MESSAGING_SOCKET")
	if socket == "" {
		return ""
	}
	if mode == "" && event.Moment == Start {
		mode = claudeSessionOf(HookProcess(), dir).startingMode()
	}
	if mode == bypassMode || mode == planMode {
		return mode + ":" + socket
	}
	beginsSessionOrTurn := event.Moment == Start || event.Moment == Prompt
	if mode == "" && !beginsSessionOrTurn {
		return ""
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

// claudeRefuses says why a session's inbox would hold a message. It reads the settings
// afresh each time, as the session itself does.
func claudeRefuses(to Address) Refusal {
	process, _ := proc.Find(to.Process.PID())
	mode, _ := splitClaudeChannel(to.Channel)
	return claudeSessionOf(process, to.Dir).refusal(mode)
}

// claudeSession holds what decides which settings a session has.
type claudeSession struct {
	home, dir string
	args      []string
}

func claudeSessionOf(process proc.Process, dir string) claudeSession {
	configDir, _ := process.Getenv("CLAUDE_CONFIG_DIR")
	account := Account{"CLAUDE_CONFIG_DIR": configDir}
	return claudeSession{home: account.claudeHome(), dir: dir, args: process.Args()}
}

// inboxSettings are the settings from one source that affect the inbox.
type inboxSettings struct {
	source              string
	CrossSessionInbound string // accept, hold or refuse
	Permissions         struct{ DefaultMode string }
}

func (s claudeSession) userFile() string { return filepath.Join(s.home, "settings.json") }

// ownSettings returns the user's and the administrator's settings, in rising precedence.
func (s claudeSession) ownSettings() []inboxSettings {
	given := flagValues(s.args, "--settings")
	return s.read(slices.Concat([]string{s.userFile()}, given, claudeManagedFiles(s.home)))
}

// projectSettings returns the project's settings, which can only tighten ownSettings.
func (s claudeSession) projectSettings() []inboxSettings {
	var files []string
	for _, root := range slices.Compact([]string{s.dir, config.Workspace(s.dir)}) {
		files = append(files, claudeProjectFiles(root)...)
	}
	return s.read(files)
}

// read loads each source: a file, or the JSON of a --settings argument. A source that cannot
// be read counts as empty. If the session then holds a message, the wake-up goes unconfirmed.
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

// startingMode returns the session's permission mode until a hook reports another.
func (s claudeSession) startingMode() (mode string) {
	if slices.Contains(s.args, "--dangerously-skip-permissions") {
		return bypassMode
	}
	if given := flagValues(s.args, "--permission-mode"); len(given) > 0 {
		return given[len(given)-1]
	}
	for _, settings := range s.ownSettings() {
		mode = cmp.Or(settings.Permissions.DefaultMode, mode)
	}
	return mode
}

// refusal says why the inbox would hold a message in this permission mode.
func (s claudeSession) refusal(mode string) Refusal {
	const consequence = " if you want it woken; until then it gets mail only during its own turns"
	var inForce inboxSettings
	for _, settings := range s.ownSettings() {
		if settings.CrossSessionInbound != "" {
			inForce = settings
		}
	}
	for _, settings := range append(s.projectSettings(), inForce) {
		if settings.blocksMessages() {
			return Refusal{
				Reason: `Claude Code takes no outside messages, because "crossSessionInbound" is not "accept" in ` + settings.source,
				Fix:    `set it to "accept" there` + consequence,
			}
		}
	}
	if s.bypassesPermissions(mode) && inForce.CrossSessionInbound == "" {
		return Refusal{
			Reason: "Claude Code holds outside messages while it bypasses permissions",
			Fix:    `set "crossSessionInbound" to "accept" in ` + s.userFile() + consequence,
		}
	}
	return Refusal{}
}

func (s inboxSettings) blocksMessages() bool {
	return s.CrossSessionInbound != "" && s.CrossSessionInbound != "accept"
}

// bypassesPermissions is also true in plan mode, if the session was started with leave to bypass them.
func (s claudeSession) bypassesPermissions(mode string) bool {
	if mode == planMode {
		return slices.ContainsFunc(s.args, func(arg string) bool { return strings.HasSuffix(arg, "dangerously-skip-permissions") })
	}
	return mode == bypassMode
}

// checkClaudeInbox reports an obstacle if a session that is started now could not be woken.
func checkClaudeInbox(home string, session Session) []Obstacle {
	s := claudeSession{home: home, dir: session.Dir, args: session.Args}
	refusal := s.refusal(s.startingMode())
	if refusal.Reason == "" {
		return nil
	}
	return []Obstacle{{Topic: InboxTopic, Detail: "a session could not be woken: " + refusal.Reason, Fix: refusal.Fix}}
}
