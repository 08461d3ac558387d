package operating

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// These tests fill a server, and then send commands that want more memory than is left.

func TestOneCommandCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	send(s.Client, `EVAL "for i = 1, 1e5 do redis.call('sadd', 's', i) redis.call('geoadd', 'z', 0, 0, i) end" 0; SETRANGE long 8388000 x`)
	payload := s.Do("DUMP", "long").Text
	s.fill()
	s.deleteEveryOther(40)
	s.answers("^-OOM .*"+nearLimit, "COPY long new", "COPY s new", "APPEND long "+strings.Repeat("x", 1000), "BITOP NOT new long",
		"SUNIONSTORE new s s", "SINTERSTORE new s s", "SDIFFSTORE new s", "ZUNIONSTORE new 1 z", "ZRANGESTORE new z 0 -1",
		"SORT s STORE new", "GEOSEARCHSTORE new z FROMLONLAT 0 0 BYRADIUS 1 km",
		"DUMP long", "MGET long long long")
	assert.Contains(t, s.Do("RESTORE", "new", "0", payload).Text, nearLimit)
	s.answers("not enough memory", `EVAL "local t = {} for i = 1, 1e9 do t[i] = i end" 0`)
	s.answers("^:0$", "EXISTS new")

	sender := s.dial()
	sender.Write("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$100000000\r\n")
	for range 100 {
		if sender.TryWrite(strings.Repeat("x", 1_000_000)) != nil {
			break
		}
	}
	s.awaitLog("no memory for its input")
	s.stayedInContainer()
}

func TestAHugeCountCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	send(s.Client, `EVAL "for i = 1, 1e5 do redis.call('zadd', 'z', i, 'member:' .. i) end" 0`)
	for i := range 300 {
		s.Do("SADD", "s", fmt.Sprint(strings.Repeat("v", 32000), i))
		s.Do("RPUSH", "l", strings.Repeat("v", 32000))
		s.Do("XADD", "x", "*", "f", strings.Repeat("v", 32000))
	}
	s.answers("OK", "XGROUP CREATE x early 0", "XGROUP CREATE x late 0")
	entries := func(reply servertest.Reply) int { return len(reply.Elems[0].Elems[1].Elems) }
	for range 30 {
		require.Equal(t, 10, entries(s.Do("XREADGROUP", "GROUP", "early", "c", "COUNT", "10", "STREAMS", "x", ">")))
	}
	s.fill()

	s.answers("^-OOM .*"+nearLimit, "LPOP l 300", "RPOP l 1000", "LMPOP 1 l LEFT COUNT 300", "BLMPOP 0 1 l LEFT COUNT 300",
		"SPOP s 299", "ZPOPMIN z 100000", "ZMPOP 1 z MAX COUNT 100000", "BZMPOP 0 1 z MIN COUNT 100000")
	s.answers("^:300$", "LLEN l", "SCARD s")
	s.answers("^:100000$", "ZCARD z")
	assert.Len(t, s.Do("SPOP", "s", "10").Elems, 10)

	// These give a part, and leave the rest for the next call.
	scanned := s.Do("ZSCAN", "z", "0", "COUNT", "1000000")
	assert.NotEqual(t, "0", scanned.Elems[0].Text)
	assert.NotEmpty(t, scanned.Elems[1].Elems)
	claimed := s.Do("XAUTOCLAIM", "x", "early", "c", "0", "0", "COUNT", "1000")
	assert.NotEqual(t, "0-0", claimed.Elems[0].Text)
	assert.NotEmpty(t, claimed.Elems[1].Elems)
	assert.Less(t, entries(s.Do("XREADGROUP", "GROUP", "early", "c", "STREAMS", "x", "0")), 300)
	for left := 300; left > 0; {
		given := entries(s.Do("XREADGROUP", "GROUP", "late", "c", "STREAMS", "x", ">"))
		require.True(t, 0 < given && given < 300 && given <= left, given)
		left -= given
	}
	s.stayedInContainer()
}

func TestChoosingManyShortMembersCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	send(s.Client, `EVAL "for i = 1, 1.6e6 do redis.call('sadd', 's', i) end" 0`)
	s.fill()
	for range 10 {
		s.answers("^-OOM .*"+nearLimit, "SPOP s 200000", "SPOP s 1000000", "SRANDMEMBER s 200000")
	}
	s.answers("^:1600000$", "SCARD s")
	assert.Len(t, s.Do("SRANDMEMBER", "s", "100").Elems, 100)
	assert.Len(t, s.Do("SPOP", "s", "100").Elems, 100)
	s.stayedInContainer()
}

func TestListingAFullSlotCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer+"; cluster-enabled yes; cluster-port "+peer.NeedPort(t))
	s.answers("OK", "CLUSTER ADDSLOTSRANGE 0 16383")
	servertest.Await(t, "the cluster is up", func() bool { return strings.Contains(s.Do("CLUSTER", "INFO").Text, "state:ok") })
	send(s.Client, `EVAL "for i = 1, 1e6 do redis.call('set', '{a}' .. i, 1) end" 0`)
	s.fill()
	for range 5 {
		s.answers("^-OOM .*"+nearLimit, "CLUSTER GETKEYSINSLOT 15495 1000000")
	}
	assert.Len(t, s.Do("CLUSTER", "GETKEYSINSLOT", "15495", "100").Elems, 100)
	s.stayedInContainer()
}

func TestManyDeletedEntriesAreGivenInParts(t *testing.T) {
	t.Parallel()
	const entries = 150_000
	s := launch(t, inContainer+"; auto-aof-rewrite-percentage 0", "--appendonly", "yes")
	s.answers("OK", "XGROUP CREATE k g 0 MKSTREAM")
	for range entries / 10_000 {
		send(s.Client, `EVAL "for i = 1, 1e4 do redis.call('xadd', 'k', '*', 'f', i) end" 0; XREADGROUP GROUP g c STREAMS k >`)
	}
	s.answers(fmt.Sprint("^:", entries), "XTRIM k MAXLEN 0")
	s.fill()

	history := s.Do("XREADGROUP", "GROUP", "g", "c", "STREAMS", "k", "0").Elems[0].Elems[1].Elems
	assert.True(t, 0 < len(history) && len(history) < entries, len(history))
	dropped := 0
	for cursor := "-"; cursor != "0-0"; {
		reply := s.Do("XAUTOCLAIM", "k", "g", "c", "0", cursor, "COUNT", "1000000")
		require.Len(t, reply.Elems, 3, reply.Text)
		cursor, dropped = reply.Elems[0].Text, dropped+len(reply.Elems[2].Elems)
	}
	assert.Equal(t, entries, dropped)
	s.stayedInContainer()
}

func TestManyShortRepliesToWritesCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	const keys = 6000
	for _, kind := range []struct{ add, take string }{
		{"RPUSH k%d", "LPOP k%d"}, {"SADD k%d", "SPOP k%d"}, {"ZADD k%d 1", "ZPOPMIN k%d"},
		{"SET k%d", "GETDEL k%d"}, {"SET k%d", "GETEX k%d PERSIST"},
	} {
		s := launch(t, inContainer)
		var transaction strings.Builder
		for i := range keys {
			s.answers("^[^-]", fmt.Sprintf(kind.add, i)+" "+strings.Repeat("v", 5000))
			fmt.Fprintf(&transaction, kind.take+"\r\n", i)
		}
		s.Write("MULTI\r\n" + transaction.String())
		for range 1 + keys {
			require.NotEqual(t, servertest.Error, s.Read().Kind)
		}
		filler := subject{Client: s.dial(), t: t}
		filler.fill()

		replies := s.Do("EXEC").Elems
		require.Len(t, replies, keys, kind.take)
		assert.NotEqual(t, servertest.Error, replies[0].Kind, kind.take)
		s.stayedInContainer()
	}
}

func TestAGroupReadOfManyStreamsCannotTakeAllMemory(t *testing.T) {
	t.Parallel()
	const streams = 6000
	s, names := launch(t, inContainer), ""
	for i := range streams {
		s.answers("^[^-]", fmt.Sprintf("XADD x%d 1 f %s", i, strings.Repeat("v", 5000)), fmt.Sprintf("XGROUP CREATE x%d g 0", i))
		names += fmt.Sprint(" x", i)
	}
	s.fill()
	for left := streams; left > 0; {
		given := len(send(s.Client, "XREADGROUP GROUP g c STREAMS"+names+strings.Repeat(" >", streams)).Elems)
		require.True(t, 0 < given && given < streams && given <= left, given)
		left -= given
	}
	s.stayedInContainer()
}

func TestARefusedReadOrClaimAddsNoConsumer(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	s.Check(`"1-0"`, "XADD", "k", "1", "f", strings.Repeat("v", 7<<20))
	s.answers("^[^-]", "XGROUP CREATE k g 0", "XGROUP CREATE empty g 0 MKSTREAM", "XCLAIM k g owner 0 1 FORCE JUSTID")
	s.fill()
	s.answers("^-OOM .*"+nearLimit, "XREADGROUP GROUP g new STREAMS k >", "XREADGROUP GROUP g new STREAMS empty k > >",
		"XREADGROUP GROUP g new STREAMS empty k 0 >", "XREADGROUP GROUP g owner STREAMS empty k > 0",
		"XCLAIM k g new 0 1", "XAUTOCLAIM k g new 0 0")
	assert.Len(t, s.Do("XINFO", "CONSUMERS", "k", "g").Elems, 1)
	assert.Empty(t, s.Do("XINFO", "CONSUMERS", "empty", "g").Elems)

	s.answers("^[^-]", "XREADGROUP GROUP g new STREAMS empty k > 0")
	s.answers(`"new"`, "XINFO CONSUMERS k g", "XINFO CONSUMERS empty g")
}

func TestALongMemberStaysIfThereIsNoRoomForItsReply(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("v", 7<<20)
	for _, kind := range []struct {
		add            []string
		short, refused []string
		allowed        []string
		count, holds   string
	}{{
		add:   []string{"RPUSH", "k", long},
		short: []string{"LPUSH k short"},
		refused: []string{"RPOP k", "LPOP k 2", "BRPOP k 0", "LMPOP 1 k LEFT COUNT 2", "BLMPOP 0 1 k RIGHT",
			"LMOVE k k RIGHT LEFT", "BRPOPLPUSH k other 0"},
		count: "LLEN k", holds: "^:2$",
	}, {
		add:     []string{"SADD", "k", long},
		refused: []string{"SPOP k", "SPOP k 5"},
		count:   "SCARD k", holds: "^:1$",
	}, {
		add:     []string{"ZADD", "k", "2", long},
		short:   []string{"ZADD k 1 short"},
		refused: []string{"ZPOPMAX k", "ZPOPMIN k 2", "BZPOPMAX k 0", "ZMPOP 1 k MIN COUNT 2", "BZMPOP 0 1 k MAX"},
		count:   "ZCARD k", holds: "^:2$",
	}, {
		add: []string{"XADD", "k", "1", "f", long},
		short: []string{"XGROUP CREATE k late 0", "XGROUP CREATE k early 0", "XCLAIM k early c 0 1 FORCE JUSTID",
			"XGROUP CREATE empty early 0 MKSTREAM"},
		refused: []string{"XREADGROUP GROUP late c STREAMS k >", "XREADGROUP GROUP late c BLOCK 0 STREAMS k >",
			"XREADGROUP GROUP early c STREAMS k 0", "XREADGROUP GROUP early c STREAMS empty k 0 0",
			"XCLAIM k early d 0 1", "XAUTOCLAIM k early d 0 0"},
		allowed: []string{"XCLAIM k early d 99999999999999 1", "XCLAIM k late d 0 1"},
		count:   "XPENDING k early", holds: `"c"`,
	}} {
		s := launch(t, inContainer)
		require.NotEqual(t, servertest.Error, s.Do(kind.add...).Kind)
		s.answers("^[^-]", kind.short...)
		s.fill()
		s.answers("^-OOM .*"+nearLimit, kind.refused...)
		s.answers("^[^-]", kind.allowed...)
		s.answers(kind.holds, kind.count)
		s.answers("^:0$", "EXISTS other")
		s.stayedInContainer()

		s.answers("OK", "CONFIG SET process-memory-limit 1gb")
		assert.Contains(t, s.Do(strings.Fields(kind.refused[0])...).String(), long[:20], kind.refused[0])
	}
}
