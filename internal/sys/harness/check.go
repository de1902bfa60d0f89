package harness

import (
	"os"
	"slices"
)

// Session describes the session that a Plan's Check asks about.
type Session struct {
	Dir  string // the working directory
	Env  []string
	Args []string // what the user's settings add to the command line
}

// Topic is the part of a harness that an Obstacle concerns.
type Topic string

// The topics. Hooks and the inbox wake a session. The sandbox can keep a session from the hub.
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

// removeFromArgs is the fix for an obstacle on the harness's command line.
const removeFromArgs = "take it out of the harness's args in parley's settings"

// hooksOff is an obstacle that keeps hooks from running.
func hooksOff(detail, fix string) Obstacle {
	return Obstacle{Topic: HooksTopic, Detail: detail, Fix: fix}
}

// hooksUnknown is the obstacle to report when the check of the hooks itself fails.
func hooksUnknown(err error) Obstacle {
	return hooksOff("cannot tell whether they run: "+err.Error(), "correct that, and run this again")
}

// hookSwitches are the flags and variables with which a harness runs no hooks.
type hookSwitches struct{ flags, variables []string }

func (s hookSwitches) check(session Session) (found []Obstacle) {
	for _, flag := range s.flags {
		if slices.Contains(session.Args, flag) {
			found = append(found, hooksOff(flag+" turns them off", removeFromArgs))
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

// checkDisableAllHooks looks for disableAllHooks in files, which are in rising precedence.
func checkDisableAllHooks(files []string) []Obstacle {
	for _, file := range slices.Backward(files) {
		var settings struct{ DisableAllHooks *bool }
		if err := readSettings(file, &settings); err != nil {
			return []Obstacle{hooksUnknown(err)}
		}
		if settings.DisableAllHooks == nil {
			continue
		}
		if *settings.DisableAllHooks {
			return []Obstacle{hooksOff("disableAllHooks is set", "remove disableAllHooks from "+file)}
		}
		return nil
	}
	return nil
}
