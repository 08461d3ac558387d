package server

import (
	"cmp"
	"errors"
	"math"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/redglass/redglass/arena"
)

// A ceiling keeps the process short of the memory at which the kernel would kill it. It only works out
// the arena's Allowance: the limit, less all that the process has besides. See arena/ceiling.go.
type ceiling struct {
	server  *Server
	cgroup  int // its limit in bytes, or 0
	seconds int

	short error // why writes were last found to be refused, or nil

	// The latest tidying: what it left beside the arena, and when the next may be.
	besides  int
	restedAt time.Time
	tidied   bool // since the last tick
}

func (c *ceiling) init(s *Server) {
	c.server = s
	c.noteCgroup(memlimit.FromCgroup())
}

// noteCgroup keeps the last limit if the new one cannot be read, as when descriptors have run out.
func (c *ceiling) noteCgroup(limit uint64, err error) {
	if err == nil || errors.Is(err, memlimit.ErrNoLimit) {
		c.cgroup = int(limit)
	}
}

func (c *ceiling) limit() int {
	const none = math.MaxInt / 2
	p := &c.server.process
	found := min(cmp.Or(c.cgroup, none), cmp.Or(p.systemMemory+p.swap, none))
	return min(cmp.Or(int(c.server.config.ProcessMemoryLimit), found), none)
}

// evictAt is a little below where writes are refused. A larger maxmemory would never be reached.
func (c *ceiling) evictAt() int {
	const leastBesides = 32 << 20
	return max(c.limit()/32*27-leastBesides, c.limit()/4)
}

// allowance first collects garbage and spare buffers, if those stand between the arena and what it wants.
func (c *ceiling) allowance(wanted int) int {
	s := c.server
	const kernels = 4 << 20 // bytes, and a 32nd: for page tables, sockets' buffers and the program itself
	ours := c.limit() - c.limit()/32 - kernels
	measure := func(exactly bool) int { return max(goResident()-s.mem.Charged(), 0) + s.persister.Copied(exactly) }
	besides := measure(false)
	if start := time.Now(); ours-besides < wanted && wanted < ours && (besides > c.besides+c.besides/4 || start.After(c.restedAt)) {
		s.dropSpareBuffers()
		debug.FreeOSMemory()
		besides = measure(true)
		c.besides, c.restedAt, c.tidied = besides, time.Now().Add(20*time.Since(start)), true
	}
	return ours - besides
}

// received is told of every read from a client.
func (c *ceiling) received(bytes int) {
	s := c.server
	if !s.values.Dicts.ChildRunning {
		s.mem.Spend(bytes)
		return
	}
	// Now a short command may have a page or two copied. Deletions are never refused, so in the end
	// it is the child that has to go.
	s.mem.Spend(128 * bytes)
	c.spareChild()
}

func (c *ceiling) spareChild() {
	s := c.server
	if !errors.Is(s.mem.Afford(0), arena.NoAllowance) {
		return
	}
	s.persister.Copied(true) // so that it does not go for an estimate
	if s.mem.Recheck(); s.mem.Afford(0) != nil {
		s.persister.KillChild(arena.NoAllowance)
	}
}

func (c *ceiling) tick() {
	s := c.server
	if c.tidied { // the clients of that turn had some buffers in hand
		c.tidied = false
		s.dropSpareBuffers()
	}
	s.mem.Recheck()
	if s.values.Dicts.ChildRunning {
		c.spareChild()
	}
}

// everySecond tells the log of a shortage, and looks whether the cgroup's limit has been changed.
func (c *ceiling) everySecond() {
	s := c.server
	switch short := s.mem.Room(0); {
	case short != nil && c.short == nil:
		s.Log.Warn("Commands that add data are refused: "+short.Error(), "used_memory", s.mem.Used(), "process-memory-limit", c.limit())
		c.short = short
	case short == nil && c.short != nil:
		s.Log.Info("There is memory for new data again")
		c.short = nil
	}
	if c.seconds++; c.seconds%10 == 0 || c.short != nil {
		go func() {
			limit, err := memlimit.FromCgroup()
			s.post(func() {
				c.noteCgroup(limit, err)
				s.limiter.configure()
			})
		}()
	}
}
