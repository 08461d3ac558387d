package evict

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
)

// A sketchModel is a sketch beside the numbers that it must not fall short of.
type sketchModel struct {
	e    *Evictor
	s    *sketch
	want map[nameHash]int
}

func (m *sketchModel) Raise(t *rapid.T) {
	db, from, to := rapid.IntRange(0, 2).Draw(t, "db"), rapid.IntRange(0, 100).Draw(t, "from"), rapid.IntRange(0, 15).Draw(t, "to")
	for i := range rapid.IntRange(1, 40).Draw(t, "count") {
		h := m.s.hash(db, strconv.AppendInt(nil, int64(from+i), 10))
		m.s.raise(h, to)
		m.want[h] = max(m.want[h], min(to, maxEstimate))
	}
}

func (m *sketchModel) Grow(t *rapid.T) {
	for range rapid.IntRange(1, 5).Draw(t, "segments") {
		m.s.grow()
	}
}

func (m *sketchModel) Shrink(t *rapid.T) {
	for range rapid.IntRange(0, len(m.s.segments)-1).Draw(t, "segments") {
		m.s.shrink()
	}
}

func (m *sketchModel) NextEpoch(*rapid.T) {
	m.s.nextEpoch()
	for h := range m.want {
		m.want[h] /= 2
	}
}

func (m *sketchModel) Defrag(t *rapid.T) {
	// Holes first, and then a copy of each segment among them.
	var holes []arena.Ref
	for i := range m.s.segments {
		old := m.s.segments[i].blocks
		holes = append(holes, old, m.s.mem.Alloc(segmentSize), m.s.mem.Alloc(segmentSize), m.s.mem.Alloc(segmentSize))
		m.s.segments[i].blocks = m.s.mem.Clone(old)
	}
	for _, r := range holes {
		m.s.mem.Free(r)
	}
	if mover := m.s.mem.NewMover(0); mover != nil {
		for cursor := m.e.Defrag(mover, 0); cursor != 0; {
			cursor = m.e.Defrag(mover, cursor)
		}
		mover.Finish()
		require.Equal(t, mover.Allocations, mover.Shown)
		require.Positive(t, mover.Moved)
	}
}

// Estimate is an action, and not the check after each, since it settles what was left for later.
func (m *sketchModel) Estimate(t *rapid.T) {
	for h, want := range m.want {
		if got := m.s.estimate(h); got < want {
			t.Fatalf("%#x has the estimate %d, which is below %d", h, got, want)
		}
	}
}

func (m *sketchModel) Check(t *rapid.T) { require.Equal(t, m.s.mem.Used(), m.e.SketchSize()) }

func TestSketchNeverUnderestimates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := newCache(t, Policy{By: TinyLFU}, 5).Evictor
		m := &sketchModel{e, &e.tiny.sketch, map[nameHash]int{}}
		t.Repeat(rapid.StateMachineActions(m))
		m.Estimate(t)
		m.s.nextEpoch()
		m.s.nextEpoch()
		for h := range m.want {
			require.Zero(t, m.s.estimate(h), "two halvings leave nothing")
		}
	})
}

func TestSketchSeldomOverestimates(t *testing.T) {
	const names = 4000
	c := newCache(t, Policy{By: TinyLFU}, 5)
	for c.SketchSize() < 4*segmentSize { // 16 counters for each name
		c.tiny.sketch.grow()
	}
	for key := range names {
		c.Removed(0, c.name(idOf(key)), c.Restored(0, History{Unknown, 1}))
	}
	wrong := 0
	for key := range names {
		wrong += c.estimate(names + key)
	}
	assert.Less(t, wrong, names/100, "about one in 300 is to be expected")
}

func TestNoCounterEscapesAHalving(t *testing.T) {
	for key := range 16 { // some go to the new segment
		c := newCache(t, Policy{By: TinyLFU}, 5)
		c.Removed(0, c.name(idOf(key)), c.Restored(0, History{Unknown, 3}))
		c.tiny.sketch.nextEpoch()
		c.tiny.sketch.grow()
		assert.Equal(t, 1, c.estimate(key))
	}
}

func TestSegmentsArePickedAsDrawn(t *testing.T) {
	for segments, want := range map[int][]int{1: {0, 0}, 4: {0, 1, 2, 3, 0}, 6: {0, 1, 2, 3, 4, 5, 2, 3, 0}} {
		s := sketch{segments: make([]segment, segments)}
		for hash, segment := range want {
			assert.Equal(t, segment, s.segmentOf(nameHash(hash)<<32), "hash %d of %d segments", hash, segments)
		}
	}
}

func TestSketchTakesAHundredthOfTheMemoryWithinBounds(t *testing.T) {
	c := newCache(t, Policy{By: TinyLFU}, 5)
	mem := c.tiny.sketch.mem
	for _, row := range []struct{ keys, otherBytes, want int }{
		{0, 0, 0},
		{20_000, 1 << 20, 5 * 20_000},
		{20_000, 20 << 20, 20 << 20 / 99},
		{20_000, 64 << 20, 16 * 20_000},
		{5000, 64 << 20, 16 * 5000},
		{5000, 0, 5 * 5000},
		{0, 64 << 20, 0},
	} {
		other, before := mem.Alloc(row.otherBytes), c.SketchSize()
		for size := before; c.FitSketch(row.keys); size = c.SketchSize() {
			require.InDelta(t, size, c.SketchSize(), segmentSize, "a step is one segment")
			require.NotEqual(t, size, c.SketchSize())
		}
		most := row.want + segmentSize
		if c.SketchSize() < before { // it shrinks late, so as not to shrink and grow by turns
			most += row.want / 4
		}
		assert.GreaterOrEqual(t, c.SketchSize(), max(row.want, segmentSize), "%+v", row)
		assert.LessOrEqual(t, c.SketchSize(), most, "%+v", row)
		mem.Free(other)
	}
}

func TestOnlyTinyLFUHasASketch(t *testing.T) {
	for _, policy := range Policies() {
		c := newCache(t, Policy{By: TinyLFU}, 5)
		c.FitSketch(10_000)
		c.set(cat, never)
		c.Remove(idOf(cat))
		c.Configure(Settings{Policy: policy, Samples: 1})
		want := 2 // the frequency of a key that is remembered
		if policy.By != TinyLFU {
			want = 1
			assert.False(t, c.FitSketch(10_000), policy)
			assert.Zero(t, c.SketchSize(), policy)
			assert.Zero(t, c.tiny.sketch.mem.Used(), policy)
		}
		c.Configure(Settings{Policy: Policy{By: TinyLFU}, Samples: 1})
		c.set(cat, never)
		assert.Equal(t, want, c.frequency(cat), policy)
	}
}
