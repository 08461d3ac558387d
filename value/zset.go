package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/ziplist"
)

// A ZSet is a handle on a sorted set. As a ziplist it is member, score, member,
// score, in order. In the skiplist encoding each member is one allocation,
// linked into two structures: a dict, which finds it by name, and a skip list,
// which finds it by score or by rank.
type ZSet struct{ Collection }

// halves are those two structures. They are Redis's struct zset.
type halves struct{ dict, list arena.Ref }

// ZSet opens a sorted set.
func (s *Store) ZSet(o Object) ZSet { return ZSet{s.Collection(o)} }

func (z ZSet) halves() *halves         { return arena.At[halves](z.store.Mem, z.ref) }
func (z ZSet) skiplist() skiplist.List { return z.store.skiplists.At(z.halves().list) }

// toSkiplist returns a copy of the sorted set in the skiplist encoding, with room for
// some more members.
func (z ZSet) toSkiplist(more int) arena.Ref {
	return z.store.newSkiplist(z.Len()+more, z.Range(0, z.Len(), false))
}

// NewZSet returns a sorted set of count pairs that come in order. The caller stores or frees it.
func (s *Store) NewZSet(count int, pairs Pairs) Object {
	if count <= s.Limits.ZSetZiplistEntries {
		if ref, ok := s.newSortedZiplist(pairs); ok {
			return s.draftRoot(TypeZSet, Ziplist, ref).Detach()
		}
	}
	return s.draftRoot(TypeZSet, Skiplist, s.newSkiplist(count, pairs)).Detach()
}

// newSortedZiplist fails if a member is too long.
func (s *Store) newSortedZiplist(pairs Pairs) (_ arena.Ref, ok bool) {
	list := ziplist.Empty(s.work.packed)
	for member, score := range pairs {
		if !s.suitsSortedZiplist(list, member.Len()) {
			return arena.Nil, false
		}
		list = list.Append(member).Append(s.packScore(score))
	}
	s.work.packed = keepIfSmall(list)
	return s.copyIn(list), true
}

func (s *Store) suitsSortedZiplist(list ziplist.Ziplist, memberLen int) bool {
	return memberLen <= s.Limits.ZSetZiplistValue && len(list)+memberLen < maxCompactSize
}

// packScore returns a score as a ziplist keeps it. That is valid until the next call.
func (s *Store) packScore(score scalar.Value) scalar.Value {
	switch {
	case score.IsInt() || score.IsText():
		return score
	case Score(score) == 0:
		return scalar.Int(0) // like Redis, a ziplist drops the sign of -0
	}
	return scalar.Text(score.Bytes(&s.digits))
}

// newSkiplist returns halves that hold pairs that come in order, with room in the dict for so many.
func (s *Store) newSkiplist(room int, pairs Pairs) arena.Ref {
	ref, h := arena.Make[halves](s.Mem)
	h.dict, h.list = s.Dicts.NewFor(room), s.skiplists.New()
	d, end := s.Dicts.At(h.dict), s.skiplists.At(h.list).Appender()
	for member, score := range pairs {
		d.Link(end.Append(Score(score), member.Bytes(new(scalar.Digits))).Entry)
	}
	return ref
}

// Score returns the number in the second half of a sorted set's pair.
func Score(v scalar.Value) float64 {
	f, _ := v.Float()
	return f
}

// A Place is where Find found a member: a position in the ziplist, or a node.
// It is valid until the sorted set changes.
type Place uint32

func (z ZSet) node(p Place) skiplist.Node {
	return skiplist.Node{Entry: dict.EntryAt(z.store.Mem, arena.Ref(p))}
}

// Find returns a member's place.
func (z ZSet) Find(member []byte) (Place, bool) {
	if z.Compact() {
		p, found := z.ziplist().View().FindKey(member)
		return Place(p), found
	}
	e, found := z.dict().Find(member)
	return Place(e.Ref()), found
}

// ScoreAt returns the score of the member at a place.
func (z ZSet) ScoreAt(p Place) float64 {
	if z.Compact() {
		_, score, _ := readPair(z.ziplist().View(), ziplist.Pos(p))
		return Score(score)
	}
	return z.node(p).Score()
}

// PeekScore returns a member's score. Unlike Find it takes no step of a rehash, so a Prefetcher's
// hint may use it.
func (z ZSet) PeekScore(member []byte) (score float64, found bool) {
	if z.Compact() {
		packed, found := z.Get(scalar.Text(member))
		return Score(packed), found
	}
	e, found := z.dict().Peek(member)
	if found {
		score = skiplist.Node{Entry: e}.Score()
	}
	return score, found
}

// RankAt returns the number of members before a place.
func (z ZSet) RankAt(place Place) (rank int) {
	if !z.Compact() {
		return z.skiplist().Rank(z.node(place))
	}
	list := z.ziplist().View()
	for p := ziplist.First; p != ziplist.Pos(place); p = list.Skip(p, 2) {
		rank++
	}
	return rank
}

// Insert adds a member, which must not be in the sorted set.
func (z ZSet) Insert(member []byte, score float64) {
	if z.Compact() {
		if z.Len() < z.store.Limits.ZSetZiplistEntries && z.store.suitsSortedZiplist(z.ziplist().View(), len(member)) {
			z.insertInZiplist(member, score)
			return
		}
		z.convert(z.store.Mem, Skiplist, z.toSkiplist(1))
	}
	node := z.skiplist().Insert(score, member)
	z.dict().Link(node.Entry)
}

// SetScore changes the score of the member at a place.
func (z ZSet) SetScore(p Place, member []byte, score float64) {
	if z.Compact() {
		z.ziplist().Splice(ziplist.Pos(p), 2)
		z.insertInZiplist(member, score)
	} else {
		z.skiplist().SetScore(z.node(p), score)
	}
}

func (z ZSet) insertInZiplist(member []byte, score float64) {
	p, _ := z.searchZiplist(&skiplist.Bound{Score: score, Member: member})
	z.ziplist().Splice(p, 0, scalar.Text(member), z.store.packScore(scalar.Double(score)))
}

// searchZiplist returns the position of a bound, and the pairs before it.
func (z ZSet) searchZiplist(b *skiplist.Bound) (p ziplist.Pos, before int) {
	list, length := z.ziplist().View(), z.Len()
	if length == 0 {
		return ziplist.First, 0
	}
	// Scores are often times or counters, and ranges often open: try the last pair first.
	if precedes, end := pairPrecedes(list, list.Prev(list.Last()), b); precedes {
		return end, length
	}
	// To parse a score costs much more than to step over it, so look at every
	// eighth pair until one is too far, and only then at each.
	p = ziplist.First
	for _, stride := range [...]int{8, 1} {
		for before+stride < length {
			precedes, next := pairPrecedes(list, list.Skip(p, 2*(stride-1)), b)
			if !precedes {
				break
			}
			p, before = next, before+stride
		}
	}
	return p, before
}

// pairPrecedes reports whether the pair at p lies before a bound.
func pairPrecedes(list ziplist.Ziplist, p ziplist.Pos, b *skiplist.Bound) (_ bool, next ziplist.Pos) {
	member, packed, next := readPair(list, p)
	score := Score(packed)
	if b.ScoreDecides(score) {
		return score < b.Score, next
	}
	return skiplist.Precedes(score, member.Bytes(new(scalar.Digits)), b), next
}

// CountBefore is the number of members before a bound.
func (z ZSet) CountBefore(b *skiplist.Bound) int {
	if z.Compact() {
		_, before := z.searchZiplist(b)
		return before
	}
	return z.skiplist().CountBefore(b)
}

// Range yields the members of ranks from start up to but not including end, with
// their scores; in reverse, from the highest of those. Meanwhile the sorted set
// must not change.
func (z ZSet) Range(start, end int, reverse bool) Pairs {
	return func(yield func(member, score scalar.Value) bool) {
		first := start
		if reverse {
			first = end - 1
		}
		switch {
		case start >= end:
		case z.Compact():
			z.walkZiplist(first, end-start, reverse, yield)
		default:
			z.walkSkiplist(first, end-start, reverse, yield)
		}
	}
}

func (z ZSet) walkZiplist(rank, count int, reverse bool, yield func(member, score scalar.Value) bool) {
	list := z.ziplist().View()
	for p := list.Index(2 * rank); ; {
		member, score, next := readPair(list, p)
		count--
		if !yield(member, score) || count == 0 {
			return
		}
		if reverse {
			next = list.Prev(list.Prev(p))
		}
		p = next
	}
}

func (z ZSet) walkSkiplist(rank, count int, reverse bool, yield func(member, score scalar.Value) bool) {
	list := z.skiplist()
	for n := list.ByRank(rank); ; {
		count--
		if !yield(scalar.Text(n.Member()), scalar.Double(n.Score())) || count == 0 {
			return
		}
		if reverse {
			n = list.Prev(n)
		} else {
			n = list.Next(n)
		}
	}
}

// WalkFrom visits in order the members whose score is at least lowest, until visit returns false.
// It is for a caller who cannot tell beforehand where it will stop, and makes one search where
// CountBefore and Range would make two. Meanwhile the sorted set must not change.
func (z ZSet) WalkFrom(lowest float64, visit func(member scalar.Value, score float64) bool) {
	bound := &skiplist.Bound{By: skiplist.ByScore, Score: lowest}
	if !z.Compact() {
		for n := range z.skiplist().From(bound) {
			if !visit(scalar.Text(n.Member()), n.Score()) {
				return
			}
		}
		return
	}
	list := z.ziplist().View()
	for p, _ := z.searchZiplist(bound); p != list.End(); {
		var member, score scalar.Value
		if member, score, p = readPair(list, p); !visit(member, Score(score)) {
			return
		}
	}
}

// RemoveRange removes the members of ranks from start up to but not including
// end.
func (z ZSet) RemoveRange(start, end int) {
	switch {
	case start >= end:
	case z.Compact():
		z.ziplist().Splice(z.ziplist().View().Index(2*start), 2*(end-start))
	default:
		d := z.dict()
		z.skiplist().UnlinkRange(start, end-start, func(n skiplist.Node) { d.Delete(n.Member()) })
		d.Rehash(end - start) // or a table made for millions may be left to serve five
	}
}
