package rdb

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/persist/disk"
)

// A server is a real one, which is asked about the key "k".
type server struct {
	*redis.Client
	t *testing.T
}

func onPeers(t *testing.T, test func(*testing.T, peer.Release, server)) {
	for _, release := range []peer.Release{peer.Redis74, peer.Redis88, peer.Valkey91} {
		t.Run(string(release), func(t *testing.T) {
			client := redis.NewClient(&redis.Options{Addr: release.Serve(t)})
			defer client.Close()
			test(t, release, server{client, t})
		})
	}
}

// dumpAfter makes the key anew, by commands that are parted by semicolons.
func (s server) dumpAfter(commands string) string {
	for line := range strings.SplitSeq("del k;"+commands, ";") {
		var args []any
		for word := range strings.FieldsSeq(line) {
			args = append(args, word)
		}
		require.NoError(s.t, s.Do(s.t.Context(), args...).Err(), "%.60s", line)
	}
	dump, err := s.Dump(s.t.Context(), "k").Result()
	require.NoError(s.t, err)
	return dump
}

// Redis 7.4 gives an entry of 16,383 bytes a backlen of three bytes, though two would do.
func TestRealListpacksAtEveryWidth(t *testing.T) {
	onPeers(t, func(t *testing.T, _ peer.Release, theirs server) {
		ours := newStore(t, usual)
		require.NoError(t, theirs.ConfigSet(t.Context(), "hash-max-listpack-value", "3000000").Err())
		// An entry has 2 bytes before a string of up to 4,095, and 5 before a longer one.
		values := strings.Fields("0 127 128 -1 4095 4096 -4096 -4097 32768 -8388608 8388608 2147483648 -9223372036854775808")
		for _, size := range []int{63, 64, 127 - 2, 128 - 2, 4095, 4096, 16382 - 5, 16383 - 5, 16384 - 5, 1<<21 - 1 - 5, 1<<21 - 5} {
			values = append(values, xs(size))
		}
		for _, v := range values {
			dump := theirs.dumpAfter("hset k a " + v + " b 7")
			require.EqualValues(t, typeHashListpack, dump[0])
			got, err := ours.restore(dump)
			require.NoError(t, err, "%d bytes", len(v))
			assert.True(t, got == "hash a="+v+" b=7", "%d bytes: %.50q", len(v), got)
		}
	})
}

// This shows that the examples are of the real formats, and not of our idea of them.
func TestRealServersReadTheExamplesAsWeDo(t *testing.T) {
	onPeers(t, func(t *testing.T, _ peer.Release, theirs server) {
		ours := newStore(t, usual)
		for _, c := range soundValues() {
			o, _, err := new(Restorer).Restore(ours.Values, []byte(payload(c.typed)))
			require.NoError(t, err)
			again := ours.dump(o)
			ours.Values.Free(o)
			for _, p := range []string{payload(c.typed), again} {
				require.NoError(t, theirs.RestoreReplace(t.Context(), "k", 0, p).Err(), c.name)
				got, err := ours.restore(theirs.Dump(t.Context(), "k").Val())
				require.NoError(t, err, c.name)
				assert.Equal(t, c.want, got, c.name)
			}
		}
	})
}

func TestRealTypesThatWeLackAreNamed(t *testing.T) {
	onPeers(t, func(t *testing.T, release peer.Release, theirs server) {
		if release != peer.Redis88 {
			return
		}
		ours := newStore(t, usual)
		for commands, name := range map[string]string{"arset k 0 a": "an array", "vadd k values 2 1 1 a": "module type vectorset"} {
			_, err := ours.restore(theirs.dumpAfter(commands))
			assertFault(t, err, disk.Unsupported, name)
		}
	})
}

func TestHashWhoseDeadlinesHaveGoneIsPlain(t *testing.T) {
	onPeers(t, func(t *testing.T, _ peer.Release, theirs server) {
		ours := newStore(t, usual)
		for _, v := range []string{"b", xs(100)} {
			got, err := ours.restore(theirs.dumpAfter("hset k a " + v + " c d; hexpire k 100 fields 1 a; hpersist k fields 1 a"))
			require.NoError(t, err)
			assert.Equal(t, "hash a="+v+" c=d", got)
		}
	})
}
