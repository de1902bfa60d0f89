package commit

import (
	"context"
	"slices"

	"github.com/parley/parley/internal/work/gate"
)

// checkRuns runs the commands, in order, in the gate's checkout of the commit.
func (b *builder) checkRuns(ctx context.Context, sha string, runs []condition) error {
	if len(runs) == 0 {
		return nil
	}
	checkout, err := gate.Open(ctx, gate.Options{Repo: b.repo, Commit: sha, Branch: b.branch, Dir: b.prefix, Notify: b.Notify})
	if err != nil {
		return runs[0].failed(err.Error())
	}
	defer checkout.Close()
	for _, c := range runs {
		result, err := checkout.Run(ctx, gate.Command{Line: c.arg, MaxOutput: maxOutput, Env: []string{envTurn + "=" + b.shared.Dir}})
		if err != nil {
			return c.failed(err.Error())
		}
		if result.Exit != nil {
			return c.failed(checkout.Explain(result) + b.describeUncommitted(ctx))
		}
		if !result.Passed() {
			return c.failed(checkout.Explain(result))
		}
	}
	return nil
}

// describeUncommitted names the changes that the commit leaves out, as one may have been forgotten.
func (b *builder) describeUncommitted(ctx context.Context) string {
	paths, err := b.private.List(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	if err != nil || len(paths) == 0 {
		return ""
	}
	slices.Sort(paths)
	return "\nOf your changes, the commit leaves out: " + gate.Names(slices.Compact(paths))
}
