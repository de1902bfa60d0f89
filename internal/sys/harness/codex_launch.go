package harness

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/internal/text"
)

// codexQueryTimeout is how long a launch waits to learn Codex's settings.
const codexQueryTimeout = 20 * time.Second

func startCodex(l Launch) []string {
	args := codexLaunchArgs(l)
	argv := []string{"codex"}
	if l.Resume != "" {
		argv = append(argv, "resume")
	}
	choosesServer := len(flagValues(args, "--remote")) > 0 || slices.Contains(args, "--no-daemon")
	if !choosesServer {
		argv = append(argv, "--no-daemon")
	}
	argv = slices.Concat(argv, codexTuning(l.Tuning), args, codexWorktreeAccess(l), []string{"--"})
	if l.Resume != "" {
		argv = append(argv, l.Resume)
	}
	return append(argv, l.Prompt)
}

// codexLaunchArgs returns l.Args with at most one choice of model and of sandbox, because
// Codex exits if it is given a flag twice.
func codexLaunchArgs(l Launch) []string {
	args := l.Args
	if l.Model != "" {
		_, args = cutFlag(args, "--model", "-m")
	}
	modes, otherArgs := cutFlag(args, "--sandbox", "-s")
	if len(modes) > 1 {
		return append(otherArgs, "-s", modes[len(modes)-1])
	}
	return args
}

// codexWorktreeAccess gives the arguments that let a session write l.Writable and the
// hub, if the session may write its workspace. When in doubt it gives no arguments: Codex
// then starts all the same, and asks before it commits.
func codexWorktreeAccess(l Launch) []string {
	if len(l.Writable) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), codexQueryTimeout)
	defer cancel()
	query := newCodexQuery(codexHomeIn(l.Env), l.Session)
	sandbox, err := query.sandbox(ctx)
	if err != nil {
		return nil
	}
	dirs := l.Writable
	if l.HubDir != "" { // init made the hub writable, but a project or a profile may have a list of its own.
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

// codexWritable returns the arguments that let a session write these directories too.
func codexWritable(dirs []string) (args []string) {
	for _, dir := range dirs {
		args = append(args, "--add-dir", dir)
	}
	return args
}
