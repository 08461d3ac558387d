package hyperloglog

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTheBytesInTheComments(t *testing.T) {
	assert.EqualValues(t, 0b10_11000110100111, murmur([]byte("a"))&0xffff)
	s, changed, err := New(nil).Add([]byte("a"), 3000)
	require.NoError(t, err)
	assert.True(t, changed)
	assert.Equal(t, "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x71\xa6\x84\x4e\x57", string(s))
	assert.Equal(t, "Z:12711 v:2,1 Z:3672", s.Runs())

	_, _ = s.Count()
	assert.Equal(t, "\x01\x00\x00\x00\x00\x00\x00\x00", string(s[estimateAt:headerLen]))

	s, _ = s.ToDense()
	s.raiseDense(1, 63)
	s.raiseDense(3, 63)
	assert.Equal(t, Sketch{0b11000000, 0b00001111, 0b11111100}, s[headerLen:][:3])
}

// A model is the registers, one to a byte.
type model [Registers]uint8

// fromHistogram is the estimator in the form that Ertl gives it, from how many registers hold each rank.
func fromHistogram(h [64]int) uint64 {
	const m = float64(Registers)
	sum := m * tau(1-float64(h[maxRank])/m)
	for rank := maxRank - 1; rank > 0; rank-- {
		sum = (sum + float64(h[rank])) / 2
	}
	return uint64(math.Round(m * m / (2 * math.Ln2) / (sum + m*sigma(float64(h[0])/m))))
}

func (m *model) check(t rapid.TB, s Sketch) {
	require.True(t, s.Valid())
	dense, err := slices.Clone(s).ToDense()
	require.NoError(t, err)
	var h [64]int
	for index, rank := range m {
		if h[rank]++; dense.Rank(index) != rank {
			t.Fatalf("register %d holds %d, not %d", index, dense.Rank(index), rank)
		}
	}
	for _, s := range []Sketch{s, dense} {
		s.MarkStale()
		count, err := s.Count()
		require.NoError(t, err)
		require.Equal(t, fromHistogram(h), count)
	}
}

// drawSketch raises registers that are close together, so that runs are split and joined.
func drawSketch(t *rapid.T, maxSparse int) (Sketch, *model) {
	s, m := New(nil), new(model)
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	width, ranks := rapid.SampledFrom([]int{20, 500, Registers}).Draw(t, "width"), rapid.SampledFrom([]int{2, 2, 32, 63}).Draw(t, "ranks")
	for range random.IntN(400) {
		index, rank := (Registers-10+random.IntN(width))%Registers, uint8(1+random.IntN(ranks))
		var raised bool
		if s.Sparse() {
			s, raised, _ = s.raiseSparse(firstPlace(), index, rank, maxSparse)
		} else {
			raised = s.raiseDense(index, rank)
		}
		if raised != (rank > m[index]) || s.Sparse() && len(s) > maxSparse {
			t.Fatalf("rank %d over %d: raised is %v, in %d bytes", rank, m[index], raised, len(s))
		}
		m[index] = max(m[index], rank)
	}
	return s, m
}

func TestAgainstPlainRegisters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		maxSparse := rapid.SampledFrom([]int{3000, 300}).Draw(t, "maxSparse")
		a, both := drawSketch(t, maxSparse)
		b, other := drawSketch(t, maxSparse)
		both.check(t, a)

		var u Union
		require.NoError(t, u.Add(a))
		require.NoError(t, u.Add(b))
		oneByOne := slices.Clone(a)
		for index, rank := range other {
			if both[index] = max(both[index], rank); rank > 0 && b.Sparse() && oneByOne.Sparse() {
				oneByOne, _, _ = oneByOne.raiseSparse(firstPlace(), index, rank, maxSparse)
			}
		}
		merged := u.Store(a, maxSparse)
		both.check(t, merged)
		count, _ := merged.Count()
		require.Equal(t, count, u.Count())
		if merged.Sparse() {
			require.Equal(t, oneByOne.Runs(), merged.Runs())
		}
	})
}

// Flajolet and others promise a standard error of 1.04 / √m, and Ertl that there is no bias at any count.
func TestErrorAgainstExactCounts(t *testing.T) {
	const trials = 40
	counts := []int{10, 100, 1000, 10_000, 40_000, 200_000}
	sums, squares := make([]float64, len(counts)), make([]float64, len(counts))
	element, serial := make([]byte, 8), uint64(0)
	for range trials {
		s, added := New(nil), 0
		for i, exact := range counts {
			for ; added < exact; added, serial = added+1, serial+1 {
				binary.BigEndian.PutUint64(element, serial)
				s, _, _ = s.Add(element, 3000)
			}
			count, err := s.Count()
			require.NoError(t, err)
			miss := float64(count)/float64(exact) - 1
			sums[i], squares[i] = sums[i]+miss, squares[i]+miss*miss
		}
	}
	for i, exact := range counts {
		bias, spread := sums[i]/trials, math.Sqrt(squares[i]/trials)
		t.Logf("%7d elements: bias %+.2f%%, error %.2f%%", exact, 100*bias, 100*spread)
		assert.Less(t, math.Abs(bias), 3*StandardError/math.Sqrt(trials), exact)
		assert.Less(t, spread, 1.25*StandardError, exact)
	}
	assert.NoError(t, SelfTest(3000))
}

func TestDamagedRunsAreAnErrorAndNoCrash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, _ := drawSketch(t, 3000)
		if !s.Sparse() {
			s = New(nil)
		}
		s.MarkStale()
		if extra := rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "extra"); len(extra) > 0 {
			s = slices.Insert(s, rapid.SampledFrom([]int{len(s), headerLen}).Draw(t, "at"), append(extra, 0x7f, 0xff)...)
		} else {
			s = s[:rapid.IntRange(headerLen, len(s)-1).Draw(t, "length")]
		}
		_, err := s.Count()
		require.ErrorIs(t, err, ErrCorrupt)
		_, err = s.ToDense()
		require.ErrorIs(t, err, ErrCorrupt)
		require.ErrorIs(t, new(Union).Add(s), ErrCorrupt)
		for i := range 50 { // Add reads only as far as its register, so it may not notice
			s, _, _ = s.Add([]byte{byte(i)}, 100)
			require.True(t, s.Valid() && s.Sparse(), s.Runs())
		}
	})
}

func TestMergingFindsTheOneHigherRegister(t *testing.T) {
	for _, ranks := range [][2]uint8{{0, 1}, {30, 31}, {31, 32}, {1, 33}, {32, 33}, {33, 63}} {
		low, _ := New(nil).ToDense()
		for index := range Registers {
			low.raiseDense(index, ranks[0])
		}
		for index := Registers - blockSize; index < Registers; index++ { // each place in a block
			high := slices.Clone(low)
			high.raiseDense(index, ranks[1])
			for _, pair := range [][2]Sketch{{low, high}, {high, low}} {
				var u Union
				require.NoError(t, errors.Join(u.Add(pair[0]), u.Add(pair[1])))
				require.Equal(t, high[headerLen:], u.Store(New(nil), 0)[headerLen:])
			}
		}
	}
}

func TestMadeUpDenseRegisters(t *testing.T) {
	s, _ := New(nil).ToDense()
	var h [64]int
	for index := range Registers { // as after a hundred trillion elements
		rank := uint8(30 + index%22)
		s.raiseDense(index, rank)
		h[rank]++
	}
	var u Union
	require.NoError(t, u.Add(s))
	assert.InEpsilon(t, fromHistogram(h), u.Count(), 1e-14)

	for index := range Registers {
		s.raiseDense(index, maxRank)
	}
	s.MarkStale()
	count, err := s.Count()
	require.NoError(t, err)
	assert.Equal(t, uint64(1<<63), count)
}

func BenchmarkUnionOfTwo(b *testing.B) {
	s := New(nil)
	for i := range 3000 {
		s, _, _ = s.Add([]byte{byte(i), byte(i >> 8)}, 0)
	}
	for b.Loop() {
		var u Union
		_, _ = u.Add(s), u.Add(s)
		u.Count()
	}
}
