package app

import (
	"context"
	"time"

	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/team/usage"
	"github.com/parley/parley/internal/work/digest"
)

// DigestOptions say whose digest it is, and how far back it goes.
type DigestOptions struct {
	NeedsOptions
	Period time.Duration
}

// Digest gives what needs the person and what is running, with what has landed and been used in a period.
func (a *App) Digest(ctx context.Context, options DigestOptions) (digest.Digest, error) {
	rows, err := a.Status(ctx, status.Options{Scope: unit.Current, RepoDir: options.RepoDir}) // It also counts the latest tokens.
	if err != nil {
		return digest.Digest{}, err
	}
	return read(ctx, a, func(tx *hub.Tx) (digest.Digest, error) {
		scope, err := a.scope(tx, options.RepoDir)
		if err != nil {
			return digest.Digest{}, err
		}
		start := usage.MinuteOf(max(tx.Now.Add(-options.Period), 0))
		d := digest.Digest{Since: start, Until: tx.Now, Running: digest.Running(rows, scope)}
		d.Needs, err = a.needs(tx, options.NeedsOptions)
		if err != nil {
			return digest.Digest{}, err
		}
		d.Landed, err = digest.LandedSince(tx, start, scope)
		if err != nil {
			return digest.Digest{}, err
		}
		d.Usage, err = digest.UsageSince(tx, start, scope)
		return d, err
	})
}
