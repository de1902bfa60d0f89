package harness

import (
	"bytes"
	"slices"
	"time"
)

const (
	// recordTail is how much of the end of a transcript is searched for a call, in bytes.
	recordTail = 2 << 20
	// recordWait is how long a hook waits for its call to be written there.
	recordWait = time.Second
	recordPoll = 25 * time.Millisecond
)

// RecordedCall is a tool call, or a request for permission, as a transcript has it.
type RecordedCall struct {
	// Permission describes it, with its id in Record.
	Permission
	// IsOver is set once it no longer waits, whether or not there is a Ruling.
	IsOver bool
	Ruling Ruling
	// Refusal is what the model was told, if the call was refused and the transcript says.
	Refusal string
}

// callLog collects the calls of a transcript, in order.
type callLog []RecordedCall

func (l *callLog) add(id string, p Permission) {
	if !slices.ContainsFunc(*l, func(c RecordedCall) bool { return c.Record == id }) {
		p.Record = id
		*l = append(*l, RecordedCall{Permission: p})
	}
}

// end keeps the first ruling: a call that was allowed may yet be interrupted.
func (l *callLog) end(id string, ruling Ruling) {
	if i := l.indexOfWaiting(id); i >= 0 {
		(*l)[i].IsOver = true
		(*l)[i].Ruling = ruling
	}
}

// refuse is end, for a call whose model was told this message.
func (l *callLog) refuse(id, message string) {
	if i := l.indexOfWaiting(id); i >= 0 {
		(*l)[i].Refusal = message
	}
	l.end(id, Refused)
}

func (l *callLog) indexOfWaiting(id string) int {
	return slices.IndexFunc(*l, func(c RecordedCall) bool { return c.Record == id && !c.IsOver })
}

// endAll is for the start of a turn, by which no earlier call can still be waiting.
func (l *callLog) endAll() {
	for i := range *l {
		(*l)[i].IsOver = true
	}
}

// Recorded lists the latest calls in a transcript, as far as it can be read.
func (p Permissions) Recorded(transcript string) []RecordedCall {
	if p.readRow == nil {
		return nil
	}
	file, size, err := openPlain(transcript)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := max(0, size-recordTail)
	var calls callLog
	for row := range bytes.Lines(readAt(file, start, size-start)) {
		p.readRow(&calls, row)
	}
	return calls
}

// awaitRecord gives the transcript's account of the call that a hook tells of, which has
// arguments that the hook leaves out. Unless just one waiting call matches, the hook's own
// account stands, with no route.
func (p Permissions) awaitRecord(transcript string, told Permission, matches func(Permission) bool) Permission {
	told.Route = NoRoute
	deadline := time.Now().Add(recordWait)
	for {
		waiting := slices.DeleteFunc(p.Recorded(transcript), func(c RecordedCall) bool { return c.IsOver || !matches(c.Permission) })
		if len(waiting) == 1 {
			recorded := waiting[0].Permission
			recorded.Transcript = transcript
			return recorded
		}
		if len(waiting) > 1 || transcript == "" || time.Now().After(deadline) {
			return told
		}
		time.Sleep(recordPoll)
	}
}

func containsAny(row []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(row, []byte(word)) })
}
