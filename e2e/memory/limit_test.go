package memory

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/simdisk"
)

func eachEvictingPolicy(t *testing.T, test func(*testing.T, evict.Policy)) {
	for _, policy := range evict.Policies() {
		if policy.By != evict.Nothing {
			t.Run(policy.String(), func(t *testing.T) { test(t, policy) })
		}
	}
}

// There are four groups of keys, each the worst by one measure alone. Half of each have a TTL.
func TestEachPolicyEvictsWhatItSays(t *testing.T) {
	const half, size = 200, 500
	firstToGo := map[evict.Order]string{
		evict.LRM: "unwritten", evict.LRU: "idle", evict.LFU: "seldom", evict.TinyLFU: "seldom", evict.TTL: "brief",
	}
	eachEvictingPolicy(t, func(t *testing.T, policy evict.Policy) {
		n := start(t, "--maxmemory-samples 64 --lfu-log-factor 0 --maxmemory-policy "+policy.String())
		write := func(group string, ttl int) {
			n.repeat(half, "SET %s:lasting:# %s; SET %[1]s:volatile:# %[2]s EX %d", group, xs(size), ttl)
		}
		read := func(group string) {
			for range 3 {
				n.bulk("TOUCH", half, group+":lasting:# "+group+":volatile:#")
			}
		}
		write("unwritten", 9000)
		n.clock.Advance(10 * time.Second)
		write("idle", 9000)
		read("idle")
		n.clock.Advance(10 * time.Second)
		write("seldom", 9000)
		write("brief", 1000)
		read("brief")
		read("unwritten")

		share := half / 2
		if policy.By == evict.Random {
			share = 2 * half
		}
		n.play("CONFIG SET maxmemory %d", n.steadyUse()-share*size)
		evicted := n.freeze()["evicted_keys"]
		assert.InDelta(t, share, evicted, float64(share)/2, "keys evicted")
		assert.Equal(t, 8*half-evicted, n.number("DBSIZE"))
		for _, group := range []string{"unwritten", "idle", "seldom", "brief"} {
			for _, kind := range []string{"lasting", "volatile"} {
				goes := (group == firstToGo[policy.By] || policy.By == evict.Random) && (kind == "volatile" || !policy.Volatile)
				left := len(n.play("KEYS %s:%s:*", group, kind).Elems)
				assert.Equal(t, goes, left < half, "%d of %s:%s are left", left, group, kind)
			}
		}
	})
}

func TestEachPolicyHoldsTheLimit(t *testing.T) {
	const limit, lasting = 512 * kiB, 100
	eachEvictingPolicy(t, func(t *testing.T, policy evict.Policy) {
		n := start(t, fmt.Sprint("--maxmemory ", limit, " --maxmemory-policy ", policy))
		n.repeat(lasting, "SET lasting:# %s", xs(100))
		for round := range 10 {
			n.clock.Advance(time.Second)
			n.repeat(100, "SETEX s%d:# 999 %s; HSET h%[1]d:# f %[2]s; EXPIRE h%[1]d:# 999", round, xs(1000))
			n.awaitFit()
		}
		f := n.figures()
		assert.Greater(t, f["used_memory"], limit*9/10, "more went than had to")
		assert.Less(t, f["used_memory_peak"], limit*11/10)
		assert.Greater(t, f["evicted_keys"], 1000)
		if policy.Volatile {
			assert.Len(t, n.play("KEYS lasting:*").Elems, lasting)
		}
	})
}

func TestWritesAreRefusedWhenNothingMayGo(t *testing.T) {
	for _, policy := range evict.Policies() {
		if !policy.Volatile && policy.By != evict.Nothing {
			continue
		}
		t.Run(policy.String(), func(t *testing.T) {
			n := start(t, "--maxmemory-policy "+policy.String())
			n.repeat(100, "SET # %s", xs(kiB))
			n.play("RPUSH list a b; SET volatile 1 EX 999; CONFIG SET maxmemory 64kb")
			for _, write := range []string{"SET new 1", "SET 0 1", "APPEND 0 x", "INCR n", "RPUSH list c", "COPY list copy"} {
				n.Check(oom, strings.Fields(write)...)
			}
			assert.Equal(t, policy.Volatile, n.number("EXISTS volatile") == 0)
			assert.Equal(t, xs(kiB), n.play("GET 0").Text)
			assert.Equal(t, "a", n.play("LPOP list").Text)
			assert.Equal(t, "100", n.bulk("DEL", 100, "#").Text)
			n.Check("+OK", "SET", "new", "1")
		})
	}
}

func TestEvictionGoesByAllDatabases(t *testing.T) {
	const keys = 200
	n := start(t, "--maxmemory-policy allkeys-lru")
	fill := func(db, keys int) {
		n.clock.Advance(time.Second)
		n.play("SELECT %d", db)
		n.repeat(keys, "SET # %s", xs(kiB))
	}
	sizes := func() (sizes []int) {
		n.awaitFit()
		for _, db := range []int{9, 0, 15} {
			sizes = append(sizes, n.number("SELECT %d; DBSIZE", db))
		}
		return sizes
	}
	fill(9, keys)
	fill(0, keys)
	n.play("CONFIG SET maxmemory %d", n.steadyUse())
	fill(15, keys/2)
	assert.InDeltaSlice(t, []int{keys / 2, keys, keys / 2}, sizes(), 10)
	fill(15, keys*3/2)
	assert.InDeltaSlice(t, []int{0, keys / 2, keys * 3 / 2}, sizes(), 10)
}

func TestExpiredKeysGoFirstAndAreNotCountedAsEvicted(t *testing.T) {
	n := start(t, "--hz 1 --maxmemory-policy volatile-ttl --maxmemory-samples 64")
	n.repeat(100, "SET dead:# %s PX 10; SET live:# %[1]s EX 999", xs(kiB))
	limit := n.figures()["used_memory"] - 20*kiB
	n.clock.Advance(time.Second)
	n.play("CONFIG SET maxmemory %d", limit)
	f := n.awaitFit()
	assert.Zero(t, f["evicted_keys"])
	assert.Positive(t, f["expired_keys"])
}

const tinyKeys = 40_000

// The AOF's first write of evictions holds the loop up, until another client has sent its requests.
func TestALowerLimitIsReachedInTheBackground(t *testing.T) {
	dir := simdisk.New(time.Now)
	n := startIn(t, dir, "--maxmemory-policy allkeys-lru --maxmemory-eviction-tenacity 0")
	other := n.another()
	other.bulk("MSET", tinyKeys, "# 1")
	limit := n.steadyUse() / 2

	evicting, sent := make(chan struct{}), make(chan struct{})
	holdUp := sync.OnceFunc(func() { close(evicting); <-sent })
	dir.SetHook(func(simdisk.Op) error { holdUp(); return nil })
	n.Write(fmt.Sprintf("CONFIG SET maxmemory %d\r\n", limit))
	<-evicting
	other.Write("SET new 1\r\nDBSIZE\r\n")
	close(sent)
	n.Expect("+OK")
	other.Expect("+OK")
	left, err := strconv.Atoi(other.Read().Text)
	require.NoError(t, err)
	assert.Greater(t, left, tinyKeys*99/100)

	assert.Greater(t, n.awaitFit()["used_memory"], limit*9/10, "more went than had to")
}

func TestTenacity(t *testing.T) {
	for tenacity, fitsAtOnce := range map[string]bool{"0": false, "100": true} {
		n := start(t, "--maxmemory-policy allkeys-random --maxmemory-eviction-tenacity "+tenacity)
		n.bulk("MSET", tinyKeys, "# 1")
		limit := n.steadyUse() / 2
		f := n.after("CONFIG SET maxmemory %d", limit)
		assert.Positive(t, f["evicted_keys"])
		assert.Equal(t, fitsAtOnce, f["used_memory"] <= limit, "tenacity %s", tenacity)
		n.awaitFit()
	}
}

// Each large value needs hundreds of evictions, which at tenacity 0 take many turns. So nearly
// every write here has to wait, some in the middle of a batch and some of a read.
func TestLargeWritesWaitTheirTurn(t *testing.T) {
	const size, rounds = 20 * kiB, 12
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		n := startOver(t, tr, "--maxmemory-policy volatile-random --maxmemory-eviction-tenacity 0")
		n.repeat(tinyKeys, "SETEX # 999 1")
		used := n.steadyUse()
		limit := max(used, n.figures()["used_memory_peak"])
		n.play("CONFIG SET maxmemory %d", limit)

		writers := []*node{n.another(), n.another()}
		for id, w := range writers {
			var pipeline strings.Builder
			for i := range rounds {
				pipeline.WriteString(servertest.Encode("SET", fmt.Sprint("sent", id, i), xs(size), "NX"))
				fmt.Fprintf(&pipeline, "INCR n%d\r\nSETRANGE made%[1]d%d %d x\r\nRPUSH log%[1]d %[2]d\r\nECHO %[2]d\r\n", id, i, size-1)
			}
			w.Write(pipeline.String())
			require.NoError(t, w.Conn.(*net.TCPConn).CloseWrite())
		}
		for id, w := range writers {
			for i := range rounds {
				w.Expect("+OK", fmt.Sprint(":", i+1), fmt.Sprint(":", size), fmt.Sprint(":", i+1), fmt.Sprintf(`"%d"`, i))
			}
			w.ExpectClosed()
			assert.Equal(t, strings.Fields(numbered(rounds, "#", " ")), n.play("LRANGE log%d 0 -1", id).Texts())
		}
		f := n.awaitFit()
		assert.Greater(t, f["evicted_keys"], tinyKeys/4)
		assert.Less(t, f["used_memory_peak"], limit+3*size)
		assert.Zero(t, f["total_error_replies"])
	})
}

func TestNothingIsEvictedWhileLoading(t *testing.T) {
	const keys, size, settings = 12, miB, "--maxmemory 1mb --maxmemory-policy allkeys-lru"
	dir := simdisk.New(time.Now)
	var log strings.Builder
	for i := range keys {
		log.WriteString(servertest.Encode("SET", strconv.Itoa(i), xs(size)))
	}
	dir.WriteFile(aofFile, []byte(log.String()))

	// The request is there before the server is, so it is answered at the first chance.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	early := servertest.Dial(t, "tcp", listener.Addr().String())
	early.Write("INFO persistence\r\nINFO memory\r\nINFO stats\r\n")
	n := launch(t, servertest.Epoll, servertest.Setup{Dir: dir.Kill(), Listener: listener}, settings)
	assert.Contains(t, early.Read().Text, "\nloading:1\r")
	assert.Regexp(t, `\nused_memory:[2-9]\d{6}\r`, early.Read().Text)
	assert.Contains(t, early.Read().Text, "\nevicted_keys:0\r")
	assert.Equal(t, keys, n.awaitLoaded().awaitFit()["evicted_keys"])

	n = startIn(t, dir, "--maxmemory 1mb")
	assert.Equal(t, keys, n.number("DBSIZE"))
	n.Check(oom, "SET", "k", "v")
}
