package cli

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/fault"
)

// stdout writes to descriptor 1 directly. Through os.Stdout a closed pipe would kill
// the process before it could say what had been stored.
type stdout struct{}

func (stdout) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		n, err := syscall.Write(syscall.Stdout, data[written:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if errors.Is(err, syscall.EAGAIN) {
			waitUntilWritable()
			continue
		}
		if err != nil {
			return written, fmt.Errorf("cannot write to stdout: %w", err)
		}
		written += n
	}
	return written, nil
}

// waitUntilWritable blocks until a non-blocking stdout has room.
func waitUntilWritable() {
	const noTimeout = -1
	descriptors := []unix.PollFd{{Fd: int32(syscall.Stdout), Events: unix.POLLOUT}}
	_, _ = unix.Poll(descriptors, noTimeout) // The next write reports any failure.
}

// hasReader returns an error if stdout was closed when the program began. Go then puts
// /dev/null there, open for reading and writing. A shell's redirection is write-only.
func hasReader() error {
	null, _ := os.Stat(os.DevNull)
	out, _ := os.Stdout.Stat()
	flags, _ := unix.FcntlInt(uintptr(syscall.Stdout), unix.F_GETFL, 0)
	isNull := os.SameFile(null, out) // false if either Stat failed
	isReadWrite := flags&unix.O_ACCMODE == unix.O_RDWR
	if isNull && isReadWrite {
		return fault.New(fault.Failed, "stdout is closed, so nobody would see the message; nothing was acked").
			WithHint("run the command again, with stdout open")
	}
	return nil
}
