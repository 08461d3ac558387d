package value

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

func zipWords(words string) ziplist.Ziplist {
	z := ziplist.Empty(nil)
	for word := range strings.FieldsSeq(words) {
		z = z.Append(scalar.Text([]byte(word)))
	}
	return z
}

func TestWhatTheStoreMadeItAdopts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		withStore(t, everyLimit(512, 512), func(s *Store) {
			kind := rapid.SampledFrom([]Type{TypeHash, TypeZSet}).Draw(t, "type")
			m := &model{s: s, o: s.NewEmpty(kind).Detach(), want: map[string]string{}}
			defer s.Free(m.o)
			for range rapid.IntRange(1, 100).Draw(t, "pairs") {
				m.put(t, drawText(t), drawText(t), rapid.OneOf(rapid.Custom(drawScore), rapid.Float64()).Draw(t, "score"))
			}
			o, ok := s.AdoptZiplist(kind, m.c().Packed())
			require.True(t, ok)
			require.Equal(t, m.c().Packed(), s.Collection(o).Packed())
			s.Free(o)
		})
	})
}

func TestWhatTheStoreWouldNotMakeItDoesNotAdopt(t *testing.T) {
	withStore(t, everyLimit(3, 4), func(s *Store) {
		for kind, all := range map[Type][]string{
			TypeHash: {"a", "a 1 b 2 c 3 d 4", "large 1", "12345 1", "a large", "a 1 b 2 a 3", "7 a 7 b"},
			TypeZSet: {
				"a 1 b 2 c 3 d 4", "large 1", "a 1 a 2", "a 2 b 1", "b 1 a 1", "9 1 10 1",
				"a nan", "a x", "a -0", "a 1.0", "a +inf", "a 1.1000000000000001", "a 9007199254740993",
			},
		} {
			for _, words := range all {
				_, ok := s.AdoptZiplist(kind, zipWords(words))
				assert.False(t, ok, "%s: %s", kind, words)
			}
		}
		asText := ziplist.Ziplist(strings.Replace(string(zipWords("x 1")), "x", "7", 1))
		_, ok := s.AdoptZiplist(TypeHash, asText)
		assert.False(t, ok, "an integer that is kept as text")
	})
}

func TestAnIntsetIsAdoptedUpToItsLimit(t *testing.T) {
	withStore(t, everyLimit(3, 0), func(s *Store) {
		made := s.NewEmpty(TypeSet).Detach()
		defer s.Free(made)
		s.Set(made).AddAll([][]byte{[]byte("1"), []byte("2"), []byte("70000")})
		o, ok := s.AdoptIntset(s.Collection(made).Packed())
		require.True(t, ok)
		assert.True(t, s.Collection(o).Has(scalar.Int(70000)))
		s.Free(o)
		s.Limits.SetIntsetEntries--
		_, ok = s.AdoptIntset(s.Collection(made).Packed())
		assert.False(t, ok)
	})
}

func TestReserveSparesAllRehashing(t *testing.T) {
	withStore(t, everyLimit(4, 64), func(s *Store) {
		for _, kind := range []Type{TypeHash, TypeZSet} {
			for _, pairs := range []int{4, 5, 300} {
				m := &model{s: s, o: s.NewEmpty(kind).Detach(), want: map[string]string{}}
				m.c().Reserve(pairs)
				require.Equal(t, pairs == 4, m.c().Compact())
				for i := range pairs {
					m.put(t, strconv.Itoa(i), "v", 1)
					require.True(t, pairs == 4 || !m.c().dict().Rehashing())
				}
				s.Free(m.o)
			}
		}
	})
}
