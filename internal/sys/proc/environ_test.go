package proc

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestParseProcArgs(t *testing.T) {
	for name, c := range map[string]struct {
		count         uint32
		rest          string
		args, environ []string
	}{
		"whole":              {3, "/bin/x\x00\x00\x00x\x00\x00B=2\x00A=1\x00\x00ptr_munge=\x00", []string{"x", "", "B=2"}, []string{"A=1"}},
		"hidden environment": {1, "/bin/sh\x00sh\x00", []string{"sh"}, nil},
		"cut short":          {9, "/bin/sh\x00sh", []string{"sh"}, nil},
	} {
		args, environ := parseProcArgs(append(binary.NativeEndian.AppendUint32(nil, c.count), c.rest...))
		if !slices.Equal(args, c.args) || !slices.Equal(environ, c.environ) {
			t.Errorf("%s: got %q and %q", name, args, environ)
		}
	}
}
