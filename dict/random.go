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
// Nobody knows the longest chain, so the number of rows is a guess. See throwDart for
// the rare chain that does not fit.
func (d Dict) Random() Entry {
	rows := d.gridRows()
	if d.Len() >= largeDict {
		return d.randomByHandfuls(rows)
	}
	for {
		d.Rehash(1) // so that a table too sparse to hit does not stay so
		if e, hit := d.throwDart(*d.randomBucket(), rows); hit {
			return e
		}
	}
}

const largeDict = 1024 // entries: too many to stay in the CPU's cache

// randomByHandfuls is the same loop for a large dict. Most darts miss, and there each would
// wait for memory too, so a handful wait together.
func (d Dict) randomByHandfuls(rows int) Entry {
	var columns [8]*arena.Ref
	for {
		d.Rehash(1)
		for i := range columns {
			columns[i] = d.randomBucket()
			arena.PrefetchAt(columns[i])
		}
		for _, head := range &columns {
			d.env.mem.Prefetch(*head)
		}
		for _, head := range &columns {
			if e, hit := d.throwDart(*head, rows); hit {
				return e
			}
		}
	}
}

// randomBucket chooses as if the two tables lay end to end, less what a rehash has drained.
func (d Dict) randomBucket() *arena.Ref {
	drained, oldSize, newSize := 0, d.ht[0].size(), 0
	if d.Rehashing() {
		drained, newSize = int(d.rehashidx), d.ht[1].size()
	}
	i := drained + d.env.random.IntN(oldSize-drained+newSize)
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
	return max(whenSparse+2*d.Len()/size, int(d.minRows))
}

// throwDart aims at a random row of the column whose chain starts at head.
//
// A chain that is longer than the grid is always hit, and its entries share the hits evenly: seven
// in a grid of six rows each get 6/7 of their due. In a small dict that could be noticed, so the
// grid is made deeper for the next time. A large dict always has a few such chains, and more rows
// would only mean more misses.
func (d Dict) throwDart(head arena.Ref, rows int) (chosen Entry, hit bool) {
	if head == arena.Nil {
		return Entry{}, false
	}
	row, depth := d.env.random.IntN(rows), 0
	for e := range d.chain(head) {
		// An entry below the grid takes the hit over one time in depth+1: reservoir sampling.
		if depth == row || depth >= rows && d.env.random.IntN(depth+1) == 0 {
			chosen = e
		}
		depth++
	}
	if depth > rows && d.Len() < largeDict {
		d.minRows = int32(depth)
	}
	return chosen, row < depth
}
