package server

import (
	"net"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/eventloop"
)

// Accepted makes a client of a new connection.
func (d *dispatcher) Accepted(conn *eventloop.Conn) eventloop.Client {
	return d.server.accept(conn, d.server.refusal(conn))
}

func (s *Server) accept(conn *eventloop.Conn, refusal error) *client {
	c := s.newClient(conn)
	if refusal != nil {
		s.stats.rejectedConnections++
		c.joinTurn()
		c.fail(refusal)
		return c
	}
	s.stats.connections++
	s.admit(c)
	return c
}

func (s *Server) newClient(conn *eventloop.Conn) *client {
	s.readClock()
	s.lastClientID++
	c := &client{server: s, conn: conn, id: s.lastClientID, created: s.now(), lastActive: s.now()}
	c.reply.Admit, c.reply.SendNow = c.admitReply, c.sendNow
	c.reset()
	return c
}

func (s *Server) admit(c *client) {
	s.clients[c.id] = c
	c.conn.KeepAlive(time.Duration(s.config.TCPKeepAlive) * time.Second)
}

const (
	errStopping      command.Error = "ERR the server is shutting down"
	errMaxClients    command.Error = "ERR max number of clients reached"
	errProtectedMode command.Error = "DENIED Redis is running in protected mode: no password is set, so only clients on this " +
		"machine may connect. Set a password with requirepass. Or, if no stranger can reach this port, set protected-mode no."
)

func (s *Server) refusal(conn *eventloop.Conn) error {
	links, _ := s.clusterLinks()
	switch {
	case s.stopping:
		return errStopping
	case len(s.clients) >= s.config.MaxClients || len(s.clients)+links >= s.clientsThatFit():
		return errMaxClients
	case s.keepsOut(conn.RemoteAddr):
		return errProtectedMode
	}
	return nil
}

// keepsOut is protected mode.
func (s *Server) keepsOut(peer net.Addr) bool {
	tcp, isTCP := peer.(*net.TCPAddr)
	return s.config.ProtectedMode && !s.hasPassword() && isTCP && !tcp.IP.IsLoopback()
}
