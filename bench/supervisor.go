package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/parley/parley/internal/rig"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/team/unit"
)

// supervision measures what idle children cost.
func (b *bench) supervision() {
	title := fmt.Sprintf("Supervising %d idle children", unit.MaxChildren)
	table(title, "Engine", "Processes", "Resident MB", "Share of a core", "Connections")
	for _, engine := range rig.Engines {
		box := withBot(rig.NewBox(b).On(engine))
		for range unit.MaxChildren {
			box.Parley("unit", "spawn", "--harness", "bot")
		}
		time.Sleep(3 * time.Second)
		processes := slices.DeleteFunc(box.Processes(), func(p proc.Process) bool { return p.Name != "parley" })
		if len(processes) == 0 {
			b.Fatal("nothing supervises the children")
		}
		var share float64
		var resident int
		for _, p := range processes {
			share += b.cpuShare(p.PID)
			resident += b.residentMB(p.PID)
		}
		row("%s | %d | %d | %.2f%% | %s", engineTitle(engine), len(processes), resident, share, b.connections(box))
		box.KillTmux()
	}
}

func (b *bench) residentMB(pid int) int {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	rig.Must(b, err)
	var size, residentPages int
	_, err = fmt.Sscan(string(statm), &size, &residentPages)
	rig.Must(b, err)
	return residentPages * os.Getpagesize() >> 20
}

// connections is how many parley has to the box's database, or empty for SQLite.
func (b *bench) connections(box *rig.Box) string {
	if !hub.IsURL(box.Hub) {
		return ""
	}
	var count string
	const query = `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'parley' AND datname = current_database()`
	rig.Must(b, box.Database().QueryRow(query).Scan(&count))
	return count
}
