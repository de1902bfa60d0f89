//go:build agents

package agents

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/rig"
)

const calculatorPlan = `# A calculator

## add: Add two numbers
harness: codex
after: none

## subtract: Subtract two numbers
harness: gemini
after: none

## double: Double a number
harness: claude
after: none
check: go test -run Double ./...

## quadruple: Quadruple a number
harness: claude
after: double

## readme: List the operations
harness: codex
after: add, subtract, quadruple
`

const calculatorTest = `package calc

import "testing"

func TestDouble(t *testing.T) {
	if got := Double(3); got != 6 {
		t.Fatalf("twice three is %d", got)
	}
}
`

const writersSettings = `[harness.claude]
args = ['--permission-mode', 'manual', '--allowedTools', 'Bash']
[harness.gemini]
args = ['--yolo']
`

// goFile is a command that writes a file of the package.
func goFile(name, code string) string {
	return "printf 'package calc\\n\\n%s\\n' '" + code + "' > " + name
}

func operations(list string) string { return goFile("names.go", `const Names = "`+list+`"`) }

func reporting(body string) rig.Step { return rig.Step{Run: "parley report --body '" + body + "'"} }

// Two tasks conflict, one first fails its check, and the conductor is killed once. Run it with -v to read it.
func TestAPlanGoesToMain(t *testing.T) {
	b := rig.NewBox(t)
	rig.Must(t, os.Symlink(filepath.Join(build.Default.GOROOT, "bin/go"), b.Path("~/../bin/go")))
	b.Write("~/.config/go/telemetry/mode", "off")
	b.Write("go.mod", "module calc\n\ngo 1.22\n")
	b.Write("names.go", "package calc\n\nconst Names = \"\"\n")
	b.Write(".parley/config.toml", "[land]\nchecks = ['go test -vet=off ./...']\n")
	b.Write("plan.md", calculatorPlan)
	b.Write("~/double_test.go", calculatorTest)
	b, m := b.Repo().With("GOTOOLCHAIN=local", "CGO_ENABLED=0").WithAgents("claude", "codex", "gemini")
	b.Write("~/.config/parley/config.toml", writersSettings)
	b.Init("--owner", "me")

	addHasLanded := make(chan struct{})
	m.On("codex", "Your task is add",
		rig.Step{Run: goFile("add.go", "func Add(a, b int) int { return a + b }") + "; " + operations("add")}, reporting("Add is written."))
	m.On("gemini", "Your task is subtract",
		rig.Step{Run: goFile("subtract.go", "func Subtract(a, b int) int { return a - b }") + "; " + operations("subtract"), Until: addHasLanded},
		reporting("Subtract is written."))
	m.On("gemini", "Task subtract has not landed",
		rig.Step{Run: "git merge main; " + operations("add subtract") + "; git commit -qam 'Merge main'"}, reporting("Both are named."))
	m.On("claude", "Your task is double",
		rig.Step{Run: goFile("double.go", "func Double(a int) int { return a * a }") + "; cp ~/double_test.go ."}, reporting("It works."))
	m.On("claude", "twice three is 9",
		rig.Step{Run: goFile("double.go", "func Double(a int) int { return a + a }")}, reporting("Double adds."))
	m.On("claude", "Your task is quadruple",
		rig.Step{Run: goFile("quadruple.go", "func Quadruple(a int) int { return Double(Double(a)) }")}, reporting("Quadruple is written."))
	m.On("codex", "Your task is readme",
		rig.Step{Run: "echo 'Add, Subtract, Double and Quadruple.' > README.md; git add -A; git commit -qm 'List the operations'"},
		reporting("They are listed."))

	b.Parley("task", "import", "plan.md")
	b.Run("go", "build", "testing") // This fills the cache, which would otherwise take most of the first check's minute.
	first := b.Start("parley", "task", "run")
	rig.Eventually(t, "add has ended", func() bool {
		return slices.Contains([]string{"landed", "stuck"}, b.Parley("task", "show", "add").Text("state"))
	})
	b.Parley("task", "show", "add").Want(t, "state=landed")
	m.Hears(t, "Your task is subtract")
	if !first.Interrupt(rig.Interruption{Signal: syscall.SIGKILL}) {
		t.Fatalf("the conductor has ended early: %s", first.Wait())
	}
	close(addHasLanded)
	t.Log(first.Wait().Stdout)
	t.Log(b.Person().Succeeds("parley", "task", "run").Stdout)

	for id, steps := range map[string]string{
		"add":       "claimed submitted checked landed",
		"subtract":  "claimed submitted returned submitted checked landed",
		"double":    "claimed submitted checked returned submitted checked landed",
		"quadruple": "claimed submitted checked landed",
		"readme":    "claimed submitted checked landed",
	} {
		shown := b.Parley("task", "show", id).Want(t, "state=landed")
		var taken []string
		for _, entry := range shown.List("history") {
			taken = append(taken, entry.Text("step"))
		}
		// The kill may come while the next worker is being started.
		got := strings.ReplaceAll(strings.Join(taken, " "), "claimed released ", "")
		if got != steps || shown.Text("usage.input_tokens") == "0" {
			t.Errorf("%s used %s tokens, and its steps were %q, want %q", id, shown.Text("usage.input_tokens"), got, steps)
		}
	}
	rig.Contains(t, m.Hears(t, "Your task is quadruple").New, "Double adds.")
	rig.Contains(t, b.Read("names.go"), "add subtract")
	b.Run("go", "test", "-vet=off", "./...")
	left := b.Run("sh", "-c", "git status --porcelain; git branch --list 'parley/*'; git worktree list | sed 1d")
	if units := b.Parley("status").List("units"); left != "" || len(units) != 1 {
		t.Fatalf("%d units are left, and:\n%s", len(units), left)
	}
}

// A headless agent may be unable to run git, so it mends a conflict by editing a file.
func TestAHeadlessWorkerMendsAConflict(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("list", "first\n")
	b, m := b.Repo().WithAgents("claude")
	list := b.Path(".parley/worktrees/t1/list")
	write := func(content string) []rig.Step {
		return []rig.Step{
			{Tool: "Read", Input: map[string]any{"file_path": list}},
			{Tool: "Write", Input: map[string]any{"file_path": list, "content": content}},
		}
	}
	m.On("claude", "has been begun for you", write("yours\nmine\n")...)
	m.On("claude", "Your task is t1", append(write("mine\n"), rig.Step{From: func(rig.Request) rig.Step {
		b.Try("sh", "-c", "echo yours >list; git commit -qam Yours")
		return rig.Step{Say: "It is written."}
	}})...)
	b.Parley("task", "add", "Add to the list", "--check", "grep mine list")
	b.Parley("task", "run", "--headless").Want(t, "tasks.0.state=landed", "tasks.0.attempts=2")
	rig.Contains(t, b.Read("list"), "yours\nmine\n")

	m.On("claude", "Your task is t2",
		rig.Step{Tool: "Read", Input: map[string]any{"file_path": list}, Tokens: rig.Tokens{Input: 5000, Output: 5}},
		rig.Step{Until: make(chan struct{})})
	b.Parley("task", "add", "Think for ever", "--check", "true")
	b.Exits(1, rig.Stdout("past its budget of 1000"), "parley", "task", "run", "--headless", "--max-tokens", "1000")
}

func TestTheConductorActsOnLimitsAndTokensInPanes(t *testing.T) {
	b, m := rig.NewBox(t).Repo().WithAgents("claude", "codex")
	subscribe(b, m)
	b.Write("~/.config/parley/config.toml", writersSettings)
	b.Init("--owner", "me")
	limit := &rig.Limit{ResetsAt: time.Now().Add(2 * time.Hour)}
	m.On("claude", "Your task is limited", rig.Step{Run: "touch before-limit"}, rig.Step{Limit: limit})
	m.On("codex", "Your task is limited", rig.Step{Run: "touch after-limit"}, reporting("It is done."))
	m.On("codex", "Your task is costly", costing(rig.Step{Run: "touch so-far; sleep 60"})...)
	b.Parley("task", "add", "Is limited", "--id", "limited", "--check", "test -e before-limit -a -e after-limit")
	b.Parley("task", "add", "Is costly", "--id", "costly", "--check", "true", "--harness", "codex")

	run := []string{"parley", "task", "run", "--harness", "claude", "--harness", "codex", "--attempts", "1", "--max-tokens", "10000"}
	output := b.Exits(1, rig.Stderr("1 stuck"), run...).Stdout
	t.Log(output)
	rig.Contains(t, output, "its worktree goes to codex", "limited: landed", "past its budget of 10000")
}
