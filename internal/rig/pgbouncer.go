package rig

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// PoolMode is for how long PgBouncer lends a client a server connection.
type PoolMode string

// The modes that allow transactions.
const (
	SessionPooling     PoolMode = "session"
	TransactionPooling PoolMode = "transaction"
)

const pgBouncerConfig = `[databases]
* = host=%s port=%s user=parley
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = %s
server_round_robin = 1
`

// StartPgBouncer puts a real PgBouncer before a database until the test ends, and
// gives the URL that leads through it.
func StartPgBouncer(t testing.TB, database string, mode PoolMode) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // where Debian has it, off the PATH
	}
	Need(t, program, "pgbouncer")
	location, err := url.Parse(database)
	Must(t, err)
	port, err := freePort()
	Must(t, err)
	address := fmt.Sprintf("127.0.0.1:%d", port)

	settings := filepath.Join(root(), fmt.Sprintf("pgbouncer-%d.ini", port))
	content := fmt.Sprintf(pgBouncerConfig, location.Hostname(), location.Port(), port, mode)
	Must(t, os.WriteFile(settings, []byte(content), 0o644))
	cmd := exec.Command(program, settings)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended by itself.
		_ = cmd.Wait()
	})
	Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		conn.Close()
		return true
	})
	location.Host = address
	return location.String()
}
