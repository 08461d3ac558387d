package server

import (
	"math"
	"time"
)

// There are two clocks. The *wall* clock is the machine's, and jumps when it is set. It is for times that
// clients see or that outlive the process: a key's deadline, a stream's IDs, TIME. The *steady* clock
// starts out the same, and never jumps. It is for every span: timeouts, idle times, rests between tries.
//
// Redis measures most spans by the wall clock. Set back by an hour, it holds a BLPOP, a save or a
// failover for that hour; set forward, it times everyone out.

// A Clock reads both.
type Clock func() (wall, steady time.Time)

// systemClock takes both from one reading, since Go's Sub goes by the system's monotonic clock.
func systemClock() Clock {
	start := time.Now()
	return func() (wall, steady time.Time) {
		wall = time.Now()
		return wall, start.Add(wall.Sub(start))
	}
}

func (c Clock) wall() time.Time {
	wall, _ := c()
	return wall
}

func (c Clock) steady() time.Time {
	_, steady := c()
	return steady
}

// readClock sets the times that commands and the cron go by.
func (s *Server) readClock() {
	wall, steady := s.Clock()
	s.keyspace.SetClocks(wall.UnixMilli(), steady.UnixMilli())
}

// now is the steady one of them, in milliseconds.
func (s *Server) now() int64 { return s.keyspace.Steady() }

// onSteadyClock converts a deadline that the running command has set. 0 stays "never".
func (s *Server) onSteadyClock(deadline int64) int64 {
	if deadline == 0 {
		return 0
	}
	return s.now() + min(deadline-s.keyspace.Now(), math.MaxInt64-s.now())
}

// skew is how many milliseconds the wall clock is ahead.
func (s *Server) skew() int64 { return s.keyspace.Now() - s.now() }

// noticeJump explains in the log why keys have expired early, or will late.
func (c *cron) noticeJump() {
	skew := c.server.skew()
	if by := time.Duration(skew-c.skew) * time.Millisecond; by.Abs() > time.Second {
		c.server.Log.Warn("The system's clock has jumped. Keys expire by the new time; timeouts are not affected", "by", by.Round(time.Second))
	}
	c.skew = skew
}
