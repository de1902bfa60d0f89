package hub

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func isNetworked(volume *syscall.Statfs_t) bool { return volume.Flags&unix.MNT_LOCAL == 0 }
