package commit

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
	"github.com/parley/parley/internal/work/review"
	"github.com/parley/parley/internal/work/spar"
)

// maxOutput is how much of a failed gate's output is shown, in bytes.
const maxOutput = 3000

type conditionKind string

const (
	kindExists   conditionKind = "exists"
	kindAbsent   conditionKind = "absent"
	kindContains conditionKind = "contains"
	kindRun      conditionKind = "run"
	kindSpar     conditionKind = "spar"
)

// kindsByCost has the cheapest kind first.
var kindsByCost = []conditionKind{kindExists, kindAbsent, kindContains, kindRun, kindSpar}

// condition is something that has to hold for the tree to be committed.
type condition struct {
	kind conditionKind
	arg  string
}

func (c condition) String() string { return string(c.kind) + ":" + c.arg }

func (c condition) isValid() bool {
	if !slices.Contains(kindsByCost, c.kind) || strings.TrimSpace(c.arg) == "" {
		return false
	}
	_, wanted, _ := strings.Cut(c.arg, ":")
	return c.kind != kindContains || wanted != ""
}

// failed is the error for a condition that does not hold.
func (c condition) failed(reason string) error {
	return gateFailed("the condition "+text.Line(c.String(), 300), reason)
}

func gateFailed(gate, output string) error {
	if output != "" {
		output = "\n" + text.Quote(output)
	}
	return fault.New(fault.Refused, "%s failed, so nothing was committed%s", gate, output).WithHint("fix the cause, and commit again")
}

// parseConditions gives the conditions with the cheap ones first.
func parseConditions(given []string) ([]condition, error) {
	var conditions []condition
	for _, s := range given {
		kind, arg, _ := strings.Cut(s, ":")
		c := condition{kind: conditionKind(kind), arg: arg}
		if !c.isValid() {
			return nil, fault.New(fault.Usage, "%q is not a condition", s).
				WithHint("use exists:PATH, absent:PATH, contains:PATH:TEXT, run:COMMAND or spar:PARTNER")
		}
		conditions = append(conditions, c)
	}
	slices.SortStableFunc(conditions, func(a, b condition) int {
		return slices.Index(kindsByCost, a.kind) - slices.Index(kindsByCost, b.kind)
	})
	return conditions, nil
}

func (b *builder) conditionsOf(kinds ...conditionKind) []condition {
	return slices.DeleteFunc(slices.Clone(b.conditions), func(c condition) bool { return !slices.Contains(kinds, c.kind) })
}

// checkConditions checks those of some kinds, other than kindRun.
func (b *builder) checkConditions(ctx context.Context, kinds ...conditionKind) error {
	for _, c := range b.conditionsOf(kinds...) {
		if err := b.checkCondition(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// checkCondition fails unless the condition holds for the tree to be committed.
func (b *builder) checkCondition(ctx context.Context, c condition) error {
	switch c.kind {
	case kindSpar:
		return b.checkSpar(ctx, c)
	case kindContains:
		return b.checkContains(ctx, c)
	default:
		return b.checkPresence(ctx, c, c.arg)
	}
}

// checkPresence requires the tree to have the named path, or for kindAbsent not to have it.
func (b *builder) checkPresence(ctx context.Context, c condition, name string) error {
	path, err := b.pathFromRoot(name)
	if err != nil {
		return err
	}
	entry, err := b.shared.Run(ctx, "--literal-pathspecs", "ls-tree", b.tree, "--", path)
	if err != nil {
		return err
	}
	isPresent := entry != ""
	if c.kind == kindAbsent && isPresent {
		return c.failed("the commit would have that path")
	}
	if c.kind != kindAbsent && !isPresent {
		return c.failed("the commit would not have that path")
	}
	return nil
}

func (b *builder) checkContains(ctx context.Context, c condition) error {
	name, wanted, _ := strings.Cut(c.arg, ":")
	if err := b.checkPresence(ctx, c, name); err != nil {
		return err
	}
	path, err := b.pathFromRoot(name)
	if err != nil {
		return err
	}
	search := &textSearch{wanted: []byte(wanted)}
	err = b.shared.CopyBlob(ctx, search, b.tree, path) // It fails for a directory or a submodule.
	if err != nil || !search.finish() {
		return c.failed("the committed file would not hold that text")
	}
	return nil
}

func (b *builder) checkSpar(ctx context.Context, c condition) error {
	const rounds = 1
	session, err := spar.Open(ctx, b.Settings, spar.Options{
		Subject: review.Subject{
			Topic:   "Should this be committed?",
			Context: "The commit's message:\n" + b.Message,
			Dir:     b.Dir,
			Trees:   &review.Trees{From: b.base, To: b.tree},
		},
		Host:    b.Host,
		Partner: c.arg,
	}, rounds)
	if err != nil {
		return err
	}
	defer session.Close()
	b.review, err = session.Gate(ctx)
	if err != nil {
		return c.failed(err.Error())
	}
	return nil
}
