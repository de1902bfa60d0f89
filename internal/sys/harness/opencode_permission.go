package harness

import (
	"encoding/json"
	"strings"
)

// openCodeRequest is a request for permission, or the reply to one, as parley's plugin passes it on.
type openCodeRequest struct {
	ID, Permission, Reply string
	Patterns              []string
	// Input is the arguments of the call that asks.
	Metadata, Input json.RawMessage
}

// openCodePermissions has the waiting hook print the reply that the plugin is to give.
func openCodePermissions() Permissions {
	return Permissions{Decide: func(ruling Ruling, _ string) any {
		if ruling == Granted {
			return "once"
		}
		return "reject"
	}}
}

func (r openCodeRequest) permission() Permission {
	input := parseToolInput(r.Input)
	metadata := parseToolInput(r.Metadata)
	var p Permission
	switch {
	case r.Permission == "bash" && input.text("command") != "":
		p = commandPermission(r.Permission, input.text("command"), input.without("command", "description"))
	case r.Permission == "edit" && metadata.text("diff") != "":
		// A patch may also move a file, which its diff does not show.
		p = changePermission(r.Permission, metadata.text("filepath"), metadata.text("diff"), input.only("patchText"))
	default:
		p = inputPermission(r.Permission, toolInput{"patterns": r.Patterns, "metadata": metadata, "input": input})
		p.Subject = strings.Join(r.Patterns, " ")
	}
	p.Call = r.ID
	p.Place = r.ID // Its ids rise.
	if input != nil {
		p.Route = ByHook
	}
	return p
}

func (r openCodeRequest) ended() EndedCall {
	if r.Reply == "reject" {
		return EndedCall{Call: r.ID, Ruling: Refused}
	}
	return EndedCall{Call: r.ID, Ruling: Granted}
}
