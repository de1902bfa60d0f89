package harness

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/internal/sys/proc"
)

// commandEnv is what an agent CLI puts in the environment of the commands that it runs,
// besides its markers.
type commandEnv struct {
	// overrides are NAME=VALUE, for variables that a person may have set too.
	overrides []string
	// gitConfig are KEY=VALUE, for the entries that it appends under GIT_CONFIG_COUNT.
	gitConfig []string
	// private are the names of variables that describe its own session or process.
	private []string
}

// commandEnvs has what each CLI was seen to set, by its short name.
var commandEnvs = map[string]commandEnv{
	"claude": {
		overrides: []string{"GIT_EDITOR=true", "COREPACK_ENABLE_AUTO_PIN=0", "NoDefaultCurrentDirectoryInExePath=1"},
		private: []string{
			"CLAUDE_EFFORT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
			"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
		},
	},
	"codex": {
		overrides: []string{
			"NO_COLOR=1", "TERM=dumb", "COLORTERM=", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "LC_ALL=C.UTF-8", "LC_CTYPE=C.UTF-8",
			"CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS=1",
		},
		private: []string{"CODEX_VERSION", "CODEX_TOOL_CALL_ID", "CODEX_PERMISSION_PROFILE", "CODEX_MANAGED_BY_*", "CODEX_MANAGED_PACKAGE_ROOT"},
	},
	"gemini": {
		overrides: []string{
			"PAGER=cat", "GIT_PAGER=cat", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_SYSTEM=/dev/null", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",
			"SSH_ASKPASS=", "GH_PROMPT_DISABLED=1", "GCM_INTERACTIVE=never", "DISPLAY=", "DBUS_SESSION_BUS_ADDRESS=",
		},
		gitConfig: []string{
			"credential.helper=", "core.fsmonitor=", "core.hooksPath=", "core.sshCommand=", "core.pager=cat", "core.editor=", "sequence.editor=",
		},
		private: []string{"GEMINI_CLI_NO_RELAUNCH"},
	},
	"opencode": {
		overrides: []string{"AGENT=1"},
		private:   []string{"npm_config_user_agent"},
	},
	"copilot": {
		overrides: []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=Never", "GIT_OPTIONAL_LOCKS=0"},
		gitConfig: []string{"safe.bareRepository=explicit", "credential.interactive=never", "core.fsmonitor=false"},
		private:   []string{"COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR", "COPILOT_LOADER_PID"},
	},
}

// commonOverrides may come from any agent CLI or from the person, so they are undone only
// if the host's own environment can be read. NAME alone stands for any value.
var commonOverrides = []string{
	"NO_COLOR=1", "FORCE_COLOR=0", "TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0",
	"LANG=C.UTF-8", "SHELL",
}

// UserEnv is this process's environment without what the agents above it set for their
// own commands. A variable that one has overridden gets back the value that the agent was
// started with, or is removed if that cannot be seen, as from inside a sandbox.
//
// The markers stay. A variable that an agent withholds from its commands is not brought
// back, as it may be a secret.
func UserEnv() proc.Env { return UndoHosts(os.Environ()) }

// UndoHosts is UserEnv for the environment of this process or of one of its ancestors.
func UndoHosts(env proc.Env) proc.Env {
	hosts := markedIn(env)
	if len(hosts) == 0 {
		return env
	}
	original := envBefore(hosts)
	if original != nil {
		env = undoOverrides(env, commonOverrides, original)
	}
	for _, host := range hosts {
		set := commandEnvs[host.name]
		env = undoOverrides(env, set.overrides, original)
		env = withoutGitConfig(env, set.gitConfig)
		env = env.Without(set.private...)
	}
	return env
}

// envBefore is the environment that the outermost of the hosts was started with, or nil
// if it cannot be read. That host is the one that carries no marker itself.
func envBefore(hosts []agent) proc.Env {
	for p := range proc.Ancestors() {
		isHost := slices.ContainsFunc(hosts, func(host agent) bool { return runs(p, host.name) })
		if !isHost {
			continue
		}
		env := proc.Env(p.Environ())
		if len(env) > 0 && len(markedIn(env)) == 0 {
			return env
		}
	}
	return nil
}

// undoOverrides restores overridden variables from original. It leaves a variable whose value
// differs from the host's override, since someone has set that on purpose.
func undoOverrides(env proc.Env, overrides []string, original proc.Env) proc.Env {
	for _, override := range overrides {
		name, hostValue, exact := strings.Cut(override, "=")
		value, isSet := env.Lookup(name)
		hasHostValue := !exact || value == hostValue
		if isSet && hasHostValue {
			env = env.Restore(name, original)
		}
	}
	return env
}

// withoutGitConfig removes the last of each of these entries from git's numbered
// variables, and numbers the rest again.
func withoutGitConfig(env proc.Env, unwanted []string) proc.Env {
	type entry struct{ key, value string }
	count, err := strconv.Atoi(env.Get("GIT_CONFIG_COUNT"))
	isValidCount := err == nil && count <= len(env)
	if !isValidCount || len(unwanted) == 0 {
		return env
	}
	unwanted = slices.Clone(unwanted)
	var kept []entry
	for n := count - 1; n >= 0; n-- {
		e := entry{
			key:   env.Get("GIT_CONFIG_KEY_" + strconv.Itoa(n)),
			value: env.Get("GIT_CONFIG_VALUE_" + strconv.Itoa(n)),
		}
		if i := slices.Index(unwanted, e.key+"="+e.value); i >= 0 {
			unwanted = slices.Delete(unwanted, i, i+1)
		} else {
			kept = slices.Insert(kept, 0, e)
		}
	}
	env = env.Without("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*")
	if len(kept) == 0 {
		return env
	}
	for n, e := range kept {
		env = env.With("GIT_CONFIG_KEY_"+strconv.Itoa(n), e.key)
		env = env.With("GIT_CONFIG_VALUE_"+strconv.Itoa(n), e.value)
	}
	return env.With("GIT_CONFIG_COUNT", strconv.Itoa(len(kept)))
}
