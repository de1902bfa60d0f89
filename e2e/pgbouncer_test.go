package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
)

func TestAHubBehindPgBouncer(t *testing.T) {
	for _, mode := range []rig.PoolMode{rig.SessionPooling, rig.TransactionPooling} {
		t.Run(string(mode), func(t *testing.T) {
			b := rig.NewBox(t).On("postgres")
			b = b.At(rig.StartPgBouncer(t, b.Hub, mode))
			b.Parley("unit", "register", "--standing", "--handle", "me")

			const senders = 8
			allSucceed(t, atOnce(senders, func(i int) rig.Result {
				return b.Try("parley", "mail", "send", "--to", "me", "--body", fmt.Sprint(i))
			}))
			b.Person().Parley("mail", "inbox").Want(t, fmt.Sprint("unread=", senders))
			b.Parley("hub", "check")

			h, err := hub.Open(t.Context(), b.Hub)
			rig.Must(t, err)
			defer h.Close()
			wantLockTimeout(t, h)
			wantAWaiterToSeeAChange(t, b, h)
		})
	}
}

func wantLockTimeout(t *testing.T, h *hub.Hub) {
	for _, transact := range []func(context.Context, func(*hub.Tx) error) error{h.Read, h.Write} {
		var limit string
		rig.Must(t, transact(t.Context(), func(tx *hub.Tx) error { return tx.Row(`SHOW lock_timeout`).Scan(&limit) }))
		if limit != "30s" {
			t.Errorf("lock_timeout is %s", limit)
		}
	}
}

// The change comes after the look that follows LISTEN, so only a notification or a
// poll can show it.
func wantAWaiterToSeeAChange(t *testing.T, b *rig.Box, h *hub.Hub) {
	const lookAfterListen = 3
	looks := 0
	var before int64
	rig.Must(t, h.Wait(t.Context(), func(tx *hub.Tx) (bool, error) {
		next, err := tx.NextID("unit")
		if err != nil {
			return false, err
		}
		looks++
		if looks <= lookAfterListen {
			before = next
		}
		if looks == lookAfterListen {
			b.Parley("unit", "register", "--standing", "--handle", "late")
		}
		return next > before, nil
	}))
}
