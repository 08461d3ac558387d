package dict

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
)

func TestGrowsAtItsLoadFactor(t *testing.T) {
	for _, c := range []struct {
		child         bool
		entries, size int
	}{{false, 64, 128}, {true, 5 * 64, 512}} {
		d := filled(t, 40)
		d.env.ChildRunning = c.child
		addRange(d, 40, c.entries)
		require.Equal(t, [2]int{64, 0}, d.Shape().Buckets)
		d.Add(key(c.entries), 0)
		require.Equal(t, Shape{Buckets: [2]int{64, c.size}, Used: [2]int{c.entries, 1}}, d.Shape())
	}
}

func TestALargeTableGrowsLateIfTheNextWouldNotFitInTheLimit(t *testing.T) {
	for _, c := range []struct {
		size, shortBy int // buckets, and bytes
		loadFactor    float64
	}{{costlyTable, 0, 1}, {costlyTable, 1, 1.618}, {costlyTable / 2, 1, 1}} {
		d := filled(t, c.size)
		for !d.Rehashing() {
			e := NewEntry(d.env.mem, key(d.Len()), 0)
			d.env.mem.Limit = d.env.mem.Used() + 2*c.size*refSize - c.shortBy
			d.Link(e)
		}
		require.Equal(t, [2]int{c.size, 2 * c.size}, d.Shape().Buckets)
		require.InDelta(t, c.loadFactor*float64(c.size), d.Shape().Used[0], 1, "%+v", c)
	}
}

func TestShrinksBelowATenth(t *testing.T) {
	d := filled(t, 1024)
	deleteRange(d, 103, 1024)
	require.Equal(t, [2]int{1024, 0}, d.Shape().Buckets)
	d.Delete(key(102))
	require.Equal(t, [2]int{1024, 128}, d.Shape().Buckets)
	deleteRange(d, 0, 102)
	settle(d)
	require.Equal(t, [2]int{minBuckets, 0}, d.Shape().Buckets)
}

// emptiedUnderAChild returns 4096 buckets that hold a few keys.
func emptiedUnderAChild(t *testing.T, keys int) Dict {
	d := filled(t, 4096)
	d.env.ChildRunning = true
	deleteRange(d, keys, 4096)
	require.Equal(t, [2]int{4096, 0}, d.Shape().Buckets)
	return d
}

func TestInsertsDuringAShrinkDoNotCrowdTheNewTable(t *testing.T) {
	d := emptiedUnderAChild(t, 4)
	d.env.ChildRunning = false
	d.Rehash(0)
	require.Equal(t, [2]int{4096, 512}, d.Shape().Buckets)
	for i := 4; d.Rehashing(); i++ {
		require.LessOrEqual(t, d.Shape().Used[1], 512)
		d.Add(key(i), 0)
	}
}

func TestEachOperationMovesOneBucket(t *testing.T) {
	for name, operation := range map[string]func(Dict){
		"find":   func(d Dict) { d.Find(key(1)) },
		"add":    func(d Dict) { d.Add(key(1), 0) },
		"delete": func(d Dict) { d.Delete(key(-1)) },
	} {
		growing, shrinking := filled(t, 256), filled(t, 1024)
		growing.Add(key(256), 0)
		deleteRange(shrinking, 102, 1024)
		for _, d := range []Dict{growing, shrinking} {
			require.True(t, d.Rehashing())
			for d.Rehashing() {
				from := int(d.rehashidx)
				ahead := d.buckets(&d.ht[0])[from:d.ht[0].size()]
				empty := slices.IndexFunc(ahead, func(r arena.Ref) bool { return r != arena.Nil })
				if operation(d); d.Rehashing() {
					require.Equal(t, from+min(empty+1, maxEmptyVisits), int(d.rehashidx), name)
				}
			}
		}
	}
}

func TestScanOrderIsAsDrawn(t *testing.T) {
	for size, want := range map[int][]uint32{4: {2, 1, 3, 0}, 8: {4, 2, 6, 1, 5, 3, 7, 0}} {
		d, cursor := filled(t, size), uint32(0)
		for _, next := range want {
			cursor = d.Scan(cursor, func(Entry) {})
			require.Equal(t, next, cursor)
		}
	}

	d, seen := filled(t, 0), ""
	addAt(d, "A", 0b001)
	require.EqualValues(t, 0b11, d.Scan(0b101, func(e Entry) { seen += string(e.Key()[:1]) }))
	require.Equal(t, "A", seen, "after a halving, 101 goes on at 01")
}

func TestScanOfAnUnchangedDictRepeatsNothing(t *testing.T) {
	d := filled(t, 256)
	for d.Add(key(256), 0); d.Rehash(20); {
		var seen []arena.Ref
		visit := func(e Entry) { seen = append(seen, e.Ref()) }
		for cursor := d.Scan(0, visit); cursor != 0; {
			cursor = d.Scan(cursor, visit)
		}
		require.Len(t, seen, 257)
		slices.Sort(seen)
		require.Len(t, slices.Compact(seen), 257)
	}
}

func TestScanMissesNothingAcrossResizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stayers := rapid.IntRange(1, 40).Draw(t, "stayers")
		sizes := rapid.SampledFrom([]int{stayers, 2 * stayers, 5 * stayers, 20 * stayers})
		d, seen := filled(t, sizes.Draw(t, "size")), map[string]bool{}
		visit := func(e Entry) { seen[string(e.Key())] = true }
		changes := 0
		for cursor := d.Scan(0, visit); cursor != 0; cursor = d.Scan(cursor, visit) {
			if changes < 8 && rapid.IntRange(0, d.ht[0].size()/8).Draw(t, "quiet") == 0 {
				size := sizes.Draw(t, "size")
				addRange(d, d.Len(), size)
				deleteRange(d, size, d.Len())
				changes++
			}
			d.Rehash(rapid.IntRange(0, 3).Draw(t, "buckets"))
		}
		for i := range stayers {
			require.True(t, seen[string(key(i))], "missed %d", i)
		}
	})
}
