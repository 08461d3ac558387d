package server

import (
	"bufio"
	"context"
	"net"
	"strconv"
	"time"

	"github.com/redglass/redglass/cluster/sentinel"
	"github.com/redglass/redglass/resp"
)

// A sentinelNetwork makes a sentinel's outgoing connections. Each has a goroutine that reads and one
// that writes, and reaches the loop through its mailbox.
type sentinelNetwork struct {
	server *Server
	ctx    context.Context // ends with the server
	cancel func()
	dial   dialFunc
	names  map[string]*resolvedName
}

const (
	linkDialTimeout = 5 * time.Second
	linkQueueLen    = 256 // requests that are not yet written
)

func (n *sentinelNetwork) init(s *Server) (err error) {
	n.server, n.names = s, map[string]*resolvedName{}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.dial, err = s.dialer(s.config.Replication.TLS)
	return err
}

type sentinelConn struct {
	requests chan []byte
	cancel   func()
}

func (c *sentinelConn) Close() { c.cancel() }

func (c *sentinelConn) Send(args []string) {
	select {
	case c.requests <- resp.AppendRequest(nil, args...):
	default:
		c.cancel() // the other end has stopped reading
	}
}

func (sh *sentinelShell) Dial(to sentinel.Address, link *sentinel.Link) sentinel.Conn {
	n := &sh.network
	ctx, cancel := context.WithCancel(n.ctx)
	c := &sentinelConn{make(chan []byte, linkQueueLen), cancel}
	go func() {
		addr := net.JoinHostPort(to.IP, strconv.Itoa(to.Port))
		err := n.converse(ctx, addr, c.requests, link)
		cancel()
		n.server.post(func() {
			n.server.Log.Debug("A link has ended", "to", addr, "error", err)
			link.Lost()
		})
	}()
	return c
}

func (n *sentinelNetwork) converse(ctx context.Context, addr string, requests <-chan []byte, link *sentinel.Link) error {
	dialing, cancel := context.WithTimeout(ctx, linkDialTimeout)
	defer cancel()
	conn, err := n.dial(dialing, addr)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	go writeRequests(ctx, conn, requests)
	n.server.post(func() { link.Connected(conn.LocalAddr().(*net.TCPAddr).IP.String()) })

	// One reply at a time is in the mailbox, however fast they come.
	for in, handled := bufio.NewReader(conn), make(chan struct{}, 1); ; {
		reply, err := resp.ReadReply(in)
		if err != nil {
			return err
		}
		n.server.post(func() {
			link.Received(reply)
			handled <- struct{}{}
		})
		select {
		case <-handled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func writeRequests(ctx context.Context, conn net.Conn, requests <-chan []byte) {
	for {
		select {
		case <-ctx.Done():
			return
		case batch := <-requests:
			for len(requests) > 0 {
				batch = append(batch, <-requests...)
			}
			if _, err := conn.Write(batch); err != nil {
				conn.Close() // for the reader to notice
				return
			}
		}
	}
}

type resolvedName struct {
	ip      string
	askedAt time.Time
}

const (
	firstLookupTimeout = 500 * time.Millisecond
	nameLifetime       = time.Second
	maxResolvedNames   = 4096
)

// Resolve holds up the loop only for a name that it has not seen. After that it answers from memory,
// and asks again in the background, so a slow name server cannot put the sentinel into TILT.
func (sh *sentinelShell) Resolve(name string) string {
	n := &sh.network
	known := n.names[name]
	switch {
	case known == nil:
		if len(n.names) == maxResolvedNames {
			clear(n.names)
		}
		known = &resolvedName{n.lookUp(name, firstLookupTimeout), time.Now()}
		n.names[name] = known
	case time.Since(known.askedAt) > nameLifetime && n.server.loop != nil:
		known.askedAt = time.Now()
		go func() {
			if ip := n.lookUp(name, linkDialTimeout); ip != "" {
				n.server.post(func() { known.ip = ip })
			}
		}()
	}
	return known.ip
}

// lookUp prefers IPv4, and of several addresses the lowest, so that every sentinel picks the same.
func (n *sentinelNetwork) lookUp(name string, timeout time.Duration) string {
	ctx, cancel := context.WithTimeout(n.ctx, timeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if err != nil || len(ips) == 0 {
		return ""
	}
	best := ips[0].Unmap()
	for _, ip := range ips {
		if ip.Unmap().Less(best) {
			best = ip.Unmap()
		}
	}
	return best.String()
}
