package eviction

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/internal/workload"
)

func open(t *testing.T, name string, s setup) cache {
	t.Helper()
	i := slices.IndexFunc(contenders(), func(c contender) bool { return c.name == name })
	require.GreaterOrEqual(t, i, 0, name)
	c := contenders()[i].open(s)
	t.Cleanup(c.close)
	return c
}

// Each letter is a request. In the outcome, a dot is a hit and a letter a miss.
func TestTracesWorkedByHand(t *testing.T) {
	for _, c := range []struct {
		name              string
		size              int
		requests, outcome string
	}{
		{"exact LRU", 2, "abcabca", "abcabca"},
		{"optimum", 2, "abcabca", "abc..c."},
		{"noeviction", 2, "abcabca", "abc..c."},
		{"exact LRU", 2, "abacabcc", "ab.c.bc."},
		{"optimum", 2, "abacabcc", "ab.c..c."},
		{"LRU, 10 samples", 2, "abacabcc", "ab.c.bc."},
		{"volatile-ttl", 2, "abacabcc", "ab.cabc."},
		{"exact LRU", 3, "abcdabeabcde", "abcdabe..cde"},
		{"optimum", 3, "abcdabeabcde", "abcd..e...de"},
	} {
		var trace []uint32
		for _, key := range c.requests {
			trace = append(trace, uint32(key))
		}
		cache, outcome := open(t, c.name, setup{trace, c.size, 1}), []byte(c.requests)
		for i, key := range trace {
			if cache.request(key) {
				outcome[i] = '.'
			}
		}
		assert.Equal(t, c.outcome, string(outcome), "%s on %s", c.name, c.requests)
	}
}

func tinySetup(t *rapid.T) setup {
	return setup{
		trace: rapid.SliceOfN(rapid.Uint32Range(0, 5), 0, 14).Draw(t, "trace"),
		size:  rapid.IntRange(1, 4).Draw(t, "size"),
		rate:  1,
	}
}

// LRU has a key if it is among the last so many different keys.
func TestExactLRUAgainstItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := tinySetup(t)
		c := newLRUCache(s)
		for i, key := range s.trace {
			recent := map[uint32]bool{}
			for j := i - 1; j >= 0 && len(recent) < s.size; j-- {
				recent[s.trace[j]] = true
			}
			require.Equal(t, recent[key], c.request(key), "request %d", i)
		}
	})
}

// fewestMisses tries every choice of key to evict. held has a bit for each key.
func fewestMisses(trace []uint32, held uint, size int) int {
	if bits.OnesCount(held) > size {
		fewest := len(trace)
		for key := range bits.Len(held) {
			if held&(1<<key) != 0 {
				fewest = min(fewest, fewestMisses(trace, held&^(1<<key), size))
			}
		}
		return fewest
	}
	switch {
	case len(trace) == 0:
		return 0
	case held&(1<<trace[0]) != 0:
		return fewestMisses(trace[1:], held, size)
	}
	return 1 + fewestMisses(trace[1:], held|1<<trace[0], size)
}

func TestOptimumAgainstBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := tinySetup(t)
		require.Equal(t, fewestMisses(s.trace, 0, s.size), misses(newOptimalCache(s), s.trace))
	})
}

func TestOptimumIsNeverBeaten(t *testing.T) {
	for _, w := range workload.All() {
		for _, size := range []int{1, 20, 300} {
			s := setup{w.Trace(1000, 3000, 1), size, 5}
			fewest := misses(newOptimalCache(s), s.trace)
			for _, c := range contenders() {
				assert.GreaterOrEqual(t, misses(open(t, c.name, s), s.trace), fewest, "%s on %s, size %d", c.name, w, size)
			}
		}
	}
}

// tenth is a small copy of the default run, at a tenth of the keys.
func tenth(w workload.Workload) setup { return setup{w.Trace(10_000, 80_000, 1), 1000, 40} }

// The miss ratios at 5 and 10 samples are too close to tell apart, so this counts the requests whose
// outcome is not that under exact LRU.
func TestMoreSamplesComeNearerToExactLRU(t *testing.T) {
	s := tenth(workload.Skewed)
	s.rate = 1 // so that the clock is no source of error
	differences := func(name string) (count int) {
		sampled, exact := open(t, name, s), newLRUCache(s)
		for _, key := range s.trace {
			if sampled.request(key) != exact.request(key) {
				count++
			}
		}
		return count
	}
	assert.IsDecreasing(t, []int{differences("LRU, 1 sample"), differences("LRU, 5 samples"), differences("LRU, 10 samples")})
}

func TestTinyLFUWithstandsScans(t *testing.T) {
	s := tenth(workload.Scanning)
	tiny := misses(open(t, "allkeys-tinylfu", s), s.trace)
	assert.Less(t, tiny, misses(open(t, "allkeys-lru", s), s.trace))
	assert.Less(t, tiny, misses(open(t, "allkeys-lfu", s), s.trace))
}

func TestTinyLFUFollowsAShift(t *testing.T) {
	s := tenth(workload.Shifting)
	afterShift := func(name string) int {
		c, half := open(t, name, s), len(s.trace)/2
		misses(c, s.trace[:half])
		return misses(c, s.trace[half:])
	}
	assert.Less(t, afterShift("allkeys-tinylfu"), afterShift("allkeys-lfu"))
}

func TestRealCachesFillAndStayAtTheirSize(t *testing.T) {
	s := setup{workload.Skewed.Trace(1000, 3000, 1), 100, 1}
	for _, policy := range policies() {
		c := open(t, policy.name, s).(*realCache)
		misses(c, s.trace)
		assert.Equal(t, s.size, c.db.Len(), policy.name)
		assert.Zero(t, c.keyspace.Stats.Expired, policy.name)
		assert.Equal(t, policy.name, c.keyspace.Evictor.Policy().String())
	}
}
