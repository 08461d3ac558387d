package dict

import (
	"math/bits"

	"github.com/redglass/redglass/arena"
)

// Random returns an entry at random. The dict must not be empty.
//
// Picking a bucket and then one of its entries would be unfair: an entry alone
// in its bucket would come up three times as often as one in a chain of three.
// So Random sees the dict as a grid, a column for each bucket, and throws darts
// until one hits an entry. Every cell is as likely as every other:
//
//	depth 0   A . C D . G
//	depth 1   B . . E . .
//	depth 2   . . . F . .
//
// Nobody knows the longest chain, so the number of rows is a guess. See throwDart for
// the rare chain that does not fit.
func (d Dict) Random() Entry {
	for rows := d.gridRows(); ; {
		// The rehash keeps a table that is too sparse to hit from staying so.
		if rehashing := d.Rehash(1); !rehashing && d.ht[0].size() <= tinyTable {
			return d.nth(d.env.random.IntN(d.Len()))
		}
		column, rest := d.columnOf(d.nextDart())
		row, _ := bits.Mul64(rest, uint64(rows))
		if ref := d.throwDart(*column, int(row), rows); ref != arena.Nil {
			return EntryAt(d.env.mem, ref)
		}
	}
}

// In a table of no more buckets than this, it is quicker to count up to a random number.
const tinyTable = 16

// nth is the entry of ht[0] that has n before it.
func (d Dict) nth(n int) Entry {
	buckets, ref := d.buckets(&d.ht[0]), arena.Nil
	for ; ; n, ref = n-1, d.env.after(ref) {
		for ref == arena.Nil {
			ref, buckets = buckets[0], buckets[1:]
		}
		if n == 0 {
			return EntryAt(d.env.mem, ref)
		}
	}
}

// A dart is a random fraction, from 0 up to 1, in 64 bits. Times the number of columns, its whole
// part is the column, and the rest chooses the row in the same way.
type dart = uint64

// columnOf counts as if the two tables lay end to end, less what a rehash has drained.
func (d Dict) columnOf(x dart) (bucket *arena.Ref, rest dart) {
	drained, oldSize, newSize := 0, d.ht[0].size(), 0
	if d.Rehashing() {
		drained, newSize = int(d.rehashidx), d.ht[1].size()
	}
	whole, rest := bits.Mul64(x, uint64(oldSize-drained+newSize))
	if i := drained + int(whole); i >= oldSize {
		return d.bucket(&d.ht[1], uint32(i-oldSize)), rest
	}
	return d.bucket(&d.ht[0], uint32(drained+int(whole))), rest
}

// A quiver is darts that have been drawn ahead. Most darts miss, and each would wait for memory, so
// the columns of many are prefetched together. They are just as random if another dict gets them.
type quiver struct {
	darts [maxChains]dart
	left  int
	aimed *header // the dict whose columns were prefetched
}

func (d Dict) nextDart() dart {
	const (
		handful = 8  // darts: about enough for one hit
		cached  = 64 // entries: so few that the darts soon bring them all
	)
	q := &d.env.quiver
	switch {
	case d.Len() < cached:
		return d.env.random.Uint64()
	case q.aimed != d.header:
		d.fillQuiver(handful)
	case q.left == 0:
		d.fillQuiver(len(q.darts))
	}
	q.left--
	return q.darts[q.left]
}

func (d Dict) fillQuiver(darts int) {
	var columns [maxChains]*arena.Ref
	q := &d.env.quiver
	for i := range darts {
		q.darts[i] = d.env.random.Uint64()
		columns[i], _ = d.columnOf(q.darts[i])
		arena.PrefetchAt(columns[i])
	}
	q.left, q.aimed = darts, d.header
	d.env.prefetchChainsAt(columns[:darts])
}

// gridRows is the depth of the grid. It grows with the load factor of the
// smaller table, so that at worst about one entry in two hundred is in a chain
// that is deeper.
func (d Dict) gridRows() int {
	const whenSparse = 4
	return max(whenSparse+2*d.Len()/d.smallerTable().size(), int(d.minRows))
}

// throwDart aims at a row of the column whose chain starts at head. A miss is Nil.
//
// A chain that is longer than the grid is always hit, and its entries share the hits evenly: seven
// in a grid of six rows each get 6/7 of their due. In a small dict that could be noticed, so the
// grid is made deeper for the next time. A large dict always has a few such chains, and more rows
// would only mean more misses.
func (d Dict) throwDart(head arena.Ref, row, rows int) (hit arena.Ref) {
	const largeDict = 1024 // entries
	depth := 0
	for ref := head; ref != arena.Nil; ref, depth = d.env.after(ref), depth+1 {
		if depth == row {
			hit = ref
		}
		// An entry below the grid takes the hit over one time in depth+1: reservoir sampling.
		if depth >= rows && d.env.random.IntN(depth+1) == 0 {
			hit = ref
		}
	}
	if depth > rows && d.Len() < largeDict {
		d.minRows = int32(depth)
	}
	return hit
}
