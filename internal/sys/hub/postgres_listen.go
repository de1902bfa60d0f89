package hub

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// notifyChannel carries every commit. The payload lists the commit's topics, and an
	// empty payload stands for all topics.
	notifyChannel = "parley_all"
	// maxPayloadBytes is within PostgreSQL's limit of 8000.
	maxPayloadBytes = 7000

	firstReconnectDelay = 100 * time.Millisecond
	maxReconnectDelay   = 10 * time.Second
)

// notifyStatement needs no escaping, because a topic is a number or anyChange.
func notifyStatement(topics []string) string {
	payload := strings.Join(topics, ",")
	if len(payload) > maxPayloadBytes {
		payload = ""
	}
	return `NOTIFY ` + notifyChannel + `, '` + payload + `'`
}

// listener holds a process's one LISTEN connection. The connection opens with the first
// subscription and stays until the hub is closed, so that waiting in rounds opens no more.
type listener struct {
	config      *pgconn.Config
	timeouts    timeouts
	subscribers subscribers
	start       func()
	close       context.CancelFunc
}

func newListener(config *pgconn.Config, limits timeouts) *listener {
	ctx, cancel := context.WithCancel(context.Background())
	l := &listener{config: config, timeouts: limits, close: cancel}
	l.start = sync.OnceFunc(func() { go l.run(ctx) })
	config.OnNotification = l.deliver
	return l
}

func (l *listener) subscribe(ctx context.Context, topic string) <-chan struct{} {
	signals := l.subscribers.add(topic)
	context.AfterFunc(ctx, func() { l.subscribers.remove(signals) })
	l.start()
	return signals
}

func (l *listener) deliver(_ *pgconn.PgConn, notification *pgconn.Notification) {
	if notification.Payload == "" {
		l.subscribers.signalAll()
		return
	}
	l.subscribers.signal(strings.Split(notification.Payload, ",")...)
}

// run listens until ctx ends, and reconnects with backoff.
func (l *listener) run(ctx context.Context) {
	delay := firstReconnectDelay
	for {
		began := time.Now()
		_ = l.listen(ctx) // The subscribers' own reads report an outage.
		if time.Since(began) > maxReconnectDelay {
			delay = firstReconnectDelay
		}
		// The jitter keeps many processes from reconnecting at the same moment.
		if !sleep(ctx, delay/2+rand.N(delay/2)) {
			return
		}
		delay = min(2*delay, maxReconnectDelay)
	}
}

// listen delivers notifications from one connection, until it fails or falls silent.
func (l *listener) listen(ctx context.Context) error {
	conn, err := pgconn.ConnectConfig(ctx, l.config)
	if err != nil {
		return err
	}
	defer closeConnection(conn)
	if err := l.exec(ctx, conn, `LISTEN `+notifyChannel); err != nil {
		return err
	}
	l.subscribers.signalAll() // A commit may have been missed while there was no connection.
	for ctx.Err() == nil {
		if err := l.awaitNotificationOrPing(ctx, conn); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *listener) awaitNotificationOrPing(ctx context.Context, conn *pgconn.PgConn) error {
	quiet, cancel := context.WithTimeout(ctx, l.timeouts.heartbeat)
	defer cancel()
	err := conn.WaitForNotification(quiet)
	if pgconn.Timeout(err) {
		return l.exec(ctx, conn, `-- ping`)
	}
	return err
}

func (l *listener) exec(ctx context.Context, conn *pgconn.PgConn, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeouts.answer)
	defer cancel()
	return conn.Exec(ctx, statement).Close()
}
