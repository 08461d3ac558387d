package eventloop

import (
	"context"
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

	ctx     context.Context // ends with the transport
	cancel  func()
	running sync.WaitGroup
}

func newGoroutines(l *Loop) *goroutines {
	ctx, cancel := context.WithCancel(context.Background())
	return &goroutines{
		loop:    l,
		events:  make(chan func(), maxEventsPerTurn),
		woken:   make(chan struct{}, 1),
		timeout: time.NewTimer(0),
		ctx:     ctx,
		cancel:  cancel,
	}
}

// report has the loop call event, unless it is closing.
func (g *goroutines) report(event func()) {
	select {
	case g.events <- event:
		if g.host != nil && !g.hostWoken.Swap(true) {
			g.host.wake()
		}
	case <-g.ctx.Done():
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
	g.cancel()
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
				g.hand(conn)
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

// hand gives the loop a new connection, or closes it if the loop is closing.
func (g *goroutines) hand(conn net.Conn) {
	keep := context.AfterFunc(g.ctx, func() { conn.Close() })
	g.report(func() {
		if !keep() {
			return
		}
		if err := g.loop.Adopt(conn, g.loop.handler.Accepted); err != nil {
			g.loop.AcceptFailed(err)
		}
	})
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
	returned chan struct{} // the loop has finished with the read buffer
	writing  bool
}

// serve is a connection's goroutine. It lends its buffer to the loop, and reads
// again when that comes back; so no client has more than one read in a turn.
func (g *goroutines) serve(conn net.Conn, client func(*Conn) Client) {
	s := &goSocket{g: g, conn: conn, returned: make(chan struct{}, 1)}
	s.Conn = &Conn{LocalAddr: conn.LocalAddr(), RemoteAddr: conn.RemoteAddr(), socket: s}
	withDescriptor(conn, func(fd int) { s.Descriptor = fd })
	if !s.lend(func() { g.loop.accept(s.Conn, client) }) {
		conn.Close()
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
	case <-s.g.ctx.Done():
		return false
	}
}

func (s *goSocket) write() {
	if s.writing || s.unsent == 0 {
		return
	}
	s.writing = true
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

func (s *goSocket) inKernel() (bytes int) {
	withDescriptor(s.conn, func(fd int) { bytes = queuedInKernel(fd) })
	return bytes
}

func (s *goSocket) keepAlive(idle time.Duration) { keepAlive(s.conn, idle) }

func (s *goSocket) close() { s.conn.Close() }

// withDescriptor does nothing if the connection has none, or is closed.
func withDescriptor(conn net.Conn, use func(fd int)) {
	if conn, ok := conn.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { use(int(fd)) })
		}
	}
}

func keepAlive(conn net.Conn, idle time.Duration) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		// If the system refuses, the connection still works.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: idle / keepAliveProbes, Count: keepAliveProbes})
	}
}
