package value

import (
	"iter"
	"math"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/ziplist"
)

// A Collection is a handle on a hash, a set or a sorted set, for what they have
// in common. Each is a number of *pairs* with distinct members: a field and its
// value, a member and its score, or a member and the integer 1, which is the
// score that ZUNION gives to the members of a plain set.
type Collection struct {
	store *Store
	*root
}

// Pairs yields members, each with its value or score.
type Pairs = iter.Seq2[scalar.Value, scalar.Value]

// Collection opens a hash, a set or a sorted set.
func (s *Store) Collection(o Object) Collection { return Collection{s, o.root()} }

// Type says whether it is a hash, a set or a sorted set.
func (c Collection) Type() Type { return c.tag.kind() }

// Compact reports whether it is a ziplist or an intset. If not, it has a dict or is Timed.
func (c Collection) Compact() bool { return c.tag.encoding() <= Intset }

func (c Collection) ziplist() ziplist.Editor { return ziplist.At(c.store.Mem, &c.ref) }
func (c Collection) intset() intset.Editor   { return intset.At(c.store.Mem, &c.ref) }

func (c Collection) dict() dict.Dict {
	if c.tag.encoding() == Skiplist {
		return c.store.Dicts.At(ZSet{c}.halves().dict)
	}
	return c.store.Dicts.At(c.ref)
}

// Len is the number of pairs.
func (c Collection) Len() int {
	switch c.tag.encoding() {
	case Ziplist:
		return c.ziplist().View().Len() / 2
	case Intset:
		return c.intset().View().Len()
	case TimedZiplist, TimedHashtable:
		return c.StoredLen() - Hash{c}.CountExpired(math.MaxInt)
	default:
		return c.dict().Len()
	}
}

// valueOf is the second half of the pair that a dict entry holds.
func (c Collection) valueOf(e dict.Entry) scalar.Value {
	switch c.Type() {
	case TypeHash:
		return scalar.Text(c.store.fieldValue(e))
	case TypeZSet:
		return scalar.Double(skiplist.Node{Entry: e}.Score())
	default:
		return scalar.Int(1)
	}
}

// Get returns the value or score that goes with a member.
func (c Collection) Get(member scalar.Value) (v scalar.Value, found bool) {
	switch c.tag.encoding() {
	case Ziplist:
		z := c.ziplist().View()
		if p, found := z.FindKey(member.Bytes(new(scalar.Digits))); found {
			v, _ = z.Read(z.Next(p))
			return v, true
		}
	case Intset:
		if n, isInt := member.Int(); isInt {
			_, found = c.intset().View().Search(n)
			return scalar.Int(1), found
		}
	case TimedZiplist, TimedHashtable:
		return Hash{c}.getTimed(member)
	default:
		if e, found := c.dict().Find(member.Bytes(new(scalar.Digits))); found {
			return c.valueOf(e), true
		}
	}
	return v, false
}

// Has reports whether a member is there.
func (c Collection) Has(member scalar.Value) bool {
	_, found := c.Get(member)
	return found
}

// Remove removes a member, and reports whether it was there.
func (c Collection) Remove(member []byte) bool {
	switch c.tag.encoding() {
	case Ziplist:
		p, found := c.ziplist().View().FindKey(member)
		if found {
			c.ziplist().Splice(p, 2)
		}
		return found
	case Intset:
		n, isInt := scalar.ParseInt(member)
		return isInt && c.intset().Remove(n)
	case TimedZiplist, TimedHashtable:
		return Hash{c}.removeTimed(member)
	}
	e, found := c.dict().Unlink(member)
	if !found {
		return false
	}
	if c.Type() == TypeZSet {
		ZSet{c}.skiplist().Unlink(skiplist.Node{Entry: e})
	} else {
		c.store.freeFieldValue(e)
	}
	c.store.Mem.Free(e.Ref())
	return true
}

// All yields every pair. Meanwhile the collection must not change.
func (c Collection) All() Pairs {
	return func(yield func(member, v scalar.Value) bool) { c.each(yield) }
}

func (c Collection) each(yield func(member, v scalar.Value) bool) {
	switch c = c.untimed(); c.tag.encoding() {
	case Ziplist:
		z := c.ziplist().View()
		for p := ziplist.First; p != z.End(); {
			var member, v scalar.Value
			member, v, p = readPair(z, p)
			if !yield(member, v) {
				return
			}
		}
	case Intset:
		set := c.intset().View()
		for i := range set.Len() {
			if !yield(scalar.Int(set.At(i)), scalar.Int(1)) {
				return
			}
		}
	case TimedZiplist, TimedHashtable:
		for f := range (Hash{c}).Fields {
			if !(Hash{c}).past(f.Deadline) && !yield(f.Name, f.Value) {
				return
			}
		}
	default:
		for e := range c.dict().All() {
			if !yield(scalar.Text(e.Key()), c.valueOf(e)) {
				return
			}
		}
	}
}

func readPair(z ziplist.Ziplist, p ziplist.Pos) (member, v scalar.Value, next ziplist.Pos) {
	member, p = z.Read(p)
	v, next = z.Read(p)
	return member, v, next
}

// wholeScanLen is the size up to which a scan of a set takes one call. Redis 7
// keeps such sets compact, and programs have come to rely on that.
const wholeScanLen = 128

// scansWhole is also true of a compact collection, which has no buckets for a cursor to count.
func (c Collection) scansWhole() bool {
	return c.Compact() || c.tag.encoding() == TimedZiplist || c.Type() == TypeSet && c.Len() <= wholeScanLen
}

// Scan is dict.ScanSome for any encoding.
func (c Collection) Scan(cursor uint32, count int, visit func(member, v scalar.Value)) uint32 {
	if c = c.untimed(); c.scansWhole() {
		for member, v := range c.All() {
			visit(member, v)
		}
		return 0
	}
	if h := (Hash{c}); c.Timed() {
		return h.plain().dict().ScanSome(cursor, count, func(e dict.Entry) {
			if !h.past(deadlineAt(h.deadlines().Items(), fieldPlace(e))) {
				visit(scalar.Text(e.Key()), c.valueOf(e))
			}
		})
	}
	return c.dict().ScanSome(cursor, count, func(e dict.Entry) { visit(scalar.Text(e.Key()), c.valueOf(e)) })
}

// toHashtable returns a new dict that holds a copy of a hash or a set, with room
// for some more members.
func (c Collection) toHashtable(more int) arena.Ref {
	ref := c.store.Dicts.NewFor(c.Len() + more)
	d := c.store.Dicts.At(ref)
	for member, v := range c.All() {
		if key := member.Bytes(new(scalar.Digits)); c.Type() == TypeHash {
			c.store.setField(d, key, v.Bytes(new(scalar.Digits)), false)
		} else {
			d.Add(key, 0)
		}
	}
	return ref
}
