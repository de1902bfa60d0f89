package rig

import (
	"database/sql"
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
	Port      int
	dir       string
	databases atomic.Int64
}

// unprivileged is nobody's credential if the tests are run by root, and otherwise nil. PostgreSQL
// and PgBouncer both refuse to run as root.
func unprivileged() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// handOver gives a file to the user that the server runs as.
func handOver(path string) error {
	if unprivileged() == nil {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// nobody is the user and group id of that name.
const nobody = 65534

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

const postgresConfig = `port = %d
listen_addresses = '%s'
unix_socket_directories = ''
max_connections = 300
`

// StartPostgres makes and starts a server that listens on these addresses.
func StartPostgres(addresses string) (*Postgres, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(root(), "pg")
	if err != nil {
		return nil, err
	}
	p := &Postgres{Port: port, dir: dir}
	if err := p.create(addresses); err != nil {
		return nil, err
	}
	return p, p.Start()
}

func (p *Postgres) create(addresses string) error {
	if err := handOver(p.dir); err != nil {
		return err
	}
	if err := p.run("initdb", "--no-sync", "--auth=trust", "--username=parley", "--encoding=UTF8", "--locale=C", "-D", p.dir); err != nil {
		return err
	}
	settings := fmt.Sprintf(postgresConfig, p.Port, addresses)
	if err := os.WriteFile(filepath.Join(p.dir, "postgresql.conf"), []byte(settings), 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, "pg_hba.conf"), []byte("host all all all trust\n"), 0o600)
}

func (p *Postgres) run(program string, args ...string) error {
	cmd := exec.Command(postgresProgram(program), args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}

// Start starts a server that is not running, and waits for it.
func (p *Postgres) Start() error {
	return p.run("pg_ctl", "start", "--wait", "-D", p.dir, "-l", filepath.Join(p.dir, "log"))
}

// OfferTLS restarts the server with a certificate. It still accepts plain text too.
func (p *Postgres) OfferTLS(certificate, key string) error {
	for name, content := range map[string]string{"server.crt": certificate, "server.key": key, "postgresql.auto.conf": "ssl = on\n"} {
		path := filepath.Join(p.dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
		if err := handOver(path); err != nil {
			return err
		}
	}
	return p.run("pg_ctl", "restart", "--wait", "-D", p.dir, "-l", filepath.Join(p.dir, "log"))
}

// Crash ends the server at once, so that its next start has to recover.
func (p *Postgres) Crash() error {
	return p.run("pg_ctl", "stop", "--wait", "--mode=immediate", "-D", p.dir)
}

// NewDatabase makes an empty database, and gives its URL.
func (p *Postgres) NewDatabase() (string, error) {
	server := fmt.Sprintf("postgres://parley@127.0.0.1:%d/", p.Port)
	name := fmt.Sprintf("hub%d", p.databases.Add(1))
	db, err := sql.Open("pgx", server+"postgres")
	if err != nil {
		return "", err
	}
	defer db.Close()
	if _, err := db.Exec("CREATE DATABASE " + name); err != nil {
		return "", err
	}
	return server + name + "?sslmode=disable", nil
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

// Engines are the databases that a hub can be on.
var Engines = []string{"sqlite", "postgres"}

// NewHub gives the location of a hub that has never been opened.
func NewHub(engine string) (string, error) {
	if engine == "sqlite" {
		dir, err := os.MkdirTemp(root(), "hub")
		if err != nil {
			return "", err
		}
		return filepath.Join(dir, "hub"), nil
	}
	if err := startShared(); err != nil {
		return "", err
	}
	return shared.NewDatabase()
}

// OnBothEngines runs a test once with a new hub on each engine.
func OnBothEngines(t *testing.T, test func(t *testing.T, b *Box)) {
	for _, engine := range Engines {
		t.Run(engine, func(t *testing.T) { test(t, NewBox(t).On(engine)) })
	}
}
