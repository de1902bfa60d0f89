package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/proc"
)

// killScenario is a command that is interrupted again and again.
type killScenario struct {
	name string
	// play sets the scene, calls interrupt once, and checks that a repeat of the command
	// converges. Then it removes what it knows of, so that anything else is a leftover.
	play func(r *killRound)
	// usesNoHub is set if one engine is enough.
	usesNoHub bool
}

var killScenarios = []killScenario{
	{name: "spawn", play: interruptSpawn},
	{name: "resume", play: interruptResume},
	{name: "close", play: interruptClose},
	{name: "forced close", play: interruptForcedClose},
	{name: "commit", play: interruptCommit, usesNoHub: true},
	{name: "headless dispatch", play: interruptHeadlessDispatch},
	{name: "pane dispatch", play: interruptPaneDispatch},
	{name: "init", play: interruptInit},
	{name: "supervisor", play: interruptSupervisor},
}

// TestStressKill signals commands at random points: 1,003 times at full scale, and otherwise 34.
func TestStressKill(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	for i, scenario := range killScenarios {
		for j, engine := range rig.Engines {
			if scenario.usesNoHub && j > 0 {
				continue
			}
			t.Run(scenario.name+"/"+engine, func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(seed(), uint64(i*len(rig.Engines)+j)))
				playKillRounds(killBox(t, engine), scenario, random, scale(2, 59))
			})
		}
	}
}

// playKillRounds times the command, and then interrupts it once in each of several equal parts
// of that time. A signal that comes after the command's end does not count.
func playKillRounds(b *rig.Box, scenario killScenario, random *rand.Rand, kills int) {
	var round *killRound
	defer func() {
		if b.T.Failed() {
			b.T.Logf("PARLEY_SEED=%d, %s: %v, and then %s", seed(), round.handle, round.interruption, round.result)
			b.T.Log(b.Try("parley", "doctor", "--log").Stdout)
		}
	}()
	rounds := 0
	play := func(interruption *rig.Interruption) {
		rounds++
		round = &killRound{Box: b, handle: fmt.Sprint("w", rounds), interruption: interruption}
		b.Write("~/heard", "")
		scenario.play(round)
		wantNoLeftovers(b, func(p proc.Process) bool { return !isSupervisor(p) })
	}

	// A late signal shortens the estimate, so the command is timed afresh now and then.
	const killsPerTiming = 10
	var duration time.Duration
	for i, part := range random.Perm(kills) {
		if i%killsPerTiming == 0 {
			play(nil)
			duration = round.duration
		}
		for {
			share := (float64(part) + random.Float64()) / float64(kills)
			interruption := rig.RandomInterruption(random, time.Duration(share*float64(duration)))
			play(&interruption)
			if round.wasInterrupted {
				break
			}
			duration = round.duration
		}
	}
	b.Parley("hub", "check")
	wantNoLeftovers(b, func(proc.Process) bool { return true })
	b.T.Logf("%d kills in %d rounds, of a command that takes %s", kills, rounds, duration)
}

// killRound is one play of a scenario.
type killRound struct {
	*rig.Box
	// handle is new in each round.
	handle string
	// interruption is nil in the round that times the command.
	interruption *rig.Interruption

	wasInterrupted bool
	duration       time.Duration
	result         rig.Result
}

// interrupt runs a command, and gives it the round's signal.
func (r *killRound) interrupt(b *rig.Box, argv ...string) {
	r.T.Helper()
	job := b.Start(argv...)
	if r.interruption != nil {
		r.wasInterrupted = job.Interrupt(*r.interruption)
	}
	r.result = job.Wait()
	r.duration = job.Elapsed()
	if !r.wasInterrupted && r.result.Code != 0 {
		r.T.Fatalf("%v failed with no signal: %s", argv, r.result)
	}
}

// succeedsOrConflicts runs a command that has to succeed, or to say that its job is already done.
func succeedsOrConflicts(b *rig.Box, conflict string, argv ...string) rig.Result {
	b.T.Helper()
	result := b.Try(argv...)
	isAlreadyDone := result.Code == 4 && strings.Contains(result.Stderr, conflict)
	if result.Code != 0 && !isAlreadyDone {
		b.T.Fatalf("%v: want success, or exit 4 with %q, got %s", argv, conflict, result)
	}
	return result
}

// isSupervisor also matches the supervisors of the old release.
func isSupervisor(p proc.Process) bool {
	args := p.Args()
	return p.Name == "parley" && len(args) > 1 && args[1] == "watch"
}

// listLeftovers prints a line for each thing that a box with no children should not have.
const listLeftovers = `
tmux list-panes -a -F 'pane #{pane_id} #{window_name} dead=#{pane_dead}' 2>/dev/null
git for-each-ref --format='ref %(refname)' | grep -vx 'ref refs/heads/main'
find "$TMPDIR" -mindepth 1 -maxdepth 1 ! -name 'tmux-*'
find .parley .git/worktrees -maxdepth 2 2>/dev/null
# The trash may keep a file that was half written, but no removal may be unfinished.
find .git/parley/trash -mindepth 2 -maxdepth 2 ! -name files 2>/dev/null
find .git '(' -name 'parley-*' -o -name '*.lock' -o -name '*.new' ')' ! -name parley-commit.lock
`

// wantNoLeftovers waits until the box has no child, pane, temporary file, worktree, branch or
// lock of git's, and no process that mustEnd accepts.
func wantNoLeftovers(b *rig.Box, mustEnd func(proc.Process) bool) {
	b.T.Helper()
	var leftovers []string
	defer func() {
		if len(leftovers) > 0 {
			b.T.Logf("left over:\n%s", strings.Join(leftovers, ""))
		}
	}()
	for _, child := range listedChildren(b) {
		b.T.Fatalf("status still lists %v", child.Value)
	}
	rig.Eventually(b.T, "nothing is left over", func() bool {
		leftovers = slices.Collect(strings.Lines(b.Try("sh", "-c", listLeftovers).Stdout))
		for _, p := range b.Processes() {
			if mustEnd(p) {
				leftovers = append(leftovers, fmt.Sprintln("process", p.PID, p.Args()))
			}
		}
		return len(leftovers) == 0
	})
}

// listedChildren are the rows of the status for units that have a parent.
func listedChildren(b *rig.Box) []rig.JSON {
	b.T.Helper()
	return slices.DeleteFunc(b.Parley("status").List("units"), func(row rig.JSON) bool { return row.Text("parent") == "" })
}
