package hub

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// maxQueryConnections, with the LISTEN connection, makes four for a process.
	maxQueryConnections = 3
	// sendTimeout limits the write of a short message whose answer is not awaited.
	sendTimeout = 10 * time.Second
)

var errClosed = errors.New("the hub is closed")

// pool lends connections to transactions. It never pings, resets or expires one: a
// connection that has died is found by the BEGIN that is sent on it, and is then replaced.
type pool struct {
	config *pgx.ConnConfig
	// slots holds a token for each connection that may yet be lent.
	slots chan struct{}

	mu     sync.Mutex
	idle   []*pooledConn
	closed bool
	// migrating is whether the latest blocked transaction found a migration running.
	migrating bool
}

func newPool(config *pgx.ConnConfig) *pool {
	return &pool{config: config, slots: newSemaphore(maxQueryConnections)}
}

// acquire lends a connection, which the caller must release.
func (p *pool) acquire(ctx context.Context, wait *lockWait) (*pooledConn, error) {
	if _, err := receive(ctx, wait, p.slots, p.isMigrating); err != nil {
		return nil, err
	}
	conn, err := p.idleOrNew(ctx)
	if err != nil {
		p.slots <- struct{}{}
		return nil, err
	}
	return conn, nil
}

func (p *pool) idleOrNew(ctx context.Context) (*pooledConn, error) {
	idle, err := p.takeIdle()
	if err != nil || idle != nil {
		return idle, err
	}
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	return &pooledConn{Conn: conn}, nil
}

// takeIdle gives the connection that was used last, or nil if none is idle.
func (p *pool) takeIdle() (*pooledConn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	if len(p.idle) == 0 {
		return nil, nil
	}
	last := len(p.idle) - 1
	conn := p.idle[last]
	p.idle = p.idle[:last]
	return conn, nil
}

// release takes a connection back. If it is in a transaction, release sends ROLLBACK and
// does not wait for the answer.
func (p *pool) release(conn *pooledConn) {
	defer func() { p.slots <- struct{}{} }()
	if err := conn.startRollback(); err != nil {
		conn.close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		conn.close()
		return
	}
	conn.reused = true
	p.idle = append(p.idle, conn)
}

// closeIdle is for when one connection has died, because the others have probably died with it.
func (p *pool) closeIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.idle {
		conn.close()
	}
	p.idle = nil
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.closeIdle()
}

// setMigrating shares what a blocked transaction has learned with those that are waiting
// for a connection, and so cannot ask the server themselves.
func (p *pool) setMigrating(migrating bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.migrating = migrating
}

func (p *pool) isMigrating() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.migrating
}

// pooledConn is a connection that can send a script before the previous one is answered.
type pooledConn struct {
	*pgx.Conn
	// reused is set once the connection has been idle, during which it may have died.
	reused bool
	// unanswered counts the scripts whose answers have not been read.
	unanswered int
}

func (c *pooledConn) close() { closeConnection(c.PgConn()) }

func closeConnection(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed even if the server cannot be told.
}

// startRollback ends the transaction, if there is one. It fails if the connection cannot be used again.
func (c *pooledConn) startRollback() error {
	if c.IsClosed() || c.PgConn().IsBusy() || c.unanswered > 0 {
		return pgconn.ErrConnClosed
	}
	const notInTransaction = 'I'
	if c.PgConn().TxStatus() == notInTransaction {
		return nil
	}
	return c.send(`ROLLBACK`)
}

// send writes a script to the server, and leaves its answer unread.
func (c *pooledConn) send(script string) error {
	socket := c.PgConn().Conn()
	c.unanswered++
	if err := socket.SetWriteDeadline(time.Now().Add(sendTimeout)); err != nil {
		return err
	}
	frontend := c.PgConn().Frontend()
	frontend.SendQuery(&pgproto3.Query{String: script})
	if err := frontend.Flush(); err != nil {
		return err
	}
	return socket.SetWriteDeadline(time.Time{})
}

// ask runs a short script in one round trip, which also collects the answer to an earlier
// ROLLBACK. It gives the last row that the script returned.
func (c *pooledConn) ask(ctx context.Context, script string) ([]string, error) {
	if err := c.send(script); err != nil {
		return nil, err
	}
	var lastRow []string
	var refusal error
	for c.unanswered > 0 {
		message, err := c.PgConn().ReceiveMessage(ctx)
		if err != nil {
			return nil, err
		}
		switch message := message.(type) {
		case *pgproto3.DataRow:
			lastRow = nil
			for _, value := range message.Values {
				lastRow = append(lastRow, string(value))
			}
		case *pgproto3.ErrorResponse:
			refusal = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			c.unanswered--
		}
	}
	return lastRow, refusal
}
