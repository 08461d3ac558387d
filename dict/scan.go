package dict

import (
	"math"
	"math/bits"
)

// Scan shows visit the entries of one bucket, and returns the cursor for the
// next call. A scan starts at cursor 0 and is over when 0 comes back. visit
// must not change the dict, but between calls anything may.
//
// The promise: an entry that is there from the start to the end is visited at
// least once, however the table is resized meanwhile, and the dict remembers
// nothing about the scan. The price: an entry may be visited twice.
//
// The trick is to count with the cursor's bits reversed. In a table of four
// buckets the order is 0, 2, 1, 3. When it doubles, bucket b splits into b and
// b+4, and in reversed order those two are neighbours:
//
//	4 buckets:   00        10        01        11
//	8 buckets:  000 100   010 110   001 101   011 111
//
// A scan that has done 00 and 10 goes on at 001 in the larger table, and all
// that lies to the left of that is just what it has seen. If the table halves
// instead, a scan at 101 goes on at 01, and sees the entries of 001 again.
//
// During a rehash an entry may be in either table, so one call covers a bucket
// of the smaller table and all the buckets that it splits into in the larger.
func (d Dict) Scan(cursor uint32, visit func(Entry)) uint32 {
	if !d.Rehashing() {
		for e := range d.chain(*d.bucket(&d.ht[0], cursor)) {
			visit(e)
		}
		return nextCursor(cursor, d.ht[0].sizemask)
	}

	small, large := &d.ht[0], &d.ht[1]
	if small.size() > large.size() {
		small, large = large, small
	}
	for e := range d.chain(*d.bucket(small, cursor)) {
		visit(e)
	}
	extraBits := large.sizemask &^ small.sizemask // tell apart the buckets that one splits into
	for {
		for e := range d.chain(*d.bucket(large, cursor)) {
			visit(e)
		}
		if cursor = nextCursor(cursor, large.sizemask); cursor&extraBits == 0 {
			return cursor
		}
	}
}

// nextCursor adds one to the cursor as read from right to left. With 8 buckets, after 110:
//
//	set the bits above the mask   1…1 110
//	reverse                       011 1…1
//	add one                       100 0…0    the carry runs through the bits that were set
//	reverse                       0…0 001
func nextCursor(cursor, sizemask uint32) uint32 {
	return bits.Reverse32(bits.Reverse32(cursor|^sizemask) + 1)
}

// ScanSome calls Scan until it has visited about count entries. In a sparse table
// it gives up sooner, so that it is always short.
func (d Dict) ScanSome(cursor uint32, count int, visit func(Entry)) uint32 {
	for calls, prefetched, limit := 0, 0, min(count, math.MaxInt32)*maxEmptyVisits; calls < limit && count > 0; calls++ {
		if calls == prefetched {
			prefetched += d.prefetchScan(cursor, count)
		}
		if cursor = d.Scan(cursor, func(e Entry) { visit(e); count-- }); cursor == 0 {
			break
		}
	}
	return cursor
}
