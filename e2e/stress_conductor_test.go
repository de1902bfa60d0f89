package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

// conduct is how a task's worker behaves.
type conduct string

const (
	commits  conduct = "commits"  // commits its own work
	leaves   conduct = "leaves"   // leaves its work uncommitted
	stumbles conduct = "stumbles" // fails the check until it is told so
	collides conduct = "collides" // rewrites a line that others rewrite too
	fails    conduct = "fails"    // never passes the check
	idles    conduct = "idles"    // changes nothing
)

// modelWorker may be killed anywhere, so it goes by what it finds and is told. It notes in
// ~/wrong anything that it should never see.
const modelWorker = `. "$HOME/model/$PARLEY_TASK"
echo $$ >>"$HOME/pids"
for needed in $after; do
	[ -e "work-$needed" ] || echo "$PARLEY_TASK began without $needed" >>"$HOME/wrong"
done
if grep -qx "$PARLEY_TASK" "$HOME/known-landed"; then echo "$PARLEY_TASK was built again" >>"$HOME/wrong"; fi
sleep 0.1
[ "$conduct" != idles ] || return 0
echo "$PARLEY_TASK" >"work-$PARLEY_TASK"
case $conduct in
fails) touch "bad-$PARLEY_TASK" ;;
stumbles)
	if grep -qs 'found bad' "$HOME/told/$PARLEY_TASK".*; then rm -f "bad-$PARLEY_TASK"; else touch "bad-$PARLEY_TASK"; fi ;;
collides)
	[ "$n" = 1 ] || { git add -A; git commit -qm draft; git merge -q main; } >/dev/null 2>&1
	{ git show main:shared | tr ' ' '\n'; echo "$PARLEY_TASK"; } | sort -u | xargs >shared ;;
commits)
	git add -A && git commit -qm "$PARLEY_TASK" && echo "$PARLEY_TASK $(git rev-parse HEAD)" >>"$HOME/commits" ;;
esac
true
`

// modelCheck notes each commit that it has passed.
const modelCheck = `echo $$ >>"$HOME/pids"; sleep 0.05
if ls bad-* 2>/dev/null; then echo 'found bad'; exit 1; fi
git rev-parse HEAD >>"$HOME/passed"
`

type modelTask struct {
	id      string
	after   []string
	conduct conduct
	// outcome is the state that the task has to end in.
	outcome string
}

// planModel is one random plan in a repository of its own.
type planModel struct {
	*rig.Box
	random *rand.Rand
	tasks  []modelTask
	run    []string
	// byHand are the tips of main that the test has made.
	byHand []string
}

// TestStressConductor runs random plans on real git, while it kills the conductor, the workers and
// the checks, and merges branches by hand.
func TestStressConductor(t *testing.T) {
	rig.Need(t, "tmux", "tmux")
	rig.Need(t, "initdb", "postgresql")
	const killsPerPlan = 5
	for i := range scale(4, 500/killsPerPlan) {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			engine := rig.Engines[i%len(rig.Engines)]
			m := newPlanModel(rig.NewBox(t).On(engine), rand.New(rand.NewPCG(seed(), uint64(i))))
			if inPanes := i%4 == 1 || i%4 == 2; !inPanes {
				m.run = append(m.run, "--headless")
			}
			m.disturb(killsPerPlan)
			m.finish()
			m.verify()
		})
	}
}

func newPlanModel(b *rig.Box, random *rand.Rand) *planModel {
	m := &planModel{Box: b, random: random, run: []string{"parley", "task", "run", "--harness", "worker", "--check", ". ~/check"}}
	b.Write("~/.config/parley/config.toml", standIns)
	b.Write("~/does/any", modelWorker)
	b.Write("~/check", modelCheck)
	for _, log := range []string{"pids", "wrong", "passed", "commits", "known-landed"} {
		b.Write("~/"+log, "")
	}
	b.Write("shared", "first\n")
	b.Repo().Parley("unit", "register", "--standing", "--handle", "me")
	m.byHand = []string{b.Run("git", "rev-parse", "HEAD")}
	m.addTasks(4 + random.IntN(3))
	return m
}

func (m *planModel) addTasks(count int) {
	conducts := []conduct{commits, commits, leaves, leaves, stumbles, stumbles, collides, collides, collides, fails, idles}
	for range count {
		t := modelTask{id: "t" + strconv.Itoa(len(m.tasks)), conduct: conducts[m.random.IntN(len(conducts))], outcome: "landed"}
		if t.conduct == fails || t.conduct == idles {
			t.outcome = "stuck"
		}
		add := []string{"task", "add", "A task that " + string(t.conduct), "--id", t.id}
		for _, earlier := range m.tasks[max(0, len(m.tasks)-4):] {
			if m.random.IntN(4) > 0 {
				continue
			}
			t.after = append(t.after, earlier.id)
			add = append(add, "--after", earlier.id)
			if earlier.outcome != "landed" {
				t.outcome = "waiting"
			}
		}
		m.Write("~/model/"+t.id, fmt.Sprintf("conduct=%s after='%s'\n", t.conduct, strings.Join(t.after, " ")))
		m.Parley(add...)
		m.tasks = append(m.tasks, t)
	}
}

// disturb makes this many kills. If the plan ends first, it adds tasks.
func (m *planModel) disturb(kills int) {
	conductor := m.Start(m.run...)
	for kills > 0 {
		wait := time.Duration(m.random.Int64N(int64(700 * time.Millisecond)))
		if m.random.IntN(2) == 0 {
			time.Sleep(wait)
			if m.killWorkerOrCheck() {
				kills--
			}
			continue
		}
		kill := rig.Interruption{Signal: syscall.SIGKILL, After: conductor.Elapsed() + wait, ToGroup: m.random.IntN(2) == 0}
		if conductor.Interrupt(kill) {
			kills--
		} else {
			m.addTasks(2)
		}
		m.wantOrdinaryEnd(conductor.Wait())
		m.noteLanded()
		if m.random.IntN(2) == 0 {
			m.mergeByHand()
		}
		conductor = m.Start(m.run...)
	}
	m.wantOrdinaryEnd(conductor.Wait())
}

func (m *planModel) wantOrdinaryEnd(r rig.Result) {
	m.T.Log(r.Stdout)
	isOrdinary := r.Code <= 0 || (r.Code == 1 && strings.Contains(r.Stdout, "did not land"))
	if !isOrdinary {
		m.T.Fatalf("the conductor ended with %s", r)
	}
}

func (m *planModel) killWorkerOrCheck() bool {
	noted := strings.Fields(m.Read("~/pids"))
	var running []int
	for _, p := range m.Processes() {
		if slices.Contains(noted, strconv.Itoa(p.PID)) {
			running = append(running, p.PID)
		}
	}
	return len(running) > 0 && syscall.Kill(running[m.random.IntN(len(running))], syscall.SIGKILL) == nil
}

func (m *planModel) states() map[string]rig.JSON {
	states := map[string]rig.JSON{}
	for _, t := range m.Parley("task", "list", "--all").List("tasks") {
		states[t.Text("id")] = t
	}
	return states
}

// noteLanded tells the workers which tasks must not be started again: those that have landed, and
// those with no worker left whose work is on main.
func (m *planModel) noteLanded() {
	var landed []string
	for id, t := range m.states() {
		isOnMain := m.Try("git", "cat-file", "-e", "main:work-"+id).Code == 0
		if t.Text("state") == "landed" || (isOnMain && slices.Contains(m.run, "--headless")) {
			landed = append(landed, id)
		}
	}
	m.Write("~/known-landed", strings.Join(landed, "\n")+"\n")
}

// mergeByHand merges a branch that has its work committed, and would pass.
func (m *planModel) mergeByHand() {
	states := m.states()
	for _, t := range m.tasks {
		branch := states[t.id].Text("branch")
		if branch == "" || (t.conduct != commits && t.conduct != leaves) || m.Try("git", "cat-file", "-e", branch+":work-"+t.id).Code != 0 {
			continue
		}
		// The killed conductor's git may still be moving main, and then this fails.
		if merged := m.Try("sh", "-c", `git merge -q --no-edit "$0" && git rev-parse HEAD`, branch); merged.Code == 0 {
			m.T.Log("merged by hand:", branch)
			m.byHand = append(m.byHand, strings.TrimSpace(merged.Stdout))
		}
		return
	}
}

// finish runs the plan undisturbed. The kills may have used up a good task's attempts, so it tries those again.
func (m *planModel) finish() {
	for range 3 {
		states := m.states()
		var retry []string
		for _, t := range m.tasks {
			if t.outcome == "landed" && states[t.id].Text("state") == "stuck" {
				retry = append(retry, t.id)
			}
		}
		if len(retry) > 0 {
			m.Parley(append([]string{"task", "retry"}, retry...)...)
		}
		m.wantOrdinaryEnd(m.Start(m.run...).Wait())
		if len(retry) == 0 {
			return
		}
	}
}

func (m *planModel) verify() {
	if wrong := m.Read("~/wrong"); wrong != "" {
		m.T.Error(wrong)
	}
	passed := strings.Fields(m.Read("~/passed"))
	tips := strings.Fields(m.Run("git", "reflog", "--format=%H", "main"))
	slices.Reverse(tips)
	// arrived is the index of the first tip that has each file.
	arrived := map[string]int{}
	for i, tip := range tips {
		if !slices.Contains(passed, tip) && !slices.Contains(m.byHand, tip) {
			m.T.Errorf("main was at %s, which no check passed", tip)
		}
		m.Run("git", "merge-base", "--is-ancestor", tips[max(i-1, 0)], tip)
		for file := range strings.FieldsSeq(m.Run("git", "ls-tree", "--name-only", tip)) {
			if _, isKnown := arrived[file]; !isKnown {
				arrived[file] = i
			}
		}
	}
	for _, t := range m.tasks {
		m.verifyTask(t, passed, arrived)
	}
	for line := range strings.Lines(m.Read("~/commits")) {
		if fields := strings.Fields(line); len(fields) == 2 {
			m.Run("git", "merge-base", "--is-ancestor", fields[1], "main")
		}
	}
	if changed := m.Run("git", "status", "--porcelain"); changed != "" {
		m.T.Errorf("the checkout of main has changes:\n%s", changed)
	}
	m.Run("parley", "hub", "check")
}

func (m *planModel) verifyTask(t modelTask, passed []string, arrived map[string]int) {
	shown := m.Parley("task", "show", t.id).Want(m.T, "state="+t.outcome)
	index, isOnMain := arrived["work-"+t.id]
	if isOnMain != (t.outcome == "landed") {
		m.T.Errorf("%s is %s, and its work is on main: %t", t.id, t.outcome, isOnMain)
	}
	if t.outcome != "landed" {
		return
	}
	if !slices.Contains(passed, shown.Text("sha")) {
		m.T.Errorf("%s landed at %s, which no check passed", t.id, shown.Text("sha"))
	}
	m.Run("git", "cat-file", "-e", shown.Text("sha")+":work-"+t.id)
	landings := slices.DeleteFunc(shown.List("history"), func(entry rig.JSON) bool { return entry.Text("step") != "landed" })
	if len(landings) != 1 {
		m.T.Errorf("%s landed %d times", t.id, len(landings))
	}
	for _, needed := range t.after {
		if arrived["work-"+needed] >= index {
			m.T.Errorf("%s landed no later than %s, which it comes after", t.id, needed)
		}
	}
	if t.conduct == collides && !slices.Contains(strings.Fields(m.Read("shared")), t.id) {
		m.T.Errorf("the shared line has lost %s: %s", t.id, m.Read("shared"))
	}
	if left := m.Run("git", "branch", "--list", "parley/"+t.id, "parley/"+t.id+"-*"); left != "" {
		m.T.Errorf("%s has landed, and left %s", t.id, left)
	}
}
