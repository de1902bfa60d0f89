package logfile

import (
	"context"
	"runtime/debug"
	"time"
)

// reopenEvery is how often a long-lived process looks for a new log file.
const reopenEvery = time.Minute

// CaptureCrashes has the Go runtime append this process's crash report, if there is one, to
// the log. It is for a process whose stderr nobody reads. If the log cannot be written, as in
// a sandbox, it does nothing.
func (f File) CaptureCrashes() {
	file, err := f.open()
	if err != nil {
		return
	}
	defer file.Close() // The runtime keeps a descriptor of its own.
	_ = debug.SetCrashOutput(file, debug.CrashOptions{})
}

// KeepCapturingCrashes is CaptureCrashes for a process that may outlive the current file.
// Until ctx ends, it follows the log each time that is set aside.
func (f File) KeepCapturingCrashes(ctx context.Context) {
	f.CaptureCrashes()
	go func() {
		for {
			select {
			case <-time.After(reopenEvery):
				f.CaptureCrashes()
			case <-ctx.Done():
				return
			}
		}
	}()
}
