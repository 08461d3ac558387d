package intset_test

import (
	"math"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/intset"
)

// members are mostly narrow, so that a set has some by the time it upgrades.
var members = rapid.Custom(func(t *rapid.T) int64 {
	if rapid.IntRange(0, 3).Draw(t, "kind") < 3 {
		return rapid.Int64Range(-20, 20).Draw(t, "small")
	}
	edges := []int64{1 << 15, -1 << 15, 1 << 31, -1 << 31, math.MinInt64}
	return rapid.SampledFrom(edges).Draw(t, "edge") + rapid.Int64Range(-1, 1).Draw(t, "offset")
})

func newSet(t interface{ Cleanup(func()) }) intset.Editor {
	mem := arena.New()
	t.Cleanup(mem.Close)
	return intset.At(mem, new(intset.New(mem)))
}

func TestActsAsASortedSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		ref := intset.New(mem)
		set := intset.At(mem, &ref)
		var want []int64
		search := func(t *rapid.T) (n int64, i int, had bool) {
			n = members.Draw(t, "member")
			i, had = slices.BinarySearch(want, n)
			at, found := set.View().Search(n)
			require.True(t, at == i && found == had)
			return n, i, had
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				n, i, had := search(t)
				require.Equal(t, !had, set.Add(n))
				if !had {
					want = slices.Insert(want, i, n)
				}
			},
			"remove": func(t *rapid.T) {
				n, i, had := search(t)
				require.Equal(t, had, set.Remove(n))
				if had {
					want = slices.Delete(want, i, i+1)
				}
			},
			"": func(t *rapid.T) {
				require.NoError(t, set.View().Check())
				require.Equal(t, len(want), set.View().Len())
				for i, n := range want {
					require.Equal(t, n, set.View().At(i))
				}
			},
		})
		mem.Free(ref)
		require.Zero(t, mem.Used())
	})
}

func TestBytesAreThoseOfRedis(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: peer.Redis62.Serve(t, "--rdbcompression", "no")})
	defer client.Close()
	rapid.Check(t, func(t *rapid.T) {
		set := newSet(t)
		require.NoError(t, client.Del(t.Context(), "k").Err())
		change := func(command string, n int64, changed bool) {
			reply, err := client.Do(t.Context(), command, "k", n).Bool()
			require.NoError(t, err)
			require.Equal(t, reply, changed)
		}
		change("SADD", 1000, set.Add(1000)) // never removed: Redis has no empty sets
		t.Repeat(map[string]func(*rapid.T){
			"add":    func(t *rapid.T) { n := members.Draw(t, "member"); change("SADD", n, set.Add(n)) },
			"remove": func(t *rapid.T) { n := members.Draw(t, "member"); change("SREM", n, set.Remove(n)) },
			"": func(t *rapid.T) {
				// A DUMP is the type, a length, the bytes, and ten of version and checksum.
				dump, err := client.Dump(t.Context(), "k").Bytes()
				require.NoError(t, err)
				require.Equal(t, dump[2+dump[1]>>6:len(dump)-10], []byte(set.View()))
			},
		})
	})
}

func TestALargeSetUpgradesAndShrinks(t *testing.T) {
	const count = 70_000
	set := newSet(t)
	for i := range int64(count) {
		set.Add(math.MinInt16 + i) // all 65,536 narrow members come first
	}
	set.Add(math.MinInt64)
	require.NoError(t, set.View().Check())
	require.Equal(t, 8, set.View().Width())
	for i := int64(count - 1); i >= 0; i-- {
		if !set.Remove(math.MinInt16 + i) {
			t.Fatalf("lost %d", math.MinInt16+i)
		}
	}
	require.Equal(t, "\x08\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80", string(set.View()))
}

var damaged = map[string]string{
	"no header":    "\x02\x00\x00",
	"width 3":      "\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00",
	"too short":    "\x08\x00\x00\x00\xff\xff\xff\xff",
	"too long":     "\x02\x00\x00\x00\x00\x00\x00\x00\x01\x00",
	"out of order": "\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\xff\xff",
	"repeated":     "\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\x01\x00",
}

func TestCheckNoticesDamage(t *testing.T) {
	for name, b := range damaged {
		require.Error(t, intset.Intset(b).Check(), name)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x00\x02\x00\x00\x00\x05\x00\x2c\x01"))
	for _, b := range damaged {
		f.Add([]byte(b))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		s := intset.Intset(slices.Clip(b))
		if s.Check() != nil {
			return
		}
		for i := range s.Len() {
			at, found := s.Search(s.At(i))
			require.True(t, found && at == i)
		}
	})
}
