package dict

import (
	"slices"

	"github.com/redglass/redglass/arena"
)

const (
	// The load factors at which a table grows.
	growAt          = 1
	growAtWithChild = 5     // while a forked child is saving
	growAtMaxMemory = 1.618 // if keys would be evicted to make room for the new table

	costlyTable = 1024 // buckets; a smaller table is too cheap to wait for growAtMaxMemory

	shrinkBelow = 10 // a table shrinks with less than one entry to this many buckets

	// One rehash shrinks a table to an eighth, however empty it is: while its
	// buckets drain, the new table takes every insert and cannot grow.
	shrinkBy = 8

	// A step gives up after this many empty buckets, so that it is short even
	// in a table that is nearly empty.
	maxEmptyVisits = 10
)

// Rehashing reports whether entries are on their way to a new table.
func (d Dict) Rehashing() bool { return d.rehashidx != notRehashing }

// growIfCrowded runs before each insert. It is Redis's _dictExpandIfNeeded.
func (d Dict) growIfCrowded() {
	size, env := d.ht[0].size(), d.env
	switch {
	case d.Len() < size*growAt || d.Rehashing() || size == maxBuckets:
		// There is room, or soon will be, or there is no larger table.
	case d.Len() < size*growAtWithChild && env.ChildRunning:
		// Wait: each page that the rehash wrote to would be copied.
	case float64(d.Len()) < float64(size)*growAtMaxMemory && size >= costlyTable && !env.mem.HasRoomFor(2*size*refSize):
		// Wait: the new table would pass maxmemory.
	case d.Len() < size+size/16 && !env.mem.Warm(2*size*refSize):
		// Wait a moment: the memory of a table of megabytes is got ready in steps.
	case size >= costlyTable && env.mem.Room(2*size*refSize) != nil:
		// Wait: the system has no memory for it.
	default:
		d.startRehash(d.Len() + 1)
	}
}

// shrinkIfSparse runs after each delete.
func (d Dict) shrinkIfSparse() {
	if size := d.ht[0].size(); d.Len()*shrinkBelow < size && size > minBuckets && !d.env.ChildRunning {
		d.startRehash(size / shrinkBy)
	}
}

// startRehash only allocates the new table, unless there is one already. Nothing moves yet.
func (d Dict) startRehash(buckets int) {
	if !d.Rehashing() {
		d.ht[1], d.rehashidx = d.env.newTable(buckets), 0
	}
}

// RehashStep is the share of a rehash that each operation pays.
func (d Dict) RehashStep() {
	if d.Rehashing() {
		d.moveBucket()
	}
}

// Rehash moves up to n buckets, and reports whether any are left. The cron
// calls it, so that a dict that nobody uses does not keep two tables for ever.
func (d Dict) Rehash(n int) (more bool) {
	d.shrinkIfSparse() // in case a child put it off
	for ; n > 0 && d.Rehashing(); n-- {
		d.moveBucket()
	}
	return d.Rehashing()
}

// moveBucket moves the next chain of ht[0] to ht[1], and ends the rehash if that
// was the last. It is one step of Redis's dictRehash.
func (d Dict) moveBucket() {
	if slices.Contains(d.env.walking, d.header) {
		return // or All would meet the moved entries twice
	}
	from, to := &d.ht[0], &d.ht[1]
	buckets := d.buckets(from)
	for visits := 0; from.used > 0 && visits < maxEmptyVisits; visits++ {
		i := int(d.rehashidx)
		d.rehashidx++
		d.prefetchChainsAfter(buckets, i)
		if buckets[i] == arena.Nil {
			continue
		}
		for e := range d.chain(buckets[i]) {
			d.push(to, d.env.hash(e.Key()), e) // to bucket i or i+from.size(), if the table is doubling
			from.used--
		}
		buckets[i] = arena.Nil
		break
	}
	if from.used == 0 {
		d.finishRehash()
	}
}

// finishRehash makes ht[1] the only table.
func (d Dict) finishRehash() {
	d.env.mem.Free(d.ht[0].buckets)
	d.ht[0], d.ht[1] = d.ht[1], table{}
	d.rehashidx, d.minRows = notRehashing, 0
	d.shrinkIfSparse() // deletes may have outrun the rehash
}
