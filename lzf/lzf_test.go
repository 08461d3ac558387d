package lzf

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// These are the bytes that the package comment decodes.
func Example() {
	text := []byte("redis redis redis redis: red")
	packed := make([]byte, len(text))
	n, ok := new(Compressor).Compress(packed, text)
	fmt.Printf("%v % x\n", ok, packed[:n])

	unpacked := make([]byte, len(text))
	err := Decompress(unpacked, packed[:n])
	fmt.Printf("%v %s\n", err, unpacked)
	// Output:
	// true 05 72 65 64 69 73 20 e0 08 05 00 3a 40 12
	// <nil> redis redis redis redis: red
}

// compress gives Compress no more room than its documented worst case.
func compress(t require.TestingT, c *Compressor, src []byte) []byte {
	dst := make([]byte, len(src)+len(src)/32+1)
	n, ok := c.Compress(dst, src)
	require.True(t, ok)
	return dst[:n]
}

func requireExpandsTo(t require.TestingT, want, packed []byte) {
	got := make([]byte, len(want))
	require.NoError(t, Decompress(got, packed))
	require.True(t, bytes.Equal(want, got))
}

func noise(r *rand.Rand, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

// repetitive mixes noise with repeats of every length and distance, those just
// beyond the format's limits included.
func repetitive(r *rand.Rand, size int) []byte {
	b := noise(r, 1)
	for len(b) < size {
		b = append(b, noise(r, r.IntN(1<<r.IntN(7)))...)
		distance := 1 + r.IntN(min(len(b), 1<<r.IntN(15)))
		for range r.IntN(1 << r.IntN(10)) {
			b = append(b, b[len(b)-distance])
		}
	}
	return b[:size]
}

func records(r *rand.Rand, size int) (b []byte) {
	for len(b) < size {
		b = fmt.Appendf(b, `{"id":%d,"user":"u%x","state":%q}`, r.IntN(1e6), r.Uint32(), []string{"new", "paid", "sent"}[r.IntN(3)])
	}
	return b[:size]
}

func TestDecompressRefuses(t *testing.T) {
	for _, c := range []struct {
		src  string
		size int
		want error
	}{
		{"\x01a", 2, ErrTruncated},
		{"\x00a\x20", 4, ErrTruncated},
		{"\x00a\xe0\x00", 10, ErrTruncated},
		{"\x20\x00", 3, ErrDistance},
		{"\x00a\x20\x01", 4, ErrDistance},
		{"\x01ab", 1, ErrTooLong},
		{"\x00a\x20\x00", 3, ErrTooLong},
		{"\x00a\x20\x00", 5, ErrTooShort},
		{"", 1, ErrTooShort},
	} {
		assert.ErrorIs(t, Decompress(make([]byte, c.size), []byte(c.src)), c.want, "%q", c.src)
	}
}

func TestCopyLengths(t *testing.T) {
	for length, want := range map[int]string{
		2:   "\x02aaa",
		3:   "\x00a\x20\x00",
		8:   "\x00a\xc0\x00",
		9:   "\x00a\xe0\x00\x00",
		264: "\x00a\xe0\xff\x00",
		265: "\x00a\xe0\xff\x00\x00a",
	} {
		text := bytes.Repeat([]byte("a"), 1+length)
		assert.Equal(t, []byte(want), compress(t, new(Compressor), text))
		requireExpandsTo(t, text, []byte(want))
	}
}

func TestCopyDistances(t *testing.T) {
	for distance, ending := range map[int]string{maxDistance: "\x3f\xff", maxDistance + 1: "\x02abc"} {
		text := slices.Concat([]byte("abc"), make([]byte, distance-3), []byte("abc"))
		packed := compress(t, new(Compressor), text)
		assert.Equal(t, []byte(ending), packed[len(packed)-len(ending):])
		requireExpandsTo(t, text, packed)
	}
}

func TestRoundTrip(t *testing.T) {
	used := new(Compressor)
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		generate := []func(*rand.Rand, int) []byte{noise, repetitive, records}[rapid.IntRange(0, 2).Draw(t, "kind")]
		text := generate(r, rapid.IntRange(0, 30_000).Draw(t, "size"))
		packed := compress(t, used, text)
		requireExpandsTo(t, text, packed)
		require.Equal(t, compress(t, new(Compressor), text), packed, "earlier calls must not show")

		room := max(0, len(packed)-rapid.IntRange(0, 40).Draw(t, "shortfall"))
		_, ok := used.Compress(make([]byte, room), text)
		require.Equal(t, room == len(packed), ok)
	})
}

func TestPositionsStartOverAfterFourGiB(t *testing.T) {
	text := records(rand.New(rand.NewPCG(1, 1)), 1000)
	want := compress(t, new(Compressor), text)
	c := &Compressor{consumed: math.MaxUint32 - 1500}
	for range 3 {
		assert.Equal(t, want, compress(t, c, text))
	}
	assert.EqualValues(t, 2000, c.consumed)
}

func TestNoAllocation(t *testing.T) {
	c, text, packed := new(Compressor), records(rand.New(rand.NewPCG(1, 1)), 8192), make([]byte, 8192)
	var err error
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		n, _ := c.Compress(packed, text)
		err = Decompress(text, packed[:n])
	}))
	assert.NoError(t, err)
}

// FuzzDecompress demands that any input either fails or decides every byte of
// the output.
func FuzzDecompress(f *testing.F) {
	f.Add([]byte("\x05redis \xe0\x08\x05\x00:\x40\x06"), uint16(28))
	f.Add([]byte("\x00a\xff\xff\xff"), uint16(265))
	c := new(Compressor)
	f.Fuzz(func(t *testing.T, src []byte, size uint16) {
		dst := bytes.Repeat([]byte{0xff}, int(size))
		if Decompress(dst, src) == nil {
			requireExpandsTo(t, dst, src)
		}
		requireExpandsTo(t, src, compress(t, c, src))
	})
}

func BenchmarkNode(b *testing.B) {
	c, text := new(Compressor), records(rand.New(rand.NewPCG(1, 1)), 8192)
	packed, room := compress(b, c, text), make([]byte, len(text))
	b.Run("Compress", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			c.Compress(room, text)
		}
	})
	b.Run("Decompress", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_ = Decompress(room, packed)
		}
	})
}
