package e2e

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

// fill gives a hub something of every kind.
func fill(b *rig.Box) {
	b.Parley("unit", "register", "--standing", "--handle", "Zoë")
	b.Run("parley", "run", "--handle", "job", "--",
		"parley", "report", "--action", "deploy", "--target", "prod", "--body", "Größe <b> "+strings.Repeat("long ", 2000))
	b.Person().Parley("decision", "approve", "m1")
	b.As("job").Parley("event", "append", "--type", "phase.changed", "--task", "T", "--data", `{"phase":"build"}`)
	b.As("job").Parley("report", "--body", "a marigold", "--key", "k")
	b.Run("fire", "s", "UserPromptSubmit")
	b.Run("fire", "s", "SessionEnd")
}

// isWhole checks a hub that fill has filled.
func isWhole(b *rig.Box) {
	b.Parley("hub", "check").Want(b.T, "units=3", "messages=3")
	b.Person().Parley("mail", "search", "marigold").Want(b.T, "messages.0.id=m3", "messages.0.unread=true")
	b.Person().Parley("mail", "search", "größe").Want(b.T, "messages.0.target=prod")
	b.Parley("decision", "show", "d1").Want(b.T, "holder=job")
	b.Unit("job").Want(b.T, "phase=build", "unread=1")
	b.As("job").Parley("report", "--body", "a marigold", "--key", "k").Want(b.T, "id=m3")
}

func TestExportAndImport(t *testing.T) {
	b := rig.NewBox(t)
	fill(b)
	export := b.Run("parley", "hub", "export")
	b.Given(export).Exits(4, rig.Stderr("is not empty"), "parley", "hub", "import")
	for _, engine := range []string{"postgres", "sqlite"} {
		b = b.On(engine)
		lines := strings.SplitAfter(export, "\n")
		replace := func(old, with string) string { return strings.Replace(export, old, with, 1) }
		for _, broken := range []struct{ export, cause string }{
			{export[:len(export)/2], "unexpected end of JSON"},
			{strings.Join(lines[:len(lines)-1], ""), "cut short"},
			{strings.Join(lines[1:], ""), "an export begins with its format"},
			{export + "\n" + export, "comes after the end"},
			{replace(`"unread":1`, `"unread":2`), "mailbox counts that are wrong"},
			{replace(`"table":"event"`, `"table":"parley"`), `no table "parley"`},
			{replace(`"id":2`, `"id":1`), "constraint"},
			{replace(`"id":2`, `"id":"2"`), "of the wrong type"},
			{replace(`"data":"{`, `"data":"{{`), "data is not JSON"},
			{replace(`"request":"{`, `"request":"{{`), "request is not JSON"},
		} {
			b.Given(broken.export).Exits(2, rig.Stderr("the export cannot be imported", broken.cause), "parley", "hub", "import")
		}
		b.Given("\ufeff"+strings.ReplaceAll(export, "\n", "\r\n")).Parley("hub", "import")
		if again := b.Run("parley", "hub", "export"); again != export {
			t.Fatalf("on %s it became:\n%s", engine, again)
		}
		isWhole(b)
	}
}

func TestPruneKeepsWhatIsOpen(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		fill(b)
		b.As("job").Parley("mail", "ack", "m2")
		b.Parley("hub", "prune", "--older-than", "1d").Want(t, "messages=0", "events=0")
		b.Parley("hub", "prune", "--older-than", "0s").Want(t, "messages=1", "decisions=0")
		b.Person().Parley("mail", "inbox").Want(t, "total=2", "unread=1")
		b.As("job").Parley("mail", "search", "approved").Want(t, "!messages.0")
		b.As("job").Parley("decision", "use", "d1", "--action", "deploy", "--target", "prod")
		b.As("job").Parley("report", "--action", "a", "--target", "t", "--body", "b").Want(t, "id=m4")
		b.Person().Parley("mail", "reply", "m4", "--ack", "--body", "Later.")
		b.Parley("hub", "prune", "--older-than", "0s")
		b.Person().Parley("decision", "approve", "m4")
		b.Parley("hub", "check")
	})
}

func TestPruneKeepsTheCountsFromStepToStep(t *testing.T) {
	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		b.Parley("unit", "register", "--handle", "a")
		b.Parley("unit", "register", "--handle", "b")
		for i := range 9 {
			b.Parley("mail", "send", "--to", "a", "--to", "b", "--thread", fmt.Sprint("t", i%3), "--body", "word")
		}
		b.As("a").Parley(strings.Fields("mail ack 1 2 3 4 5 6 7 8 9")...)
		b.As("b").Parley(strings.Fields("mail ack 1 2 3 4 6 7 8 9")...)
		// Ids this far apart take several transactions.
		b.SQL(`UPDATE message SET id = id * 600; UPDATE delivery SET message = message * 600`)
		b.As("a").Parley("mail", "search", "word").Want(t, "messages.8.id=m5400")
		b.Parley("hub", "prune", "--older-than", "0s").Want(t, "messages=7")
		b.As("b").Parley("mail", "inbox").Want(t, "total=2", "unread=1", "messages.0.id=m3000", "messages.1.id=m5400")
		for thread, total := range []string{"total=0", "total=1", "total=1"} {
			b.As("a").Parley("mail", "inbox", "--thread", fmt.Sprint("t", thread)).Want(t, total)
		}
		b.As("a").Parley("mail", "search", "word").Want(t, "messages.0.id=m3000", "!messages.2")
		b.Parley("hub", "check")
	})
}

var keep = flag.Bool("keep-hub", false, "write this release's hub into testdata")

// Every format that has been released stays in testdata, as fill left it.
func TestReleasedHubsOpen(t *testing.T) {
	if *keep {
		b := rig.NewBox(t)
		b.Prefix = []string{"unshare", "--uts", "sh", "-c", `hostname example && exec "$@"`, "sh"}
		fill(b)
		b.Repo().Parley("task", "add", "First")
		b.Parley("task", "add", "Second", "--after", "t1", "--check", "true")
		b.Parley("task", "drop", "t1")
		const repository = `'------------------------/src/app/.git'`
		b.SQL(`UPDATE plan SET repository = ` + repository + `; UPDATE task SET repository = ` + repository)
		b.SQL(`UPDATE unit SET dir = '/src/app', process = '', runner = ''`)
		db, err := sql.Open("sqlite", b.Hub+"/hub.db")
		rig.Must(t, err)
		_, err = db.Exec(`VACUUM`) // so that no free page remembers this machine
		rig.Must(t, err)
		rig.Must(t, db.Close())
		rig.Must(t, os.CopyFS(fmt.Sprint("testdata/hubs/", hub.Format()), os.DirFS(b.Hub)))
	}
	for format := 1; format <= hub.Format(); format++ {
		b := rig.NewBox(t)
		rig.Must(t, os.CopyFS(b.Hub, os.DirFS(fmt.Sprint("testdata/hubs/", format))))
		isWhole(b)
		if hasTasks := format > 1; hasTasks {
			rig.Contains(t, b.Run("parley", "hub", "export"), `"name":"t2"`, `"table":"task_dependency"`, `"table":"task_history"`)
		}
	}
}
