package rig

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

// Postgres is a real server with a directory of its own.
type Postgres struct {
	Port int
	dir  string
	made atomic.Int64
}

// nobody runs the server when the tests are run by root, which it refuses.
const nobody = 65534

// StartPostgres makes and starts a server that listens on these addresses.
func StartPostgres(addresses string) (*Postgres, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Postgres{Port: free.Addr().(*net.TCPAddr).Port}
	free.Close()
	if p.dir, err = os.MkdirTemp(root(), "pg"); err == nil && os.Geteuid() == 0 {
		err = os.Chown(p.dir, nobody, nobody)
	}
	if err == nil {
		err = p.run("initdb", "--no-sync", "--auth=trust", "--username=parley", "--encoding=UTF8", "--locale=C", "-D", p.dir)
	}
	if err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("port = %d\nlisten_addresses = '%s'\nunix_socket_directories = ''\nmax_connections = 300\n", p.Port, addresses)
	return p, errors.Join(os.WriteFile(filepath.Join(p.dir, "postgresql.conf"), []byte(settings), 0o600),
		os.WriteFile(filepath.Join(p.dir, "pg_hba.conf"), []byte("host all all all trust\n"), 0o600), p.Start())
}

func (p *Postgres) run(program string, args ...string) error {
	cmd := exec.Command(postgresProgram(program), args...)
	if cmd.Dir = p.dir; os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}

// Start starts a server that is not running, and waits for it.
func (p *Postgres) Start() error {
	return p.run("pg_ctl", "start", "--wait", "-D", p.dir, "-l", filepath.Join(p.dir, "log"))
}

// Crash ends the server at once, so that its next start has to recover.
func (p *Postgres) Crash() error {
	return p.run("pg_ctl", "stop", "--wait", "--mode=immediate", "-D", p.dir)
}

// NewDatabase makes an empty database, and gives its URL.
func (p *Postgres) NewDatabase() (string, error) {
	server, name := fmt.Sprintf("postgres://parley@127.0.0.1:%d/", p.Port), fmt.Sprintf("hub%d", p.made.Add(1))
	db, err := sql.Open("pgx", server+"postgres")
	if err != nil {
		return "", err
	}
	defer db.Close()
	_, err = db.Exec("CREATE DATABASE " + name)
	return server + name + "?sslmode=disable", err
}

var (
	shared      *Postgres
	startShared = sync.OnceValue(func() (err error) {
		shared, err = StartPostgres("127.0.0.1")
		return err
	})
)

func stopPostgres() {
	if shared != nil {
		_ = shared.Crash() // Its directory is about to go.
	}
}

// Engines are the names of the two that a hub can be on.
var Engines = []string{"sqlite", "postgres"}

// NewHub gives the location of a hub that has never been opened.
func NewHub(engine string) (string, error) {
	if engine == "sqlite" {
		dir, err := os.MkdirTemp(root(), "hub")
		return filepath.Join(dir, "hub"), err
	}
	if err := startShared(); err != nil {
		return "", err
	}
	return shared.NewDatabase()
}

// OnBothEngines runs a test once with a new hub on each.
func OnBothEngines(t *testing.T, test func(t *testing.T, b *Box)) {
	for _, engine := range Engines {
		t.Run(engine, func(t *testing.T) { test(t, NewBox(t).On(engine)) })
	}
}
