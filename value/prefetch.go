package value

import (
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/skiplist"
)

// A Prefetcher brings what a batch of commands will read of their values into
// the CPU's cache. Like dict.Prefetcher, it follows one link of every value
// before it follows the next link of any:
//
//	step   raw, ziplist, intset   quicklist      hashtable   skiplist
//	1      all of it              end nodes      header      its two Refs
//	2                             end ziplists               both headers
//	3                                            buckets     buckets
//	4                                            entries     nodes
//	5                                                        search paths
//
// It changes no value.
type Prefetcher struct {
	store    *Store
	lists    []quicklist.List
	large    []largeValue
	members  dict.Prefetcher
	wanted   []wantedMember // one for each of members' lookups
	searches skiplist.Prefetcher
}

type largeValue struct {
	Collection
	id int
}

type wantedMember struct {
	in       Collection
	withPath bool
}

// maxMembers bounds the lookups of one batch. Many more would push the first out
// of the cache before they were used.
const maxMembers = 1024

// NewPrefetcher returns a Prefetcher for the Store's values.
func (s *Store) NewPrefetcher() *Prefetcher { return &Prefetcher{store: s} }

// Add takes the first step for a value. The id comes back in Run.
func (p *Prefetcher) Add(o Object, id int) {
	switch o.Encoding() {
	case Int, Embstr: // it came with its key
	case Raw, Ziplist, Intset:
		p.store.Mem.Prefetch(o.root().ref)
	case Quicklist:
		p.store.List(o).PrefetchNodes()
		p.lists = append(p.lists, p.store.List(o))
	case Hashtable, Skiplist:
		p.store.Mem.Prefetch(o.root().ref)
		p.large = append(p.large, largeValue{p.store.Collection(o), id})
	}
}

// Run takes the other steps, and forgets the values. Only the command knows
// which parts of a large collection it will read, so for each of those Run calls
// hint, which may call Member, Path, Bound and Ranks.
func (p *Prefetcher) Run(hint func(id int, c Collection)) {
	mem := p.store.Mem
	for _, l := range p.lists {
		l.PrefetchZiplists()
	}
	for _, v := range p.large {
		if v.Type() == TypeZSet {
			halves := ZSet{v.Collection}.halves()
			mem.Prefetch(halves.dict)
			mem.Prefetch(halves.list)
		}
	}

	for _, v := range p.large {
		hint(v.id, v.Collection)
	}

	p.members.Run()
	for i, w := range p.wanted {
		switch e, found := p.members.Found(i); {
		case found && w.withPath:
			p.searches.AddNode(ZSet{w.in}.skiplist(), skiplist.Node{Entry: e}, 1)
		case found && w.in.Type() == TypeHash:
			mem.Prefetch(fieldBlob(e))
		}
	}

	p.searches.Run()
	p.members.Reset()
	p.lists, p.large, p.wanted = p.lists[:0], p.large[:0], p.wanted[:0]
}

// Member hints that a member will be looked up.
func (p *Prefetcher) Member(c Collection, member []byte) { p.addMember(c, member, false) }

// Path hints that a sorted set's member will be looked up, and then searched for
// in the skip list.
func (p *Prefetcher) Path(z ZSet, member []byte) { p.addMember(z.Collection, member, true) }

func (p *Prefetcher) addMember(c Collection, member []byte, withPath bool) {
	if len(p.wanted) < maxMembers {
		p.members.Add(c.dict(), member)
		p.wanted = append(p.wanted, wantedMember{c, withPath})
	}
}

// maxWalk bounds the nodes that are fetched beyond the end of one search.
const maxWalk = 100

// Bound hints that a bound will be searched for, and that a number of members
// after it will be read; or before it, if walk is negative.
func (p *Prefetcher) Bound(z ZSet, b skiplist.Bound, walk int) {
	if len(p.wanted) < maxMembers {
		p.searches.AddBound(z.skiplist(), b, min(max(walk, -maxWalk), maxWalk))
	}
}

// Ranks hints that a Range will be read.
func (p *Prefetcher) Ranks(z ZSet, start, end int, reverse bool) {
	if walk := min(end-start, maxWalk); reverse {
		p.searches.AddRank(z.skiplist(), end, -walk)
	} else {
		p.searches.AddRank(z.skiplist(), start, walk)
	}
}
