package main

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/internal/rig"
)

// verb is a command to time, after those that prepare for it and a "; ". Each begins
// with its caller: the session w, the person me, cron, or a script. ID stands for the
// id that the one before gave, NEW for a name not yet used, and BODY for 200 bytes.
type verb struct{ floor, steps string }

const (
	granted = "me decision issue --to s1 --action a --target t --words Go; "
	asked   = "s1 report --body b --action a --target t; "
)

var verbs = []verb{
	{"E", "w host-detect"},
	{"E", "w event schema"},
	{"E", "w hook claude PostToolUse"},
	{"E", "w mail inbox --limit 10"},
	{"E", "w mail inbox --unread --from s0 --limit 10"},
	{"E", "w mail read m5"},
	{"E", "w mail thread t0 --limit 10"},
	{"E", "w mail search word subject --limit 10"},
	{"E", "w event list --type heartbeat --task t0 --limit 10"},
	{"E", "w decision list --pending"},
	{"E", "w unit whoami"},
	{"E", "w unit who"},
	{"E", "w status"},
	{"F", "w mail send --to s1 --body BODY"},
	{"F", "w mail send --to s1 --body b; s1 mail ack ID"},
	{"F", "w event append --type heartbeat --task t0"},
	{"F", "w mail reply m5 --body BODY"},
	{"F", "w report --body BODY"},
	{"E", "w mail sent --limit 10"},
	{"E", "s1 mail await"},
	{"E", "s0 mail send --to w --body BODY; w hook claude UserPromptSubmit"},
	{"E", "w hook claude PostToolUse; w hook claude Stop"},
	{"F", strings.TrimSuffix(granted, "; ")},
	{"E", granted + "s1 decision show ID"},
	{"F", granted + "s1 decision use ID --action a --target t"},
	{"F", granted + "s1 decision relay ID --to s2"},
	{"F", granted + "me decision revoke ID"},
	{"F", asked + "me decision approve ID"},
	{"F", asked + "me decision deny ID"},
	{"F", "w unit claim me; w unit claim me --release"},
	{"F", "cron unit rename u:9 NEW"},
	{"F", "cron run --handle job -- true"},
	{"E", "cron watch --once"},
	{"F", "cron unit register"},
	{"F", "w mail send --to s1 --body-file large"},
	{"E", "w mail send --to s1 --body-file large; s1 mail read ID"},
}

// newVerbs are those that the first release does not have.
var newVerbs = []verb{
	{"E", "me digest"},
}

func (v verb) String() string {
	steps := strings.Split(v.steps, "; ")
	_, line, _ := strings.Cut(steps[len(steps)-1], " ")
	if strings.Contains(v.steps, "large; ") {
		line = strings.Replace(line, "ID", "LARGE", 1)
	}
	return line
}

// prepare runs the steps before the last, and gives the box and the arguments for the last.
func (v verb) prepare(base *rig.Box) (box *rig.Box, argv []string) {
	steps := strings.Split(v.steps, "; ")
	last := len(steps) - 1
	id := ""
	for _, step := range steps[:last] {
		box, argv := parseStep(base, step, id)
		id = box.Parley(argv[1:]...).Text("id")
	}
	return parseStep(base, steps[last], id)
}

// parseStep gives the caller's box and the arguments of one step, with id in place of ID.
func parseStep(base *rig.Box, step, id string) (box *rig.Box, argv []string) {
	caller, line, _ := strings.Cut(step, " ")
	placeholders := strings.NewReplacer("ID", id, "NEW", "n"+rand.Text(), "BODY", strings.Repeat("x", 200))
	argv = strings.Fields("parley " + placeholders.Replace(line))
	if argv[1] == "hook" {
		return base.Given(payload), argv
	}
	switch caller {
	case "w":
		return base.With("CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=s"), argv
	case "me":
		return personAt(base), argv
	case "cron":
		return base, argv
	default:
		return base.As(caller), argv
	}
}

// people keeps one terminal for each box, since a machine has only so many.
var people = map[*rig.Box]*rig.Box{}

func personAt(box *rig.Box) *rig.Box {
	if people[box] == nil {
		people[box] = box.Person()
	}
	return people[box]
}

func (v verb) trial(box *rig.Box) trial {
	return func() time.Duration {
		box, argv := v.prepare(box)
		return running(box, argv...)()
	}
}

// syncs is the mean number of fsyncs in a run, over enough runs to take in the checkpoints.
func (v verb) syncs(box *rig.Box) string {
	writesLocally := v.floor == "F" && !strings.Contains(box.Hub, "://")
	if _, err := exec.LookPath("strace"); err != nil || !writesLocally {
		return ""
	}
	const runs = 20
	count := 0
	for range runs {
		box, argv := v.prepare(box)
		traced := box.Succeeds(append([]string{"strace", "-f", "-e", "trace=fsync,fdatasync"}, argv...)...)
		count += strings.Count(traced.Stderr, "sync(")
	}
	return fmt.Sprintf("%.1f", float64(count)/runs)
}

func (b *bench) verbs(engine string) {
	small := b.filled(engine, 10, allUnread)
	unread := b.filled(engine, million, allUnread)
	acked := b.filled(engine, million, allAcked)
	if engine == "sqlite" {
		table("Before parley's own code", "Program", "ms", "Ratio")
		ms := medians(301, floorE(small), floorF(small), running(small, "linked"), running(small, "linked", small.Hub))
		for i, name := range []string{"E", "F", "One that only imports parley's libraries", "The same, reading one row from SQLite"} {
			row("%s | %.2f | %.1f E", name, ms[i], ms[i]/ms[0])
		}
	}
	table("Commands on "+engineTitle(engine),
		"Command", "At ten, ms", "Ratio", "1,000,000 unread", "1,000,000 acked", "Peak MB", "Output bytes", "Syncs")
	for _, v := range slices.Concat(newVerbs, verbs) {
		rounds := 21
		if engine == "sqlite" && !strings.Contains(v.steps, "large") {
			rounds = 101
		}
		caller, _ := v.prepare(small) // The floor gets the same stdin as the command.
		floor := floorE(caller)
		if v.floor == "F" {
			floor = floorF(caller)
		}
		ms := medians(rounds, floor, v.trial(small), v.trial(unread), v.trial(acked))
		box, argv := v.prepare(unread)
		peak := peakMB(box, argv...)
		if argv[1] == "hook" { // The hook took the measuring program for the session's process.
			box.Run("parley", "hook", "claude", "UserPromptSubmit")
		}
		box, argv = v.prepare(small)
		row("`%s` | %.2f | %.1f %s | %.2f × | %.2f × | %d | %d | %s",
			v, ms[1], ms[1]/ms[0], v.floor, ms[2]/ms[1], ms[3]/ms[1], peak, len(box.Run(argv...)), v.syncs(small))
	}
	b.tools(engine, small, unread)
	b.top(engine, unread)
}
