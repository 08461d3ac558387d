package server

// flushed follows a command that has changed all of a database's keys.
//
// To free ten million keys takes a second. So even a flush that is not ASYNC leaves them as
// garbage, and only its own client waits: that is postponed, and its replies are withheld until the
// memory is free. Redis has done the same since 7.4.
func (s *Server) flushed(all, awaited bool) {
	s.tracking.invalidateAll()
	if all {
		s.persister.Flushed()
	}
	if d := &s.dispatcher; awaited && s.keyspace.Unfreed() > 0 {
		d.current.flushing = true
		d.postponeCurrent()
		s.flushers = append(s.flushers, d.current)
	}
}

// releaseFlushers lets them go on, if the garbage is gone.
func (s *Server) releaseFlushers() {
	if s.keyspace.Unfreed() > 0 {
		return
	}
	for _, c := range s.flushers {
		c.flushing = false
		c.joinTurn()
		c.goOn(postponed)
	}
	s.flushers = nil
}

// send queues the turn's replies, or withholds them.
func (c *client) send(replies []byte) {
	switch {
	case c.flushing:
		c.withheld, replies = append(c.withheld, replies...), replies[:0]
	case c.withheld != nil:
		c.conn.Send(c.withheld)
		c.withheld = nil
	}
	c.conn.Send(replies)
}
