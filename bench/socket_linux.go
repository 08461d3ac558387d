package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
)

// A link says how a generator is connected.
type link struct {
	clients int
	tls     *tls.Config
}

// A socket is a connection that Go's poller does not know of, since that would be woken by every reply.
type socket struct {
	net.Conn // nil: TLS calls only the methods below
	fd       int
	polled   bool // it no longer blocks
	drained  bool // a read took all that had come, so another would be wasted
}

func (s *socket) Read(p []byte) (int, error) {
	if s.drained {
		return 0, unix.EAGAIN
	}
	n, err := unix.Read(s.fd, p)
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	s.drained = s.polled && n < len(p)
	return n, nil
}

func (s *socket) Write(p []byte) (done int, _ error) {
	for stalled := (time.Time{}); done < len(p); {
		n, err := unix.Write(s.fd, p[done:])
		switch {
		case err == nil:
			done, stalled = done+n, time.Time{}
		case !errors.Is(err, unix.EAGAIN):
			return done, err
		case stalled.IsZero():
			stalled = time.Now()
		case time.Since(stalled) > patience:
			return done, errSilent
		}
	}
	return done, nil
}

func (s *socket) Close() error { return unix.Close(s.fd) }

// dial makes so many plain connections to a server on IPv4.
func dial(addr string, clients int) (*generator, error) { return link{clients: clients}.dial(addr) }

func (l link) dial(addr string) (*generator, error) {
	to, err := netip.ParseAddrPort(addr)
	if err != nil {
		return nil, err
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	g := &generator{addr: addr, epoll: epoll, events: make([]unix.EpollEvent, l.clients), in: make([]byte, 16<<20)}
	for range l.clients {
		if err := g.connect(to, l.tls); err != nil {
			g.close()
			return nil, fmt.Errorf("connecting to %s: %w", addr, err)
		}
	}
	return g, nil
}

func (g *generator) connect(to netip.AddrPort, secure *tls.Config) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// Edge-triggered, as a read takes all that has come.
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(len(g.conns))}
	s := &socket{fd: fd}
	g.conns = append(g.conns, conn{socket: s, wire: s})
	err = errors.Join(
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		// The cheapest congestion control, and one that every kernel has.
		unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno"),
		// Closing frees the port at once.
		unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}),
		unix.Connect(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}))
	if err == nil && secure != nil {
		client := tls.Client(s, secure)
		g.conns[event.Fd].wire, err = client, client.Handshake()
	}
	s.polled = true
	return errors.Join(err, unix.SetNonblock(fd, true), unix.EpollCtl(g.epoll, unix.EPOLL_CTL_ADD, fd, &event))
}

// open makes more connections, each of which has had a reply.
func (s *server) open(ctx context.Context, l link) (*generator, error) {
	addr := s.process.Addr
	if l.tls != nil {
		port, err := peer.FreePort()
		if err == nil {
			_, err = s.control.ask(ctx, parseExchange("CONFIG SET tls-port "+port+" => +OK"), idle)
		}
		if err != nil {
			return nil, err
		}
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	g, err := l.dial(addr)
	if err != nil {
		return nil, err
	}
	if err := g.onEach(ctx, "PING => +PONG"); err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

// onEach plays an exchange once on every connection.
func (g *generator) onEach(ctx context.Context, text string) error {
	e, sent := parseExchange(text), make([]bool, len(g.conns))
	return g.finish(ctx, func(conn int, r *request) bool {
		first := !sent[conn]
		r.exchange, sent[conn] = e, true
		return first
	})
}
