package evict

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

const day = 24 * 60 * minute

func TestAccessIsAsDrawn(t *testing.T) {
	c := newCache(t, Policy{By: LFU}, 5)
	c.setNow(300*minute + 59*second)
	assert.Equal(t, Access(0x012C07), c.Used(c.Used(c.Created(0, nil))))

	c = newCache(t, Policy{By: TinyLFU}, 5)
	c.tiny.clock = 0x1_012C
	assert.Equal(t, Access(0x012C00|2*quartersPerUse), c.Used(c.Created(0, nil)))

	for _, by := range []Order{Nothing, Random, TTL, LRU, LRM} {
		c = newCache(t, Policy{By: by}, 5)
		c.setNow(0x7_0A0B0C*second + 999)
		assert.Equal(t, Access(0x0A0B0C), c.Created(0, nil), by)
		assert.Equal(t, Access(0x0A0B0C), c.Used(1), by)
		assert.Equal(t, 0x0A0B0C, c.LRUClock(), by)
	}
}

// Within and past the limit: OBJECT IDLETIME
// Within and past the limit: The idle time by which an LFU counter decays
func TestTheClocksWrapRound(t *testing.T) {
	for by, clock := range map[Order]struct{ tick, period, days int64 }{
		LRU: {second, 1 << 24 * second, 194},
		LFU: {minute, 1 << 16 * minute, 45},
	} {
		assert.Equal(t, clock.days, clock.period/day)
		c := newCache(t, Policy{By: by}, 5)
		c.setNow(clock.period - 2*clock.tick)
		for key := range 4 { // two on each side of the wrap
			c.set(key, never)
			c.wait(int(clock.tick))
		}
		want := map[Order]History{LRU: {4, Unknown}, LFU: {Unknown, initialCounter - 4}}[by]
		assert.Equal(t, want, c.History(c.key(0).Access))
		c.wait(int(clock.period))
		assert.Equal(t, want, c.History(c.key(0).Access), "a whole turn leaves no trace")
		assert.Equal(t, []int{0, 1, 2, 3}, c.evictAll(), by)
	}
}

func TestHistoryCarriesOverToAnotherClock(t *testing.T) {
	for _, policy := range Policies() {
		from, to := newCache(t, policy, 5), newCache(t, policy, 5)
		from.set(0, never)
		from.use(0, 6)
		from.wait(2*minute + 5*second)
		want, known := map[Order]History{LRU: {125, Unknown}, LRM: {125, Unknown}, LFU: {Unknown, 9}, TinyLFU: {Unknown, 7}}[policy.By]
		if !known {
			want = NoHistory()
		}
		assert.Equal(t, want, from.History(from.key(0).Access), policy)

		to.setNow(3 * second) // so the last use was before this clock's 0
		to.tiny.clock = 5*ticksPerEpoch + 1
		assert.Equal(t, want, to.History(to.Restored(to.Created(0, nil), want)), policy)
	}
}

func TestRestoredTakesWhatThePolicyCanUse(t *testing.T) {
	const before Access = 0x123456
	for _, policy := range Policies() {
		c := newCache(t, policy, 5)
		assert.Equal(t, before, c.Restored(before, NoHistory()), policy)
		most := c.Restored(before, History{math.MaxInt, 255})
		least := c.Restored(before, History{0, 0})
		if policy.Counts() {
			assert.Equal(t, before, c.Restored(before, History{9, Unknown}), policy)
			assert.Equal(t, map[Order]int{LFU: 255, TinyLFU: 15}[policy.By], c.History(most).Frequency, policy)
			assert.Zero(t, c.History(least).Frequency, policy)
		} else {
			assert.Equal(t, before, c.Restored(before, History{Unknown, 9}), policy)
			assert.Equal(t, 1<<24-1, c.IdleSeconds(most), "%v: as idle as can be, and not wrapped round", policy)
			assert.Zero(t, c.IdleSeconds(least), policy)
		}
	}
}
