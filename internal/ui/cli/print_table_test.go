package cli

import (
	"bufio"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/parley/parley/internal/rig"
)

func TestColumnsThatDoNotFitATerminalGoBelowTheirRow(t *testing.T) {
	controller, terminal, err := pty.Open()
	rig.Must(t, err)
	defer controller.Close()
	defer terminal.Close()
	for width, want := range map[uint16]string{
		32: "ID  STATE  UNIT   REASON\na   stuck  fixer  a check failed\nb   ready  -      -\n",
		31: "ID  STATE  UNIT\na   stuck  fixer\n  reason: a check failed\nb   ready  -\n",
		5:  "ID  STATE\na   stuck\n  unit: fixer\n  reason: a check failed\nb   ready\n",
	} {
		rig.Must(t, pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: width}))
		var out strings.Builder
		p := printer{out: bufio.NewWriter(&out), file: terminal}
		p.tableOr("", []string{"ID", "STATE", "UNIT", "REASON"}, [][]string{{"a", "stuck", "fixer", "a check failed"}, {"b", "ready", "", ""}})
		rig.Must(t, p.flush())
		if out.String() != want {
			t.Errorf("at %d columns:\n%s", width, out.String())
		}
	}
}
