package evict

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
)

const (
	second = 1000 // milliseconds
	minute = 60 * second
	start  = 1000 * minute // the time at which tests start

	never = -1 // as a deadline
)

// A cache is an Evictor with numbered keys to choose from, which it samples at random.
type cache struct {
	*Evictor
	keys    []Key
	places  map[ID]int // in keys
	evicted int        // the last that was
	digits  []byte
}

func newCache(t interface{ Cleanup(func()) }, policy Policy, samples int) *cache {
	mem := arena.New()
	t.Cleanup(mem.Close)
	c := &cache{Evictor: New(mem, rand.New(rand.NewPCG(1, 2))), places: map[ID]int{}}
	c.Configure(Settings{Policy: policy, Samples: samples, LFUDecayTime: 1})
	c.setNow(start)
	return c
}

func idOf(key int) ID { return ID{Spot: uint64(key)} }

func (c *cache) name(id ID) []byte {
	c.digits = strconv.AppendUint(c.digits[:0], id.Spot, 10)
	return c.digits
}

func (c *cache) setNow(now int64) { c.SetClocks(now, now) }

func (c *cache) wait(ms int) { c.setNow(c.now + int64(ms)) }

func (c *cache) has(key int) bool {
	_, found := c.places[idOf(key)]
	return found
}

func (c *cache) key(key int) *Key { return &c.keys[c.places[idOf(key)]] }

func (c *cache) set(key int, deadline int64) {
	id := idOf(key)
	c.places[id], c.keys = len(c.keys), append(c.keys, Key{id, c.Created(0, c.name(id)), deadline})
}

func (c *cache) use(key, times int) {
	for k := c.key(key); times > 0; times-- {
		k.Access = c.Used(k.Access)
	}
}

// request uses a key, or else makes room for it and sets it.
func (c *cache) request(key, capacity int) (hit bool) {
	if c.has(key) {
		c.use(key, 1)
		return true
	}
	if len(c.keys) == capacity {
		c.Evict(c)
	}
	c.set(key, never)
	c.FitSketch(len(c.keys))
	return false
}

// evictAll returns the keys in the order in which they go.
func (c *cache) evictAll() (order []int) {
	for c.Evict(c) {
		order = append(order, c.evicted)
	}
	return order
}

func (c *cache) Sample(to []Key, n int) []Key {
	if n >= len(c.keys) {
		return append(to, c.keys...)
	}
	for range n {
		to = append(to, c.keys[c.random.IntN(len(c.keys))])
	}
	return to
}

func (c *cache) Find(id ID) (Key, bool) {
	if place, found := c.places[id]; found {
		return c.keys[place], true
	}
	return Key{}, false
}

func (c *cache) Remove(id ID) {
	place, last := c.places[id], c.keys[len(c.keys)-1]
	c.Removed(0, c.name(id), c.keys[place].Access)
	c.keys[place], c.places[last.ID] = last, place
	c.keys, c.evicted = c.keys[:len(c.keys)-1], int(id.Spot)
	delete(c.places, id)
}

func (c *cache) Expect(ID) {}

// evicting are the policies that let keys go.
func evicting() []Policy {
	return slices.DeleteFunc(Policies(), func(p Policy) bool { return p.By == Nothing })
}

func TestEachPolicyPicksWhatItSays(t *testing.T) {
	want := map[Order][]int{LRU: {0, 1, 2, 3}, LRM: {0, 1, 2, 3}, LFU: {2, 0, 3, 1}, TinyLFU: {2, 0, 3, 1}, TTL: {3, 2, 0, 1}}
	for _, policy := range Policies() {
		c := newCache(t, policy, 5)
		for key, k := range []struct{ uses, minutesToLive int64 }{{2, 30}, {9, 40}, {1, 20}, {5, 10}} {
			c.set(key, start+k.minutesToLive*minute)
			c.use(key, int(k.uses))
			c.wait(second)
		}
		if policy.By == Random {
			assert.ElementsMatch(t, []int{0, 1, 2, 3}, c.evictAll(), policy)
		} else {
			assert.Equal(t, want[policy.By], c.evictAll(), policy)
		}
	}
}

func TestRandomFavoursNoKey(t *testing.T) {
	const keys, rounds = 8, 8000
	c := newCache(t, Policy{By: Random}, 5)
	set := func(key int) { // each is as old, and as near its end, every time
		c.set(key, start+int64(1+key)*minute)
		c.key(key).Access -= Access(key)
	}
	for key := range keys {
		set(key)
	}
	var counts [keys]int
	for range rounds {
		require.True(t, c.Evict(c))
		counts[c.evicted]++
		set(c.evicted)
	}
	assert.InEpsilon(t, rounds/keys, slices.Min(counts[:]), 0.15)
	assert.InEpsilon(t, rounds/keys, slices.Max(counts[:]), 0.15)
}

func TestOfEqualCountsTheIdlestGoesFirst(t *testing.T) {
	for _, by := range []Order{LFU, TinyLFU} {
		c := newCache(t, Policy{By: by}, 5)
		c.Configure(Settings{Policy: c.Policy(), Samples: 5}) // with no decay
		for key := range 3 {
			c.set(key, never)
		}
		for _, key := range []int{2, 0, 1} {
			c.use(key, 1)
			c.wait(minute)
			c.tiny.clock++
		}
		assert.Equal(t, []int{2, 0, 1}, c.evictAll(), by)
	}
}

func TestAnExpiredKeyGoesFirst(t *testing.T) {
	for _, policy := range evicting() {
		c := newCache(t, policy, 5)
		c.set(0, start+2*second) // it lives to the end of that millisecond
		c.wait(second)
		c.set(1, start+2*second-1)
		c.use(1, 10)
		c.wait(second)
		assert.Equal(t, []int{1, 0}, c.evictAll(), policy)
	}
}

// withPool returns a cache in which key 0 has been evicted, and 1, 2 and 3 wait in that order.
func withPool(t *testing.T, policy Policy) *cache {
	c := newCache(t, policy, 5)
	for key := range 4 {
		c.set(key, start+int64(1+key)*minute)
		c.use(key, key)
		c.wait(second)
	}
	require.True(t, c.Evict(c))
	require.Equal(t, 0, c.evicted)
	require.Equal(t, idOf(1), c.Pool()[0].ID)
	return c
}

func TestACandidateThatWasUsedOrDeletedIsPassedOver(t *testing.T) {
	for _, policy := range evicting() {
		if policy.By == Random {
			continue
		}
		c := withPool(t, policy)
		c.use(1, 10)
		c.key(1).Deadline += 10 * minute
		assert.Equal(t, []int{2, 3, 1}, c.evictAll(), policy)

		c = withPool(t, policy)
		c.Remove(idOf(1))
		assert.Equal(t, []int{2, 3}, c.evictAll(), policy)
	}
}

func TestAfterAPauseEvictLooksAgainFirst(t *testing.T) {
	c := withPool(t, Policy{Volatile: true, By: TTL})
	c.set(4, c.now+second)
	c.wait(1)
	assert.Equal(t, []int{4, 1, 2, 3}, c.evictAll())
}

func TestWithNoKeysToChooseFromNoneGoes(t *testing.T) {
	for _, policy := range Policies() {
		c := newCache(t, policy, 5)
		assert.False(t, c.Evict(c), policy)
	}

	c := withPool(t, Policy{Volatile: true, By: TTL})
	for key := 1; key < 4; key++ {
		c.Remove(idOf(key)) // as when a key loses its deadline
	}
	assert.False(t, c.Evict(c), "whatever the pool remembers")
}

func TestOnlyANewPolicyEmptiesThePool(t *testing.T) {
	c := withPool(t, Policy{By: LRU})
	c.Configure(Settings{Policy: Policy{By: LRU}, Samples: 10})
	assert.NotEmpty(t, c.Pool())
	c.Configure(Settings{Policy: Policy{Volatile: true, By: LRU}, Samples: 10})
	assert.Empty(t, c.Pool())
	assert.Equal(t, []int{1, 2, 3}, c.evictAll())
}

// A cache is filled in order, and then gets half as many keys again. Exact LRU would evict just
// the older half. The figures are how much of that half goes.
func TestMoreSamplesComeNearerToExactLRU(t *testing.T) {
	const keys = 4000
	for samples, want := range map[int]float64{1: 0.42, 5: 0.86, 10: 0.93} {
		c := newCache(t, Policy{By: LRU}, samples)
		for key := range keys + keys/2 {
			c.request(key, keys)
			if key%10 == 0 {
				c.wait(second)
			}
		}
		agreed := 0
		for key := range keys / 2 {
			if !c.has(key) {
				agreed++
			}
		}
		assert.InDelta(t, want, float64(agreed)/(keys/2), 0.03, "%d samples", samples)
	}
}

func TestEvictDoesNotAllocate(t *testing.T) {
	for _, policy := range evicting() {
		c := newCache(t, policy, 5)
		for key := range 300 {
			c.set(key, start+minute)
		}
		assert.Zero(t, testing.AllocsPerRun(199, func() { // and one run to warm up
			c.Evict(c)
			c.wait(1)
		}), policy)
		assert.Len(t, c.keys, 100, policy)
	}
}

func TestParsePolicy(t *testing.T) {
	var names []string
	for _, policy := range Policies() {
		names = append(names, policy.String())
		for _, name := range []string{policy.String(), strings.ToUpper(policy.String())} {
			got, ok := ParsePolicy(name)
			assert.True(t, ok, name)
			assert.Equal(t, policy, got)
		}
		assert.Equal(t, strings.HasSuffix(policy.String(), "lfu"), policy.Counts(), policy)
	}
	assert.Equal(t, "volatile-lru volatile-lfu volatile-random volatile-ttl allkeys-lru allkeys-lfu allkeys-random noeviction "+
		"allkeys-tinylfu volatile-lrm allkeys-lrm", strings.Join(names, " "))

	for _, name := range []string{"", "lru", "allkeys-", "allkeys-ttl", "volatile-tinylfu", "allkeys-noeviction", "allkeys-lru "} {
		_, ok := ParsePolicy(name)
		assert.False(t, ok, name)
	}
}
