package e2e

import (
	"testing"

	"github.com/parley/parley/internal/rig"
)

func TestAHubIsCreatedOnceAFullDiskHasRoom(t *testing.T) {
	needNamespaces(t)
	b := rig.NewBox(t)
	b.Run("sh", "-c", "mkdir disk && mount -t tmpfs -o size=1m none disk")
	t.Cleanup(func() { b.Try("umount", "disk") })
	b = b.At(b.Path("disk/hub"))
	// Each size leaves room for a different step of creating the hub.
	for _, size := range []string{"1024k", "1020k", "1008k", "984k"} {
		b.Run("sh", "-c", "rm -rf disk/hub; head -c "+size+" /dev/zero > disk/filler")
		b.Exits(1, rig.Stderr("is full; nothing was stored"), "parley", "unit", "register", "--handle", "w")
		b.Run("rm", "disk/filler")
		b.Parley("unit", "register", "--handle", "w")
		b.Parley("hub", "check").Want(t, "units=1")
	}
}
