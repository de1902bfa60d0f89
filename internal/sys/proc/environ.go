package proc

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// Getenv looks a variable up in the environment that the process was started with. It
// finds none if that cannot be read; Environ tells the two cases apart.
func (p Process) Getenv(name string) (value string, ok bool) {
	return Env(p.Environ()).Lookup(name)
}

// hasEnv reports whether the process was started with all of these NAME=VALUE entries.
func (p Process) hasEnv(entries ...string) bool {
	environ := p.Environ()
	for _, entry := range entries {
		if !slices.Contains(environ, entry) {
			return false
		}
	}
	return true
}

// splitEntries splits strings that each end in a zero byte.
func splitEntries(raw []byte) []string {
	return strings.FieldsFunc(string(raw), func(r rune) bool { return r == 0 })
}

// parseProcArgs reads macOS's kern.procargs2: the number of arguments, the program's
// path, padding, the arguments, and then the environment, up to an empty string. It is
// built on every system, so that it is tested on every system.
func parseProcArgs(raw []byte) (args, environ []string) {
	const countSize = 4
	if len(raw) < countSize {
		return nil, nil
	}
	count := int(binary.NativeEndian.Uint32(raw))
	_, afterPath, _ := bytes.Cut(raw[countSize:], []byte{0})
	words := strings.Split(string(bytes.TrimLeft(afterPath, "\x00")), "\x00")
	count = min(count, len(words))
	for _, entry := range words[count:] {
		if entry == "" {
			break
		}
		environ = append(environ, entry)
	}
	return words[:count], environ
}
