package proc

import "bytes"

// Tail is a writer that keeps the end of what is written to it.
type Tail struct {
	Limit int // bytes
	kept  []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	// Trimming only at twice the limit saves a copy on every write.
	if len(t.kept) > 2*t.Limit {
		t.kept = append(t.kept[:0], t.last()...)
	}
	return len(p), nil
}

// String returns the last Limit bytes, without surrounding space or invalid UTF-8.
func (t *Tail) String() string {
	return string(bytes.ToValidUTF8(bytes.TrimSpace(t.last()), nil))
}

func (t *Tail) last() []byte {
	return t.kept[max(0, len(t.kept)-t.Limit):]
}
