package caller

import "time"

// LimitWait is how long the caller's command may wait: as long as it wants to, but inside an
// agent no longer than the agent's shell tool allows. A wait that is cut short has to end with
// the command that resumes it.
func (o Origin) LimitWait(wanted time.Duration) time.Duration {
	if !o.InAgent() {
		return wanted
	}
	return min(wanted, o.Host.MaxWait())
}
