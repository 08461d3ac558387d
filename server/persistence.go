package server

import (
	"errors"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/persist"
	"github.com/redglass/redglass/resp"
)

const errLoading command.Error = "LOADING Redis is loading the dataset in memory"

// load brings the data in from the disk. The loop takes a turn now and then, so that
// clients are told to wait, and the server can be stopped.
func (s *Server) load() error {
	if s.sentinel != nil {
		return s.sentinel.start()
	}
	err := s.persister.Load(func() error {
		err := s.loop.Turn()
		if err == nil && s.stopping {
			err = errors.New("the server is stopping")
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.cluster.start()
}

// An unloggedReply is where a client's reply to a write lies, while that write's effect
// is not yet in the AOF.
type unloggedReply struct{ start, end int }

// noteWrite follows a request that may have left an effect.
func (c *client) noteWrite(replyStart int) {
	c.wrote = true
	if c.replies == replyOn && !c.transaction.open {
		c.unlogged = append(c.unlogged, unloggedReply{replyStart, c.reply.Len()})
	}
}

// withdrawReplies puts an error in place of each of those.
func (c *client) withdrawReplies(cause error) {
	if len(c.unlogged) == 0 || c.state == closed {
		return
	}
	var refusal resp.Writer
	refusal.Error(persist.Unlogged(cause).Error())
	refusalBytes, replies, from := refusal.Swap(nil), c.reply.Swap(nil), 0
	var kept []byte
	for _, r := range c.unlogged {
		kept, from = append(append(kept, replies[from:r.start]...), refusalBytes...), r.end
	}
	c.reply.Swap(append(kept, replies[from:]...))
	c.server.stats.errorReplies += int64(len(c.unlogged))
}

// Shutdown does what the SHUTDOWN command does. It may be called from any goroutine, and
// calls refused, on the loop's, if the data cannot be saved and the server carries on.
func (s *Server) Shutdown(flags func(*config.Config) config.ShutdownFlags, refused func()) {
	s.scripts.run.stopAsked.Store(true)
	s.loop.Post(func() {
		s.scripts.run.stopAsked.Store(false)
		now := flags(s.config)
		if s.dispatcher.busy != nil && !now.NoSave && !s.stopping {
			if now.NoSave = s.stopAfterScript(now, func() { s.Shutdown(flags, refused) }); !now.NoSave {
				return
			}
		}
		s.stopSoon(now, func() {
			if refused != nil {
				refused()
			}
		})
	})
}

// stopAfterScript deals with a busy script that is in the way of saving. One that has not written is
// killed. One that has is waited for, unless the stop is forced: then it reports that we must give up
// saving, since the data holds half of what the script does.
func (s *Server) stopAfterScript(flags config.ShutdownFlags, tryAgain func()) (giveUp bool) {
	run := &s.scripts.run
	switch {
	case run.wrote && flags.Force:
		s.Log.Warn("Stopping without saving, since a script that has written is still running")
		return true
	case run.wrote:
		s.Log.Warn("Stopping when the script ends, since it has written; SHUTDOWN NOSAVE stops at once")
	default:
		s.Log.Warn("Killing the script, which has not written, in order to stop")
		run.killed = true
	}
	run.after = append(run.after, tryAgain)
	return false
}

// stop saves the data and ends the loop. No later command runs, since its effect would be
// acknowledged and then lost. While a script is busy, the flags must have NoSave.
func (s *Server) stop(flags config.ShutdownFlags) error {
	if s.stopping {
		return nil
	}
	flags.Save = flags.Save && !flags.NoSave && s.sentinel == nil
	if err := s.persister.PrepareToStop(flags); err != nil && !flags.Force {
		s.Log.Error("Not stopping, since the data cannot be saved; SHUTDOWN NOSAVE FORCE stops all the same", "error", err)
		return err
	}
	s.stopping = true
	if busy := s.dispatcher.busy; busy != nil { // what its script has done so far is neither acknowledged nor recorded
		busy.conn.Close()
		s.keyspace.Effects.BeginGroup()
	}
	for _, c := range s.clients {
		c.state = closing
	}
	s.loop.Stop()
	return nil
}
