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
// The grid is deep enough for all but the rarest chains. Those are dealt round
// it again, and a dart that hits such a cell chooses among its entries.
func (d Dict) Random() Entry {
	for {
		d.Rehash(1) // so that a table too sparse to hit does not stay so
		t, first := &d.ht[0], max(int(d.rehashidx), 0)
		columns := t.size() - first
		if d.Rehashing() {
			columns += d.ht[1].size()
		}
		column := first + d.env.random.IntN(columns)
		if column >= t.size() {
			t, column = &d.ht[1], column-t.size()
		}
		if e, hit := d.throwDart(d.buckets(t)[column], d.gridRows()); hit {
			return e
		}
	}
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
	return whenSparse + 2*d.Len()/size
}

func (d Dict) throwDart(head arena.Ref, rows int) (chosen Entry, hit bool) {
	if head == arena.Nil {
		return Entry{}, false
	}
	row, depth, inCell := d.env.random.IntN(rows), 0, 0
	for e := range d.chain(head) {
		if depth%rows == row {
			if inCell++; d.env.random.IntN(inCell) == 0 {
				chosen = e
			}
		}
		depth++
	}
	return chosen, inCell > 0
}
