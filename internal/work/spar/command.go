package spar

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/work/gate"
)

// maxOutput is how many bytes of a cited command's output are kept.
const maxOutput = 1 << 20

// Cite runs one of the host's commands, and checks that the output holds a quote.
func (s *Spar) Cite(ctx context.Context, command, quote string) Citation {
	return s.runCommand(ctx, command).quotingOutput(quote)
}

// runCommand gives a citation of a command's output, with no quote yet. The command's failure
// may itself be the evidence. If the output says nothing about the work, the citation is
// Uncheckable, and the reason takes the output's place.
func (s *Spar) runCommand(ctx context.Context, command string) Citation {
	output, note, err := s.outputOf(ctx, command)
	if err != nil {
		return Citation{Command: command, output: "It is no evidence: " + err.Error()}.marked(Uncheckable, err.Error())
	}
	return Citation{Command: command, Note: note, output: output}
}

// outputOf runs a command in the gate's checkout of what is under review. Outside a repository
// there is nothing to check out, so it runs where the caller is. If the command fails, the note
// names what the checkout lacks.
func (s *Spar) outputOf(ctx context.Context, command string) (output, note string, err error) {
	if s.review.repo.Root == "" {
		ctx, cancel := context.WithTimeout(ctx, maxCall)
		defer cancel()
		output, _ := proc.Shell(ctx, s.Dir, command, maxOutput, git.CleanEnv()...)
		return output, "", nil
	}
	checkout, err := s.openCheckout(ctx)
	if err != nil {
		return "", "", err
	}
	defer checkout.Close()
	result, err := checkout.Run(ctx, gate.Command{Line: command, Timeout: maxCall, MaxOutput: maxOutput})
	if err != nil {
		return "", "", err
	}
	if len(result.Changed) > 0 {
		return "", "", fmt.Errorf("the command changed files that are under review: %s", gate.Names(result.Changed))
	}
	if result.Exit != nil {
		note = checkout.DescribeLeftOut()
	}
	return result.Output, note, nil
}

func (s *Spar) openCheckout(ctx context.Context) (*gate.Checkout, error) {
	repo, err := git.Open(ctx, s.Dir)
	if err != nil {
		return nil, err
	}
	dir, err := repo.Relative(s.Dir)
	if err != nil {
		return nil, err
	}
	notify := func(format string, args ...any) { s.progress.Waiting(fmt.Sprintf(format, args...)) }
	return gate.Open(ctx, gate.Options{Repo: repo, Commit: s.review.to, WorkingTree: s.review.to == "", Dir: dir, Notify: notify})
}

// quotingOutput gives the citation of a command with a quote, checked against the output by
// the rules for a quote from a file.
func (c Citation) quotingOutput(quote string) Citation {
	c.Quote = quote
	if c.Check == Uncheckable {
		return c
	}
	wanted := flatten(quote).text
	if isTrivial(wanted) {
		return c.marked(Uncheckable, fmt.Sprintf("the quote is too short to show anything; give %d characters besides spaces", minQuote))
	}
	if _, found := flatten(c.output).nearest(wanted, lineRange{}); !found {
		return c.marked(Mismatch, strings.TrimSuffix("the output does not hold that text. "+c.Note, ". "))
	}
	return c.marked(Matches, c.Note)
}
