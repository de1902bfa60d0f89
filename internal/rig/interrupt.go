package rig

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"

	"github.com/parley/parley/internal/sys/proc"
)

// Interruption is one signal for a command.
type Interruption struct {
	Signal syscall.Signal
	// After is the time from the command's start to the signal.
	After time.Duration
	// ToGroup sends the signal to the command's whole process group, as a terminal does.
	ToGroup bool
}

// RandomInterruption picks SIGINT, SIGTERM or SIGKILL, and whether the group gets it.
func RandomInterruption(random *rand.Rand, after time.Duration) Interruption {
	// SIGKILL is picked most often, as the command cannot clean up after it.
	signals := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL}
	return Interruption{Signal: signals[random.IntN(len(signals))], After: after, ToGroup: random.IntN(2) == 0}
}

func (i Interruption) String() string {
	target := "process"
	if i.ToGroup {
		target = "group"
	}
	return fmt.Sprintf("signal %d to the %s after %s", i.Signal, target, i.After)
}

// Job is a command that runs in the background, in a process group of its own.
type Job struct {
	box     *Box
	pid     int
	started time.Time
	output  string // the file that has both streams
	ended   chan struct{}
	// code and ranFor are set before ended is closed.
	code   int
	ranFor time.Duration
}

// Start starts a job, which is killed if it outlasts the test.
func (b *Box) Start(argv ...string) *Job {
	b.T.Helper()
	// With a pipe, Wait would also wait for any process that the command has left behind.
	output, err := os.CreateTemp(b.Path("~/.."), "job")
	Must(b.T, err)
	defer output.Close()
	cmd := b.Command(b.T.Context(), argv...)
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(b.T, cmd.Start())
	j := &Job{box: b, pid: cmd.Process.Pid, started: time.Now(), output: output.Name(), ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The exit code says the same.
		j.code = cmd.ProcessState.ExitCode()
		j.ranFor = time.Since(j.started)
		close(j.ended)
	}()
	return j
}

// HasEnded reports whether the job's own process has ended.
func (j *Job) HasEnded() bool {
	select {
	case <-j.ended:
		return true
	default:
		return false
	}
}

// Elapsed is how long the job has run, or how long it ran if it has ended.
func (j *Job) Elapsed() time.Duration {
	if j.HasEnded() {
		return j.ranFor
	}
	return time.Since(j.started)
}

// Interrupt sends the signal when its time comes, and reports whether the job was still running.
func (j *Job) Interrupt(i Interruption) bool {
	select {
	case <-j.ended:
		return false
	case <-time.After(time.Until(j.started.Add(i.After))):
	}
	target := j.pid
	if i.ToGroup {
		target = -j.pid
	}
	return syscall.Kill(target, i.Signal) == nil
}

// Wait gives the job's result, with both streams in Stdout. Its code is -1 if a signal ended it.
func (j *Job) Wait() Result {
	j.box.T.Helper()
	Eventually(j.box.T, "the job ends", j.HasEnded)
	result := Result{Stdout: j.box.Read(j.output), Code: j.code}
	WantNoCrash(j.box.T, "a job", result.Stdout)
	return result
}

// Processes are the running processes that have the box's HOME, and their descendants.
func (b *Box) Processes() []proc.Process { return proc.FindByEnv("HOME=" + b.Home) }
