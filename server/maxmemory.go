package server

import (
	"cmp"
	"math"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/info"
)

// A limiter holds the data to maxmemory. It is Redis's performEvictions, but for the choice of
// key, which is in package evict.
//
// Before each command it frees memory until the data fits: first the garbage that lazy freeing
// has left, and then keys. As a rule that takes one key or two. If it takes longer than a
// *budget*, as when the limit has just been lowered, the command runs all the same, and the
// limiter is *behind*: it goes on between turns until it has caught up.
//
// Redis lets writes run freely meanwhile, and they can outpace it. Here a write must first free
// what the one before it added, or wait for the next turn. So the excess only ever shrinks.
//
// Garbage is freed between turns in the same way, even where there is no limit. It holds writes
// up only if it is *piling*: if more has come while the data was growing.
//
// Only the arena counts. The buffers of clients and of the AOF do not, or each eviction's DEL
// would call for another eviction.
type limiter struct {
	server *Server
	limit  int // bytes; the largest int if there is none

	behind  bool
	piling  bool
	ceiling int // while behind: what a write must first free down to; it only sinks

	overSince int64 // on the steady clock: since when the data has not fitted, or 0
}

const (
	errMaxMemory command.Error = "OOM command not allowed when used memory > 'maxmemory'."

	// errNotYet is never sent. The request is to be tried again in the next turn.
	errNotYet command.Error = "no room yet"
)

func (l *limiter) configure() {
	s := l.server
	cfg, maxMemory := s.config, int(s.config.MaxMemory)
	switch evictAt := s.ceiling.evictAt(); {
	case !cfg.Replication.Primary.IsZero() && cfg.Replication.IgnoreMaxMemory:
		maxMemory = 0
	case maxMemory > evictAt && cfg.Eviction.Policy.By != evict.Nothing:
		if maxMemory = evictAt; l.limit != evictAt {
			s.Log.Warn("maxmemory does not fit within the limit on the process, so keys are evicted sooner", "at", evictAt, "limit", s.ceiling.limit())
		}
	}
	s.mem.Limit, l.limit = maxMemory, cmp.Or(maxMemory, math.MaxInt)
	s.mem.Recheck()
}

// admit makes room before a command. One that may add data, about so many bytes, is told if there is none.
func (l *limiter) admit(addsData bool, bytes int) (err error) {
	s := l.server
	switch {
	case l.behind && addsData && l.piling: // even under the limit
		err = l.freeDownTo(l.ceiling)
	case l.behind && addsData:
		err = l.freeDownTo(max(l.ceiling, l.limit))
	case !l.behind && s.mem.Used() > l.limit && !s.persister.Loading(): // the usual case, when memory is full
		err = l.fit()
	}
	switch {
	case !addsData:
		return nil
	case err != nil:
		return err
	case !s.defragger.keepUp():
		return errNotYet
	}
	switch err = s.mem.Room(bytes); {
	case err == nil:
		return nil
	case s.keyspace.FreeSome(): // garbage goes first
		return errNotYet
	}
	return command.OutOfMemory{Cause: err}
}

// fit frees until the data fits, or else leaves that to the background.
func (l *limiter) fit() error {
	err := l.freeDownTo(l.limit)
	if err == errNotYet { //nolint:errorlint // it is never wrapped
		l.fallBehind()
		l.ceiling = l.server.mem.Used()
		return nil
	}
	return err
}

// freeDownTo frees garbage until no more than target is in use, and evicts keys as far as that
// or the limit. It returns errNotYet when the budget is spent, and errMaxMemory when the policy
// lets nothing more go.
func (l *limiter) freeDownTo(target int) error {
	const stepsPerCheck = 16 // so that most commands never read the clock
	s := l.server
	var start time.Time
	for steps := 1; s.mem.Used() > target; steps++ {
		switch {
		case s.keyspace.FreeSome():
		case s.mem.Used() <= l.limit || s.pause.on:
			return nil
		case !s.keyspace.Evict():
			return errMaxMemory
		}
		switch {
		case steps == stepsPerCheck:
			start = time.Now()
		case steps%stepsPerCheck == 0 && time.Since(start) >= l.budget():
			return errNotYet
		}
	}
	return nil
}

// budget follows maxmemory-eviction-tenacity as Redis's does. Garbage that is in nobody's way
// gets the usual slice.
func (l *limiter) budget() time.Duration {
	switch tenacity := l.server.config.EvictionTenacity; {
	case l.server.mem.Used() <= l.limit:
		return slice
	case tenacity <= 10:
		return time.Duration(tenacity) * 50 * time.Microsecond
	case tenacity < 100:
		return time.Duration(float64(500*time.Microsecond) * math.Pow(1.15, float64(tenacity-10)))
	}
	return math.MaxInt64
}

func (l *limiter) garbageCame() {
	l.piling = l.behind && (l.piling || l.server.mem.Used() > l.ceiling)
	l.fallBehind()
}

// fallBehind starts the work between turns. The ceiling starts no higher than the limit, or
// each UNLINK would let a write in where there is nothing to evict.
func (l *limiter) fallBehind() {
	if !l.behind {
		l.behind, l.ceiling = true, min(l.server.mem.Used(), l.limit)
		l.server.after(0, l.catchUp)
	}
}

func (l *limiter) catchUp() {
	s := l.server
	l.behind = l.freeDownTo(0) == errNotYet //nolint:errorlint // it is never wrapped
	l.ceiling = min(l.ceiling, s.mem.Used())
	s.releaseFlushers()
	switch {
	case !l.behind:
		l.piling = false
	case s.mem.Used() > l.limit || len(s.flushers) > 0:
		s.after(0, l.catchUp)
	default:
		s.after(rest, l.catchUp)
	}
}

// tick sees to it that an idle server fits too, and fits the policy's sketch to the keys.
func (l *limiter) tick() {
	s := l.server
	for keys, timeLeft := s.keyspace.Len(), timeLeft(); s.keyspace.Evictor.FitSketch(keys) && timeLeft(); {
		continue
	}
	_ = l.admit(false, 0)
	switch over := s.mem.Used() > l.limit; {
	case over && l.overSince == 0:
		l.overSince = s.now()
	case !over:
		s.stats.overLimit += l.overFor()
		l.overSince = 0
	}
}

func (l *limiter) overFor() time.Duration {
	if l.overSince == 0 {
		return 0
	}
	return time.Duration(l.server.now()-l.overSince) * time.Millisecond
}

// resetStats leaves out what has passed of a spell that is under way.
func (l *limiter) resetStats() {
	if l.overSince != 0 {
		l.overSince = l.server.now()
	}
}

func (l *limiter) reportStats(r *info.Report) {
	r.Number("total_eviction_exceeded_time", (l.server.stats.overLimit + l.overFor()).Milliseconds())
	r.Number("current_eviction_exceeded_time", l.overFor().Milliseconds())
}
