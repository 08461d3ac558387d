package value

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// withStore runs test, which must free all that it makes.
func withStore(t require.TestingT, limits Limits, test func(*Store)) {
	mem := arena.New()
	defer mem.Close()
	s := NewStore(mem, rand.New(rand.NewPCG(1, 2)), limits)
	test(s)
	s.Close()
	require.Zero(t, mem.Used(), "bytes leaked")
}

func TestObjectBytesAreAsDrawn(t *testing.T) {
	withStore(t, Limits{}, func(s *Store) {
		o := s.NewString(scalar.Text([]byte("hi")))
		o.SetAccess(0xFF0A0B0C)
		assert.Equal(t, Object{0x01, 0x0C, 0x0B, 0x0A, 0x68, 0x69}, o)
		assert.EqualValues(t, 0x0A0B0C, o.Access())

		o = s.NewEmpty(TypeHash)
		o.SetVolatile(true)
		assert.EqualValues(t, 0b1_100_0011, o[0])
		s.Free(o)
	})
}

func TestStringEncodings(t *testing.T) {
	withStore(t, Limits{}, func(s *Store) {
		for text, want := range map[string]Encoding{
			"0": Int, "-9223372036854775808": Int, "9223372036854775808": Embstr, "007": Embstr, "-0": Embstr, "": Embstr,
			strings.Repeat("x", 44): Embstr, strings.Repeat("x", 45): Raw,
		} {
			o := s.NewString(scalar.Compact([]byte(text))).Detach()
			clone := s.Clone(o)
			s.Free(o)
			assert.Equal(t, want, clone.Encoding(), text)
			assert.Equal(t, text, s.String(clone).Value().String())
			s.Free(clone)
		}
	})
}

func TestRawStringActsAsASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		withStore(t, Limits{}, func(s *Store) {
			s.Free(s.NewRawString(bytes.Repeat([]byte("!"), 100))) // dirt, which a gap must not show
			o, want := s.NewRawString(nil).Detach(), []byte{}
			for range 20 {
				offset, text := rapid.IntRange(0, len(want)+300).Draw(t, "offset"), rapid.SliceOf(rapid.Byte()).Draw(t, "text")
				want = append(want, make([]byte, max(offset+len(text)-len(want), 0))...)
				copy(want[offset:], text)
				require.Equal(t, len(want), s.String(o).WriteAt(offset, text))
				require.Equal(t, string(want), s.String(o).Value().String())
			}
			s.Free(o)
		})
	})
}
