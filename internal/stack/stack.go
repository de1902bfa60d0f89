// Package stack grows the main goroutine's stack once, before the libraries'
// initialisers run; having no imports puts it ahead of them.
//
// Otherwise the stack doubles several times in the depths of those and of SQLite's
// parser, and each time the runtime pages in the tables of every function on it.
// That is a thirtieth of a command's time.
package stack

func init() { reserve(0) }

// reserve has a large frame, which for i == 0 it does not touch.
//
//go:noinline
func reserve(i int) byte {
	if i == 0 {
		return 0
	}
	var frame [48 << 10]byte
	frame[i] = 1
	return frame[i/2]
}
