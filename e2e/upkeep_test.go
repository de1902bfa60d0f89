package e2e

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// supervisorPID gives the process that doctor names as the supervisor.
func supervisorPID(b *rig.Box) int {
	b.T.Helper()
	output := b.Try("parley", "doctor").Stdout
	_, rest, found := strings.Cut(output, "ok      supervisor: it is running, as process ")
	if !found {
		b.T.Fatalf("doctor found no supervisor:\n%s", output)
	}
	var pid int
	_, err := fmt.Sscan(rest, &pid)
	rig.Must(b.T, err)
	return pid
}

func TestDoctorSaysWhetherTheSupervisorRuns(t *testing.T) {
	b := rig.NewBox(t)
	b.Write("~/.config/parley/config.toml", "[harness.idler]\ninteractive = ['bot']\nready = '^bot> $'\n")
	b.Parley("init", "--owner", "me")
	if output := b.Run("parley", "doctor"); strings.Contains(output, "supervisor") {
		t.Fatalf("no supervisor is needed, but doctor says:\n%s", output)
	}
	b.Parley("unit", "spawn", "--harness", "idler", "--handle", "w")

	// SIGQUIT makes a Go program print a crash report and exit.
	rig.Must(t, syscall.Kill(supervisorPID(b), syscall.SIGQUIT))
	rig.Eventually(t, "the crash is in the log", func() bool {
		return strings.Contains(b.Run("sh", "-c", "grep -hc SIGQUIT ~/.local/share/parley/logs/* || true"), "1")
	})
	rig.Eventually(t, "doctor misses the supervisor", func() bool {
		return strings.Contains(b.Try("parley", "doctor").Stdout, "problem supervisor: it is not running")
	})
	b.Run("sh", "-c", "rm ~/.local/share/parley/logs/*") // The box would fail the test for that crash.

	b.Parley("status")
	supervisorPID(b)
}

func TestImportEndsAtCtrlCButOutlastsAHangUpUnderNohup(t *testing.T) {
	source := rig.NewBox(t)
	source.Parley("unit", "register", "--handle", "a")
	for range 4 {
		source.Given(strings.Repeat("word ", 12000)).Parley("mail", "send", "--to", "a", "--body-file", "-")
	}
	export := source.Run("parley", "hub", "export")
	cut := len(export) - 10

	rig.OnBothEngines(t, func(t *testing.T, b *rig.Box) {
		importWith := func(signal syscall.Signal) error {
			cmd := b.Command(t.Context(), "nohup", "parley", "hub", "import")
			cmd.Stdin = nil
			stdin, err := cmd.StdinPipe()
			rig.Must(t, err)
			rig.Must(t, cmd.Start())
			// This is more than a pipe holds, so the import is under way when the write returns.
			_, err = io.WriteString(stdin, export[:cut])
			rig.Must(t, err)
			rig.Must(t, cmd.Process.Signal(signal))
			if signal == syscall.SIGHUP {
				_, err = io.WriteString(stdin, export[cut:])
				rig.Must(t, err)
				rig.Must(t, stdin.Close())
			}
			return cmd.Wait()
		}
		if err := importWith(syscall.SIGINT); err == nil || !strings.Contains(err.Error(), "interrupt") {
			t.Fatalf("an interrupted import gave %v", err)
		}
		b.Parley("hub", "check").Want(t, "messages=0")
		rig.Must(t, importWith(syscall.SIGHUP))
		b.Parley("hub", "check").Want(t, "messages=4")
	})
}

func TestADraftOfTheMachineIDIsRemoved(t *testing.T) {
	const machineID = "~/.local/share/parley/machine-id"
	b := rig.NewBox(t)
	draft := machineID + "." + strings.Repeat("A7", 13)
	b.Write(draft, "")
	b.Write(machineID+".bak", "mine")
	b.Try("parley", "doctor")
	b.WantNoFile(draft)
	rig.Contains(t, b.Read(machineID+".bak"), "mine")
}
