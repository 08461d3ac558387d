package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/invariants"
)

func TestHotCommandsDoNotAllocate(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the checks allocate")
	}
	for _, size := range []int{10, 1000} { // compact, and not
		h := newHarness(t)
		h.must("set s v", "hset h"+numbered("# v#", size), "rpush l"+numbered("v#", size),
			"sadd set"+numbered("#", size), "zadd z"+numbered("#.5 m#", size))
		h.Keyspace.OnChange = nil
		p := NewPrefetcher(h.Keyspace)
		for _, lines := range [][]string{
			{"GET s"}, {"SET s short", "SET s " + strings.Repeat("x", 100)},
			{"SET s v EX 100"}, {"INCR n"},
			{"HGET h 5"}, {"HSET h 5 x", "HSET h new x", "HDEL h new"}, {"HGETALL h"},
			{"LPUSH l x", "LPOP l"}, {"LRANGE l 0 99"},
			{"SADD set -1", "SREM set -1"}, {"SISMEMBER set 5"}, {"SMEMBERS set"},
			{"ZADD z 0.25 m5", "ZADD z 7.25 m5", "ZADD z 3 new", "ZREM z new"}, {"ZSCORE z m5"}, {"ZRANK z m5"},
			{"SINTER set set"}, {"SUNION set set"}, {"SRANDMEMBER set 5"}, {"SSCAN set 0"}, {"ZUNION 2 z set"}, {"SCAN 0"},
			{"ZRANGE z 0 9 WITHSCORES"}, {"ZRANGE z 2 (8 BYSCORE LIMIT 1 3"},
		} {
			h.must(lines...)
			var batch [][][]byte
			for _, line := range lines {
				batch = append(batch, words(line))
			}
			allocs := testing.AllocsPerRun(100, func() {
				h.prefetched(p, batch, func(args [][]byte) { _, _, _ = h.run(args) })
			})
			assert.Zero(t, allocs, "%q on %d elements", lines, size)
		}
	}
}
