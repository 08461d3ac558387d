package skiplist

import (
	"math"
	"math/bits"

	"github.com/redglass/redglass/arena"
)

// A Prefetcher brings what many searches will read into the CPU's cache.
//
// In a list of a million nodes, a search waits for main memory a dozen times,
// each wait behind the last. The Prefetcher rehearses the searches side by
// side: each asks for its next node and lets the others have a turn, so that
// they all wait at once. It changes no list. The zero value is ready to use.
type Prefetcher struct {
	rehearsals []rehearsal
	waiting    []*rehearsal
	lastList   *header // a list that is asked for twice in a row is taken to be *busy*
}

// A rehearsal is a search, stopped at a link whose node it has asked for.
type rehearsal struct {
	l      List
	bound  Bound
	byRank bool
	toGo   int // when byRank: the positions still to advance
	beyond int // nodes to fetch once the search has ended; negative for backwards

	at    arena.Ref
	level int       // negative once the search has ended
	link  link      // from at, on that level
	stop  arena.Ref // as in searchDownTo
}

const (
	// worthRehearsing is the length from which a list is deep enough for the waits
	// to outweigh the rehearsal.
	worthRehearsing = 64
	// cachedNodes is about how many nodes of a busy list the cache holds on to.
	cachedNodes = 4096
)

// AddBound rehearses the search for a bound, and then a walk over the given
// number of nodes: forwards, or backwards if it is negative.
func (p *Prefetcher) AddBound(l List, b Bound, beyond int) {
	if _, known := l.countIfInfinite(&b); known {
		return
	}
	if l.header == p.lastList && l.Len() > 0 && b.By != ByMember { // the ends of a busy list are in the cache
		if lowest, highest := l.scoreRange(); b.Score < lowest || b.Score > highest {
			return
		}
	}
	p.add(rehearsal{l: l, bound: b, beyond: beyond})
}

// scoreRange is the first and the last score of a list that is not empty.
func (l List) scoreRange() (lowest, highest float64) {
	return l.ByRank(0).Score(), l.tower(l.tail).score
}

// AddMove rehearses the searches of SetScore. Were the scores spread evenly, a small change would
// pass few nodes, and the first search would serve for the second.
func (p *Prefetcher) AddMove(l List, n Node, score float64) {
	const few = 4
	near := false
	if l.header == p.lastList {
		lowest, highest := l.scoreRange()
		near = math.Abs(score-n.Score()) < few*(highest-lowest)/float64(l.Len())
	}
	if near {
		p.AddNode(l, n, few/2)
	} else {
		p.AddNode(l, n, 1)
		p.AddBound(l, Bound{Score: score, Member: n.Member()}, 0)
	}
}

// AddNode rehearses the search for a node.
func (p *Prefetcher) AddNode(l List, n Node, beyond int) { p.AddBound(l, n.justBefore(), beyond) }

// AddRank rehearses the search for the place before a rank.
func (p *Prefetcher) AddRank(l List, rank, beyond int) {
	// The ends of a busy list are in the cache, and ByRank goes straight to them.
	if l.header != p.lastList || rank != 0 && rank != l.Len() {
		p.add(rehearsal{l: l, byRank: true, toGo: rank, beyond: beyond})
	}
}

func (p *Prefetcher) add(r rehearsal) {
	l := r.l
	if l.Len() < worthRehearsing {
		return
	}
	r.at, r.level = l.head, int(l.height)
	if l.header == p.lastList {
		// The top levels of a busy list stay in the cache. It is quicker to search
		// those outright, and to take turns only below them.
		coldLevels := (bits.Len(uint(l.Len()/cachedNodes)) + 1) / 2 // log₄, as each level has a quarter of the nodes
		r.level = min(r.level, coldLevels)
		if r.level == 0 {
			return
		}
		var top path
		if r.byRank {
			l.searchRankDownTo(r.level, r.toGo, &top)
		} else {
			l.searchDownTo(r.level, &r.bound, &top)
		}
		r.at, r.toGo = top.before, r.toGo-int(top.positions[r.level])
	} else {
		l.env.mem.Prefetch(l.head)
	}
	p.lastList = l.header
	p.rehearsals = append(p.rehearsals, r)
}

// Run takes every rehearsal to its end, and forgets them.
func (p *Prefetcher) Run() {
	p.waiting = p.waiting[:0]
	for i := range p.rehearsals {
		if r := &p.rehearsals[i]; r.descend() || r.walk() {
			p.waiting = append(p.waiting, r)
		}
	}
	for waiting := p.waiting; len(waiting) > 0; {
		still := waiting[:0]
		for _, r := range waiting {
			if r.level >= 0 && r.step() || r.walk() {
				still = append(still, r)
			}
		}
		waiting = still
	}
	p.rehearsals = p.rehearsals[:0]
}

// step looks at the node that was asked for, and goes on until it needs another.
func (r *rehearsal) step() (waits bool) {
	l, ref := r.l, r.link.forward
	score := l.tower(ref).score
	before := r.byRank || score < r.bound.Score
	if !r.byRank && !r.bound.ScoreDecides(score) {
		before = l.precedes(ref, &r.bound)
	}
	if before {
		r.at, r.toGo = ref, r.toGo-int(r.link.span)
		r.level++ // descend drops one, and we are to stay on this
	} else {
		r.stop = ref
	}
	return r.descend()
}

// descend asks for the first node worth a look, from the level below on down.
func (r *rehearsal) descend() (waits bool) {
	at := r.l.tower(r.at)
	for r.level--; r.level >= 0; r.level-- {
		r.link = at.levels[r.level]
		if r.link.forward != r.stop && (!r.byRank || int(r.link.span) <= r.toGo) {
			r.l.env.mem.Prefetch(r.link.forward)
			return true
		}
	}
	return false
}

// walk asks for the next node beyond the search, and reports whether it did.
func (r *rehearsal) walk() bool {
	switch at := r.l.tower(r.at); {
	case r.beyond > 0:
		r.at, r.beyond = at.levels[0].forward, r.beyond-1
	case r.beyond < 0:
		r.at, r.beyond = at.backward, r.beyond+1
	default:
		return false
	}
	r.l.env.mem.Prefetch(r.at)
	return r.at != arena.Nil
}
