package eventloop

import (
	"net"
	"syscall"
)

// Adopt takes over a connection that we have made. client is called in place of Handler.Accepted,
// now or in a later turn.
func (l *Loop) Adopt(conn net.Conn, client func(*Conn) Client) error {
	_, isBare := conn.(syscall.Conn)
	return l.transportFor(isBare).adopt(conn, client)
}

func (g *goroutines) adopt(conn net.Conn, client func(*Conn) Client) error {
	g.running.Go(func() { g.serve(conn, client) })
	return nil
}
