package server

import "time"

// The cron does the work that no command asks for, hz times a second. It is
// Redis's serverCron. Each job gets a slice of time so short that clients do not
// notice it.
type cron struct {
	server *Server
	ticks  int

	noActiveExpiry, paused bool // by DEBUG
	expiring, shrinking    bool // a further slice of that is on its way

	alarm int64 // the deadline that a timer has been set for, or 0
	skew  int64 // of the clocks, at the last tick

	commandsAtLastSecond int64
	heap                 heapWatch
	buffers              [8]bufferSizes // the largest of any client at each of the last seconds
}

const (
	slice = time.Millisecond // the longest that background work runs at a stretch

	// While many keys are expiring, or much is to be freed, the loop serves clients for
	// this long between slices. The job so gets a quarter of the time, as expiry does
	// in Redis, where that is taken in one piece of 25 ms.
	rest = 3 * slice
)

// timeLeft returns a function that is true until a slice has passed.
func timeLeft() func() bool {
	start := time.Now()
	return func() bool { return time.Since(start) < slice }
}

// after does background work once d has passed, unless the server is stopping by then. The
// data has been saved, and an expiry or an eviction would take the AOF past the RDB file.
func (s *Server) after(d time.Duration, work func()) {
	s.loop.After(d, func() {
		if !s.stopping {
			s.readClock()
			began, evicted := s.observer.watch.Read(), s.keyspace.Stats.Evicted
			work()
			if s.keyspace.Stats.Evicted > evicted {
				s.observer.latency.note(evictionEvent, s.observer.watch.Read()-began)
			}
		}
	})
}

func (c *cron) start(s *Server) {
	c.server = s
	s.readClock()
	c.tick()
}

func (c *cron) tick() {
	s := c.server
	s.after(time.Second/time.Duration(s.config.Hz), c.tick)
	s.notePeak()
	c.noticeJump()
	c.timeOut()
	s.dispatcher.hotKeys.Tick(s.now())
	if c.paused {
		return
	}
	s.stats.meter.sample(s.observer.watch.Read(), &s.stats, s.replication.Stats)
	s.tracking.trim(maxUntrackedPerTick)
	c.keepAt(&c.expiring, c.expire)
	s.replication.Tick()
	s.persister.Tick()
	s.observer.latency.noteFork()
	c.keepAt(&c.shrinking, c.rehash)
	s.ceiling.tick()
	s.limiter.tick()
	s.observer.timed(defragEvent, s.defragger.tick)
	s.mem.Trim(timeLeft())
	c.heap.pace(c.heapSlack())
	c.ticks++
	if c.ticks >= s.config.Hz {
		c.ticks = 0
		c.everySecond()
	}
}

const maxUntrackedPerTick = 5000 // keys, after tracking-table-max-keys is lowered

func (c *cron) timeOut() {
	c.server.blocking.timeOut()
	c.server.pause.timeOut()
}

// wakeAfter sees to it that timeOut is called just after a deadline. For one beyond the next tick it
// does nothing: timeOut will ask again.
func (c *cron) wakeAfter(deadline int64) {
	s := c.server
	if left := deadline - s.now(); left <= int64(1000/s.config.Hz) && (c.alarm == 0 || deadline < c.alarm) {
		c.alarm = deadline
		s.after(time.Duration(left+1)*time.Millisecond, func() {
			if c.alarm == deadline {
				c.alarm = 0
			}
			c.timeOut()
		})
	}
}

// keepAt gives a job a slice, and after a rest another, for as long as it asks for more. Meanwhile
// *busy is set, so that the next tick does not start it a second time.
func (c *cron) keepAt(busy *bool, job func() (more bool)) {
	if *busy {
		return
	}
	if *busy = job(); *busy {
		c.server.after(rest, func() {
			*busy = false
			c.keepAt(busy, job)
		})
	}
}

func (c *cron) expire() (more bool) {
	s := c.server
	if s.pause.on || c.noActiveExpiry || c.paused {
		return false
	}
	if s.keyspace.Following {
		s.expireLocal(timeLeft())
		return false
	}
	s.stats.expiring += s.observer.timed(expiryEvent, func() { more = s.keyspace.ExpireSome(s.config.ActiveExpireEffort, timeLeft()) })
	if more {
		s.stats.expiryCutShort++
	}
	return more
}

// rehash asks for more only to shrink a table, which is then most of the memory that is left.
func (c *cron) rehash() (more bool) {
	s := c.server
	return s.config.ActiveRehashing && !s.values.Dicts.ChildRunning && s.keyspace.Rehash(timeLeft())
}

func (c *cron) everySecond() {
	s := c.server
	copy(c.buffers[1:], c.buffers[:])
	c.buffers[0], _, _ = s.surveyClients()
	for _, client := range s.clients {
		client.checkUp()
	}
	s.ceiling.everySecond()
	s.clientMemory.check()
	commands := s.stats.commands - c.commandsAtLastSecond
	c.commandsAtLastSecond = s.stats.commands
	s.dispatcher.dropBuffers()
	heapSlack := c.heapSlack()
	if commands < idleCommandsPerSecond {
		heapSlack, c.heap.ballast = 0, nil
		s.dropSpareBuffers()
	}
	stream, _ := s.replication.Memory()
	c.heap.tidy(s.loop, stream+s.persister.Buffered()+s.clientMemory.total, heapSlack)
}

// dropSpareBuffers lets go of those that are kept only for reuse. A command may be running.
func (s *Server) dropSpareBuffers() {
	s.loop.DropBuffers()
	if effects := &s.keyspace.Effects; !effects.Uncommitted() { // or else they would be copied
		effects.DropBuffer()
	}
}

// heapSlack is how many bytes of garbage would not show beside maxmemory.
func (c *cron) heapSlack() int { return c.server.limiter.limit / 64 }

// Below this rate, buffers that are kept for reuse save nothing worth their memory.
const idleCommandsPerSecond = 100

// checkUp applies the limits that depend on time, and frees an idle buffer.
func (c *client) checkUp() {
	s := c.server
	if backlog := c.conn.Backlog(); backlog != c.output.lastBacklog {
		c.output.lastBacklog, c.lastActive = backlog, s.now() // reading a long reply is not idling
	}
	switch idle := c.idleSeconds(); {
	case c.overOutputLimit():
		c.dropForOutput()
	case s.config.Timeout > 0 && idle > s.config.Timeout && !c.awaitsUs():
		s.Log.Debug("Closing an idle client", "id", c.id)
		c.conn.Close()
	case idle > 0 || c.reader.Capacity() > maxKeptInputBuffer:
		c.shrinkInput()
		c.unlogged = nil
	}
}

func (c *client) shrinkInput() {
	c.reader.Shrink()
	c.conn.ReadInto(nil) // which would hold on to the old buffer
}

// awaitsUs reports whether the client has good reason to be silent.
func (c *client) awaitsUs() bool {
	return c.state == blocked || c.state == postponed || c.subscribed() || c.monitoring || c.role != ordinary
}

// maxKeptInputBuffer is the most bytes of empty input buffer that a busy client keeps.
const maxKeptInputBuffer = 4 << 20

func (c *client) idleSeconds() int { return int(c.server.now()-c.lastActive) / 1000 }
