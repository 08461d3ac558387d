package dict

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
