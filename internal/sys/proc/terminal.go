package proc

import (
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// inputClockStep is how coarsely Linux notes the time of a terminal's input.
const inputClockStep = 8 * time.Second

// SharesTerminal reports whether two processes have the same controlling terminal, or both have none.
func (p Process) SharesTerminal(other Process) bool { return p.terminal == other.terminal }

// LastInput is the latest time at which input may have been read from the process's
// terminal. It is zero if that is not known.
func (p Process) LastInput() time.Time {
	if !p.HasTerminal {
		return time.Time{}
	}
	for _, pattern := range []string{"/dev/pts/[0-9]*", "/dev/ttys[0-9]*", "/dev/tty[0-9]*"} {
		devices, _ := filepath.Glob(pattern) // The patterns are well formed.
		for _, device := range devices {
			var stat unix.Stat_t
			if err := unix.Stat(device, &stat); err == nil && p.terminal == deviceNumber(stat) {
				return time.Unix(stat.Atim.Unix()).Add(inputClockStep)
			}
		}
	}
	return time.Time{}
}
