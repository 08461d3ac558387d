package eventloop

import (
	"crypto/tls"
	"net"
	"syscall"
)

// Adopt takes over a connection that we have made. client is called in place of Handler.Accepted,
// now or in a later turn. One with TLS must come from Secure.
func (l *Loop) Adopt(conn net.Conn, client func(*Conn) Client) error {
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		l.openTunnel(secure, client)
		return nil
	}
	_, isBare := conn.(syscall.Conn)
	return l.transportFor(isBare).adopt(conn, client)
}

func (g *goroutines) adopt(conn net.Conn, client func(*Conn) Client) error {
	g.running.Go(func() { g.serve(conn, client) })
	return nil
}
