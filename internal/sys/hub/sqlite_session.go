package hub

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"os"
	"slices"
	"time"
)

// sqliteSession is one transaction on SQLite.
type sqliteSession struct {
	engine *sqliteEngine
	conn   *sql.Conn
	// callerCtx is the transaction's context.
	callerCtx context.Context
	// ctx is what statements run under. It ignores cancellation until extendDeadlines is called,
	// because the driver starts a goroutine for each cancellable statement.
	ctx       context.Context
	unlocks   []func()
	committed bool
}

func (e *sqliteEngine) begin(ctx context.Context, m mode) (session, beginState, error) {
	if e.isReplaced() {
		return nil, beginState{}, replacedError(e.dir)
	}
	s := &sqliteSession{engine: e, callerCtx: ctx, ctx: context.WithoutCancel(ctx)}
	state, err := s.begin(m)
	if err != nil {
		s.end()
		return nil, beginState{}, e.explain(err)
	}
	return s, state, nil
}

func (s *sqliteSession) begin(m mode) (beginState, error) {
	conn, err := s.engine.db.Conn(s.callerCtx)
	if err != nil {
		return beginState{}, err
	}
	s.conn = conn
	if m != modeRead {
		unlock, err := s.engine.lock(s.callerCtx)
		if err != nil {
			return beginState{}, err
		}
		s.unlocks = append(s.unlocks, unlock)
	}
	state := beginState{now: Time(time.Now().UnixMilli())}
	if err := s.exec(sqliteBegin(m), nil); err != nil {
		return beginState{}, err
	}
	err = conn.QueryRowContext(s.ctx, formatQuery).Scan(&state.format)
	return state, err
}

// sqliteBegin sets fullfsync because on macOS a plain fsync stops at the drive's cache.
func sqliteBegin(m mode) string {
	switch m {
	case modeRead:
		return `BEGIN`
	case modeWriteNoSync:
		return `PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE`
	default:
		return `PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE`
	}
}

func (s *sqliteSession) exec(statement string, args []any) error {
	_, err := s.change(statement, args)
	return err
}

func (s *sqliteSession) change(statement string, args []any) (int64, error) {
	result, err := s.conn.ExecContext(s.ctx, statement, args...)
	if err != nil {
		return 0, s.engine.explain(err)
	}
	return result.RowsAffected()
}

func (s *sqliteSession) query(queries []Query) error {
	for _, query := range queries {
		if err := s.queryOne(query); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqliteSession) queryOne(query Query) error {
	rows, err := s.conn.QueryContext(s.ctx, query.SQL, query.Args...)
	if err != nil {
		return s.engine.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := query.Each(rows); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return s.engine.explain(err)
	}
	return nil
}

// extendDeadlines makes later statements cancellable. SQLite has no timeout to extend.
func (s *sqliteSession) extendDeadlines() error {
	s.ctx = s.callerCtx
	return nil
}

func (s *sqliteSession) announceMigration() error {
	file := s.engine.migrationLock()
	if err := file.Lock(); err != nil {
		return s.engine.explain(err)
	}
	s.unlocks = append(s.unlocks, func() { file.Close() })
	return nil
}

func (s *sqliteSession) verify() ([]string, error) {
	var problems []string
	err := s.queryOne(Query{
		SQL: `SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok'`,
		Each: func(row Row) error {
			problem, err := Value[string](row)
			problems = append(problems, problem)
			return err
		},
	})
	return problems, err
}

// analyze has nothing to do: with no statistics, SQLite follows the indexes.
func (*sqliteSession) analyze(string) error { return nil }

func (s *sqliteSession) commit(topics []string) error {
	s.ctx = context.WithoutCancel(s.callerCtx)
	if err := s.exec(`COMMIT`, nil); err != nil {
		return err
	}
	s.committed = true
	s.engine.pipes.publish(topics)
	s.truncateLongLog()
	return nil
}

// truncateLongLog ignores failures: the commit stands, and the next writer tries again.
func (s *sqliteSession) truncateLongLog() {
	log, err := os.Stat(s.engine.logPath())
	if err != nil || log.Size() <= maxLogBytes {
		return
	}
	_ = s.exec(`PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)`, nil)
	_ = s.exec(`PRAGMA busy_timeout = `+busyTimeout, nil)
}

func (s *sqliteSession) end() {
	if s.conn == nil {
		return
	}
	if !s.committed {
		s.rollback()
	}
	s.conn.Close()
	for _, unlock := range slices.Backward(s.unlocks) {
		unlock()
	}
}

func (s *sqliteSession) rollback() {
	if _, err := s.conn.ExecContext(context.WithoutCancel(s.callerCtx), `ROLLBACK`); err != nil {
		// The connection's state is unknown, so the pool must not hand it out again.
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}
