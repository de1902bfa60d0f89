package rig

import (
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
)

// exitPipes keeps pipes from being collected, so that they close only when this process exits.
var exitPipes []io.Closer

// StartPostgresUntilExit starts a server on loopback for a test binary that does not use
// Main. The server stops, and its directory is removed, however this process ends.
func StartPostgresUntilExit() (*Postgres, error) {
	if _, err := exec.LookPath(postgresProgram("initdb")); err != nil {
		return nil, err
	}
	server, err := StartPostgres("127.0.0.1")
	if err != nil {
		return nil, err
	}
	const script = `read -r _; "$0" stop --wait --mode=immediate -D "$1"; rm -rf "$1"`
	cleaner := exec.Command("sh", "-c", script, postgresProgram("pg_ctl"), server.dir)
	cleaner.Dir = "/"
	// In a process group of its own, the cleaner survives the Ctrl-C that ends the tests.
	cleaner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: unprivileged()}
	pipe, err := cleaner.StdinPipe()
	if err != nil {
		return nil, err
	}
	exitPipes = append(exitPipes, pipe)
	return server, cleaner.Start()
}

// postgresProgram finds one of the server's programs, which Debian keeps off the PATH.
func postgresProgram(name string) string {
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name) // The pattern is valid.
	if len(installed) == 0 {
		return name
	}
	return installed[len(installed)-1]
}
