// Append is the floor F: a Go program that appends 300 bytes to a file, and syncs.
package main

import "os"

func main() {
	file, err := os.OpenFile(os.Args[1], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		os.Exit(1)
	}
	if _, err := file.Write(make([]byte, 300)); err != nil {
		os.Exit(1)
	}
	if err := file.Sync(); err != nil {
		os.Exit(1)
	}
}
