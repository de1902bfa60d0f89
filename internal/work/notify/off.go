package notify

import (
	"context"
	"errors"
	"os"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
)

// Off forgets the server and the token, and so no button works any more. It then withdraws the
// notifications, and gives a warning if it cannot.
func Off(ctx context.Context, h *hub.Hub) (warning string, err error) {
	if err := requireOwnDataHome(); err != nil {
		return "", err
	}
	s, _ := loadSettings() // Damaged settings are removed too.
	if err := files.RemoveIfPresent(settingsFile()); err != nil {
		return "", err
	}
	warning = withdrawAll(ctx, s)
	return warning, errors.Join(os.RemoveAll(config.NotifyDir()), unlinkMovedDataHome(), h.Write(ctx, releaseClaims))
}

// withdrawAll takes back what this machine has published with some settings, for any hub. It gives
// a warning if it cannot.
func withdrawAll(ctx context.Context, s settings) (warning string) {
	if !s.isOn() {
		return ""
	}
	for _, hubKey := range hubsWithLedgers() {
		if err := withdrawFor(ctx, hubKey, s); err != nil {
			return "some notifications may stay on the phone: " + err.Error()
		}
	}
	return ""
}

func withdrawFor(ctx context.Context, hubKey string, s settings) error {
	unlock, err := lockLedger(ctx, hubKey)
	if err != nil {
		return err
	}
	defer unlock()
	ledger, err := readLedger(hubKey, s)
	if err != nil {
		return err
	}
	for _, sequence := range ledger.published() {
		if err := s.client().Withdraw(ctx, s.Address.Topic, sequence); err != nil {
			return err
		}
	}
	return nil
}
