package dispatch

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/spawn"
)

func TestAFormat1DispatchKeepsItsLastDeadline(t *testing.T) {
	rows := []string{
		`INSERT INTO unit VALUES (7, 'w', 'w', '', 'session', 'held', 1, 0, 'bot', '', TRUE, 'idle', 1, '', 1, TRUE,
			'', '', '', '', '', FALSE, 0, '', 'm1', TRUE, '')`,
		`INSERT INTO event VALUES (1, 1, 0, 'w', 1, 'h', 1, 'dispatch.started', '', 'u:7', '{"began":1,"deadline":2,"schema":""}')`,
		`INSERT INTO event VALUES (2, 3, 0, 'w', 1, 'h', 1, 'dispatch.started', '', 'u:7', '{"began":3,"deadline":4,"id":"u:7","schema":"{}"}')`,
	}
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		err := h.Write(t.Context(), func(tx *hub.Tx) error {
			return tx.Restore(1, func([]hub.Table) error { return tx.Exec(strings.Join(rows, ";")) })
		})
		if err != nil {
			t.Fatal(err)
		}
		found, err := Dispatcher{Service: &spawn.Service{Hub: h}}.Find(t.Context(), "m1")
		if err != nil {
			t.Fatal(err)
		}
		if want := (record{Began: 3, Deadline: 4, Schema: "{}"}); found.record != want {
			t.Errorf("got %+v, want %+v", found.record, want)
		}
	})
}
