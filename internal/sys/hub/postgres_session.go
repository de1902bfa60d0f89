package hub

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/parley/parley/internal/fault"
)

const (
	// maxQueuedStatements bounds the memory that queued statements hold, and the work of one call.
	maxQueuedStatements = 100
	// longCallTimeout limits each call of a transaction whose deadlines are extended.
	longCallTimeout = 24 * time.Hour
)

// postgresSession is one transaction on PostgreSQL.
type postgresSession struct {
	engine *postgresEngine
	conn   *pooledConn
	ctx    context.Context
	// callTimeout limits each round trip.
	callTimeout time.Duration
	// queued holds the statements that go with the next round trip.
	queued *pgx.Batch
	// failure is the error that aborted the transaction on the server.
	failure error
}

func newPostgresSession(ctx context.Context, e *postgresEngine, conn *pooledConn) *postgresSession {
	limits := e.options.timeouts
	return &postgresSession{engine: e, conn: conn, ctx: ctx, callTimeout: limits.lock + limits.answer, queued: &pgx.Batch{}}
}

// isScript reports whether a text may hold several statements, which a batch cannot carry.
func isScript(statement string, args []any) bool {
	return len(args) == 0 && strings.Contains(statement, ";")
}

func (s *postgresSession) exec(statement string, args []any) error {
	if isScript(statement, args) || s.queued.Len() >= maxQueuedStatements {
		_, err := s.change(statement, args)
		return err
	}
	s.queued.Queue(statement, args...)
	return s.failure
}

func (s *postgresSession) change(statement string, args []any) (int64, error) {
	if isScript(statement, args) {
		return s.runScript(statement)
	}
	var count int64
	s.queued.Queue(statement, args...).Fn = func(results pgx.BatchResults) error {
		tag, err := results.Exec()
		count = tag.RowsAffected()
		return err
	}
	err := s.flush()
	return count, err
}

func (s *postgresSession) runScript(script string) (int64, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	var count int64
	err := s.call(func(ctx context.Context) error {
		tag, err := s.conn.Exec(ctx, script)
		count = tag.RowsAffected()
		return err
	})
	return count, err
}

func (s *postgresSession) query(queries []Query) error {
	// A callback's error is kept apart from the server's, because it does not abort the transaction.
	var callbackErr error
	for _, query := range queries {
		s.queued.Queue(query.SQL, query.Args...).Query(func(rows pgx.Rows) error {
			for callbackErr == nil && rows.Next() {
				callbackErr = query.Each(postgresRow{rows: rows})
			}
			rows.Close()
			return rows.Err()
		})
	}
	if err := s.flush(); err != nil {
		return err
	}
	return callbackErr
}

// postgresRow scans the current row. Unlike pgx's own Scan, a failure does not abandon the batch.
type postgresRow struct{ rows pgx.Rows }

func (r postgresRow) Scan(dest ...any) error {
	return pgx.ScanRow(r.rows.Conn().TypeMap(), r.rows.FieldDescriptions(), r.rows.RawValues(), dest...)
}

// flush sends the queued statements in one round trip.
func (s *postgresSession) flush() error {
	if s.queued.Len() == 0 {
		return s.failure
	}
	batch := s.queued
	s.queued = &pgx.Batch{}
	return s.call(func(ctx context.Context) error { return s.conn.SendBatch(ctx, batch).Close() })
}

// call makes one round trip, which ends with the transaction's context or after callTimeout.
func (s *postgresSession) call(roundTrip func(context.Context) error) error {
	if s.failure != nil {
		return s.failure
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.callTimeout)
	defer cancel()
	if err := roundTrip(ctx); err != nil {
		s.failure = s.engine.explain(s.ctx, err)
	}
	return s.failure
}

// extendDeadlines sends its settings at once, because the caller may pause before its next statement.
func (s *postgresSession) extendDeadlines() error {
	s.callTimeout = longCallTimeout
	s.queued.Queue(setLocal("idle_in_transaction_session_timeout", 0))
	s.queued.Queue(setLocal("statement_timeout", 0))
	return s.flush()
}

// announceMigration also locks the table that every transaction reads as it begins. Readers
// therefore wait at their start, where they can wait again, and not halfway through their work.
func (s *postgresSession) announceMigration() error {
	s.queued.Queue(setLocal("lock_timeout", 0))
	s.queued.Queue(`SELECT pg_advisory_xact_lock(` + migrationLockKey + `)`)
	s.queued.Queue(`LOCK TABLE parley IN ACCESS EXCLUSIVE MODE`)
	return s.flush()
}

// verify has nothing to add: the server checks its own pages.
func (*postgresSession) verify() ([]string, error) { return nil, nil }

func (s *postgresSession) analyze(table string) error { return s.exec(`ANALYZE `+table, nil) }

func (s *postgresSession) commit(topics []string) error {
	if s.failure != nil {
		return s.failure
	}
	if err := s.ctx.Err(); err != nil {
		return s.engine.explain(s.ctx, err)
	}
	s.queued.Queue(notifyStatement(topics))
	s.queued.Queue(`COMMIT`)
	err := s.flush()
	if err == nil {
		return nil
	}
	outcomeUnknown := isUnreachable(err) || s.ctx.Err() != nil
	if outcomeUnknown {
		return fault.New(fault.Unconfirmed, "lost the hub while committing, so the change may or may not be stored: %w", err).
			WithHint("check whether it was stored before you repeat it; a send with the same --key is safe to repeat")
	}
	return err
}

func (s *postgresSession) end() { s.engine.pool.release(s.conn) }
