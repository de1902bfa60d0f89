package dialog

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/harness"
)

// This file passes an answer to a waiting hook. There is no socket to connect to and no secret
// to read: the answer is a file in the data directory, and counts only while its writer holds a
// write lock on it. The kernel tells the hook which process that is.

// waitPoll is how often a waiting hook looks for an answer.
const waitPoll = 100 * time.Millisecond

// The reasons why a request cannot be claimed.
var (
	ErrClosed   = errors.New("that dialog has closed")
	ErrAnswered = errors.New("that dialog has been answered already")
)

// Order is what a waiting hook is to tell its harness.
type Order struct {
	// ID is that of the dialog which the person saw.
	ID      string         `json:"id"`
	Ruling  harness.Ruling `json:"ruling"`
	Message string         `json:"message"`
}

// Claim is the sole right to answer a request.
type Claim struct {
	Request
	answer *os.File
}

// claimed has the directories of this process's claims, whose locks do not exclude each other.
var claimed sync.Map

// Claim takes the right to answer, until Release or the end of this process.
func (r Request) Claim() (Claim, error) {
	if _, isTaken := claimed.LoadOrStore(r.dir(), true); isTaken {
		return Claim{}, ErrAnswered
	}
	answer, err := r.lockAnswer()
	if err != nil {
		claimed.Delete(r.dir())
		return Claim{}, err
	}
	c := Claim{Request: r, answer: answer}
	if c.WasSent() {
		c.Release()
		return Claim{}, ErrAnswered
	}
	return c, nil
}

func (r Request) lockAnswer() (*os.File, error) {
	answer, err := os.OpenFile(r.file(answerFile), os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrClosed
	}
	if err != nil {
		return nil, err
	}
	// What an answer that was killed has left must not pass for this one's, even for a moment.
	if lockHolder(answer) != 0 {
		return nil, errors.Join(ErrAnswered, answer.Close())
	}
	if err := answer.Truncate(0); err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	if err := syscall.FcntlFlock(answer.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		return nil, errors.Join(ErrAnswered, answer.Close())
	}
	return answer, nil
}

// lockHolder is the pid of another process that has a write lock on the file, or zero.
func lockHolder(file *os.File) int {
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil || lock.Type != syscall.F_WRLCK {
		return 0
	}
	return int(lock.Pid)
}

// Release gives up the claim, and takes back an order that the hook has not read.
func (c Claim) Release() {
	_ = c.answer.Close()
	if !files.Exists(c.file(requestFile)) {
		_ = os.RemoveAll(c.dir()) // Or else sweep does.
	}
	claimed.Delete(c.dir())
}

// Hand leaves an order for the waiting hook.
func (c Claim) Hand(order Order) error { return json.NewEncoder(c.answer).Encode(order) }

// MarkSent records that an answer is about to go to the harness. No other can follow it.
func (r Request) MarkSent() error { return os.WriteFile(r.file(sentFile), nil, 0o600) }

// UnmarkSent is for an answer that is known not to have gone after all.
func (c Claim) UnmarkSent() error { return os.Remove(c.file(sentFile)) }

// WasSent reports whether an answer has gone to the harness.
func (r Request) WasSent() bool { return files.Exists(r.file(sentFile)) }

// WaitOptions say whom a waiting hook obeys, and for how long it waits.
type WaitOptions struct {
	// Obeys reports whether the process with this pid may give an order.
	Obeys func(pid int) bool
	// HasClosed reports whether the harness shows that the dialog has gone.
	HasClosed func() bool
}

// Wait is for the request's own hook. It gives the order, or the zero Order once the dialog
// has closed without one.
func (r Request) Wait(ctx context.Context, options WaitOptions) Order {
	for r.IsOpen() && !options.HasClosed() {
		if order, found := r.readOrder(options.Obeys); found && r.MarkSent() == nil {
			return order
		}
		select {
		case <-ctx.Done():
			return Order{}
		case <-time.After(waitPoll):
		}
	}
	return Order{}
}

func (r Request) readOrder(obeys func(pid int) bool) (Order, bool) {
	answer, err := os.Open(r.file(answerFile))
	if err != nil {
		return Order{}, false
	}
	defer answer.Close()
	writer := lockHolder(answer)
	if writer <= 0 || !obeys(writer) {
		return Order{}, false
	}
	var order Order
	if err := json.NewDecoder(answer).Decode(&order); err != nil {
		return Order{}, false
	}
	isRuling := order.Ruling == harness.Granted || order.Ruling == harness.Refused
	return order, isRuling && order.ID == r.ID()
}
