package ziplist_test

import (
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/internal/peer"
)

// ziplistIn takes the ziplist out of the DUMP of a list of one node: the type,
// the count of nodes, a length, the bytes, and ten of version and checksum.
func ziplistIn(t require.TestingT, dump []byte) []byte {
	require.Equal(t, []byte{14, 1}, dump[:2])
	lengthSize := []int{1, 2, 5}[dump[2]>>6]
	return dump[2+lengthSize : len(dump)-10]
}

func TestBytesAreThoseOfRedis(t *testing.T) {
	addr := peer.Redis62.Serve(t, "--rdbcompression", "no", "--list-max-ziplist-size", "-5")
	client := redis.NewClient(&redis.Options{Addr: addr})
	defer client.Close()
	rapid.Check(t, func(t *rapid.T) {
		do := func(args ...any) { require.NoError(t, client.Do(t.Context(), args...).Err()) }
		do("DEL", "k")
		list := newList(t)
		var want []string
		// pick returns an element and its first index, which is where Redis finds it.
		pick := func(t *rapid.T) (string, int) {
			if len(want) < 2 {
				t.Skip()
			}
			s := rapid.SampledFrom(want).Draw(t, "pivot")
			return s, slices.Index(want, s)
		}
		insert := func(t *rapid.T, at int, command ...any) {
			s := elements.Draw(t, "element")
			if len(list.View())+len(s) > 60_000 {
				t.Skip("Redis would start a second node")
			}
			do(append(command, s)...)
			list.Splice(list.View().Index(at), 0, text(s))
			want = slices.Insert(want, at, s)
		}
		t.Repeat(map[string]func(*rapid.T){
			"head": func(t *rapid.T) { insert(t, 0, "LPUSH", "k") },
			"tail": func(t *rapid.T) { insert(t, len(want), "RPUSH", "k") },
			"middle": func(t *rapid.T) {
				pivot, at := pick(t)
				insert(t, at, "LINSERT", "k", "BEFORE", pivot)
			},
			"remove": func(t *rapid.T) {
				pivot, at := pick(t)
				do("LREM", "k", 1, pivot)
				list.Splice(list.View().Index(at), 1)
				want = slices.Delete(want, at, at+1)
			},
			"": func(t *rapid.T) {
				if len(want) > 0 {
					dump, err := client.Dump(t.Context(), "k").Bytes()
					require.NoError(t, err)
					require.Equal(t, ziplistIn(t, dump), []byte(list.View()))
				}
			},
		})
	})
}
