package evict

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func newLFU(seed uint64, logFactor, decayTime int) *Evictor {
	e := New(nil, rand.New(rand.NewPCG(seed, 0)))
	e.Configure(Settings{Policy: Policy{By: LFU}, LFULogFactor: logFactor, LFUDecayTime: decayTime})
	return e
}

// Each cell of the table beside lfu-log-factor is one run, whose first hit made the key. We allow
// the median of ours to differ by 2, or by 6% if that is more: a single run varies by about that.
func TestCounterGrowsAsRedisConfSays(t *testing.T) {
	const runs = 7
	hits := [...]int{100, 1000, 100_000, 1_000_000, 10_000_000}
	for factor, row := range map[int][len(hits)]int{
		0:   {104, 255, 255, 255, 255},
		1:   {18, 49, 255, 255, 255},
		10:  {10, 18, 142, 255, 255},
		100: {8, 11, 49, 143, 255},
	} {
		var counters [len(hits)][runs]int
		for run := range runs {
			e := newLFU(uint64(run), factor, 1)
			counter, done := e.Created(0, nil).count(), 1
			for column, goal := range hits {
				for ; done < goal && counter < maxCounter; done++ {
					counter = e.increment(counter)
				}
				counters[column][run] = counter
			}
		}
		for column, want := range row {
			tolerance := max(2, 0.06*float64(want))
			if factor == 0 || want == maxCounter { // chance has no part in these
				tolerance = 0
			}
			slices.Sort(counters[column][:])
			assert.InDelta(t, want, counters[column][runs/2], tolerance, "factor %d, %d hits", factor, hits[column])
		}
	}
}

func TestTheOddsOfARiseAreAsListed(t *testing.T) {
	const rises = 400 // so the mean has a standard error of 5%
	e := newLFU(1, 10, 1)
	for counter, want := range map[int]int{0: 1, 5: 1, 6: 11, 7: 21, 8: 31, 254: 2491} {
		assert.InEpsilon(t, want, meanUses(e, counter, counter+1, rises), 0.15, "from %d", counter)
	}
	assert.InEpsilon(t, 100, meanUses(e, initialCounter, 10, rises), 0.15)
	assert.InEpsilon(t, 300_000, meanUses(e, initialCounter, 255, 5), 0.15)
}

// meanUses is how many uses it takes to raise a counter from one figure to another.
func meanUses(e *Evictor, from, to, runs int) float64 {
	uses := 0
	for range runs {
		for counter := from; counter < to; uses++ {
			counter = e.increment(counter)
		}
	}
	return float64(uses) / float64(runs)
}

func TestCounterStopsAtItsHighest(t *testing.T) {
	e := newLFU(1, 0, 1)
	assert.Equal(t, packAccess(0, 255), e.Used(packAccess(0, 255)))
}

func TestCounterDecaysWhileAKeyIsIdle(t *testing.T) {
	for _, c := range []struct{ decayTime, idleMinutes, want int }{
		{1, 0, 20}, {1, 1, 19}, {1, 19, 1}, {1, 20, 0}, {1, 5000, 0},
		{10, 9, 20}, {10, 10, 19}, {10, 39, 17},
		{0, 5000, 20},
	} {
		e := newLFU(1, 0, c.decayTime)
		e.SetClocks(start, start)
		a := e.Restored(0, History{Unknown, 20})
		later := start + int64(c.idleMinutes)*minute
		e.SetClocks(later, later)
		assert.Equal(t, c.want, e.History(a).Frequency, "%+v", c)
		assert.Equal(t, c.want+1, e.History(e.Used(a)).Frequency, "%+v: a use counts from there", c)
	}
}
