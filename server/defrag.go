package server

import (
	"time"

	"github.com/redglass/redglass/internal/info"
	"github.com/redglass/redglass/keyspace"
)

// A defragger decides when to defragment, and how fast. What a pass does is in
// arena/defrag.go and keyspace/defrag.go.
//
// In the background it works as Redis's does. A pass starts when enough is to be gained, and
// takes a share of the time that grows with the waste. It pauses while a child runs, since
// every page that it wrote would be copied.
//
// That is too slow for a cache at its limit whose values change in size. Each large value takes
// a new page, while the small ones that it evicts only leave holes. So there the writes pay,
// as allocation pays for Go's collector. A pass starts when the pages exceed maxmemory by one
// *headroom*, and must be over before they have grown by another:
//
//	pages   ---- maxmemory ---|--- headroom ---|--- headroom ---|
//	pass                                       0%      50%     100%
//
// This part goes on while a child runs. To make so many holes, eviction has written to nearly
// every page already.
type defragger struct {
	server *Server

	pass      *keyspace.Defrag // nil unless one is under way
	started   int64            // on the steady clock
	effort    int              // percent of the time
	scheduled bool             // a slice is on its way
	pagedLast int              // the arena's Paged, when keepUp last found nothing due
}

// defragStats are the counters in INFO. A hit is an allocation that was moved, and a miss one
// that was not.
type defragStats struct {
	hits, misses, keyHits, keyMisses int
	time                             int64 // milliseconds in passes
}

func (d *defragger) headroom() int { return max(d.server.limiter.limit/64, 256<<10) }

// start starts a pass if that would free so many bytes. Garbage would hold pages that the pass
// cannot reach.
func (d *defragger) start(leastGain int) {
	s := d.server
	if d.pass == nil && s.keyspace.Unfreed() == 0 {
		d.pass, d.started, d.effort = s.keyspace.NewDefrag(leastGain), s.now(), 1
	}
}

// stop ends any pass where it is.
func (d *defragger) stop() {
	if d.pass != nil {
		d.pass.Finish()
		d.end()
	}
}

func (d *defragger) tick() {
	s, settings := d.server, d.server.config.Defrag
	if settings.Active && !s.values.Dicts.ChildRunning {
		d.start(max(settings.IgnoreBytes, s.mem.Used()/100*settings.ThresholdLower))
	}
	if d.pass == nil {
		return
	}
	waste := (s.mem.Paged() - s.mem.Used()) * 100 / s.mem.Used()
	effort := settings.CycleMin + (waste-settings.ThresholdLower)*(settings.CycleMax-settings.CycleMin)/max(settings.ThresholdUpper-settings.ThresholdLower, 1)
	d.effort = min(max(d.effort, effort, settings.CycleMin), settings.CycleMax) // it does not slacken as it gains
	if !d.scheduled {
		d.runInBackground()
	}
}

func (d *defragger) runInBackground() {
	if d.pass != nil && !d.server.values.Dicts.ChildRunning {
		d.run(timeLeft())
	}
	if d.scheduled = d.pass != nil && !d.server.values.Dicts.ChildRunning; d.scheduled {
		d.server.after(slice*time.Duration(100-d.effort)/time.Duration(d.effort), d.runInBackground)
	}
}

func (d *defragger) run(timeLeft func() bool) {
	d.pass.MaxScanFields = d.server.config.Defrag.MaxScanFields
	if !d.pass.Run(timeLeft) {
		d.end()
	}
}

func (d *defragger) end() {
	d.server.stats.defrag, d.pass = d.stats(), nil
}

// keepUp does the part of a pass that is due before a write. It reports false if that needs
// more than a slice.
func (d *defragger) keepUp() bool {
	s := d.server
	return s.mem.Paged() == d.pagedLast || s.config.MaxMemory == 0 || d.catchUp()
}

func (d *defragger) catchUp() bool {
	s, limit, headroom := d.server, d.server.limiter.limit, d.headroom()
	if s.mem.Paged()-headroom > limit && s.config.Defrag.Active {
		d.start(headroom / 2)
	}
	if d.behind() {
		timeLeft := timeLeft()
		d.run(func() bool { return d.behind() && timeLeft() })
	}
	// Pages that have emptied are kept for reuse, but they may be of the wrong lengths.
	if s.mem.Resident()-2*headroom > limit {
		s.mem.TrimTo(max(limit+2*headroom, s.mem.Paged()+headroom/2))
	}
	if d.behind() {
		return false
	}
	d.pagedLast = s.mem.Paged()
	return true
}

func (d *defragger) behind() bool {
	if d.pass == nil {
		return false
	}
	grown := min(d.pass.Growth(), d.server.mem.Paged()-d.server.limiter.limit-d.headroom())
	return float64(d.pass.Shown)/float64(d.pass.Allocations) < float64(grown)/float64(d.headroom())
}

// stats are those of the passes that have ended, and of the one under way.
func (d *defragger) stats() defragStats {
	stats := d.server.stats.defrag
	if p := d.pass; p != nil {
		stats.hits, stats.misses = stats.hits+p.Moved, stats.misses+p.Shown-p.Moved
		stats.keyHits, stats.keyMisses = stats.keyHits+p.MovedKeys, stats.keyMisses+p.Keys-p.MovedKeys
		stats.time += d.server.now() - d.started
	}
	return stats
}

// resetStats leaves out what the pass under way has done so far.
func (d *defragger) resetStats() {
	d.server.stats.defrag, d.started = defragStats{}, d.server.now()
	s := d.stats()
	d.server.stats.defrag = defragStats{hits: -s.hits, misses: -s.misses, keyHits: -s.keyHits, keyMisses: -s.keyMisses}
}

// running is the effort of the pass under way, or 0.
func (d *defragger) running() int {
	if d.pass == nil {
		return 0
	}
	return d.effort
}

func (d *defragger) reportStats(r *info.Report) {
	stats := d.stats()
	r.Count("active_defrag_hits", stats.hits)
	r.Count("active_defrag_misses", stats.misses)
	r.Count("active_defrag_key_hits", stats.keyHits)
	r.Count("active_defrag_key_misses", stats.keyMisses)
	r.Number("total_active_defrag_time", stats.time)
	r.Number("current_active_defrag_time", stats.time-d.server.stats.defrag.time)
}
