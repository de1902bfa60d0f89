package git

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/sys/proc"
)

// locationVariables tie a git command to one repository, wherever it is run. They are
// those of git rev-parse --local-env-vars, other than the two that carry settings, and
// the quarantine of a push.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR",
	"GIT_INDEX_FILE", "GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE",
}

// operationVariables describe the command that git is in the middle of when it runs a hook.
var operationVariables = []string{
	"GIT_REFLOG_ACTION", "GIT_CHERRY_PICK_HELP", "GIT_PAGER_IN_USE", "GITHEAD_*", "GIT_PUSH_OPTION_*", "GIT_PUSH_CERT*",
}

// exportedVariables are those that git may set for a hook, and a person may have set too.
var exportedVariables = []string{
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_EXEC_PATH", "GIT_CONFIG_PARAMETERS",
	"GIT_NAMESPACE", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// authorVariables say who makes a commit, and carry the settings of git -c.
var authorVariables = []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE", "GIT_CONFIG_PARAMETERS"}

// AsCaller is r with the author and the -c settings that the caller's own git commit would
// have, in a hook or an alias too.
func (r Repo) AsCaller() Repo {
	r.asCaller = true
	return r
}

// baseEnv is the environment of r's commands, before its own variables are added.
func (r Repo) baseEnv() proc.Env {
	env := CleanEnv()
	if !r.asCaller {
		return env
	}
	callerEnv := harness.UserEnv()
	for _, name := range authorVariables {
		env = env.Restore(name, callerEnv)
	}
	return env
}

// CleanEnv is the environment for git, and for any program that may run it: the user's,
// without git's location variables or what git exports to a hook. With those, a command in
// a new worktree would write to the index of the commit that is being made.
func CleanEnv() proc.Env {
	env := harness.UserEnv()
	if startedByGit() {
		env = undoExports(env)
	}
	return env.Without(locationVariables...)
}

// startedByGit reports whether this process runs in a hook, an alias or the like. A person
// may set GIT_EXEC_PATH too, but git also sets GIT_PREFIX or puts that directory on the PATH.
func startedByGit() bool {
	execPath := os.Getenv("GIT_EXEC_PATH")
	if execPath == "" {
		return false
	}
	_, hasPrefix := os.LookupEnv("GIT_PREFIX")
	return hasPrefix || slices.Contains(filepath.SplitList(os.Getenv("PATH")), execPath)
}

// undoExports gives each exported variable the value that git was started with. If git's
// environment cannot be read, as when git has ended, it removes the variables.
func undoExports(env proc.Env) proc.Env {
	var original proc.Env
	for p := range proc.Ancestors() {
		if p.Name == "git" {
			original = p.Environ() // The outermost is the one that the person ran.
		}
	}
	original = harness.UndoHosts(original)
	for _, name := range exportedVariables {
		env = env.Restore(name, original)
	}
	return env.Without(operationVariables...)
}
