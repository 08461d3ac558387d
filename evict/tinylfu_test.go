package evict

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c *cache) frequency(key int) int { return c.History(c.key(key).Access).Frequency }

func (c *cache) estimate(key int) int {
	return c.tiny.sketch.estimate(c.tiny.sketch.hash(0, c.name(idOf(key))))
}

// endEpoch creates a key over and over until the epoch ends, and returns how often.
func (c *cache) endEpoch(key int) (created int) {
	for epoch := c.tiny.sketch.epoch; c.tiny.sketch.epoch == epoch; created++ {
		c.Created(0, c.name(idOf(key)))
	}
	return created
}

const cat, stranger = 1, 2

func TestTinyLFUWorksAsDrawn(t *testing.T) {
	c := newCache(t, Policy{By: TinyLFU}, 5)
	both := func() [2]int { return [2]int{c.frequency(cat), c.estimate(cat)} }
	c.set(cat, never)
	assert.Equal(t, [2]int{1, 0}, both())
	c.use(cat, 2)
	assert.Equal(t, [2]int{3, 0}, both())
	require.True(t, c.Evict(c))
	assert.Equal(t, 3, c.estimate(cat))
	c.set(cat, never)
	assert.Equal(t, [2]int{4, 3}, both())
	c.endEpoch(stranger)
	assert.Equal(t, [2]int{2, 1}, both())
}

func TestEachEpochHalvesAFrequency(t *testing.T) {
	for _, clock := range []uint32{0, 1<<16 - 2*ticksPerEpoch, 1<<32 - 2*ticksPerEpoch} { // it wraps round, in the key or itself
		c := newCache(t, Policy{By: TinyLFU}, 5)
		c.tiny.clock = clock
		c.set(cat, never)
		c.use(cat, 100)
		for _, want := range []int{15, 8, 4, 2, 1, 1, 0, 0} { // rounded up
			assert.Equal(t, want, c.frequency(cat), "from tick %d", clock)
			c.endEpoch(stranger)
		}
		c.use(cat, 1)
		assert.Equal(t, 1, c.frequency(cat))
	}
}

func TestAnEpochIsSoManyNewKeysOrFewerRegrets(t *testing.T) {
	for held, newKeys := range map[int]int{0: 12 * 1024, 1024: 12 * 1024, 4096: 12 * 4096} {
		c := newCache(t, Policy{By: TinyLFU}, 5)
		c.FitSketch(held)
		for uses, want := range []int{newKeys, newKeys, newKeys, newKeys / regretWeight} {
			c.Removed(0, c.name(idOf(uses)), c.Restored(0, History{Unknown, uses}))
			assert.Equal(t, want, c.endEpoch(uses), "%d held, for a key that left after %d uses", held, uses)
		}
	}
}

func TestEachDatabaseHasItsOwnFrequencies(t *testing.T) {
	c := newCache(t, Policy{By: TinyLFU}, 5)
	name := []byte("cat")
	c.Removed(3, name, c.Restored(0, History{Unknown, 2}))
	for db := range 16 {
		want := 1
		if db == 3 {
			want = 3
		}
		assert.Equal(t, want, c.History(c.Created(db, name)).Frequency, "database %d", db)
	}
}

const capacity = 1024 // keys

// hitRatio makes so many requests, at random, for a range of keys.
func (c *cache) hitRatio(first, keys, requests int) float64 {
	hits := 0
	for range requests {
		if c.request(first+c.random.IntN(keys), capacity) {
			hits++
		}
		c.wait(10)
	}
	return float64(hits) / float64(requests)
}

func TestAScanDoesNotPushOutHotKeys(t *testing.T) {
	const hot = capacity / 2
	kept := func(by Order) (count int) {
		c := newCache(t, Policy{By: by}, 5)
		c.hitRatio(0, hot, 10*hot)
		for key := range 5 * capacity {
			c.request(hot+key, capacity)
			c.wait(10)
		}
		for key := range hot {
			if c.has(key) {
				count++
			}
		}
		return count
	}
	assert.Greater(t, kept(TinyLFU), hot*95/100)
	assert.Less(t, kept(LRU), hot*5/100)
}

// The old keys fill the cache at the highest frequency. Until they age, new ones only evict each other.
func TestTinyLFUAdaptsWhenTheHotSetMoves(t *testing.T) {
	const hot = capacity * 9 / 10
	c := newCache(t, Policy{By: TinyLFU}, 5)
	for move := range 3 {
		c.hitRatio(move*hot, hot, 20*hot)
		assert.Greater(t, c.hitRatio(move*hot, hot, 5*hot), 0.97, "after %d moves", move)
	}
}
