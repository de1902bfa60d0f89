package hub

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The keys of the advisory locks, which spell "parley" and "parleyM".
const (
	writeLockKey = `x'7061726c6579'::bigint`
	// migrationLockKey is held, besides the write lock, by a process that is migrating the hub.
	migrationLockKey = `x'7061726c65794d'::bigint`
)

func (e *postgresEngine) begin(ctx context.Context, m mode) (session, beginState, error) {
	wait := newLockWait(e.name, e.options)
	mayReconnect := true
	for {
		if err := ctx.Err(); err != nil {
			return nil, beginState{}, err
		}
		conn, err := e.pool.acquire(ctx, wait)
		if err != nil {
			return nil, beginState{}, e.explain(ctx, err)
		}
		state, err := e.beginOn(ctx, conn, m, wait)
		if err == nil {
			return newPostgresSession(ctx, e, conn), state, nil
		}
		diedWhileIdle := conn.reused && isUnreachable(err) && ctx.Err() == nil
		e.pool.release(conn)
		if !diedWhileIdle || !mayReconnect {
			return nil, beginState{}, e.explain(ctx, err)
		}
		// The transaction has done nothing yet, so it is safe to begin again.
		e.pool.closeIdle()
		mayReconnect = false
	}
}

// beginOn starts a transaction on conn. Its first wait for the lock is short, so that it
// can soon find out, and report, what it is waiting for.
func (e *postgresEngine) beginOn(ctx context.Context, conn *pooledConn, m mode, wait *lockWait) (beginState, error) {
	limits := e.options.timeouts
	lockTimeout := limits.notice
	for {
		row, err := askWithin(ctx, conn, lockTimeout+limits.answer, beginScript(m, lockTimeout, limits))
		if err == nil {
			e.pool.setMigrating(false)
			return parseBeginState(row)
		}
		if sqlState(err) == stateUndefinedTable {
			return beginState{format: 0}, nil
		}
		if sqlState(err) != stateLockNotAvailable {
			return beginState{}, err
		}
		migrating, err := e.rollBackAndCheckMigration(ctx, conn)
		if err != nil {
			return beginState{}, err
		}
		if migrating {
			wait.blockedByMigration()
		} else if err := wait.blockedByWriter(); err != nil {
			return beginState{}, err
		}
		// One long wait keeps this transaction's place in the server's queue.
		lockTimeout = max(time.Until(wait.deadline), time.Millisecond) + time.Millisecond
	}
}

func (e *postgresEngine) rollBackAndCheckMigration(ctx context.Context, conn *pooledConn) (bool, error) {
	row, err := askWithin(ctx, conn, e.options.timeouts.answer, `ROLLBACK; SELECT pg_try_advisory_xact_lock_shared(`+migrationLockKey+`)`)
	if err != nil {
		return false, err
	}
	migrating := len(row) == 1 && row[0] == "f"
	e.pool.setMigrating(migrating)
	return migrating, nil
}

func askWithin(ctx context.Context, conn *pooledConn, limit time.Duration, script string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return conn.ask(ctx, script)
}

// beginScript starts a transaction and reads the clock and the format, in one round trip.
// Every setting is local, because a pooler may give the next transaction another session.
func beginScript(m mode, lockTimeout time.Duration, limits timeouts) string {
	var statements []string
	if m == modeRead {
		statements = []string{
			`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`,
			setLocal("lock_timeout", lockTimeout),
			// LOCK takes no snapshot, so a reader that waits here for a migration sees its result.
			`LOCK TABLE parley IN ACCESS SHARE MODE`,
		}
	} else {
		statements = []string{
			// Each statement has its own snapshot, so a writer sees all that was committed while it waited.
			`BEGIN ISOLATION LEVEL READ COMMITTED`,
			setLocal("lock_timeout", lockTimeout),
			// A writer that hangs must not keep the lock for ever.
			setLocal("idle_in_transaction_session_timeout", limits.idleWriter),
			`SET LOCAL synchronous_commit = ` + synchronousCommit(m),
			`SELECT pg_advisory_xact_lock(` + writeLockKey + `)`,
		}
	}
	format := `(` + formatQuery + `)`
	if m == modeMigrate {
		format = `0`
	}
	statements = append(statements,
		`SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint, `+format,
		setLocal("lock_timeout", limits.lock),
	)
	return strings.Join(statements, "; ")
}

func synchronousCommit(m mode) string {
	if m == modeWriteNoSync {
		return "off"
	}
	return "on"
}

// setLocal sets one of the server's time limits for this transaction. Zero is no limit.
func setLocal(setting string, limit time.Duration) string {
	return fmt.Sprintf(`SET LOCAL %s = %d`, setting, limit.Milliseconds())
}

func parseBeginState(row []string) (beginState, error) {
	if len(row) != 2 {
		return beginState{}, fmt.Errorf("the server answered %q in place of the time and the format", row)
	}
	now, err := strconv.ParseInt(row[0], 10, 64)
	if err != nil {
		return beginState{}, err
	}
	format, err := strconv.Atoi(row[1])
	if err != nil {
		return beginState{}, err
	}
	return beginState{now: Time(now), format: format}, nil
}
