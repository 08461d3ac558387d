package value

import (
	"math/bits"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// Random returns a pair at random. The collection must not be empty.
func (c Collection) Random() (member, v scalar.Value) {
	switch c = c.untimed(); c.tag.encoding() {
	case Ziplist:
		z := c.ziplist().View()
		member, v, _ = readPair(z, z.Index(2*c.store.Random.IntN(c.Len())))
		return member, v
	case Intset:
		return scalar.Int(c.intset().View().At(c.store.Random.IntN(c.Len()))), scalar.Int(1)
	case TimedZiplist, TimedHashtable:
		return Hash{c}.randomUnexpired()
	default:
		e := c.dict().Random()
		return scalar.Text(e.Key()), c.valueOf(e)
	}
}

// randomUnexpired draws a few times. If nearly all the fields have expired, it has to walk.
func (h Hash) randomUnexpired() (field, v scalar.Value) {
	const draws = 100
	for range draws {
		if field, v = h.plain().Random(); !h.Expired(field.Bytes(new(scalar.Digits))) {
			return field, v
		}
	}
	h.sampleByPlace(1, func(f, w scalar.Value) bool {
		field, v = f, w
		return false
	})
	return field, v
}

// Sample yields count different pairs, chosen at random. There must be as many.
func (c Collection) Sample(count int) Pairs {
	return func(yield func(member, v scalar.Value) bool) { c.untimed().sample(count, yield) }
}

func (c Collection) sample(count int, yield func(member, v scalar.Value) bool) {
	switch {
	case count == c.Len():
		c.each(yield)
	case count == 1:
		yield(c.Random())
	case c.suitsDrawing(count):
		c.sampleByDrawing(count, yield)
	default:
		c.sampleByPlace(count, yield)
	}
}

func (c Collection) suitsDrawing(count int) bool {
	return !c.Compact() && !c.Timed() && count <= c.Len()/8
}

// BytesToSample is the most that Sample takes on the Go heap.
func (c Collection) BytesToSample(count int) int {
	if c.untimed().suitsDrawing(count) {
		return count * tallyBytesEach
	}
	return c.Len() / 8
}

// sampleByPlace chooses places in the order of All, and yields the pairs there.
func (c Collection) sampleByPlace(count int, yield func(member, v scalar.Value) bool) {
	var room [8]uint64
	chosen := c.store.choose(count, c.Len(), room[:])
	if c.tag.encoding() == Intset { // which needs no walk
		set := c.intset().View()
		for i, word := range chosen {
			for ; word != 0; word &= word - 1 {
				if !yield(scalar.Int(set.At(64*i+bits.TrailingZeros64(word))), scalar.Int(1)) {
					return
				}
			}
		}
		return
	}
	place := 0
	for member, v := range c.All() {
		if chosen.has(place) {
			if count--; !yield(member, v) || count == 0 {
				return
			}
		}
		place++
	}
}

// A bitset has a bit for each of the numbers from 0.
type bitset []uint64

func (b bitset) has(n int) bool { return b[n/64]&(1<<(n%64)) != 0 }
func (b bitset) add(n int)      { b[n/64] |= 1 << (n % 64) }

// choose returns count different numbers below n: in room, which must be empty, if they fit. It is
// Floyd's algorithm, with one draw for each: the range grows by one every time, and a repeat takes
// the newcomer.
func (s *Store) choose(count, n int, room bitset) (chosen bitset) {
	words := (n + 63) / 64
	chosen = slices.Grow(room[:0], words)[:words]
	for newcomer := n - count; newcomer < n; newcomer++ {
		if drawn := s.Random.IntN(newcomer + 1); chosen.has(drawn) {
			chosen.add(newcomer)
		} else {
			chosen.add(drawn)
		}
	}
	return chosen
}

// sampleByDrawing draws until it has enough, which is quick while repeats are rare.
func (c Collection) sampleByDrawing(count int, yield func(member, v scalar.Value) bool) {
	d, drawn := c.dict(), &c.store.work.tally
	defer drawn.release()
	for drawn.reset(count); len(drawn.all) < count; {
		e := d.Random()
		if _, added := drawn.add(Scored{Member: e.Key()}); added && !yield(scalar.Text(e.Key()), c.valueOf(e)) {
			return
		}
	}
}

// Draw yields count pairs, each chosen at random from all of them.
func (c Collection) Draw(count int) Pairs {
	return func(yield func(member, v scalar.Value) bool) {
		c := c.untimed()
		draw := c.Random
		if c.suitsIndexing(count) {
			pairs := make([][2]scalar.Value, 0, c.Len())
			for member, v := range c.All() {
				pairs = append(pairs, [2]scalar.Value{member, v})
			}
			draw = func() (member, v scalar.Value) {
				pair := &pairs[c.store.Random.IntN(len(pairs))]
				return pair[0], pair[1]
			}
		}
		for ; count > 0 && yield(draw()); count-- {
			continue
		}
	}
}

// suitsIndexing says whether, for so many draws, it pays to list the pairs first.
func (c Collection) suitsIndexing(count int) bool {
	const few, maxIndexed = 8, 1 << 16
	return c.Timed() || count > c.Len() && c.Len() <= maxIndexed || count > few && c.tag.encoding() == Ziplist
}

// BytesToDraw is the most that Draw takes on the Go heap.
func (c Collection) BytesToDraw(count int) int {
	if c.untimed().suitsIndexing(count) {
		return c.Len() * arena.SizeOf[[2]scalar.Value]()
	}
	return 0
}
