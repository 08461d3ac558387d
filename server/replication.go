package server

import (
	"errors"
	"net"

	"github.com/redglass/redglass/cluster/replication"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/server/acl"
	"github.com/redglass/redglass/server/eventloop"
)

// A role is what a client is to us. Replicas and the primary are clients too, so CLIENT LIST shows
// them, and the primary's commands run in batches like any others. But neither gets replies, and the
// limits on clients are not for them.
type role uint8

const (
	ordinary role = iota
	ourReplica
	ourPrimary
)

// replicationHost is the Server as a replication.Host.
type replicationHost struct{ *Server }

func (h replicationHost) Post(f func()) {
	h.loop.Post(func() {
		if run := &h.scripts.run; h.dispatcher.busy != nil {
			run.after = append(run.after, func() { h.Post(f) })
			return
		}
		h.readClock()
		f()
	})
}

func (h replicationHost) Dialer() (dialFunc, error) { return h.dialer(h.config.Replication.TLS) }

func (h replicationHost) Port() int {
	if h.config.Replication.TLS {
		return h.listening.secure.number()
	}
	return h.listening.plain.number()
}

func (h replicationHost) Caller() replication.Client { return peer{h.dispatcher.current} }

func (h replicationHost) Adopt(conn net.Conn, db int, input []byte, adopted func(replication.Client) bool) error {
	return h.loop.Adopt(conn, func(conn *eventloop.Conn) eventloop.Client {
		c := h.newClient(conn)
		c.joinTurn()
		if !adopted(peer{c}) {
			c.state = closing
			return c
		}
		h.admit(c)
		c.role, c.replies = ourPrimary, replyOff
		c.login = login{user: acl.New(h.commands, "").Get(acl.DefaultName), authenticated: true} // whom no rule binds
		c.db, _ = h.keyspace.DB(db)
		h.replication.Received(input)
		c.reader.Feed(input)
		c.state = yielding // it starts in the next turn
		return c
	})
}

func (h replicationHost) HoldWrites(on bool) { h.pause.holdWrites(&h.pause.forReplicas, on) }

func (h replicationHost) PrimaryChanged(primary config.Address) {
	cfg := *h.config
	cfg.Replication.Primary = primary
	h.configure(&cfg)
	h.localDeadlines = nil
	for _, c := range h.clients {
		if c.state == blocked && !primary.IsZero() { // it might take what the new primary adds
			h.blocking.giveUp(c, command.Error("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"))
			c.state = closing
		}
	}
}

func (h replicationHost) DataReplaced() { h.tracking.invalidateAll() }

func (h replicationHost) Progressed() { h.blocking.markReady(acknowledgements()) }

// peer is a client as a replication.Client.
type peer struct{ *client }

func (p peer) IP() string {
	if tcp, isTCP := p.conn.RemoteAddr.(*net.TCPAddr); isTCP {
		return tcp.IP.String()
	}
	return "?"
}

func (p peer) Buffer() []byte { return p.server.loop.Buffer() }
func (p peer) Unsent() int    { return p.conn.Unsent() }
func (p peer) SilentFor() int { return p.idleSeconds() }

// Send does not wait for the client's own turn to end, so the stream leaves before the replies to the
// writes that are in it.
func (p peer) Send(b []byte) {
	if p.inTurn && p.reply.Len() > 0 {
		p.unlogged = p.unlogged[:0]
		p.conn.Send(p.reply.Swap(p.Buffer()))
	}
	if p.conn.Unsent() == 0 && p.role == ourReplica {
		p.output.lastBacklog = 0
	}
	p.conn.Send(b)
}

func (p peer) Written() int64 {
	if p.wrote {
		_ = p.server.persister.Commit() // it returns its error again at the end of the turn
		p.wrote, p.written = false, p.server.replication.Offset()
	}
	return p.written
}

func (p peer) BecomeReplica() {
	p.detach()
	p.role, p.replies = ourReplica, offAfterThis
}

func (p peer) Close(whenSent bool) {
	if whenSent {
		p.state = closing
		p.conn.CloseWhenSent()
	} else {
		p.disconnect()
	}
}

// checkPeer is check for a replica or the primary.
func (d *dispatcher) checkPeer(c *client, spec *command.Spec, flags command.Flags) error {
	s := d.server
	switch {
	case c.role == ourReplica && spec.Name != "replconf":
		if flags&(command.Write|command.ReadOnly|command.MayReplicate) != 0 {
			c.drop("it is a replica, and has sent a command on data")
		}
		return errUnanswered
	case c.role == ourReplica:
		return nil
	case d.busy != nil:
		return errNotYet
	case s.pause.on && s.pause.holds(flags):
		return errPaused
	case flags&command.DenyOOM == 0 || s.mem.Afford(c.memoryNeeded()) == nil:
	case s.values.Dicts.ChildRunning || s.keyspace.FreeSome(): // some is about to come free
		return errNotYet
	default:
		return command.OutOfMemory{Cause: s.mem.Afford(c.memoryNeeded())}
	}
	d.noRoom = s.limiter.admit(false, 0)
	// The primary says when a key expires. Until then its commands must find the key, as they did there.
	s.keyspace.Replaying, s.keyspace.KeepExpired = true, false
	return nil
}

// checkRole is the part of check that is for a replica, or a primary that needs replicas.
func (d *dispatcher) checkRole(flags command.Flags) error {
	s := d.server
	if flags&(command.Write|command.MayReplicate) != 0 && !s.config.Replication.ReadOnly && d.busy == nil {
		s.keyspace.KeepExpired = s.pause.on // a write must be able to replace a key that has expired
	}
	return s.replication.Refusal(flags)
}

// obeyed follows each request of the primary's.
func (c *client) obeyed(r *request, result outcome) outcome {
	s := c.server
	s.keyspace.Replaying = false
	if result == mustWait {
		c.failure = errors.New("it would block")
	}
	switch {
	case c.state >= closing:
	case c.failure != nil:
		s.replication.Failed(c.failedName(r), c.failure)
		return answered
	case result == answered && !c.transaction.open:
		s.replication.Applied(r.unreadAfter, c.db.ID())
	}
	return result
}

func (c *client) failedName(r *request) []byte {
	if c.failedIn != nil {
		return []byte(c.failedIn.Name)
	}
	return r.args[0]
}

// noteLocalDeadline is for a change that a client has made on a writable replica. The primary knows
// nothing of that key, and so will never say that it has expired.
func (s *Server) noteLocalDeadline(db *keyspace.DB, name []byte) {
	if k, found := db.Peek(name); found && k.Deadline() != keyspace.NoDeadline {
		if s.localDeadlines == nil {
			s.localDeadlines = map[dbKey]int64{}
		}
		s.localDeadlines[dbKey{db.ID(), string(name)}] = k.Deadline()
	}
}

// expireLocal is a replica's active expiry. Go walks a map from a random place, so it is a sample.
func (s *Server) expireLocal(timeLeft func() bool) {
	const keysPerCheck = 64
	s.keyspace.KeepExpired = false
	seen := 0
	for key, deadline := range s.localDeadlines {
		if seen++; seen%keysPerCheck == 0 && !timeLeft() {
			break
		}
		if deadline < s.keyspace.Now() {
			db, _ := s.keyspace.DB(key.db)
			if k, found := db.Peek([]byte(key.name)); found && k.Deadline() == deadline {
				db.Find([]byte(key.name), keyspace.ToCheck)
			}
			delete(s.localDeadlines, key)
		}
	}
	s.updateKeepExpired()
}

// updateKeepExpired has expired keys hidden and not removed, if the time is not for that.
func (s *Server) updateKeepExpired() { s.keyspace.KeepExpired = s.pause.on || s.keyspace.Following }
