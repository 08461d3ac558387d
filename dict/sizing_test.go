package dict

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
)

func TestNewForNeedsNoRehash(t *testing.T) {
	env := filled(t, 0).env
	for entries, buckets := range map[int]int{0: 4, 4: 4, 5: 8, 128: 128, 129: 256, 1000: 1024} {
		d := env.At(env.NewFor(entries))
		addRange(d, 0, entries)
		assert.Equal(t, Shape{Buckets: [2]int{buckets}, Used: [2]int{entries}, RehashIdx: -1}, d.Shape())
		assert.NoError(t, d.Check())
	}
}

func TestScanSomeVisitsAboutCount(t *testing.T) {
	for _, count := range []int{1, 10, 333, math.MaxInt} {
		d := filled(t, 1024)
		addRange(d, 1024, 1100)
		require.True(t, d.Rehashing())
		seen, visits := map[string]bool{}, 0
		for cursor, more := uint32(0), true; more; more = cursor != 0 {
			before := visits
			cursor = d.ScanSome(cursor, count, func(e Entry) { seen[string(e.Key())] = true; visits++ })
			require.Less(t, visits-before-count, 16, "no more than one bucket too many")
			if cursor != 0 && count > 1 {
				require.GreaterOrEqual(t, visits-before, count)
			}
		}
		assert.Len(t, seen, 1100)
		assert.Equal(t, 1100, visits)
	}
}

func TestScanSomeGivesUpInASparseTable(t *testing.T) {
	env := filled(t, 0).env
	d, want := env.At(env.NewFor(4096)), uint32(0)
	for range 3 * maxEmptyVisits {
		want = d.Scan(want, nil)
	}
	assert.Equal(t, want, d.ScanSome(0, 3, nil))
}

func TestALargeTableComesALittleLate(t *testing.T) {
	const size = 1 << 19
	for _, otherIsWarming := range []bool{false, true} {
		env := filled(t, 0).env
		if otherIsWarming {
			require.False(t, env.mem.Warm(64<<20))
		}
		d := env.At(env.NewFor(size))
		addRange(d, 0, size+1)
		require.False(t, d.Rehashing())
		for !d.Rehashing() {
			addRange(d, d.Len(), d.Len()+1)
		}
		assert.InDelta(t, map[bool]int{false: size + size/64, true: size + size/16}[otherIsWarming], d.Len(), 2)
	}
}

func TestFindEachAgreesWithFind(t *testing.T) {
	d := filled(t, 1024)
	addRange(d, 1024, 1030)
	var keys [][]byte
	for e := range d.All() {
		keys = append(keys, bytes.Clone(e.Key()), append(bytes.Clone(e.Key()), '!'))
	}
	require.True(t, d.Rehashing(), "at first")
	for batch := range slices.Chunk(keys, MaxBatch) {
		found := make([]arena.Ref, len(batch))
		d.FindEach(batch, found)
		for i, key := range batch {
			want, _ := d.Peek(key)
			require.Equal(t, want.Ref(), found[i], "%s", key)
		}
	}
}
