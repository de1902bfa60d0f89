package archive_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/archive"
	"github.com/parley/parley/internal/team/event"
)

// laterRelease adds a column, derives a table from the old rows, and seeds another.
var laterRelease = hub.WithExtraMigration(`
	ALTER TABLE event ADD COLUMN mood {text} DEFAULT 'calm';
	CREATE TABLE census (op {text}, total {int}, remark TEXT, PRIMARY KEY (op)) {keyed};
	INSERT INTO census SELECT op, count(*), NULL FROM event GROUP BY op;
	CREATE TABLE counter (id {id});
	INSERT INTO counter VALUES (1);`)

func logEvents(t *testing.T, h *hub.Hub, count int) {
	t.Helper()
	rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
		for range count {
			rig.Must(t, event.Log(tx, event.Author{Agent: "Zoë"}, "x.y", nil))
		}
		return nil
	}))
}

func export(t *testing.T, h *hub.Hub) string {
	t.Helper()
	var out strings.Builder
	rig.Must(t, archive.Export(t.Context(), h, &out))
	return out.String()
}

func importInto(t *testing.T, h *hub.Hub, lines string) error {
	_, err := archive.Import(t.Context(), h, strings.NewReader(lines))
	return err
}

func wantExport(t *testing.T, h *hub.Hub, want string) {
	t.Helper()
	if got := export(t, h); got != want {
		t.Fatalf("the export is:\n%s\nwant:\n%s", got, want)
	}
}

func TestAnOlderExportImportsAsIfItsHubHadBeenMigrated(t *testing.T) {
	source := hubtest.SQLite(t)
	old := hubtest.Open(t, source)
	logEvents(t, old, 45)
	older := export(t, old)
	migrated := export(t, hubtest.Open(t, source, laterRelease))
	rig.Contains(t, migrated, `"mood":"calm"`, `{"table":"census","row":{"op":"x.y","remark":null,"total":45}}`)

	for name, lines := range map[string]string{"older": older, "current": migrated} {
		t.Run(name, func(t *testing.T) {
			hubtest.EachLocation(t, func(t *testing.T, location string) {
				h := hubtest.Open(t, location, laterRelease)
				empty := export(t, h)
				if err := importInto(t, h, lines[:len(lines)-20]); !fault.Is(err, fault.Usage) {
					t.Fatalf("a cut export gave %v", err)
				}
				wantExport(t, h, empty)

				rig.Must(t, importInto(t, h, lines))
				wantExport(t, h, migrated)
				if err := importInto(t, h, lines); !fault.Is(err, fault.Conflict) {
					t.Fatalf("a second import gave %v", err)
				}
			})
		})
	}
}

func TestAMalformedExportChangesNothing(t *testing.T) {
	source := hubtest.Open(t, hubtest.SQLite(t))
	logEvents(t, source, 2)
	good := export(t, source)
	_, headless, _ := strings.Cut(good, "\n")
	replace := func(from, to string) string { return strings.Replace(good, from, to, 1) }

	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		empty := export(t, h)
		for _, c := range []struct{ lines, want string }{
			{"", "cut short"},
			{headless, "begins with its format"},
			{good + good, "after the end"},
			{replace(`"parley_format":`, `"parley_format":99`), "newer than this parley"},
			{replace(`"rows":`, `"rows":1`), "came before it"},
			{replace(`"table":"event"`, `"table":"parley"`), "there is no table"},
			{replace(`"id":2`, `"id":1`), "a row of event shortly before"},
			{replace(`"id":2`, `"id":"2"`), "event.id is missing, or of the wrong type"},
			{replace(`"id":2`, `"id":null`), "event.id is missing, or of the wrong type"},
			{replace(`"id":2`, `"id":2,"extra":0`), "columns"},
			{replace(`"data":"{`, `"data":"{{`), "event.data is not JSON"},
		} {
			err := importInto(t, h, c.lines)
			if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
		wantExport(t, h, empty)
	})
}

func TestPruneKeepsWhatIsRecentAndTheLastRow(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		logEvents(t, h, 5)
		// Ids this far apart take several transactions.
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			return tx.Exec(`UPDATE event SET t = 1 WHERE id <> 2; UPDATE event SET id = id * 700`)
		}))
		pruned, err := archive.Prune(t.Context(), h, time.Hour)
		rig.Must(t, err)
		if pruned != (archive.Pruned{Events: 3}) {
			t.Errorf("it pruned %+v", pruned)
		}
		rig.Contains(t, export(t, h), `"id":1400`, `"id":3500`)
	})
}
