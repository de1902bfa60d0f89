package hub

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/parley/parley/internal/fault"
)

// postgresEngine keeps a hub in a PostgreSQL database.
type postgresEngine struct {
	config *pgx.ConnConfig
	name   string
}

func openPostgres(_ context.Context, location string) (*Hub, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil || !strings.HasPrefix(location, "postgres") {
		// The parser's message quotes the URL, password and all.
		return nil, fault.New(fault.Usage, "the hub's URL cannot be used").
			WithHint("write it as postgres://USER@HOST:PORT/DATABASE, percent-encode any punctuation in a password, and check the files that it names")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	// One round trip a statement: a process runs few of them twice.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	// A connection pooler refuses most other start-up parameters.
	config.RuntimeParams["application_name"] = "parley"
	config.RuntimeParams["client_encoding"] = "UTF8"
	e := postgresEngine{config, fmt.Sprintf("postgres://%s@%s/%s",
		config.User, net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database)}
	return &Hub{db: stdlib.OpenDB(*config), engine: e, name: e.name}, nil
}

// beginStatements start a transaction and read the clock, in one round trip. Every
// setting is local, because a pooler may give the next transaction another session.
func beginStatements(m mode) string {
	const clock = `SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	limitWait := fmt.Sprintf(`SET LOCAL lock_timeout = %d; `, patience.Milliseconds())
	if m == reading {
		return `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ` + limitWait + clock
	}
	synchronous := "on"
	if m == noting {
		synchronous = "off"
	}
	// A writer sees each statement's own snapshot, and so all that was committed
	// while it waited for the lock. The lock's key spells "parley". A writer that
	// hangs must not keep it for ever.
	return `BEGIN ISOLATION LEVEL READ COMMITTED; ` + limitWait +
		`SET LOCAL idle_in_transaction_session_timeout = '20s'; SET LOCAL synchronous_commit = ` + synchronous +
		`; SELECT pg_advisory_xact_lock(x'7061726c6579'::bigint); ` + clock
}

func (postgresEngine) begin(ctx context.Context, tx *Tx, m mode) (func(), error) {
	return nil, tx.conn.Raw(func(conn any) error {
		results, err := conn.(*stdlib.Conn).Conn().PgConn().Exec(ctx, beginStatements(m)).ReadAll()
		if err != nil {
			return err
		}
		now, err := strconv.ParseInt(string(results[len(results)-1].Rows[0][0]), 10, 64)
		tx.Now = Time(now)
		return err
	})
}

func (e postgresEngine) commit(tx *Tx) error {
	err := tx.control(`NOTIFY parley_` + strings.Join(append(tx.topics, anyChange), `; NOTIFY parley_`) + `; COMMIT`)
	if err != nil && isOutOfReach(err) {
		return fault.New(fault.Unconfirmed, "lost the hub at %s while committing, so the change may or may not be stored: %w", e.name, err).
			WithHint("look before repeating it; a send with the same --key is safe to repeat")
	}
	return err
}

func (e postgresEngine) watch(ctx context.Context, topic string, signal func()) error {
	listen := func() error {
		conn, err := pgx.ConnectConfig(ctx, e.config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		for _, err = conn.Exec(ctx, `LISTEN parley_`+topic); err == nil; _, err = conn.WaitForNotification(ctx) {
			signal() // The first covers whatever came before LISTEN.
		}
		return err
	}
	go func() {
		for ctx.Err() == nil {
			_ = listen() // The waiter's own reads report an outage.
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}()
	return nil
}

func isOutOfReach(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection exceptions, shutdown and start-up, too many connections, a writer
		// that was idle for too long.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "53300" || refusal.Code == "25P03"
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network || pgconn.Timeout(err) || pgconn.SafeToRetry(err) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

func (e postgresEngine) explain(err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained {
		return err
	}
	if isOutOfReach(err) {
		return fault.New(fault.Unconfirmed, "cannot reach the hub at %s: %w", e.name, err).
			WithHint("check that the server is running and that the URL is right")
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case refusal.Code == "55P03":
		return busy(e.name)
	case refusal.Code == "42P01" && strings.Contains(refusal.Message, "parley"):
		return errNoSchema
	case refusal.Code == "42P01", strings.HasPrefix(refusal.Code, "XX"):
		return fault.New(fault.Failed, "the hub at %s is damaged: %w", e.name, err).
			WithHint("a person should restore the database from a backup")
	case refusal.Code == "42P07":
		return fault.New(fault.Failed, "the database at %s holds something other than a whole hub: %w", e.name, err).
			WithHint("give parley an empty database of its own, or restore this one from a backup")
	}
	return fault.New(fault.Failed, "the hub at %s refused: %w", e.name, refusal)
}

func (postgresEngine) violated(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "23")) // data, and constraints
}

// verify has nothing to add: the server checks its own pages.
func (postgresEngine) verify(*Tx) ([]string, error) { return nil, nil }

func (postgresEngine) survey(tx *Tx, table string) error { return tx.Exec(`ANALYZE ` + table) }

func (postgresEngine) dialect() *strings.Replacer {
	return strings.NewReplacer(
		"{id}", "BIGINT PRIMARY KEY", "{int}", "BIGINT NOT NULL", "{text}", `TEXT COLLATE "C" NOT NULL`, "{keyed}", "",
		"{search}", `CREATE TABLE search (rowid BIGINT PRIMARY KEY, words TEXT NOT NULL);
			CREATE INDEX search_words ON search USING gin (string_to_array(words, ' '))`)
}

func (postgresEngine) hasWords() string {
	return `string_to_array(words, ' ') @> string_to_array($1, ' ')`
}
