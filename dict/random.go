package dict

import "github.com/redglass/redglass/arena"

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
// The grid is deep enough for all but the rarest chains. In a small dict, where each
// entry's share is large enough to be noticed, a dart that meets such a chain deepens
// the grid. A large dict always has a few, and its darts are dear. There a dart hits
// one of the chain's entries: seven in a grid of six rows each have 6/7 of their due.
func (d Dict) Random() Entry {
	var room [8]*arena.Ref
	columns := room[:1]
	rows := d.gridRows()
	for {
		d.Rehash(1) // so that a table too sparse to hit does not stay so
		if d.Len() < cachedEntries {
			columns[0] = d.randomBucket()
		} else {
			columns = room[:]
			d.chooseAndPrefetch(columns)
		}
		for _, head := range columns {
			if e, hit := d.throwDart(*head, rows); hit {
				return e
			}
		}
	}
}

// Most darts miss. In a dict of this many entries each would wait for memory too,
// so they are thrown a handful at a time.
const cachedEntries = 1024

func (d Dict) chooseAndPrefetch(columns []*arena.Ref) {
	for i := range columns {
		columns[i] = d.randomBucket()
		arena.PrefetchAt(columns[i])
	}
	for _, head := range columns {
		d.env.mem.Prefetch(*head)
	}
}

// randomBucket chooses among the buckets of both tables that may be in use.
func (d Dict) randomBucket() *arena.Ref {
	first, oldSize, newSize := max(int(d.rehashidx), 0), d.ht[0].size(), 0
	if d.Rehashing() {
		newSize = d.ht[1].size()
	}
	i := first + d.env.random.IntN(oldSize-first+newSize)
	if i < oldSize {
		return d.bucket(&d.ht[0], uint32(i))
	}
	return d.bucket(&d.ht[1], uint32(i-oldSize))
}

// gridRows is the depth of the grid. It grows with the load factor of the
// smaller table, so that at worst about one entry in two hundred is in a chain
// that is deeper.
func (d Dict) gridRows() int {
	const whenSparse = 4
	size := d.ht[0].size()
	if d.Rehashing() {
		size = min(size, d.ht[1].size())
	}
	return max(whenSparse+2*d.Len()/size, int(d.deepest))
}

// throwDart aims at a random row of the column whose chain starts at head.
func (d Dict) throwDart(head arena.Ref, rows int) (chosen Entry, hit bool) {
	if head == arena.Nil {
		return Entry{}, false
	}
	row, depth := d.env.random.IntN(rows), 0
	for e := range d.chain(head) {
		// An entry below the grid takes the hit with its share of the chain so far.
		if depth == row || depth >= rows && d.env.random.IntN(depth+1) == 0 {
			chosen = e
		}
		depth++
	}
	if depth > rows && d.Len() < cachedEntries {
		d.deepest = int32(depth)
	}
	return chosen, row < depth
}
