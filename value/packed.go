package value

import (
	"bytes"
	"hash/maphash"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/ziplist"
)

// A ziplist or an intset has no pointers, so it can go to a file as it is, and come
// back the same way.

// Packed returns the bytes of a compact collection.
func (c Collection) Packed() []byte {
	if c.tag.encoding() == Intset {
		return c.intset().View()
	}
	return c.ziplist().View()
}

// AdoptIntset returns a draft of a set that is a copy of an intset, if that is within
// the Limits. The intset must have passed its Check.
func (s *Store) AdoptIntset(set intset.Intset) (_ Object, ok bool) {
	if set.Len() > s.Limits.SetIntsetEntries {
		return nil, false
	}
	return s.adopt(TypeSet, Intset, set)
}

// AdoptZiplist returns a draft of a hash or a sorted set that is a copy of a ziplist,
// if that is one that the Store could have made itself. If not, the caller adds the
// pairs one by one, and so finds out what is wrong with them, if anything is. The
// ziplist must have passed its Check.
func (s *Store) AdoptZiplist(t Type, z ziplist.Ziplist) (_ Object, ok bool) {
	maxPairs, maxLen := s.Limits.HashZiplistEntries, s.Limits.HashZiplistValue
	if t == TypeZSet {
		maxPairs, maxLen = s.Limits.ZSetZiplistEntries, s.Limits.ZSetZiplistValue
	}
	if z.Len()%2 != 0 || z.Len()/2 > maxPairs {
		return nil, false
	}
	var (
		members sieve
		digits  [2]scalar.Digits // for this member and the last, by turns
		last    skiplist.Bound
	)
	for i, p := 0, ziplist.First; p != z.End(); i++ {
		packed, v, next := readPair(z, p)
		member := packed.Bytes(&digits[i%2])
		// FindKey would miss an integer that was kept as text, or a second pair of a name.
		if _, isInt := packed.Int(); len(member) > maxLen || isInt != packed.IsInt() || members.mayRepeat(s.seed, member) && !isFirst(z, p, member) {
			return nil, false
		}
		if t == TypeZSet {
			score, ok := packedScore(v)
			here := skiplist.Bound{Score: score, Member: member}
			if !ok || i > 0 && !skiplist.Precedes(last.Score, last.Member, &here) {
				return nil, false
			}
			last = here
		} else if len(v.Text()) > maxLen {
			return nil, false
		}
		p = next
	}
	return s.adopt(t, Ziplist, z)
}

func (s *Store) adopt(t Type, e Encoding, packed []byte) (_ Object, ok bool) {
	if len(packed) >= maxCompactSize {
		return nil, false
	}
	return s.draftRoot(t, e, s.copyIn(packed)), true
}

// copyIn copies bytes to the arena.
func (s *Store) copyIn(packed []byte) arena.Ref {
	ref := s.Mem.Alloc(len(packed))
	copy(s.Mem.Bytes(ref), packed)
	return ref
}

func isFirst(z ziplist.Ziplist, p ziplist.Pos, member []byte) bool {
	first, _ := z.FindKey(member)
	return first == p
}

// packedScore reads a score, if it is spelled as we would spell it. Replies take it
// from the ziplist as it stands, and Redis 6.2 wrote 1.1 as 1.1000000000000001.
func packedScore(v scalar.Value) (score float64, ok bool) {
	score, ok = v.Float()
	if n, _ := v.Int(); v.IsInt() {
		return score, scalar.Double(score).Equal(scalar.Int(n))
	}
	return score, ok && score != 0 && (scalar.IsPlainFraction(v.Text()) || bytes.Equal(v.Text(), scalar.Double(score).Bytes(new(scalar.Digits))))
}

// A sieve has a bit for the hash of each member that it has been shown. It spares
// most members a search for their twin.
type sieve [32]uint64

func (s *sieve) mayRepeat(seed maphash.Seed, member []byte) bool {
	hash := maphash.Bytes(seed, member)
	word, bit := &s[hash/64%uint64(len(s))], uint64(1)<<(hash%64)
	seen := *word&bit != 0
	*word |= bit
	return seen
}

// Reserve tells an empty hash or sorted set how many pairs are on their way. If they
// are too many for a ziplist, it gets a dict of the right size at once.
func (c Collection) Reserve(pairs int) {
	switch limits := &c.store.Limits; {
	case c.Type() == TypeHash && pairs > limits.HashZiplistEntries:
		c.convert(c.store.Mem, Hashtable, c.toHashtable(pairs))
	case c.Type() == TypeZSet && pairs > limits.ZSetZiplistEntries:
		c.convert(c.store.Mem, Skiplist, ZSet{c}.toSkiplist(pairs))
	}
}

// PrefetchSteps is how many links PrefetchWhole follows.
const PrefetchSteps = 3

// PrefetchWhole asks for the start of a value that is about to be read whole. Each step
// follows one link, so leave time between them. It reports whether there is another.
func (s *Store) PrefetchWhole(o Object, step int) (more bool) {
	switch e := o.Encoding(); {
	case e <= Embstr: // it came with its key
	case e >= Blocks:
	case e == Quicklist && step == 0:
		s.List(o).PrefetchEnds()
		return true
	case e == Quicklist:
		s.Mem.Prefetch(s.List(o).AppendEndZiplists(make([]arena.Ref, 0, 2))[0])
	case step == 0:
		s.Mem.Prefetch(o.root().ref)
		return e == Hashtable
	case step == 1:
		s.Collection(o).dict().PrefetchTable()
		return true
	default:
		s.Collection(o).dict().PrefetchFirstEntries()
	}
	return false
}
