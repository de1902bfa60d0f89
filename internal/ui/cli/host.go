package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/sys/harness"
)

func (a *program) hostCommand() *cobra.Command {
	cmd := leaf("host-detect", "Name the agent CLI that this command runs inside, as JSON", "parley host-detect", cobra.NoArgs)
	return withoutHub(cmd, func([]string) error {
		host := harness.Detect()
		a.json = true
		return a.result(object{"host": object{"cli": cmp.Or(host.CLI, "none"), "harness": host.Name, "session": host.Session}}, nil)
	})
}
