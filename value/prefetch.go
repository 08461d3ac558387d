package value

import (
	"github.com/redglass/redglass/arena"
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
// A ziplist is many cache lines, and the CPU stalls if it is asked for too many
// at once. So the last step of the first two columns is put off until shortly
// before each command, to be under way while the earlier commands run.
//
// It changes no value.
type Prefetcher struct {
	// MinToRehearse is the bytes of data from which searches in skip lists are rehearsed. With less, the
	// nodes come from the last level of the cache, sooner than a rehearsal would bring them.
	MinToRehearse int

	store    *Store
	lists    []quicklist.List
	zsets    []ZSet
	timed    []Hash
	anyLarge bool
	members  dict.Prefetcher
	wanted   []wantedMember
	whole    []dict.Dict
	buckets  []*arena.Ref // that scans will visit
	heads    []arena.Ref  // of the chains of both
	searches skiplist.Prefetcher

	putOff      []arena.Ref
	asked, pace int // of putOff: how many so far, and how many for each command
}

// A wantedMember is one for which there is more to fetch than its entry.
type wantedMember struct {
	in     Collection
	lookup int32
	// In a sorted set:
	change scoreChange
	member []byte
	score  float64
}

type scoreChange uint8

const (
	noChange scoreChange = iota
	toScore
	byScore
)

// headStart is how many commands before its own a put-off value is asked for.
const headStart = 3

// maxMembers bounds the lookups of one batch. Many more would push the first out
// of the cache before they were used.
const maxMembers = 1024

// NewPrefetcher returns a Prefetcher for the Store's values.
func (s *Store) NewPrefetcher() *Prefetcher { return &Prefetcher{store: s, MinToRehearse: 16 << 20} }

// Add takes the first step for a value.
func (p *Prefetcher) Add(o Object) {
	switch o.Encoding() {
	case Int, Embstr: // it came with its key
	case Raw:
		p.putOff = append(p.putOff, o.root().ref)
		p.anyLarge = p.anyLarge || p.store.Mem.IsLong(o.root().ref)
	case Ziplist, Intset, Layers:
		p.putOff = append(p.putOff, o.root().ref)
	case Quicklist:
		p.store.List(o).PrefetchEnds()
		p.lists = append(p.lists, p.store.List(o))
	case Skiplist:
		p.zsets = append(p.zsets, p.store.ZSet(o))
		fallthrough
	case Hashtable:
		p.store.Mem.Prefetch(o.root().ref)
		p.anyLarge = true
	case Blocks:
		p.addStream(o)
	case TimedZiplist, TimedHashtable: // one link more than a plain hash
		p.store.Mem.Prefetch(o.root().ref)
		p.timed = append(p.timed, p.store.Hash(o))
	}
}

// Run takes the other steps, for a batch of so many commands. Only a command knows
// which parts of a large collection it will read, so if there are any of those Run
// calls hints, which may call All, Scan, Member, Path, Score, Bound and Ranks.
func (p *Prefetcher) Run(commands int, hints func()) {
	for _, h := range p.timed {
		h.deadlines().Prefetch()
		p.Add(h.plainObject())
	}
	for _, l := range p.lists {
		p.putOff = l.AppendEndZiplists(p.putOff)
	}
	for _, z := range p.zsets {
		p.store.Mem.Prefetch(z.halves().dict)
		p.store.Mem.Prefetch(z.halves().list)
	}
	if p.anyLarge {
		hints()
		p.runHinted()
	}
	p.lists, p.zsets, p.timed, p.anyLarge = p.lists[:0], p.zsets[:0], p.timed[:0], false

	p.pace = (len(p.putOff) + commands - 1) / commands
	for range headStart {
		p.Next()
	}
}

// Place asks for one byte of a long string.
func (p *Prefetcher) Place(o Object, offset int) {
	if o.Encoding() == Raw && p.store.Mem.IsLong(o.root().ref) {
		p.store.Mem.PrefetchWithin(o.root().ref, offset)
	}
}

func (p *Prefetcher) runHinted() {
	for _, d := range p.whole {
		p.heads = d.AppendHeads(p.heads)
	}
	for _, bucket := range p.buckets {
		p.heads = append(p.heads, *bucket)
	}
	p.store.Dicts.PrefetchChains(p.heads)
	p.members.Run()
	for i := range p.wanted {
		w := &p.wanted[i]
		switch e, found := p.members.Found(int(w.lookup)); {
		case w.in.Type() == TypeZSet:
			p.addSearches(w, skiplist.Node{Entry: e}, found)
		case found && fieldBlob(e) != nil:
			p.store.Mem.Prefetch(*fieldBlob(e))
		}
	}
	p.searches.Run()
	p.members.Reset()
	p.wanted, p.whole, p.buckets, p.heads = p.wanted[:0], p.whole[:0], p.buckets[:0], p.heads[:0]
}

// addSearches rehearses the searches to where a member is, and to where it will be.
func (p *Prefetcher) addSearches(w *wantedMember, n skiplist.Node, found bool) {
	list, score := ZSet{w.in}.skiplist(), w.score
	if found && w.change == byScore {
		score += n.Score()
	}
	switch {
	case !found && w.change != noChange:
		p.searches.AddBound(list, skiplist.Bound{Score: score, Member: w.member}, 0)
	case !found:
	case w.change == noChange:
		p.searches.AddNode(list, n, 1)
	case score != n.Score():
		p.searches.AddMove(list, n, score)
	}
}

// Next is called before each command. By then a Ref may be stale, which is harmless.
func (p *Prefetcher) Next() {
	for end := min(p.asked+p.pace, len(p.putOff)); p.asked < end; p.asked++ {
		p.store.Mem.Prefetch(p.putOff[p.asked])
	}
	if p.asked == len(p.putOff) {
		p.putOff, p.asked = p.putOff[:0], 0
	}
}

// Large opens o if it is a collection that hints are for.
func (p *Prefetcher) Large(o Object) (c Collection, large bool) {
	switch o.Encoding() {
	case Hashtable, Skiplist:
		return p.store.Collection(o), true
	case TimedHashtable:
		return p.store.Hash(o).plain().Collection, true
	}
	return Collection{}, false
}

// Rehearses reports whether Path, Score, Bound and Ranks are worth calling.
func (p *Prefetcher) Rehearses() bool { return p.store.Mem.Used() >= p.MinToRehearse }

// All hints that any member may be read, or all of them.
func (p *Prefetcher) All(c Collection) {
	const maxWhole = 64 // dicts, for the reason given at maxMembers
	// Of a larger dict, the start is too small a part to matter.
	if c.Len() <= wholeScanLen && len(p.whole) < maxWhole {
		c.dict().PrefetchTable()
		p.whole = append(p.whole, c.dict())
	}
}

// Scan hints that a scan will go on from a cursor, for about ten members.
func (p *Prefetcher) Scan(c Collection, cursor uint32) {
	if c.scansWhole() {
		p.All(c)
	} else if len(p.buckets) < maxMembers {
		p.buckets = c.dict().AskForScan(p.buckets, cursor, 10)
	}
}

// Member hints that a member will be looked up.
func (p *Prefetcher) Member(c Collection, member []byte) {
	if lookup, ok := p.lookUp(c, member); ok && c.Type() == TypeHash {
		p.wanted = append(p.wanted, wantedMember{in: c, lookup: lookup})
	}
}

// Path hints that a sorted set's member will be looked up, and then searched for
// in the skip list.
func (p *Prefetcher) Path(z ZSet, member []byte) {
	if lookup, ok := p.lookUp(z.Collection, member); ok {
		p.wanted = append(p.wanted, wantedMember{in: z.Collection, lookup: lookup})
	}
}

// Score hints that a member will be given a score, or with incr, have that added to its own.
func (p *Prefetcher) Score(z ZSet, member []byte, score float64, incr bool) {
	change := toScore
	if incr {
		change = byScore
	}
	if lookup, ok := p.lookUp(z.Collection, member); ok {
		p.wanted = append(p.wanted, wantedMember{z.Collection, lookup, change, member, score})
	}
}

func (p *Prefetcher) lookUp(c Collection, member []byte) (lookup int32, ok bool) {
	if p.members.Len() == maxMembers {
		return 0, false
	}
	return int32(p.members.Add(c.dict(), member)), true
}

// maxWalk bounds the nodes that are fetched beyond the end of one search.
const maxWalk = 100

// Bound hints that a bound will be searched for, and that a number of members
// after it will be read; or before it, if walk is negative.
func (p *Prefetcher) Bound(z ZSet, b skiplist.Bound, walk int) {
	if p.members.Len() < maxMembers {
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
