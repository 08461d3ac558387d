package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/eventloop"
	"github.com/redglass/redglass/server/secure"
)

// A clusterBus is the sockets between the nodes. Goroutines accept and dial; the event loop then reads
// and writes them with the clients', so a node that cannot serve its clients does not answer PINGs either.
type clusterBus struct {
	shell  *clusterShell
	ctx    context.Context // ends with the server
	cancel func()

	port      int
	listeners []net.Listener
	inbound   int
	tls       *tls.Config // for those that we accept; nil until it is needed
	warnedAt  int64
	ignored   int // a bus.Type that DEBUG has named, or -1
}

func (b *clusterBus) init(sh *clusterShell) {
	b.shell, b.ignored = sh, -1
	b.ctx, b.cancel = context.WithCancel(context.Background())
}

func (b *clusterBus) listen(port int) (err error) {
	s := b.shell.server
	if s.config.Cluster.TLS {
		if _, err = s.dialer(true); err != nil {
			return err
		}
	}
	b.port = port
	b.listeners, err = listenOnPort(s.config.Bind, port)
	return err
}

func (b *clusterBus) close() {
	b.cancel()
	closeAll(b.listeners)
}

func (b *clusterBus) accept() {
	const pause = 100 * time.Millisecond // as when there are no descriptors left
	for _, l := range b.listeners {
		go func() {
			for b.ctx.Err() == nil {
				if conn, err := l.Accept(); err == nil {
					b.hand(conn, func() error { return b.admit(conn) })
				} else if !errors.Is(err, net.ErrClosed) {
					b.shell.server.loop.AcceptFailed(err)
					time.Sleep(pause)
				}
			}
		}()
	}
}

// hand has the loop take a new connection, which is closed if it will not.
func (b *clusterBus) hand(conn net.Conn, take func() error) {
	s, keep := b.shell.server, context.AfterFunc(b.ctx, func() { conn.Close() })
	s.loop.Post(func() {
		if s.stopping || !keep() {
			return
		}
		if err := take(); err != nil {
			b.warn(conn.RemoteAddr(), err)
			conn.Close()
		}
	})
}

// warn logs at most once a second, since the other end will try again at once.
func (b *clusterBus) warn(peer net.Addr, err error) {
	if s := b.shell.server; s.now()-b.warnedAt >= 1000 {
		b.warnedAt = s.now()
		s.Log.Warn("Closing a link of the cluster bus", "peer", peer, "error", err)
	}
}

// admit applies protected mode, which Redis's bus does not. It has no password, and whoever can reach it
// can take over the node.
func (b *clusterBus) admit(conn net.Conn) (err error) {
	s := b.shell.server
	switch {
	case s.keepsOut(conn.RemoteAddr()):
		return errors.New("protected mode lets in only nodes on this machine: set a password, or protected-mode no")
	case !b.hasRoom():
		return errors.New("there are too many")
	case s.config.Cluster.TLS:
		if b.tls == nil {
			strict := *s.config
			strict.TLS.AuthClients = "yes"
			if b.tls, err = secure.Load(&strict, readSmallFile); err != nil {
				return err
			}
		}
		conn = eventloop.Secure(conn, tls.Server, b.tls)
	}
	return s.loop.Adopt(conn, func(conn *eventloop.Conn) eventloop.Client {
		c := &busConn{bus: b, conn: conn, inbound: true}
		c.link = b.shell.logic.Accept(c, ipOf(conn.LocalAddr), ipOf(conn.RemoteAddr))
		b.inbound++
		conn.KeepAlive(b.patience() * 2)
		return c
	})
}

func (b *clusterBus) hasRoom() bool {
	const minRoom = 10_000 // links, however low maxclients is
	return b.inbound < max(b.shell.server.config.MaxClients, minRoom)
}

// patience is the node timeout, within reason.
func (b *clusterBus) patience() time.Duration {
	return time.Duration(min(max(b.shell.server.config.Cluster.NodeTimeout, 1000), 3600_000)) * time.Millisecond
}

func ipOf(address net.Addr) string { return address.(*net.TCPAddr).IP.String() }

func (sh *clusterShell) Dial(to bus.Address, link *cluster.Link) cluster.Conn {
	s, b := sh.server, &sh.bus
	ctx, cancel := context.WithTimeout(b.ctx, b.patience())
	c := &busConn{bus: b, link: link, stopDialling: cancel}
	dial, err := s.dialer(s.config.Cluster.TLS)
	go func() {
		defer cancel()
		var conn net.Conn
		if err == nil {
			conn, err = dial(ctx, net.JoinHostPort(to.IP, strconv.Itoa(int(to.BusPort))))
		}
		if err != nil {
			s.loop.Post(link.Lost)
			return
		}
		b.hand(conn, func() error { return s.loop.Adopt(conn, c.connected) })
	}()
	return c
}

// A busConn is a cluster.Conn, and an eventloop.Client.
//
// It passes things on by way of the loop's mailbox. When it hears of them, clients' requests may be in a
// batch, and nothing may change under that.
type busConn struct {
	bus          *clusterBus
	link         *cluster.Link
	conn         *eventloop.Conn // nil until it is connected
	stopDialling func()
	inbound      bool
	closed       bool
	input        []byte
}

func (c *busConn) post(f func()) { c.bus.shell.server.post(f) }

func (c *busConn) connected(conn *eventloop.Conn) eventloop.Client {
	c.conn = conn
	c.post(func() {
		if c.closed {
			conn.Close()
		}
		c.link.Connected(ipOf(conn.LocalAddr), ipOf(conn.RemoteAddr))
	})
	return c
}

func (c *busConn) Send(p *bus.Packet) { c.conn.Send(p.Append(c.bus.shell.server.loop.Buffer())) }
func (c *busConn) Unsent() int        { return c.conn.Unsent() }

func (c *busConn) Close() {
	c.closed = true
	if c.conn != nil {
		c.conn.Close()
	} else {
		c.stopDialling()
	}
}

func (c *busConn) Received(data []byte) {
	c.input = append(c.input, data...)
	c.post(func() {
		if err := c.readPackets(); err != nil {
			c.bus.warn(c.conn.RemoteAddr, fmt.Errorf("a bad packet: %w", err))
			c.link.Lost()
		}
	})
}

// readPackets takes no length on trust: the buffer grows only as bytes come.
func (c *busConn) readPackets() error {
	const header = 4 << 10 // bytes, and to spare
	s := c.bus.shell.server
	for len(c.input) > 0 && !c.closed {
		length, err := bus.Len(c.input)
		switch {
		case err != nil:
			return err
		case int64(length-header) > s.config.ClientQueryBufferLimit:
			return errors.New("it is longer than client-query-buffer-limit")
		case length == 0 || length > len(c.input):
			return nil
		}
		p, err := bus.Decode(c.input[:length])
		if err != nil {
			return err
		}
		c.input = c.input[length:]
		if int(p.Type) != c.bus.ignored {
			c.link.Received(p)
		}
	}
	c.input = nil
	return nil
}

func (c *busConn) InputEnded() { c.post(c.link.Lost) }
func (c *busConn) Drained()    {}

func (c *busConn) Closed() {
	if c.inbound {
		c.bus.inbound--
	}
	if !c.closed {
		c.post(c.link.Lost)
	}
}

func (s *Server) debugDropPackets(call *command.Call) error {
	t, err := command.ParseInt(call.Args[2])
	if err != nil {
		return err
	}
	if s.cluster != nil {
		s.cluster.bus.ignored = t
	}
	call.Reply.OK()
	return nil
}

func (s *Server) debugKillLinks(call *command.Call) error {
	to, from, both := command.Is(call.Args[3], "to"), command.Is(call.Args[3], "from"), command.Is(call.Args[3], "all")
	switch {
	case !command.Is(call.Args[2], "kill"):
		return call.SubcommandSyntaxError()
	case s.cluster == nil:
		return command.Error("ERR Debug option only available for cluster mode enabled setup!")
	case !to && !from && !both:
		return command.Errorf("Unknown direction %s", command.Quote(call.Args[3]))
	}
	err := s.cluster.logic.CloseLinks(call.Args[4], to || both, from || both)
	if err == nil {
		call.Reply.OK()
	}
	return err
}
