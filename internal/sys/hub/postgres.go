package hub

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/parley/parley/internal/fault"
)

const defaultConnectTimeout = 5 * time.Second

// postgresEngine keeps a hub in a PostgreSQL database.
type postgresEngine struct {
	name     string
	options  options
	pool     *pool
	listener *listener
}

func openPostgres(ctx context.Context, location string, settings options) (engine, error) {
	config, err := parsePostgresURL(location)
	if err != nil {
		return nil, err
	}
	e := &postgresEngine{
		name:     postgresName(config),
		options:  settings,
		pool:     newPool(config),
		listener: newListener(config.Config.Copy(), settings.timeouts),
	}
	// Connecting now makes Open the call that reports a wrong URL or a server that is down.
	conn, err := e.pool.acquire(ctx, newLockWait(e.name, settings))
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	e.pool.release(conn)
	return e, nil
}

// postgresName is the URL without its password or options.
func postgresName(config *pgx.ConnConfig) string {
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return fmt.Sprintf("postgres://%s@%s/%s", config.User, address, config.Database)
}

func parsePostgresURL(location string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(location)
	if err == nil && needsDefaultTLS(location, &config.Config) {
		config, err = pgx.ParseConfig(withVerifiedTLS(location))
	}
	if err != nil || !strings.HasPrefix(location, "postgres") {
		// The parser's message is left out because it quotes the URL, password and all.
		return nil, fault.New(fault.Usage, "the hub's URL cannot be used").
			WithHint("write it as postgres://USER@HOST:PORT/DATABASE, percent-encode any punctuation in a password, " +
				"and check the files that it names")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = defaultConnectTimeout
	}
	// Preparing a statement would cost a round trip, and a process runs few of them twice.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	// A connection pooler refuses most other start-up parameters.
	config.RuntimeParams["application_name"] = "parley"
	config.RuntimeParams["client_encoding"] = "UTF8"
	// A pooler may hand a query connection stray notifications, which pgx would keep for ever.
	config.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	return config, nil
}

func (e *postgresEngine) String() string { return e.name }

func (e *postgresEngine) close() error {
	e.listener.close()
	e.pool.close()
	return nil
}

func (e *postgresEngine) subscribe(ctx context.Context, topic string) <-chan struct{} {
	return e.listener.subscribe(ctx, topic)
}

func (*postgresEngine) dialect() *strings.Replacer {
	return strings.NewReplacer(
		"{id}", "BIGINT PRIMARY KEY",
		"{int}", "BIGINT NOT NULL",
		"{text}", `TEXT COLLATE "C" NOT NULL`,
		"{json}", `TEXT COLLATE "C" NOT NULL`,
		"{keyed}", "",
		"{search}", `CREATE TABLE search (rowid BIGINT PRIMARY KEY, words TEXT NOT NULL);
			CREATE INDEX search_words ON search USING gin (string_to_array(words, ' '))`,
	)
}

func (*postgresEngine) hasWords() string {
	return `string_to_array(words, ' ') @> string_to_array($1, ' ')`
}
