package rig

import (
	"net"
	"net/url"
	"sync"
	"testing"
	"time"
)

// Proxy stands on loopback between a client and a database. It counts round trips and
// connections, and can make connections fail.
type Proxy struct {
	// URL leads to the database through the proxy.
	URL string

	target  string
	latency time.Duration

	mu    sync.Mutex
	links []*link
	// isSilent freezes new connections too.
	isSilent bool
}

// link is one connection through a Proxy. The Proxy's mutex guards its counts and flags.
type link struct {
	client net.Conn
	server net.Conn
	// asked is the number of the round trip that the client's latest bytes belong to.
	asked int
	// answered is the number of the latest round trip whose answer has reached the client.
	answered int
	frozen   bool
}

// StartProxy puts a proxy before a database until the test ends. Each answer is held back
// for latency. To count round trips, make that longer than the client's pauses, so that
// two requests sent without a wait between them count as one.
func StartProxy(t testing.TB, database string, latency time.Duration) *Proxy {
	t.Helper()
	location, err := url.Parse(database)
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	p := &Proxy{target: location.Host, latency: latency}
	location.Host = listener.Addr().String()
	p.URL = location.String()
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go p.serve(listener)
	return p
}

// RoundTrips counts the times that a client has asked and been answered, connecting included.
func (p *Proxy) RoundTrips() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	total := 0
	for _, l := range p.links {
		total += l.answered
	}
	return total
}

// Connections counts the connections that have ever been opened.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.links)
}

// Freeze makes the open connections drop all that is sent on them. New connections work.
func (p *Proxy) Freeze() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.frozen = true
	}
}

// Silence is Freeze for new connections too, until Cut.
func (p *Proxy) Silence() {
	p.mu.Lock()
	p.isSilent = true
	p.mu.Unlock()
	p.Freeze()
}

// Cut closes the open connections. New connections work.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isSilent = false
	for _, l := range p.links {
		l.client.Close()
		l.server.Close()
	}
}

func (p *Proxy) serve(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			client.Close()
			continue
		}
		p.mu.Lock()
		l := &link{client: client, server: server, frozen: p.isSilent}
		p.links = append(p.links, l)
		p.mu.Unlock()
		go forward(client, server, func() bool { return p.admitRequest(l) })
		go forward(server, client, func() bool { return p.admitAnswer(l) })
	}
}

// forward copies each piece of data that admit lets through, until either side closes.
func forward(from, to net.Conn, admit func() bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !admit() {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *Proxy) admitRequest(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.asked = l.answered + 1
	return !l.frozen
}

func (p *Proxy) admitAnswer(l *link) bool {
	time.Sleep(p.latency)
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.frozen {
		return false
	}
	l.answered = l.asked
	return true
}
