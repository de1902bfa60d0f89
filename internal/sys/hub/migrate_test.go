package hub_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
)

func TestEverySchemaFileIsAMigration(t *testing.T) {
	files, err := os.ReadDir("schema")
	rig.Must(t, err)
	if len(files) != hub.Format() {
		t.Fatalf("schema has %d files, but they are numbered in order only up to %d", len(files), hub.Format())
	}
}

func TestARunningProcessStopsAtANewerFormat(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		old := hubtest.Open(t, location)
		waiting := inBackground(func() error {
			return old.Wait(t.Context(), func(*hub.Tx) (bool, error) { return false, nil })
		})
		hubtest.Open(t, location, withNotes)

		err := old.Write(t.Context(), addNote)
		wantError(t, err, hub.ErrNewer)
		wantFault(t, err, fault.Failed, "newer than this parley")
		wantError(t, await(t, "the waiter", waiting), hub.ErrNewer)
		_, err = hub.OpenCurrent(t.Context(), location)
		wantError(t, err, hub.ErrNewer)
	})
}

func TestOpenCurrentCreatesButNeverMigrates(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		h, err := hub.OpenCurrent(t.Context(), location)
		rig.Must(t, err)
		defer h.Close()

		_, err = hub.OpenCurrent(t.Context(), location, withNotes)
		wantError(t, err, hub.ErrOutdated)
		deferred, err := hub.OpenCurrent(t.Context(), location, withNotes, hub.DeferFormatCheck())
		rig.Must(t, err)
		defer deferred.Close()
		wantError(t, deferred.Write(t.Context(), addNote), hub.ErrOutdated)
		rig.Must(t, h.Write(t.Context(), doNothing))
	})
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		old := hubtest.Open(t, location)
		h, err := hub.Open(t.Context(), location, withNotes, hub.WithExtraMigration(`DROP TABLE note; nonsense`), hub.DeferFormatCheck())
		rig.Must(t, err)
		defer h.Close()
		wantFault(t, h.Read(t.Context(), doNothing), fault.Failed, "nonsense")
		rig.Must(t, old.Write(t.Context(), doNothing))
		wantNotes(t, hubtest.Open(t, location, withNotes), 0)
	})
}

func TestOthersWaitForALongMigration(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		migrator := hubtest.Open(t, location, hub.ShortTimeouts())
		release := holdWrite(t, migrator, (*hub.Tx).StartMigration)

		reports := make(chan string, 100)
		onWait := hub.OnWait(func(what string) { reports <- what })
		h, err := hub.Open(t.Context(), location, withNotes, hub.ShortTimeouts(), hub.DeferFormatCheck(), onWait)
		rig.Must(t, err)
		defer h.Close()
		// There are more writers than connections, so some wait inside the process.
		var writers []<-chan error
		for range 5 {
			writers = append(writers, inBackground(func() error { return h.Write(t.Context(), addNote) }))
		}
		for !strings.Contains(await(t, "a report of the upgrade", reports), "upgrading") {
			continue
		}
		time.Sleep(3 * hub.ShortLockTimeout)
		release()
		for _, writer := range writers {
			rig.Must(t, await(t, "a writer", writer))
		}
		wantNotes(t, h, len(writers))
	})
}

func TestTablesComeFromTheSchema(t *testing.T) {
	hubtest.EachLocation(t, func(t *testing.T, location string) {
		h := hubtest.Open(t, location, hub.WithExtraMigration(`CREATE TABLE pair (a {int}, b {text}, c {json}, d BOOLEAN, PRIMARY KEY (b, a))`))
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, tx.Exec(`CREATE TABLE stranger (id INTEGER)`))
			tables, err := tx.Tables()
			rig.Must(t, err)
			for _, table := range tables {
				if table.Name == "parley" || table.Name == "stranger" || strings.HasPrefix(table.Name, "search") {
					t.Errorf("%s is listed", table.Name)
				}
			}
			want := []hub.Column{
				{Name: "a", Kind: hub.KindInt},
				{Name: "b", Kind: hub.KindText},
				{Name: "c", Kind: hub.KindJSON},
				{Name: "d", Kind: hub.KindBool, Nullable: true},
			}
			last := tables[len(tables)-1]
			if !slices.Equal(last.Columns, want) || !slices.Equal(last.Key, []string{"b", "a"}) {
				t.Errorf("the last table is %+v", last)
			}
			return nil
		}))
	})
}
