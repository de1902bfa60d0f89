package hook

import (
	"os"
	"path/filepath"
	"time"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
)

// This file keeps an empty file for each hook, whose time says when it last reached the hub.

func firedFile(h harness.Harness, account harness.Account, event string) string {
	return filepath.Join(config.DataDir(), "fired", h.InstallationID(account)+"."+event)
}

// MarkFired records that the hook works. Only doctor reads that, so a failure is ignored.
func (r Request) MarkFired() {
	path := firedFile(r.Harness, r.Harness.CurrentAccount(), r.Event.Name)
	now := time.Now()
	if err := os.Chtimes(path, now, now); err == nil {
		return
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}

// LastFired is when an account's hook last reached the hub on this machine, or zero.
func LastFired(h harness.Harness, account harness.Account, event string) time.Time {
	info, err := os.Stat(firedFile(h, account, event))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
