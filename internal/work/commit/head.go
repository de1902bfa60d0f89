package commit

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/parley/parley/internal/sys/git"
	"github.com/parley/parley/internal/sys/proc"
)

// refTransaction is a running git update-ref --stdin. If parley is killed, git sees the end
// of its input, aborts and removes its own locks.
type refTransaction struct {
	cmd    *exec.Cmd
	cancel context.CancelFunc
	stdin  io.WriteCloser
	stdout io.Reader
	stderr *proc.Tail
}

// prepareHead locks HEAD for its move to sha, if HEAD is still at the new commit's parent, and on
// the same branch. The caller has to commit or abort the transaction.
func (b *builder) prepareHead(ctx context.Context, sha string) (*refTransaction, error) {
	subject, _, _ := strings.Cut(strings.TrimSpace(b.Message), "\n")
	tx, err := startRefTransaction(ctx, b.shared.Holding(b.scratch.Lock), "commit: "+subject)
	if err != nil {
		return nil, err
	}
	expected := b.parent
	if expected == "" {
		expected = strings.Repeat("0", len(sha))
	}
	if !tx.prepare(ctx, fmt.Sprintf("update HEAD %s %s", sha, expected)) {
		return nil, b.explainUnprepared(ctx, tx)
	}
	if b.currentBranch(ctx) != b.branch {
		if err := tx.abort(); err != nil {
			return nil, err
		}
		return nil, errHeadMoved
	}
	return tx, nil
}

// explainUnprepared ends a transaction that could not be prepared, and gives the reason.
func (b *builder) explainUnprepared(ctx context.Context, tx *refTransaction) error {
	_ = tx.abort() // git has already failed, and its error output says why.
	head, err := b.currentHead(ctx)
	if err != nil {
		return err
	}
	if head != b.parent {
		return errHeadMoved
	}
	if strings.Contains(tx.stderr.String(), ".lock") {
		firstLine, _, _ := strings.Cut(tx.stderr.String(), "\n")
		return lockHeld(firstLine)
	}
	return fmt.Errorf("git update-ref: %s", tx.stderr)
}

// startRefTransaction starts a git that the end of ctx does not stop; see prepare.
func startRefTransaction(ctx context.Context, repo git.Repo, reflogMessage string) (*refTransaction, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	tx := &refTransaction{
		cmd:    repo.Command(ctx, "-c", "core.filesRefLockTimeout=1000", "update-ref", "-m", reflogMessage, "--stdin"),
		cancel: cancel,
		stderr: &proc.Tail{Limit: maxOutput},
	}
	if err := tx.start(); err != nil {
		cancel()
		return nil, err
	}
	return tx, nil
}

func (tx *refTransaction) start() (err error) {
	tx.cmd.Stderr = tx.stderr
	tx.stdin, err = tx.cmd.StdinPipe()
	if err != nil {
		return err
	}
	tx.stdout, err = tx.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	return tx.cmd.Start()
}

// prepare reports whether git has taken the locks for an update. It is the last step that
// an interrupt stops.
func (tx *refTransaction) prepare(ctx context.Context, update string) bool {
	// Until ignoreInterrupts is called, the end of ctx stops git.
	ignoreInterrupts := context.AfterFunc(ctx, tx.cancel)
	defer ignoreInterrupts()
	fmt.Fprintf(tx.stdin, "start\n%s\nprepare\n", update)
	replies := bufio.NewScanner(tx.stdout)
	for replies.Scan() {
		if replies.Text() == "prepare: ok" {
			wasInTime := ignoreInterrupts()
			return wasInTime
		}
	}
	return false
}

func (tx *refTransaction) commit() error { return tx.finish("commit") }

func (tx *refTransaction) abort() error { return tx.finish("abort") }

func (tx *refTransaction) finish(command string) error {
	defer tx.cancel()
	fmt.Fprintln(tx.stdin, command) // If git has gone, Wait says so.
	tx.stdin.Close()
	if err := git.Wait(tx.cmd); err != nil {
		return fmt.Errorf("git update-ref: %s", tx.stderr)
	}
	return nil
}
