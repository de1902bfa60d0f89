package harness

import (
	_ "embed"
	"encoding/json"
	"slices"
	"time"
)

// openCodePlugin stands in for the hooks that OpenCode does not have.
//
//go:embed opencode.js
var openCodePlugin string

func opencode() Harness {
	events := []Event{
		{"chat.message", Prompt},
		{"tool.execute.after", Tool},
		{"permission.asked", Blocked},
		{"permission.replied", Unblocked},
		{"question.asked", Blocked},
		{"question.replied", Unblocked},
		{"session.compacted", Start},
		{"session.error", Idle},
		{"session.idle", Stop},
		{"session.retry", Retrying},
		{"session.recovered", Unblocked},
		{"message.completed", Counted},
	}
	plainText := func(_ Event, text string) any { return text }
	return Harness{
		Name:             "opencode",
		Title:            "OpenCode",
		Program:          "opencode",
		Install:          "npm install -g opencode-ai",
		Author:           "OpenCode <noreply@opencode.ai>",
		Tested:           Versions{Oldest: "1.18.25", Newest: "1.19.5"},
		AccountVariables: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"},
		Hooks:            Hooks{Events: events, Parse: parseOpenCodeHook, Output: plainText, StartsAtFirstPrompt: true},
		TUI:              TUI{Start: startOpenCode, Read: readOpenCode, Interruption: Interruption{ByEscape: true}, Reset: "/new"},
		Headless:         openCodeHeadless(),
		Permissions:      openCodePermissions(),
		Post:             postToOpenCode,
		Setup:            setUpOpenCode,
	}
}

// startOpenCode leaves out the prompt when it resumes a session. Given both, OpenCode would
// drop the prompt, or send it before the conversation has loaded.
func startOpenCode(l Launch) []string {
	argv := slices.Concat([]string{"opencode"}, optionalFlag("-m", l.Model), l.Args)
	if l.Resume != "" {
		return append(argv, "--session="+l.Resume)
	}
	return append(argv, optionalFlag("--prompt", l.Prompt)...)
}

// postToOpenCode uses the socket that parley's plugin listens on.
func postToOpenCode(to Address, line string) Post {
	return postJSON(to.Channel, object{"session": to.Session, "text": line})
}

func parseOpenCodeHook(event Event, data []byte) (Call, error) {
	var p struct {
		Session, Turn, Dir, Text, Channel string
		Subagent                          bool
		Error                             openCodeError
		Retry                             openCodeRetry
		Request                           openCodeRequest
		Message                           struct {
			ID string
			openCodeCost
		}
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return Call{}, err
	}
	isServer := startedWith("serve", "web", "acp")
	isTUI := atTerminal() && !startedWith("run")
	call := Call{
		Moment:   event.Moment,
		Cause:    Reset, // A process shows one session at a time, so a new id in it is a reset.
		Session:  p.Session,
		Turn:     p.Turn,
		Dir:      p.Dir,
		Text:     p.Text,
		Channel:  p.Channel,
		Shared:   isServer,
		Attended: isServer || isTUI,
	}
	switch {
	case p.Request.ID != "" && event.Moment == Blocked:
		call.Subagent = p.Subagent
		call.Permission = p.Request.permission()
		call.Permission.Detail = inDirectory(p.Dir, call.Permission.Detail)
	case p.Request.ID != "":
		call.Subagent = p.Subagent
		call.Ended = p.Request.ended()
	case p.Subagent:
		call.Moment = Ignored
	case event.Moment == Start:
		call.Cause = Compact
	case event.Moment == Idle:
		call.Limit = p.Error.limit(time.Now())
	case event.Moment == Counted:
		call.Message = Message{ID: p.Message.ID, Usage: p.Message.usage()}
	case event.Moment == Retrying:
		call.Limit = p.Retry.limit(time.Now())
		if !call.Limit.Hit {
			call.Moment = Ignored
		}
	}
	return call, nil
}
