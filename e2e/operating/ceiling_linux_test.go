package operating

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

const (
	containerBytes = 80 << 20
	inContainer    = "process-memory-limit 80mb"
	nearLimit      = "the server is near the memory limit"
)

// fill adds values of 32 KiB until one is refused.
func (s *subject) fill() (keys int, refusal string) {
	for ; ; keys++ {
		require.Less(s.t, keys, 20_000)
		if reply := s.Do("SETRANGE", fmt.Sprint(keys), "32000", "x"); reply.Kind == servertest.Error {
			return keys, reply.Text
		}
	}
}

// stayedInContainer leaves out the program's own pages, which a kernel would drop and not kill for.
func (s *subject) stayedInContainer() {
	s.t.Helper()
	assert.Less(s.t, s.status("VmHWM")-s.status("RssFile"), containerBytes)
}

func (s *subject) deleteEveryOther(keys int) {
	for i := 0; i < keys; i += 2 {
		s.Check(":1", "DEL", fmt.Sprint(i))
	}
}

// Within and past the limit: Memory that the system will give
func TestRunningOutOfMemory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, settings, cause string
		limit                 func(*subject)
	}{
		{"container", inContainer, nearLimit, func(*subject) {}},
		{"ulimit -d", "", "no more memory", func(s *subject) { s.limit(unix.RLIMIT_DATA, s.status("VmData")+128<<20) }},
		{"ulimit -v", "", "no more memory", func(s *subject) { s.limit(unix.RLIMIT_AS, s.status("VmSize")+192<<20) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := launch(t, c.settings+"; maxmemory-policy allkeys-lru", "--appendonly", "yes")
			c.limit(s)
			s.answers("^-OOM .*"+c.cause, "SETRANGE k 500000000 x", "SETBIT k 4000000000 1", "BITFIELD k SET u8 4000000000 1")
			s.answers("not enough memory: .*"+c.cause, `EVAL "return #string.rep('x', 5e8)" 0`)
			keys, refusal := s.fill()
			assert.Regexp(t, "^OOM .*"+c.cause, refusal)
			assert.Greater(t, keys, 500)
			s.answers(fmt.Sprint("^:", keys, "$"), "DBSIZE")
			s.answers(`"0"\]$`, "CONFIG GET maxmemory")
			assert.Len(t, s.Do("GET", "0").Text, 32001)
			s.answers("started", "BGSAVE")
			s.awaitLog("The save is done")

			s.deleteEveryOther(keys)
			s.answers("OK", "SET kept v")
			if c.settings != "" {
				s.stayedInContainer()
			}
			s.restart() // and so for a while it holds all of them again
			s.answers(fmt.Sprint("^:", keys/2+1, "$"), "DBSIZE")
		})
	}
}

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

func TestALongStringIsReadWhereThereIsNoRoomForTwo(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"yes", "no"} {
		s := launch(t, inContainer+"; rdbcompression "+compression)
		s.answers("OK", "SETRANGE long 41000000 x; SAVE")
		s.answers("^-OOM", "GET long", "GETDEL long", "GETEX long", "GETEX long EX 1", "GETSET long v", "SET long v GET")
		s.restart()
		s.answers(`^"x"$`, "GETRANGE long 41000000 -1")
		s.stayedInContainer()
	}
}

func TestDataThatDoesNotFitIsNotLoaded(t *testing.T) {
	t.Parallel()
	const small = "process-memory-limit 40mb"
	s := launch(t, inContainer+"; repl-diskless-sync-delay 0", "--appendonly", "yes")
	follower := launch(t, small+"; replicaof "+s.address())
	follower.await("master_link_status", "up")
	s.fill()
	follower.awaitLog("No longer following.*" + nearLimit)
	s.answers("OK", "SAVE")
	launch(t, small+"; replicaof "+s.address()).awaitLog("its snapshot does not fit in memory")

	s.process.Stop()
	for _, other := range []string{"--dbfilename", "--appendfilename"} {
		p, err := peer.Launch(s.dir, program, "--process-memory-limit", "40mb", other, "none")
		require.NoError(t, err)
		t.Cleanup(p.Stop)
		servertest.Await(t, "it gives up", func() bool { return strings.Contains(p.Log(), "does not fit in memory") })
		assert.NotContains(t, p.Log(), "--fix")
		p.Stop()
	}
}

func TestAChildsCopiesCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer+"; rdb-key-save-delay 1000000")
	const keys = 1000 // that fit once, and not twice
	for i := range keys {
		s.Check(":32001", "SETRANGE", fmt.Sprint(i), "32000", "x")
	}
	s.answers("started", "BGSAVE")
	for i := range keys {
		s.Do("SET", fmt.Sprint(i), strings.Repeat("y", 32001))
	}
	s.answers("^-OOM", "SETRANGE k 1000000 v")
	s.answers("OK", "CONFIG SET process-memory-limit 60mb") // as if deletions had had more copied
	s.awaitLog("The save failed.*" + nearLimit)
	s.answers("OK", "CONFIG SET "+inContainer)
	s.deleteEveryOther(keys)
	servertest.Await(t, "writes are accepted", func() bool { return s.Do("SET", "k", "v").Text == "OK" })
}

func TestACacheEvictsShortOfTheLimitWhateverMaxmemorySays(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer+"; maxmemory 80mb; maxmemory-policy allkeys-lru")
	for i := range 3000 {
		s.Check(":32001", "SETRANGE", fmt.Sprint(i), "32000", "x")
	}
	s.stayedInContainer()
	s.awaitLog("keys are evicted sooner")
}

func TestBuffersThatAreKeptForReuseStopNoWrites(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	s.Check(":30000001", "SETRANGE", "long", "30000000", "x")
	assert.Len(t, s.Do("GETRANGE", "long", "0", "-1").Text, 30_000_001)
	servertest.Await(t, "the write is accepted", func() bool {
		send(s.Client, strings.Repeat("PING; ", 100)+"PING") // an idle server drops them anyway
		return s.Do("SETRANGE", "k", "8000000", "x").Kind != servertest.Error
	})
}

func TestInvalidationsThatAreNeverReadStopNoWrites(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	send(s.dial(), "HELLO 3; CLIENT TRACKING ON BCAST")
	for key := strings.Repeat("k", 100_000); s.InfoInt("evicted_clients") == 0; {
		require.Equal(t, "OK", s.Do("SET", key, "v").Text)
	}
	s.stayedInContainer()
}
