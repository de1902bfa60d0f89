package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// pipes is a directory with a named pipe for each waiter, called TOPIC.RANDOM. A file
// watch would wake every waiter for every write, counts against a small limit of the
// user's, and takes the kernel milliseconds to end.
type pipes string

// listen signals at each byte that comes down a new pipe, until ctx ends.
func (p pipes) listen(ctx context.Context, topic string, signal func()) error {
	// It gets its name once it has a reader, so that no writer takes it for stale.
	name := rand.Text()
	draft, path := filepath.Join(string(p), name), filepath.Join(string(p), topic+"."+name)
	if err := errors.Join(os.MkdirAll(string(p), 0o700), syscall.Mkfifo(draft, 0o600)); err != nil {
		return err
	}
	pipe, err := os.OpenFile(draft, os.O_RDWR, 0)
	if err := errors.Join(err, os.Rename(draft, path)); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() {
		os.Remove(path)
		_, _ = pipe.Write([]byte{0}) // On macOS, closing does not end a read.
	})
	go func() {
		defer pipe.Close()
		for bytes := make([]byte, 512); ctx.Err() == nil; signal() {
			if _, err := pipe.Read(bytes); err != nil {
				return
			}
		}
	}()
	return nil
}

// signal wakes the waiters on these topics, and clears away those that have gone.
func (p pipes) signal(topics []string) {
	entries, _ := os.ReadDir(string(p))
	for _, entry := range entries {
		if topic, _, named := strings.Cut(entry.Name(), "."); !named || entry.Type() != os.ModeNamedPipe || !slices.Contains(topics, topic) {
			continue
		}
		path := filepath.Join(string(p), entry.Name())
		pipe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
		if err == nil {
			_, _ = syscall.Write(pipe, []byte{0}) // A full pipe has its signal already.
			_ = syscall.Close(pipe)
		} else if errors.Is(err, syscall.ENXIO) {
			os.Remove(path)
		}
	}
}
