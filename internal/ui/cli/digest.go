package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/app"
)

func (a *program) digestCommand() *cobra.Command {
	cmd := leaf("digest", `Print what needs you, what has landed, what is running, and the tokens used

--since limits what has landed and the tokens. What needs you is listed however old it is.`,
		"parley digest\nparley digest --since 7d --repo . --format json", cobra.NoArgs)
	var options app.DigestOptions
	durationFlag(cmd, &options.Period, "since", 24*time.Hour, "how far back to look")
	cmd.Flags().StringVar(&options.Owner, "owner", "", "list only what needs the owner with this `handle`")
	repo := repoFlag(cmd)
	return a.withHub(cmd, func([]string) error {
		options.RepoDir = *repo
		d, err := a.app.Digest(a.ctx, options)
		if err != nil {
			return err
		}
		return a.result(d, func() { a.printDigest(d) })
	})
}
