package harness

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/text"
)

// codexQueryTime is how long a launch waits to learn Codex's settings.
const codexQueryTime = 20 * time.Second

func startCodex(l Launch) []string {
	argv := []string{"codex"}
	if l.Resume != "" {
		argv = append(argv, "resume")
	}
	// Codex exits if it is given a flag twice.
	args := l.Args
	if l.Model != "" {
		_, args = cutFlag(args, []string{"--model", "-m"})
	}
	modes, otherArgs := cutFlag(args, []string{"--sandbox", "-s"})
	switch {
	case l.ReadOnly && len(modes) > 0:
		sandbox, err := codexReadOnlyPane(l, modes[:len(modes)-1], otherArgs)
		if err != nil {
			return refusal(err)
		}
		args = slices.Concat(otherArgs, sandbox)
	case len(modes) > 1:
		args = slices.Concat(otherArgs, []string{"-s", modes[len(modes)-1]})
	}
	servers, _ := cutFlag(args, []string{"--remote"})
	if len(servers) == 0 && !slices.Contains(args, "--no-daemon") {
		argv = append(argv, "--no-daemon")
	}
	return slices.Concat(argv, codexTuning(l.Tuning), args, codexWorktreeAccess(l), []string{"--"}, strings.Fields(l.Resume), []string{l.Prompt})
}

// codexReadOnlyPane gives the arguments that stand for a role's -s read-only. The modes
// before it and the other arguments say what the user would have had without it.
func codexReadOnlyPane(l Launch, modes, otherArgs []string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), codexQueryTime)
	defer cancel()
	session := l.Session
	session.Args = slices.Clone(otherArgs)
	for _, mode := range modes {
		session.Args = append(session.Args, "-s", mode)
	}
	return newCodexQuery(codexHomeIn(l.Env), session).limitTo(ctx, codexLimit{hubDir: l.HubDir, inPane: true})
}

// refusal is a command line that fails with an error's text, which spawn then quotes.
func refusal(err error) []string {
	return []string{"/bin/sh", "-c", `printf '%s\n' "$0" >&2; exit 1`, err.Error()}
}

// codexWorktreeAccess gives the arguments that let a session write l.Writable and the
// hub, if its settings let it write its workspace. When in doubt it gives none: Codex
// then starts all the same, and asks before it commits.
func codexWorktreeAccess(l Launch) []string {
	if len(l.Writable) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), codexQueryTime)
	defer cancel()
	query := newCodexQuery(codexHomeIn(l.Env), l.Session)
	sandbox, err := query.sandbox(ctx)
	if err != nil {
		return nil
	}
	dirs := l.Writable
	if l.HubDir != "" { // init made it writable, but a project or a profile may have a list of its own.
		dirs = append(slices.Clip(dirs), l.HubDir)
	}

	if sandbox.permissions != "" {
		// A permission profile takes --add-dir, but Codex exits over that flag unless it
		// can write its workspace.
		writable, err := query.canWrite(ctx, query.dir)
		if err != nil || !writable {
			return nil
		}
		return codexWritable(dirs)
	}
	// This setting counts only in the mode workspace-write, which may begin at the trust
	// dialog. It replaces the user's list, so it repeats that.
	roots := slices.Clone(sandbox.roots)
	for _, dir := range dirs {
		if !slices.Contains(roots, dir) {
			roots = append(roots, dir)
		}
	}
	return []string{"-c", "sandbox_workspace_write.writable_roots=" + text.JSON(roots)}
}

// cutFlag takes a flag with a value out of args, however it is spelled: -s X, -sX,
// --sandbox X or --sandbox=X.
func cutFlag(args, names []string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case slices.Contains(names, arg) && i+1 < len(args):
			i++
			values = append(values, args[i])
		case hasValue && slices.Contains(names, name):
			values = append(values, value)
		case len(arg) > 2 && slices.Contains(names, arg[:2]):
			values = append(values, arg[2:])
		default:
			rest = append(rest, arg)
		}
	}
	return values, rest
}
