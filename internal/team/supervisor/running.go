package supervisor

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
)

// Find gives the process that supervises a hub on this machine. A suspended process does not
// count. It starts nothing.
func Find(h *hub.Hub) (pid int, found bool) {
	holder := lockFileFor(h).read()
	if !holder.isRunning() {
		return 0, false
	}
	pid = holder.Process.PID()
	if process, _ := proc.Find(pid); process.Stopped {
		return 0, false
	}
	return pid, true
}

// Await is Find for a supervisor that may only just have been started.
func Await(ctx context.Context, h *hub.Hub) (pid int, found bool) {
	ctx, cancel := context.WithTimeout(ctx, handoverTime+time.Second)
	defer cancel()
	for {
		pid, found = Find(h)
		if found || ctx.Err() != nil {
			return pid, found
		}
		sleep(ctx, lockRetry)
	}
}
