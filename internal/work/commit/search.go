package commit

import "bytes"

// textSearch looks for text in what is written to it, and keeps only enough to find a match
// that spans two writes. A newline in the text also matches CRLF, and the end of a file
// that lacks its last newline.
type textSearch struct {
	wanted []byte
	window []byte
	found  bool
}

func (s *textSearch) Write(p []byte) (int, error) {
	if s.found {
		return len(p), nil
	}
	s.window = append(s.window, p...)
	withPlainNewlines := bytes.ReplaceAll(s.window, []byte("\r\n"), []byte("\n"))
	s.found = bytes.Contains(s.window, s.wanted) || bytes.Contains(withPlainNewlines, s.wanted)
	// With CRLF, a match is at most twice as long as the text.
	keep := min(len(s.window), 2*len(s.wanted))
	s.window = append(s.window[:0], s.window[len(s.window)-keep:]...)
	return len(p), nil
}

// finish ends the input, and reports whether the text was found.
func (s *textSearch) finish() bool {
	if !bytes.HasSuffix(s.window, []byte("\n")) {
		_, _ = s.Write([]byte("\n")) // It cannot fail.
	}
	return s.found
}
