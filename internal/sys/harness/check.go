package harness

import (
	"os"
	"slices"
)

// Session describes the session that a Plan's Check asks about.
type Session struct {
	Dir  string   // where it would run
	Env  []string // its environment
	Args []string // what the user's settings add to its command line
}

// Topic is the part of a harness that an Obstacle concerns.
type Topic string

// Hooks and an inbox wake a session, and its sandbox stands between it and the hub.
const (
	HooksTopic   Topic = "hooks"
	InboxTopic   Topic = "inbox"
	SandboxTopic Topic = "sandbox"
)

// Obstacle is something in a harness's own settings that keeps a session from being
// woken, or from reaching the hub.
type Obstacle struct {
	Topic       Topic
	Detail, Fix string
	// Minor is set when the user has chosen a limit with which parley can still work.
	Minor bool
}

func hooksOff(detail, fix string) Obstacle {
	return Obstacle{Topic: HooksTopic, Detail: detail, Fix: fix}
}

func hooksUnknown(err error) Obstacle {
	return hooksOff("cannot tell whether they run: "+err.Error(), "correct that, and run this again")
}

// hookSwitches are the flags and variables with which a harness runs no hooks.
type hookSwitches struct{ flags, variables []string }

func (s hookSwitches) check(session Session) (found []Obstacle) {
	for _, flag := range s.flags {
		if slices.Contains(session.Args, flag) {
			found = append(found, hooksOff(flag+" turns them off", "take it out of the harness's args in parley's settings"))
		}
	}
	for _, variable := range s.variables {
		if isOn(os.Getenv(variable)) {
			found = append(found, hooksOff(variable+" turns them off", "unset "+variable))
		}
	}
	return found
}

func isOn(value string) bool { return value == "1" || value == "true" }

// checkDisableAllHooks looks for that setting in files of rising precedence.
func checkDisableAllHooks(files []string) []Obstacle {
	for _, file := range slices.Backward(files) {
		var settings struct{ DisableAllHooks *bool }
		if err := readSettings(file, &settings); err != nil {
			return []Obstacle{hooksUnknown(err)}
		}
		switch {
		case settings.DisableAllHooks == nil:
			continue
		case *settings.DisableAllHooks:
			return []Obstacle{hooksOff("disableAllHooks is set", "remove disableAllHooks from "+file)}
		}
		return nil
	}
	return nil
}
