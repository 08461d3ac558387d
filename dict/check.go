package dict

import (
	"errors"
	"fmt"
)

// A Shape is the size of a dict's tables and how far a rehash has come.
type Shape struct {
	Buckets, Used [2]int
	RehashIdx     int // -1 when there is no rehash
}

// Shape returns the dict's shape.
func (d Dict) Shape() Shape {
	s := Shape{RehashIdx: int(d.rehashidx)}
	for i, t := range d.tables() {
		s.Buckets[i], s.Used[i] = t.size(), int(t.used)
	}
	return s
}

// Check walks the whole dict, and returns the first broken invariant.
func (d Dict) Check() error {
	if !d.Rehashing() && d.ht[1] != (table{}) {
		return errors.New("ht[1] is in use with no rehash under way")
	}
	for i, t := range d.tables() {
		if t.sizemask&(t.sizemask+1) != 0 {
			return fmt.Errorf("ht[%d] has %d buckets, not a power of two", i, t.size())
		}
		used := 0
		for b, head := range d.buckets(&t) {
			for e := range d.chain(head) {
				used++
				if i == 0 && b < int(d.rehashidx) {
					return fmt.Errorf("%q is in bucket %d, behind rehashidx %d", e.Key(), b, d.rehashidx)
				}
				if link, _ := d.seek(d.env.hash(e.Key()), e.Key()); *link != e.ref {
					return fmt.Errorf("%q in bucket %d of ht[%d] is misplaced, or there twice", e.Key(), b, i)
				}
			}
		}
		if used != int(t.used) {
			return fmt.Errorf("ht[%d] holds %d entries but counts %d", i, used, t.used)
		}
	}
	return nil
}
