package e2e

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

// refusedAsNewer is how the old release refuses a migrated hub.
const refusedAsNewer = "is newer than this parley"

// oldReleaseStopped also matches how the old release fails if it had the hub open during the
// migration. It checks the format only as it starts, and is then stopped by a renamed column.
var oldReleaseStopped = regexp.MustCompile(refusedAsNewer + `|no such column|column .* does not exist`)

// beforeUpgrade runs a test on each engine, in a box whose parley is the old release.
func beforeUpgrade(t *testing.T, test func(t *testing.T, b *rig.Box)) {
	rig.Need(t, "tmux", "tmux")
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Write("~/.config/parley/config.toml", standIns)
		test(t, b.Repo().BeforeUpgrade())
	})
}

// storedFormat reads the hub's format without migrating the hub.
func storedFormat(b *rig.Box) int {
	b.T.Helper()
	db := b.Database()
	defer db.Close()
	var format int
	rig.Must(b.T, db.QueryRow(`SELECT format FROM parley`).Scan(&format))
	return format
}

// fillForUpgrade adds to fill: threads, requests and decisions in each state, and dispatches. It
// gives the threads of a dispatch that is in flight, and of one whose report is yet to be collected.
func fillForUpgrade(b *rig.Box) (inFlight, reported string) {
	fill(b)
	b.Parley("unit", "register", "--handle", "lead")
	b.Parley("unit", "register", "--handle", "peer")
	lead := b.As("lead")
	peer := b.As("peer")
	person := b.Person()

	question := lead.Parley("mail", "send", "--to", "peer", "--to", "job", "--thread", "plan", "--subject", "Plan", "--body", "A marigold?")
	peer.Parley("mail", "reply", question.Text("id"), "--ack", "--body", "The\nyellow one.")
	peer.Parley("report", "--body", "Stuck.", "--ask", "Left?", "--ask", "Right?")
	lead.Parley("report", "--action", "merge", "--target", "main", "--body", "Unanswered.")
	denied := lead.Parley("report", "--action", "drop", "--target", "db", "--body", "To be denied.")
	person.Parley("decision", "deny", denied.Text("id"), "--words", "No.")
	issue := func(target string) string {
		return person.Parley("decision", "issue", "--to", "lead", "--action", "push", "--target", target, "--words", "Go.").Text("id")
	}
	lead.Parley("decision", "use", issue("spent"), "--action", "push", "--target", "spent")
	person.Parley("decision", "revoke", issue("revoked"))

	b.Write("schema", `{"type":"object","required":["pass"]}`)
	dispatch := func(handle string) string {
		waiting := lead.Exits(7, rig.Stderr("still at work"), "parley", "--format=json", "dispatch", "--harness", "bot", "--via", "channel",
			"--handle", handle, "--worktree", "--brief", "Count.", "--verdict-schema", "schema", "--wait", "10ms")
		return rig.ParseJSON(waiting.Stdout).Text("thread")
	}
	inFlight = dispatch("busy")
	reported = dispatch("quick")
	b.As("quick").Parley("report", "--body", `{"pass":true}`)
	lead.Parley("decision", "relay", issue("relayed"), "--to", "busy")
	return inFlight, reported
}

// views are the commands that show a hub which fillForUpgrade has filled, each after its caller's
// handle. The person's is Zoë.
func views(inFlight string) []string {
	lines := []string{
		"Zoë status --all", "Zoë unit who --all", "Zoë decision list", "Zoë decision list --pending",
		"Zoë event list --after 0", "Zoë event list --task T", "Zoë mail search größe", "Zoë hub check",
		"Zoë mail read m1", "Zoë mail thread m1", "lead mail thread plan", "peer mail inbox --thread plan --from lead",
		"lead mail thread " + inFlight, "busy unit whoami", "lead dispatch --wait 10ms --resume " + inFlight,
	}
	for _, caller := range []string{"Zoë", "lead", "peer", "job", "busy"} {
		for _, command := range []string{"mail inbox", "mail inbox --unread", "mail sent", "mail search marigold"} {
			lines = append(lines, caller+" "+command)
		}
	}
	for id := 1; id <= 5; id++ {
		lines = append(lines, fmt.Sprint("Zoë decision show d", id))
	}
	return lines
}

// snapshot gives the exit code and the JSON lines of each view.
func snapshot(b *rig.Box, lines []string) object {
	b.T.Helper()
	person := b.Person()
	outputs := object{}
	for _, line := range lines {
		handle, command, _ := strings.Cut(line, " ")
		caller := b.As(handle)
		if handle == "Zoë" {
			caller = person
		}
		result := caller.Try(slices.Concat([]string{"parley", "--format=json"}, strings.Fields(command))...)
		var values []any
		for output := range strings.Lines(result.Stdout) {
			values = append(values, rig.ParseJSON(output).Value)
		}
		if len(values) == 0 {
			b.T.Fatalf("%s printed nothing: %s", line, result)
		}
		outputs[line] = object{"exit": result.Code, "output": values}
	}
	return outputs
}

// stableSnapshot is a snapshot that its own commands, which may mark mail as shown, no longer change.
func stableSnapshot(b *rig.Box, lines []string) object {
	snapshot(b, lines)
	return snapshot(b, lines)
}

// wantSameJSON fails the test where after differs from before, other than by an added field.
func wantSameJSON(t *testing.T, path string, before, after any) {
	t.Helper()
	switch before := before.(type) {
	case object:
		fields, _ := after.(object)
		for name, value := range before {
			isExpectedToChange := name == "format" && strings.Contains(path, "hub check")
			if !isExpectedToChange {
				wantSameJSON(t, path+"."+name, value, fields[name])
			}
		}
	case []any:
		items, isList := after.([]any)
		if !isList || len(items) != len(before) {
			t.Errorf("%s was %.2000v, and is %.2000v", path, fmt.Sprint(before), fmt.Sprint(after))
			return
		}
		if strings.HasSuffix(path, ".deliveries") { // On PostgreSQL these come in no fixed order.
			slices.SortFunc(before, byRecipient)
			slices.SortFunc(items, byRecipient)
		}
		for i := range before {
			wantSameJSON(t, fmt.Sprint(path, ".", i), before[i], items[i])
		}
	default:
		if !reflect.DeepEqual(before, after) {
			t.Errorf("%s was %v, and is %v", path, before, after)
		}
	}
}

func byRecipient(a, b any) int {
	return strings.Compare(rig.JSON{Value: a}.Text("to"), rig.JSON{Value: b}.Text("to"))
}

// wantDispatchesToFinish collects both dispatches of fillForUpgrade. Their schema still applies.
func wantDispatchesToFinish(b *rig.Box, inFlight, reported string) {
	b.T.Helper()
	lead := b.As("lead")
	lead.Parley("dispatch", "--resume", reported).Want(b.T, "verdict=done", "result.pass=true")
	b.As("busy").Parley("report", "--body", "no JSON")
	lead.Exits(1, rig.Stderr("breaks the schema"), "parley", "dispatch", "--resume", inFlight)
	b.As("busy").Parley("report", "--body", `{"pass":false}`)
	lead.Parley("dispatch", "--resume", inFlight).Want(b.T, "verdict=done", "result.pass=false")
}

func TestUpgradeKeepsTheHub(t *testing.T) {
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		inFlight, reported := fillForUpgrade(b)
		before := stableSnapshot(b, views(inFlight))
		b.Upgrade()
		wantSameJSON(t, "", before, snapshot(b, views(inFlight)))
		wantDispatchesToFinish(b, inFlight, reported)
		b.Parley("hub", "check")
	})
}

// An export of the old release gives the same hub, whichever release imports it, on either engine.
func TestUpgradeImportsAnOldExport(t *testing.T) {
	rig.Need(t, "initdb", "postgresql")
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		inFlight, _ := fillForUpgrade(b)
		export := b.Succeeds("parley", "hub", "export").Stdout
		imported := func(engine string) object {
			target := b.On(engine)
			target.Given(export).Parley("hub", "import")
			return snapshot(target, views(inFlight))
		}
		before := imported("sqlite")
		b.Upgrade()
		for _, engine := range rig.Engines {
			wantSameJSON(t, engine, before, imported(engine))
		}
	})
}

func TestUpgradeStopsTheOldRelease(t *testing.T) {
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "w")
		b.Parley("unit", "register", "--handle", "peer")
		w := b.As("w")
		waiter := w.Start("parley", "mail", "await", "--ack", "--from", "peer")
		server := connectMCP(t, w)
		send := &mcp.CallToolParams{Name: "mail_send", Arguments: object{"to": []string{"peer"}, "body": "from the old server"}}
		sent, err := server.CallTool(t.Context(), send)
		rig.Must(t, err)
		if sent.IsError || waiter.HasEnded() {
			t.Fatalf("the old release was not at work before the upgrade: %v", sent.Content[0])
		}

		b.Upgrade()
		b.As("peer").Parley("mail", "send", "--to", "w", "--body", "for the old waiter")
		before := b.Run("parley", "hub", "export")
		b.Exits(1, rig.Stderr(refusedAsNewer, "hint: "), rig.OldParley, "status")
		w.Exits(1, rig.Stderr(refusedAsNewer), rig.OldParley, "mail", "ack", "m2")
		if result := waiter.Wait(); result.Code != 1 || !oldReleaseStopped.MatchString(result.Stdout) {
			t.Errorf("the old waiter was not stopped: %s", result)
		}
		for _, call := range []*mcp.CallToolParams{send, {Name: "mail_ack", Arguments: object{"ids": []string{"m2"}}}} {
			result, err := server.CallTool(t.Context(), call)
			rig.Must(t, err)
			answer := result.Content[0].(*mcp.TextContent).Text
			if !result.IsError || !oldReleaseStopped.MatchString(answer) {
				t.Errorf("the old server's %s was not stopped: %s", call.Name, answer)
			}
		}
		wantOutput(b, before, "parley", "hub", "export")
	})
}

// holdUpMigration takes a lock that a migration needs and a hook does not, until release is called.
func holdUpMigration(b *rig.Box) (release func()) {
	if !hub.IsURL(b.Hub) {
		lock := flock.New(filepath.Join(b.Hub, "migration.lock"))
		rig.Must(b.T, lock.Lock())
		return func() { rig.Must(b.T, lock.Unlock()) }
	}
	tx, err := b.Database().Begin()
	rig.Must(b.T, err)
	_, err = tx.Exec(`LOCK TABLE ring`)
	rig.Must(b.T, err)
	return func() { rig.Must(b.T, tx.Rollback()) }
}

// The hook gives up while the migration is held up, so the migration that follows is not its own.
func TestUpgradeIsLeftToTheSupervisorByAHook(t *testing.T) {
	beforeUpgrade(t, func(t *testing.T, b *rig.Box) {
		b.Run("fire", "s", "UserPromptSubmit")
		b.Parley("mail", "send", "--to", "app-claude-1", "--body", "sent before the upgrade")
		b.Upgrade()

		release := holdUpMigration(b)
		late := b.Succeeds("fire", "s", "PostToolUse")
		rig.Contains(t, late.Stderr, "did not answer within a second")
		if late.Stdout != "" {
			t.Fatalf("the hook printed %q", late.Stdout)
		}
		release()
		rig.Eventually(t, "the hub is migrated", func() bool { return storedFormat(b) == hub.Format() })
		rig.Contains(t, b.Run("fire", "s", "PostToolUse"), "sent before the upgrade")
	})
}
