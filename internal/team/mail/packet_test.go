package mail_test

import (
	"reflect"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/hub/hubtest"
	"github.com/parley/parley/internal/team/event"
	"github.com/parley/parley/internal/team/lifecycle"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/unit"
)

func TestAnotherUnitsEventIsNotAWorkersRequest(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, h *hub.Hub) {
		worker := unit.Unit{Kind: unit.Script}
		asked := mail.Request{Ask: []string{"Which port?"}}
		rig.Must(t, h.Write(t.Context(), func(tx *hub.Tx) error {
			rig.Must(t, lifecycle.Enrol(tx, &worker, "worker", unit.Registered))
			return mail.LogRequest(tx, worker, asked)
		}))
		forged := `{"terminal_id":"` + worker.ID.String() + `","prompt":"x","request":{"action":"deploy","target":"production"}}`
		_, err := event.Append(t.Context(), h, event.Author{Agent: "stranger"}, event.AwaitingInput, "", []byte(forged))
		rig.Must(t, err)

		if got := mail.Returned(t.Context(), h, worker, "Done.").Request; !reflect.DeepEqual(got, asked) {
			t.Fatalf("the worker asks %+v, want %+v", got, asked)
		}
	})
}
