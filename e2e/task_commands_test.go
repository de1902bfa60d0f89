package e2e

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
)

func TestTasksThroughMCP(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		taskBox(b)
		b.Run("git", "init", "-q", b.Path("~/other"))
		b.In(b.Path("~/other")).Parley("task", "add", "Elsewhere", "--id", "other")
		b.Parley("task", "add", "First", "--id", "a", "--brief", "Write a.")
		b.Parley("task", "add", "Second", "--id", "b", "--after", "a")
		session := connectMCP(t, b)
		call := func(name string, arguments object) rig.JSON {
			t.Helper()
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
			rig.Must(t, err)
			return rig.ParseJSON(result.Content[0].(*mcp.TextContent).Text)
		}
		b.With("SESSION_DIR="+b.Path(".")).Run("fire", "s", "UserPromptSubmit")
		call("task_list", object{"all": true, "limit": 1}).Want(t, "total=2", "tasks.0.id=a", "!tasks.1")
		call("task_list", object{"ready": true}).Want(t, "total=1")
		call("task_show", object{"id": "other"}).Want(t, "error.code=not-found")
		call("task_claim", object{"id": "b"}).Want(t, "error.code=conflict")
		call("task_claim", nil).Want(t, "id=a", "state=working", "brief=Write a.", "unit=app-claude-1")
		call("task_submit", nil).Want(t, "error.code=refused")
		b.Run("git", "switch", "-qc", "work")
		b.Run("git", "commit", "-q", "--allow-empty", "-m", "Work")
		call("task_submit", nil).Want(t, "state=submitted", "branch=work")
		call("task_show", object{"id": "a"}).Want(t, "history.0.step=claimed", "history.1.step=submitted")
	})
}

func TestOneCommitIsNotTwoHoldersWork(t *testing.T) {
	rig.OnBothEngines(t, func(_ *testing.T, b *rig.Box) {
		taskBox(b)
		b.Run("git", "switch", "-qc", "shared")
		for _, name := range []string{"ann", "bob"} {
			b.Parley("unit", "register", "--handle", name)
			b.Parley("task", "add", "Work", "--check", "true")
			b.As(name).Parley("task", "claim")
		}
		b.Run("sh", "-c", "touch one && git add one && git commit -qm one")
		b.As("ann").Parley("task", "submit")
		b.As("bob").Exits(5, rig.Stderr("is the work of t1"), "parley", "task", "submit")
		b.Parley("land", "t1", "--onto", "main")
		b.As("bob").Exits(5, rig.Stderr("is the work of t1"), "parley", "task", "submit")
	})
}

func TestAReportAfterSeveralSubmissionsHasNoWarning(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Parley("unit", "spawn", "--harness", "bot", "--handle", "w")
	worker := b.As("w")
	for range 2 {
		b.Parley("task", "add", "Work")
		worker.Parley("task", "claim")
		b.Run("git", "commit", "-q", "--allow-empty", "-m", "Work")
		worker.Parley("task", "submit")
	}
	if result := worker.Succeeds("parley", "report", "--report-to", "me", "--body", "Done."); strings.Contains(result.Stderr, "task") {
		t.Fatal(result)
	}
}

func TestARefusedRetryChangesNoChecks(t *testing.T) {
	b := taskBox(rig.NewBox(t))
	b.Parley("task", "add", "Stuck", "--check", "true")
	b.Parley("task", "add", "Ready", "--check", "true")
	b.SQL(`UPDATE task SET state = 'stuck' WHERE name = 't1'`)
	b.Exits(4, rig.Stderr("only a stuck task"), "parley", "task", "retry", "t1", "t2", "--check", "false")
	b.Parley("task", "retry", "t1")
	b.Run(runHeadless...)
}

func TestAPlanIsKnownByItsPlaceInTheRepository(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("docs/plan.md", "## a: A\ncheck: true\n")
	taskBox(b)
	b.Parley("task", "import", "docs/plan.md", "--dry-run")
	b.WantNoFile("~/.local/share/parley/checks")
	b.In(b.Path("docs")).Parley("task", "import", "plan.md")
	b.Run("git", "worktree", "add", "-q", b.Path("~/linked"))
	b.Write("~/linked/docs/plan.md", "## a: Changed\n")
	b.In(b.Path("~/linked")).Parley("task", "import", "docs/plan.md").Want(t, "tasks.0.title=Changed")

	b.Run("git", "init", "-q", b.Path("~/other"))
	b.Write("~/other/docs/plan.md", "## b: B\n")
	b.Parley("task", "import", b.Path("~/other/docs/plan.md"))
	b.Parley("task", "list").Want(t, "tasks.0.state=ready", "tasks.1.id=b")
}

func TestTasksInAHubOfTheOldRelease(t *testing.T) {
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "w")
		b.Upgrade()
		b.Parley("task", "add", "Work")
		b.As("w").Parley("task", "claim").Want(t, "id=t1", "unit=w")
		b.Parley("hub", "check")
	})
}
