package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/spar"
)

// maxOutput is how much of a failed gate's output is shown, in bytes.
const maxOutput = 3000

type condition struct{ kind, arg string }

func (c condition) String() string { return c.kind + ":" + c.arg }

// parseConditions puts the cheap ones first.
func parseConditions(given []string) (conditions []condition, err error) {
	kinds := []string{"exists", "absent", "contains", "run", "spar"}
	for _, s := range given {
		kind, arg, _ := strings.Cut(s, ":")
		_, wanted, _ := strings.Cut(arg, ":")
		if !slices.Contains(kinds, kind) || strings.TrimSpace(arg) == "" || kind == "contains" && wanted == "" {
			return nil, fault.New(fault.Usage, "%q is not a condition", s).
				WithHint("use exists:PATH, absent:PATH, contains:PATH:TEXT, run:COMMAND or spar:PARTNER")
		}
		conditions = append(conditions, condition{kind, arg})
	}
	slices.SortStableFunc(conditions, func(a, b condition) int { return slices.Index(kinds, a.kind) - slices.Index(kinds, b.kind) })
	return conditions, nil
}

func gateFailed(gate, output string) error {
	if output != "" {
		output = "\n" + text.Quote(output)
	}
	return fault.New(fault.Refused, "%s failed, so nothing was committed%s", gate, output).WithHint("mend the cause, and commit again")
}

// judge fails unless the condition holds for the tree to be committed.
func (b *build) judge(ctx context.Context, c condition) error {
	var unmet, err error
	switch c.kind {
	case "run":
		unmet, err = b.run(ctx, c.arg)
	case "spar":
		unmet, err = b.spar(ctx, c.arg)
	default:
		unmet, err = b.look(ctx, c)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil || unmet == nil {
		return err
	}
	return gateFailed("the condition "+text.Line(c.String(), 300), unmet.Error())
}

func (b *build) look(ctx context.Context, c condition) (unmet, err error) {
	name, wanted := c.arg, ""
	if c.kind == "contains" {
		name, wanted, _ = strings.Cut(c.arg, ":")
	}
	path, err := b.fromRoot(name)
	if err != nil {
		return nil, err
	}
	entry, err := b.shared.Run(ctx, "--literal-pathspecs", "ls-tree", b.tree, "--", path)
	switch {
	case err != nil:
		return nil, err
	case c.kind == "absent" && entry != "":
		return errors.New("the commit would have that path"), nil
	case c.kind != "absent" && entry == "":
		return errors.New("the commit would not have that path"), nil
	case c.kind != "contains":
		return nil, nil
	}
	// Given its last newline back, and whichever line endings it has.
	content, notFile := b.shared.Run(ctx, "cat-file", "blob", b.tree+":"+path)
	if notFile != nil || !strings.Contains(content, wanted) && !strings.Contains(strings.ReplaceAll(content+"\n", "\r\n", "\n"), wanted) {
		unmet = errors.New("the committed file would not hold that text")
	}
	return unmet, nil
}

// run runs a command in the working tree if that is the tree to be committed from
// its start to its end, and else in a checkout of its own.
func (b *build) run(ctx context.Context, command string) (unmet, err error) {
	in := func(root string) error {
		env := git.CleanEnv().With(envTurn, b.shared.Dir)
		if root == b.shared.Root {
			env = append(env, b.shared.Location()...)
		}
		output, failure := proc.Shell(ctx, filepath.Join(root, b.prefix), command, maxOutput, env...)
		if failure != nil {
			return errors.New(strings.TrimSpace(output + "\n" + failure.Error()))
		}
		return nil
	}
	differing, forced, err := b.differences(ctx)
	if err == nil && len(differing) == 0 {
		if unmet := in(b.shared.Root); unmet != nil {
			return unmet, nil
		}
		differing, forced, err = b.differences(ctx)
	}
	if err != nil || len(differing) == 0 {
		return nil, err
	}
	c := checkout{from: b.shared.Root, scratch: b.scratch, leftOut: setOf(forced)}
	if c.to, err = os.MkdirTemp("", "parley-commit-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(c.to)
	itself, _ := filepath.Rel(c.from, c.to) // The temporary directory may be an ignored one.
	c.leftOut[itself], c.leftOut[git.WorktreesDir] = true, true
	if err := cmp.Or(c.fill(ctx, b.repo, ""), os.MkdirAll(filepath.Join(c.to, b.prefix), 0o777)); err != nil {
		return nil, err
	}
	if unmet = in(c.to); unmet != nil {
		unmet = fmt.Errorf("%w\nIt ran in a copy of the commit, with no git repository, as the commit leaves out: %s", unmet, text.Line(strings.Join(differing, ", "), 300))
	}
	return unmet, nil
}

func (b *build) spar(ctx context.Context, partner string) (unmet, err error) {
	s, err := spar.Open(ctx, b.Settings, spar.Options{
		Topic: "Should this be committed?", Context: "The commit's message:\n" + b.Message,
		Host: b.Host, Partner: partner, Dir: b.Dir, Trees: &[2]string{b.base, b.tree},
	}, 1)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	b.review, unmet = s.Gate(ctx)
	return unmet, nil
}
