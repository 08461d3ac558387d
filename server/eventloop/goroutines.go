package eventloop

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// goroutines is the transport that works on any system and with any net.Conn.
// Each listener and each connection has a goroutine that waits on it, and output
// is written by another. They hand the loop functions to call.
type goroutines struct {
	loop      *Loop
	listeners []net.Listener
	events    chan func()
	woken     chan struct{}
	timeout   *time.Timer
	lenders   []*goSocket // those whose read buffers this turn is using

	host      transport   // that the loop sleeps in, if it is not this one
	hostWoken atomic.Bool // since the loop last looked at the events
	lingering int         // connections that wait for a handshake only to be told to go

	done    chan struct{}
	running sync.WaitGroup
}

func newGoroutines(l *Loop) *goroutines {
	return &goroutines{
		loop:    l,
		events:  make(chan func(), maxEventsPerTurn),
		woken:   make(chan struct{}, 1),
		timeout: time.NewTimer(0),
		done:    make(chan struct{}),
	}
}

// report has the loop call event, unless it is closing.
func (g *goroutines) report(event func()) {
	select {
	case g.events <- event:
		if g.host != nil && !g.hostWoken.Swap(true) {
			g.host.wake()
		}
	case <-g.done:
	}
}

func (g *goroutines) poll(timeout time.Duration) error {
	g.returnBuffers()
	if len(g.events) == 0 {
		g.timeout.Reset(timeout)
		select {
		case event := <-g.events:
			event()
		case <-g.woken:
		case <-g.timeout.C:
		}
	}
	g.runEvents()
	return nil
}

// pollWithHost is poll for both transports.
func (g *goroutines) pollWithHost(timeout time.Duration) error {
	g.returnBuffers()
	g.hostWoken.Store(false)
	if len(g.events) > 0 {
		timeout = 0
	}
	err := g.host.poll(timeout)
	g.runEvents()
	return err
}

func (g *goroutines) returnBuffers() {
	g.lenders = slices.DeleteFunc(g.lenders, func(s *goSocket) bool {
		if !s.mayRead() && !s.broken {
			return false
		}
		s.returned <- struct{}{}
		return true
	})
}

func (g *goroutines) runEvents() {
	for n := len(g.events); n > 0 && len(g.events) > 0; n-- { // an event may take a Turn of its own
		(<-g.events)()
	}
}

func (g *goroutines) wake() {
	select {
	case g.woken <- struct{}{}:
	default:
	}
}

func (g *goroutines) close() {
	close(g.done)
	for _, listener := range g.listeners {
		listener.Close()
	}
	g.running.Wait()
}

func (g *goroutines) listen(listener net.Listener) error {
	g.listeners = append(g.listeners, listener)
	g.running.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case err == nil:
				g.running.Go(func() { g.serve(conn, g.loop.handler.Accepted) })
			case errors.Is(err, net.ErrClosed):
				return
			default:
				g.loop.AcceptFailed(err)
				time.Sleep(acceptPause)
			}
		}
	})
	return nil
}

func (g *goroutines) unlisten(listener net.Listener) {
	if i := slices.Index(g.listeners, listener); i >= 0 {
		g.listeners = slices.Delete(g.listeners, i, i+1)
		listener.Close()
	}
}

type goSocket struct {
	*Conn
	g        *goroutines
	conn     net.Conn
	bare     net.Conn      // conn, or what is under its TLS
	secure   *secureSocket // nil without TLS
	returned chan struct{} // the loop has finished with the read buffer
	writing  bool
}

// serve is a connection's goroutine. It lends its buffer to the loop, and reads
// again when that comes back; so no client has more than one read in a turn.
func (g *goroutines) serve(conn net.Conn, client func(*Conn) Client) {
	s := &goSocket{g: g, conn: conn, bare: conn, returned: make(chan struct{}, 1)}
	s.Conn = &Conn{LocalAddr: conn.LocalAddr(), RemoteAddr: conn.RemoteAddr(), socket: s}
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		s.bare, s.secure = secure.NetConn(), &secureSocket{conn: secure, g: g}
	}
	s.withDescriptor(func(fd int) { s.Descriptor = fd })
	if !s.lend(func() { g.loop.accept(s.Conn, client) }) {
		conn.Close()
		return
	}
	if s.secure != nil && !s.secure.shakeHands() {
		g.report(s.fail)
		return
	}
	var (
		buf = make([]byte, readBufferSize)
		n   int
		err error
	)
	deliver := func() {
		if n > 0 && !s.closed && !g.loop.stopping {
			s.client.Received(buf[:n])
		}
		switch {
		case err == nil || s.broken:
		case errors.Is(err, io.EOF):
			s.client.InputEnded()
		default:
			s.fail()
		}
	}
	for {
		n, err = conn.Read(buf)
		if !s.lend(deliver) || err != nil {
			return
		}
	}
}

// lend has the loop call event, and waits for the end of that turn. It returns
// false if the loop is closing.
func (s *goSocket) lend(event func()) bool {
	s.g.report(func() {
		s.g.lenders = append(s.g.lenders, s)
		event()
	})
	select {
	case <-s.returned:
		return true
	case <-s.g.done:
		return false
	}
}

func (s *goSocket) write() {
	if s.writing || s.unsent == 0 {
		return
	}
	if s.secure != nil && s.closeWhenSent && !s.secure.mayLinger() {
		s.fail()
		return
	}
	s.writing = true
	const maxPiece = 256 << 10 // bytes; the loop hears of no progress until a piece is written
	buf := s.front()
	buf = buf[:min(len(buf), maxPiece)]
	s.g.running.Go(func() {
		n, err := s.conn.Write(buf)
		s.g.report(func() {
			s.writing = false
			if err != nil || s.broken {
				s.fail()
				return
			}
			s.wrote(n)
			s.write()
		})
	})
}

func (s *goSocket) writeNow([]byte) int { return 0 }

// withDescriptor does nothing if the connection has none, or is closed.
func (s *goSocket) withDescriptor(use func(fd int)) {
	if conn, ok := s.bare.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { use(int(fd)) })
		}
	}
}

func (s *goSocket) inKernel() (bytes int) {
	s.withDescriptor(func(fd int) { bytes = queuedInKernel(fd) })
	return bytes
}

func (s *goSocket) keepAlive(idle time.Duration) {
	if tcp, ok := s.bare.(*net.TCPConn); ok {
		// If the system refuses, the connection still works.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: idle / keepAliveProbes, Count: keepAliveProbes})
	}
}

func (s *goSocket) close() {
	if s.secure != nil {
		s.secure.close()
	} else {
		s.conn.Close()
	}
}
