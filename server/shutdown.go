package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

// A pendingStop waits for the replicas to have every write.
type pendingStop struct {
	flags   config.ShutdownFlags
	refused []func()
}

// waiting counts those who have asked for it.
func (p *pendingStop) waiting() int {
	if p == nil {
		return 0
	}
	return len(p.refused)
}

const errStopFailed command.Error = "ERR Errors trying to SHUTDOWN. Check logs."

// stopSoon is stop, once the replicas have caught up. It calls refused, then or now, if the server carries on.
func (s *Server) stopSoon(flags config.ShutdownFlags, refused func()) {
	first := s.pendingStop == nil
	if first {
		s.pendingStop = new(pendingStop)
	}
	p := s.pendingStop
	p.flags, p.refused = flags, append(p.refused, refused)
	finish := func() {
		if s.pendingStop == p && s.stop(p.flags) != nil {
			s.callOffStop()
		}
	}
	if flags.Now || s.dispatcher.busy != nil || first && !s.replication.CatchUp(finish) {
		finish()
	}
}

func (s *Server) callOffStop() {
	p := s.pendingStop
	s.pendingStop = nil
	s.replication.EndCatchUp()
	for _, refused := range p.refused {
		refused()
	}
}

// stopFor is the end of the command SHUTDOWN. As in Redis there is no reply: the connection closes.
func (s *Server) stopFor(c *client, flags config.ShutdownFlags) (err error) {
	s.Log.Info("Stopping at a client's request", "id", c.id)
	s.stopSoon(flags, func() {
		err = errStopFailed
		if c.state == postponed {
			c.joinTurn()
			c.replyError(errStopFailed)
			c.goOn(postponed)
		}
	})
	if err == nil && !s.stopping {
		s.dispatcher.postponeCurrent()
	}
	return err
}
