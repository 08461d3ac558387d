package value

import (
	"iter"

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
	h.sampleByWalking(1, func(f, w scalar.Value) bool {
		field, v = f, w
		return false
	})
	return field, v
}

// Sample yields count different pairs, chosen at random. There must be as many.
func (c Collection) Sample(count int) iter.Seq2[scalar.Value, scalar.Value] {
	return func(yield func(member, v scalar.Value) bool) {
		if c := c.untimed(); c.Compact() || c.Timed() || count > c.Len()/8 {
			c.sampleByWalking(count, yield)
		} else {
			c.sampleByDrawing(count, yield)
		}
	}
}

// sampleByWalking takes each pair with the chance that fills the places left:
// Knuth's Algorithm S.
func (c Collection) sampleByWalking(count int, yield func(member, v scalar.Value) bool) {
	left := c.Len()
	for member, v := range c.All() {
		if c.store.Random.IntN(left) < count {
			count--
			if !yield(member, v) {
				return
			}
		}
		left--
	}
}

// sampleByDrawing draws until it has enough, which is quick while repeats are
// rare.
func (c Collection) sampleByDrawing(count int, yield func(member, v scalar.Value) bool) {
	for drawn := make(map[arena.Ref]bool, count); len(drawn) < count; {
		if e := c.dict().Random(); !drawn[e.Ref()] {
			drawn[e.Ref()] = true
			if !yield(scalar.Text(e.Key()), c.valueOf(e)) {
				return
			}
		}
	}
}

// Draw yields count pairs, each chosen at random from all of them.
func (c Collection) Draw(count int) iter.Seq2[scalar.Value, scalar.Value] {
	return func(yield func(member, v scalar.Value) bool) {
		c := c.untimed()
		draw := c.Random
		if c.Timed() || count > c.Len() || count > 8 && c.tag.encoding() == Ziplist {
			// For so many draws it pays to index the pairs first.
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
