package harness

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// How much of a transcript is read at once, in bytes.
const (
	maxChunk = 16 << 20
	// tailSize is the end that is searched for the last turn's outcome.
	tailSize = 256 << 10
)

// Ledger reads a harness's transcripts for tokens and limits. A path may come from the hub, which a
// sandboxed agent can write, so no text of a transcript is passed on. The zero Ledger finds nothing.
type Ledger struct {
	// read takes one line.
	read func(line []byte) entry
	// subagentFiles, if set, lists the transcripts of a session's subagents.
	subagentFiles func(path string) []string
	// findSubagent, if set, finds the transcript of a subagent that an entry names.
	findSubagent func(path string, e entry) []string
}

// entry is what one line of a transcript says.
type entry struct {
	Message
	// isTurn is set for a prompt, an answer or an error: a line that supersedes an earlier outcome.
	isTurn  bool
	isError bool
	limit   Limit
	// windowEnds is when an allowance that is used up returns.
	windowEnds time.Time
	subagents  []string
}

// Chunk is what a stretch of a transcript holds.
type Chunk struct {
	Messages []Message
	// Subagents are the transcripts that the stretch names.
	Subagents []string
	// Next is the offset at which to go on.
	Next int64
	// HasMore is set if the file goes on beyond what could be read at once.
	HasMore bool
}

// ReadFrom reads the whole lines that follow an offset. It may give a message that it has given
// before, if the file has been rewritten. A file that is missing, or is not a plain file, holds nothing.
func (l Ledger) ReadFrom(path string, offset int64) Chunk {
	chunk := Chunk{Next: offset}
	if l.read == nil || SizeOf(path) == offset {
		return chunk
	}
	file, size, err := openPlain(path)
	if err != nil {
		return chunk
	}
	defer file.Close()
	start := offset
	if !beginsLine(file, offset) {
		start = max(min(offset, size)-tailSize, 0)
	}
	data := readAt(file, start, min(size-start, maxChunk))
	chunk.HasMore = len(data) == maxChunk
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	switch {
	case chunk.HasMore && len(whole) <= tailSize: // The next line is too long, and is passed over.
		chunk.Next = start + maxChunk
	case len(whole) > 0 || offset > size:
		chunk.Next = start + int64(len(whole))
	}
	for line := range bytes.Lines(whole) {
		e := l.read(line)
		if e.ID != "" && e.Usage != (Usage{}) {
			chunk.Messages = append(chunk.Messages, e.Message)
		}
		if len(e.subagents) > 0 {
			chunk.Subagents = append(chunk.Subagents, l.findSubagent(path, e)...)
		}
	}
	return chunk
}

// Subagents lists the transcripts that lie beside a session's, for its subagents.
func (l Ledger) Subagents(path string) []string {
	if l.subagentFiles == nil {
		return nil
	}
	return l.subagentFiles(path)
}

// Outcome is how a transcript's last turn stands.
type Outcome struct {
	// At is the time of the turn's last line, or zero if none was found.
	At time.Time
	// Answered is set if that line is an answer of the model's.
	Answered bool
	// Failed is set if it is an error, which Limit may explain.
	Failed bool
	Limit  Limit
}

// Outcome reads the end of a transcript.
func (l Ledger) Outcome(path string) Outcome {
	if l.read == nil {
		return Outcome{}
	}
	file, size, err := openPlain(path)
	if err != nil {
		return Outcome{}
	}
	defer file.Close()
	var outcome Outcome
	var windowEnds time.Time
	for line := range bytes.Lines(readAt(file, max(size-tailSize, 0), min(size, tailSize))) {
		e := l.read(line) // The first line may be cut short, and then says nothing.
		if !e.windowEnds.IsZero() {
			windowEnds = e.windowEnds
		}
		if !e.isTurn {
			continue
		}
		outcome = Outcome{At: e.At, Answered: e.ID != "" && !e.isError, Failed: e.isError, Limit: e.limit}
		if e.limit.Hit && !windowEnds.IsZero() {
			outcome.Limit.ResetsAt = windowEnds
		}
		windowEnds = time.Time{}
	}
	return outcome
}

// SizeOf is the length of a plain file, and zero for anything else.
func SizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// ChangedAt is when a file was last written, or zero if it is missing.
func ChangedAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

var errNotPlain = errors.New("it is not a plain file, or is empty")

// openPlain opens a file, and gives its size. It never waits on a pipe or a device.
func openPlain(path string) (*os.File, int64, error) {
	if SizeOf(path) == 0 {
		return nil, 0, errNotPlain
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat() // It may have been replaced.
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(errNotPlain, file.Close())
	}
	return file, info.Size(), nil
}

func beginsLine(file io.ReaderAt, offset int64) bool {
	return offset == 0 || string(readAt(file, offset-1, 1)) == "\n"
}

// readAt gives as much of a stretch as can be read.
func readAt(file io.ReaderAt, offset, length int64) []byte {
	data := make([]byte, length)
	n, _ := file.ReadAt(data, offset)
	return data[:n]
}
