package hotkeys

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const epoch = 1_735_689_600_000

// A trial is a Sampler beside exact counts.
type trial struct {
	Sampler
	random  *rand.Rand
	now     int64
	exact   map[int]int
	samples int
}

func newTrial(seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 1))
	return &trial{Sampler: New(random, epoch), random: random, now: epoch, exact: map[int]int{}}
}

// run spreads uses evenly over some seconds.
func (tr *trial) run(seconds, perSecond int, key func(i int) int) {
	for range seconds {
		tr.Tick(tr.now)
		for i := range perSecond {
			k := key(i)
			if tr.exact[k]++; tr.Due() {
				tr.Use(tr.now+int64(1000*i/perSecond), 0, []byte(strconv.Itoa(k)), 1)
				tr.Rearm()
				tr.samples++
			}
		}
		tr.now += 1000
	}
}

func (tr *trial) truth(k Key) int {
	n, _ := strconv.Atoi(string(k.Name))
	return tr.exact[n]
}

func TestLowRatesAreExact(t *testing.T) {
	for _, perSecond := range []int{1, 100, 1024} {
		tr := newTrial(1)
		tr.run(10, perSecond, func(int) int { return tr.random.IntN(1 + tr.random.IntN(100)) })
		r := tr.Report(tr.now, 10)
		assert.Equal(t, 10.0, r.Seconds)
		assert.Equal(t, 10*perSecond, r.Uses)
		require.Len(t, r.Keys, len(tr.exact))
		for _, k := range r.Keys {
			assert.Equal(t, [2]int{tr.truth(k), 0}, [2]int{k.Uses, k.Error})
		}
	}
}

func TestTheErrorHoldsUnderSkewedTraffic(t *testing.T) {
	var listed, outside int
	for seed, perSecond := range []int{1000, 3000, 10_000, 30_000, 100_000} {
		tr := newTrial(uint64(seed))
		zipf := rand.NewZipf(tr.random, 1.1, 1, 100_000)
		tr.run(10, perSecond, func(int) int { return int(zipf.Uint64()) })
		r := tr.Report(tr.now, 10)
		assert.InEpsilon(t, 10*perSecond, r.Uses, 0.05)
		for i, k := range r.Keys {
			if listed++; math.Abs(float64(k.Uses-tr.truth(k))) > float64(k.Error) {
				outside++
			}
			if i < 3 {
				assert.Equal(t, strconv.Itoa(i), string(k.Name))
				assert.Less(t, k.Error, k.Uses/8)
			}
		}
	}
	require.Greater(t, listed, 50)
	assert.LessOrEqual(t, outside, listed/10)
}

// The figures of the package comment, with traffic whose pattern a fixed gap would fall in step with.
func TestOneUseInTenAtAMillionASecond(t *testing.T) {
	tr := newTrial(1)
	tr.run(10, 1_000_000, func(i int) int { return i % 10 })
	r := tr.Report(tr.now, 10)
	require.Len(t, r.Keys, 10)
	for _, k := range r.Keys {
		assert.InEpsilon(t, 1_000_000, k.Uses, 0.08)
		assert.InDelta(t, 0.044, float64(k.Error)/float64(k.Uses), 0.005)
	}
	assert.Less(t, tr.samples, 10*8000)
}

func TestUniformTrafficHasNoHotKey(t *testing.T) {
	tr := newTrial(1)
	tr.run(10, 50_000, func(int) int { return tr.random.IntN(10_000) })
	assert.Empty(t, tr.Report(tr.now, 10).Keys)
}

func TestAQuietSecondAfterABusyOneIsExact(t *testing.T) {
	tr := newTrial(1)
	tr.run(1, 500_000, func(int) int { return 1 })
	tr.run(2, 3, func(int) int { return 2 })
	assert.Equal(t, []Key{{Name: []byte("2"), NameLen: 1, Uses: 6, BySecond: []int{3, 3, 0}}}, tr.Report(tr.now, 2).Keys)
	assert.Len(t, tr.Report(tr.now, 3).Keys, 1, "the busy second may have hidden many uses of the quiet key")
	assert.Empty(t, tr.Report(tr.now+11_000, 10).Keys)
	assert.Empty(t, tr.Report(epoch-60_000, 10).Keys, "the clock has been set back")
}

// Past the limit: Hot keys
func TestKeysAreToldApartByDatabaseAndWholeName(t *testing.T) {
	tr, long := newTrial(1), strings.Repeat("x", 1000)
	for db, name := range []string{long + "a", long + "a"} {
		tr.Use(epoch, db, []byte(name), 1)
	}
	tr.Use(epoch, 0, []byte(long+"b"), 1)
	keys := tr.Report(epoch, 1).Keys
	require.Len(t, keys, 3)
	assert.Equal(t, []int{MaxNameLen, 1001}, []int{len(keys[0].Name), keys[0].NameLen})
}

func TestSamplingAllocatesNothing(t *testing.T) {
	tr, name := newTrial(1), make([]byte, 8)
	assert.Zero(t, testing.AllocsPerRun(10_000, func() {
		name[0]++
		tr.now++
		tr.Use(tr.now, 0, name, 1)
		tr.Rearm()
	}))
}

// Within and past the limit: Hot keys
func TestHowMuchIsRemembered(t *testing.T) {
	tr := newTrial(1)
	tr.run(1, 128, func(i int) int { return i })
	assert.Len(t, tr.Report(epoch+10_999, MaxSeconds).Keys, 128)
	assert.Empty(t, tr.Report(epoch+11_000, MaxSeconds).Keys)

	tr = newTrial(1)
	tr.run(1, 129, func(i int) int { return i })
	assert.LessOrEqual(t, len(tr.Report(tr.now, 1).Keys), 128)
}
