package spar

import (
	"context"
	"fmt"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/review"
)

// maxOutput is how many bytes of a cited command's output are kept.
const maxOutput = 1 << 20

// Cite runs one of the host's commands, and checks that the output holds a quote.
func (s *Spar) Cite(ctx context.Context, command, quote string) review.Citation {
	return s.runCommand(ctx, command).QuotingOutput(quote)
}

// runCommand gives a citation of a command's output, with no quote yet. The command's failure
// may itself be the evidence.
func (s *Spar) runCommand(ctx context.Context, command string) review.Citation {
	output, note, err := s.outputOf(ctx, command)
	if err != nil {
		return review.CiteUnusable(command, err)
	}
	return review.CiteOutput(command, output, note)
}

// outputOf runs a command in the gate's checkout of what is under review. Outside a repository
// there is nothing to check out, so it runs where the caller is. If the command fails, the note
// names what the checkout lacks.
func (s *Spar) outputOf(ctx context.Context, command string) (output, note string, err error) {
	if !s.review.InRepository() {
		ctx, cancel := context.WithTimeout(ctx, review.MaxCall)
		defer cancel()
		output, _ := proc.Shell(ctx, s.Dir, command, maxOutput, git.CleanEnv()...)
		return output, "", nil
	}
	checkout, err := s.openCheckout(ctx)
	if err != nil {
		return "", "", err
	}
	defer checkout.Close()
	result, err := checkout.Run(ctx, gate.Command{Line: command, Timeout: review.MaxCall, MaxOutput: maxOutput})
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
	commit := s.review.Commit()
	return gate.Open(ctx, gate.Options{Repo: repo, Commit: commit, WorkingTree: commit == "", Dir: dir, Notify: notify})
}
