package bloom

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
)

// newFilter returns a filter whose arena must be empty at the end.
func newFilter(t *testing.T, s Settings) Filter {
	mem := arena.New()
	ref, err := New(mem, s, nil)
	require.NoError(t, err)
	f := At(mem, &ref)
	t.Cleanup(func() {
		defer mem.Close()
		f.Free()
		assert.Zero(t, mem.Used(), "bytes leaked")
	})
	return f
}

// item makes items as alike as real ones are. Those from a billion up are never added.
func item(n int) []byte { return strconv.AppendInt([]byte("user:"), int64(n), 10) }

const strangers = 1_000_000_000

// fill adds items until the filter has so many, and returns how many it was offered.
func fill(t *testing.T, f Filter, items int) (offered int) {
	for have := f.Len(); have < items; offered++ {
		added, err := f.Add(item(offered), nil)
		if err != nil {
			t.Fatal(err)
		}
		if added {
			have++
		}
	}
	return offered
}

// expectedRate is the error rate that follows from the bits that are set, if the hash is a good one.
func expectedRate(f Filter) float64 {
	logClear := 0.0
	for i := range f.Layers() {
		l, passes := f.Layer(i), 1.0
		for slice := range slices.Chunk(l.Bits, len(l.Bits)/l.Slices) {
			set := 0
			for _, b := range slice {
				set += bits.OnesCount8(b)
			}
			passes *= float64(set) / float64(8*len(slice))
		}
		logClear += math.Log1p(-passes)
	}
	return -math.Expm1(logClear)
}

// With -v this prints the table in the guide.
func TestTheErrorRateStaysUnderWhatWasAsked(t *testing.T) {
	const probes = 300_000
	for _, c := range []struct {
		Settings
		items int // fill the last layer, which is when the rate is highest
	}{
		{Settings{0.01, 100_000, 0}, 100_000},
		{Settings{0.001, 100_000, 0}, 100_000},
		{Settings{0.01, 100_000, 2}, 100_000},
		{Settings{0.01, 100, 2}, 102_300},
		{Settings{0.001, 100, 2}, 102_300},
		{Settings{0.01, 1000, 1}, 30_000},
		{Settings{0.25, 1, 4}, 21_845},
	} {
		f := newFilter(t, c.Settings)
		for n := range fill(t, f, c.items) {
			if !f.Has(item(n)) {
				t.Fatalf("%v denies %s", c, item(n))
			}
		}
		require.Equal(t, f.Capacity(), f.Len())
		wrong := 0
		for n := range probes {
			if f.Has(item(strangers + n)) {
				wrong++
			}
		}
		t.Logf("| %g%% | %d | %d | %d | %d | %.1f | %.3f%% |",
			100*c.ErrorRate, c.Capacity, c.Expansion, c.items, f.Layers(), float64(8*f.Size())/float64(c.items), 100*float64(wrong)/probes)
		assert.Less(t, float64(wrong), c.ErrorRate*probes, c)
		expected := expectedRate(f) * probes
		assert.InDelta(t, expected, wrong, 0.03*expected+4*math.Sqrt(expected), "%v: the hash is as good as chance", c)
	}
}

// These are too small, or their rates too low, to count false positives in a short test.
func TestTheBitsThatAreSetKeepThePromise(t *testing.T) {
	for _, rate := range []float64{0.25, 0.01, 1e-6, MinErrorRate} {
		for _, capacity := range []int{1, 7, 100, 1000} {
			for _, expansion := range []int{1, 2, 10} {
				f := newFilter(t, Settings{rate, capacity, expansion})
				for f.Layers() < 20 && f.Len() < 1000 {
					fill(t, f, f.Capacity()+1)
					require.Less(t, expectedRate(f), rate, "%v with %d items", Settings{rate, capacity, expansion}, f.Len())
				}
			}
		}
	}
}

func TestASmallFilterReachesALowRate(t *testing.T) {
	f := newFilter(t, Settings{1e-9, 10, 0})
	fill(t, f, 10)
	for n := range 500_000 {
		if f.Has(item(strangers + n)) {
			t.Fatalf("it has %s", item(strangers+n))
		}
	}
}

// Stored filters depend on these. See layer.go.
func TestSizesAndBitsNeverChange(t *testing.T) {
	var got []string
	for _, s := range []Settings{{0.01, 100, 2}, {0.25, 1, 3}, {1e-9, 1000, 0}} {
		f := newFilter(t, s)
		fill(t, f, 200)
		l := f.Layer(f.Layers() - 1)
		got = append(got, fmt.Sprintf("%d layers, %d slices, %d bytes, %08x", f.Layers(), l.Slices, len(l.Bits), crc32.ChecksumIEEE(l.Bits)))
	}
	assert.Equal(t, []string{
		"2 layers, 10 slices, 350 bytes, 9ea9c269", "6 layers, 8 slices, 344 bytes, a34da2e0", "1 layers, 30 slices, 5460 bytes, f3dadf5a",
	}, got)
}

func TestWhatCannotBeAddedChangesNothing(t *testing.T) {
	refuse := func(int, int) bool { return false }
	for want, s := range map[error]Settings{ErrFull: {1e-9, 3, 0}, ErrNoRoom: {1e-9, 3, 2}, ErrTooLarge: {1e-9, 20_000, MaxExpansion}} {
		f := newFilter(t, s)
		fill(t, f, s.Capacity)
		size := f.Size()
		_, err := f.Add(item(strangers), refuse)
		require.ErrorIs(t, err, want)
		added, err := f.Add(item(0), refuse)
		require.NoError(t, err, "it has that one")
		assert.False(t, added || f.Has(item(strangers)))
		assert.Equal(t, [2]int{s.Capacity, size}, [2]int{f.Len(), f.Size()})
	}
}

// Within and past the limit: One filter
func TestLayersHaveALimit(t *testing.T) {
	f := newFilter(t, Settings{MinErrorRate, 1, 1})
	for f.Layers() < MaxLayers-1 {
		require.NoError(t, f.Append(Layer{Capacity: 1, Items: 1, Slices: 1, Bits: []byte{0}}))
	}
	fill(t, f, f.Len()+1)
	assert.LessOrEqual(t, f.Layer(MaxLayers-1).Slices, maxSlices, "the last can be loaded")
	_, err := f.Add(item(strangers), nil)
	assert.ErrorIs(t, err, ErrTooLarge)
}

func TestBadSettingsAllocateNothing(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	for s, want := range map[Settings]error{
		{0, 1, 0}: ErrSettings, {0.3, 1, 0}: ErrSettings, {math.NaN(), 1, 0}: ErrSettings, {0.1, 0, 0}: ErrSettings,
		{0.1, MaxCapacity + 1, 0}: ErrSettings, {0.1, 1, -1}: ErrSettings, {1e-9, MaxCapacity, 2}: ErrTooLarge,
	} {
		_, err := New(mem, s, nil)
		require.ErrorIs(t, err, want, s)
		assert.Zero(t, mem.Used())
	}
}

func TestACloneAndAMovedFilterAreTheSame(t *testing.T) {
	f := newFilter(t, Settings{0.01, 10, 2})
	fill(t, f, 100)
	require.Equal(t, f.mem.Used(), f.Size())
	clone := At(f.mem, new(f.Clone()))
	defer clone.Free()

	arenatest.Loosen(f.mem)
	m := f.mem.NewMover(0)
	for cursor := clone.Defrag(m, 0); cursor != 0; {
		cursor = clone.Defrag(m, cursor)
	}
	m.Finish()
	assert.Equal(t, 1+f.Layers(), m.Moved)
	for i := range f.Layers() {
		assert.Equal(t, f.Layer(i), clone.Layer(i))
	}
	_, _ = clone.Add(item(strangers), nil)
	assert.False(t, f.Has(item(strangers)))
}
