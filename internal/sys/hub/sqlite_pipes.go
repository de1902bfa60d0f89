package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// pipeDir signals commits between processes. It is a directory in which each waiting
// process has one named pipe for each of its topics, called TOPIC.RANDOM.
//
// A file watch would wake every waiter for every write, count against a small per-user
// limit, and take the kernel milliseconds to end.
type pipeDir struct {
	path string
	// retry is how long to wait before another attempt at a pipe that cannot be made.
	retry       time.Duration
	subscribers subscribers

	mu      sync.Mutex
	readers map[string]*topicReader
}

// topicReader is the goroutine that reads this process's pipe for one topic.
type topicReader struct {
	users int
	stop  context.CancelFunc
}

func (d *pipeDir) subscribe(ctx context.Context, topic string) <-chan struct{} {
	signals := d.subscribers.add(topic)
	d.retainReader(topic)
	context.AfterFunc(ctx, func() {
		d.subscribers.remove(signals)
		d.releaseReader(topic)
	})
	return signals
}

func (d *pipeDir) retainReader(topic string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if reader := d.readers[topic]; reader != nil {
		reader.users++
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	d.readers[topic] = &topicReader{users: 1, stop: stop}
	// The pipe is made before subscribe returns, so that no later commit is missed.
	pipe, err := d.makePipe(topic)
	if err != nil {
		go d.pollUntilPipe(ctx, topic)
		return
	}
	go d.relay(ctx, topic, pipe)
}

func (d *pipeDir) releaseReader(topic string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reader := d.readers[topic]
	reader.users--
	if reader.users == 0 {
		reader.stop()
		delete(d.readers, topic)
	}
}

// pollUntilPipe signals on a timer for as long as no pipe can be made, as on a full or
// read-only disk.
func (d *pipeDir) pollUntilPipe(ctx context.Context, topic string) {
	for sleep(ctx, d.retry) {
		pipe, err := d.makePipe(topic)
		d.subscribers.signal(topic)
		if err == nil {
			d.relay(ctx, topic, pipe)
			return
		}
	}
}

type namedPipe struct {
	file *os.File
	path string
}

// makePipe gives a pipe its final name only once it is open, so that no writer takes it
// for the pipe of a process that has gone.
func (d *pipeDir) makePipe(topic string) (namedPipe, error) {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return namedPipe{}, err
	}
	name := rand.Text()
	draft := filepath.Join(d.path, name)
	if err := syscall.Mkfifo(draft, 0o600); err != nil {
		return namedPipe{}, err
	}
	file, err := os.OpenFile(draft, os.O_RDWR, 0)
	if err != nil {
		os.Remove(draft)
		return namedPipe{}, err
	}
	path := filepath.Join(d.path, topic+"."+name)
	if err := os.Rename(draft, path); err != nil {
		file.Close()
		os.Remove(draft)
		return namedPipe{}, err
	}
	return namedPipe{file: file, path: path}, nil
}

// relay signals a topic's subscribers whenever the pipe is written to, until ctx ends.
func (d *pipeDir) relay(ctx context.Context, topic string, pipe namedPipe) {
	defer pipe.file.Close()
	context.AfterFunc(ctx, func() {
		os.Remove(pipe.path)
		_, _ = pipe.file.Write([]byte{0}) // On macOS, closing a pipe does not end a read.
	})
	buffer := make([]byte, 512)
	for {
		if _, err := pipe.file.Read(buffer); err != nil || ctx.Err() != nil {
			return
		}
		d.subscribers.signal(topic)
	}
}

// publish writes to every process's pipes for these topics. A failure is ignored, because
// waiters also poll.
func (d *pipeDir) publish(topics []string) {
	entries, _ := os.ReadDir(d.path)
	for _, entry := range entries {
		topic, _, hasFinalName := strings.Cut(entry.Name(), ".")
		if hasFinalName && entry.Type() == os.ModeNamedPipe && slices.Contains(topics, topic) {
			writeOrRemovePipe(filepath.Join(d.path, entry.Name()))
		}
	}
}

// writeOrRemovePipe writes a byte to a pipe, or removes the pipe if its reader has gone.
func writeOrRemovePipe(path string) {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ENXIO) {
		os.Remove(path)
	}
	if err != nil {
		return
	}
	_, _ = syscall.Write(fd, []byte{0}) // A full pipe already holds a signal.
	_ = syscall.Close(fd)
}
