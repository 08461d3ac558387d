package inspect

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/internal/transcript"
	"github.com/redglass/redglass/server/inspect"
)

// fill makes a key of each layout, and returns their names.
func (s *server) fill() []string {
	s.do("CONFIG SET list-max-ziplist-size 8 list-compress-depth 1 stream-node-max-entries 7")
	s.repeat(513, `local m = "member" .. i
		redis.call("SADD", "set", m) redis.call("ZADD", "zset", i % 50, m) redis.call("HSET", "timed", m, i) redis.call("RPUSH", "list", m)
		redis.call("XADD", "stream", i .. "-1", "name", m) redis.call("BF.ADD", "bloom", m) redis.call("APPEND", "raw", m)
		if i <= 100 then redis.call("HSET", "hash", m, i) redis.call("SADD", "ints", i * 1000) end`)
	s.do("SET int 7\nSET embstr hello\nXDEL stream 2-1\nHEXPIRE timed 1 FIELDS 1 member1\nHEXPIRE hash 1 FIELDS 1 member1\nSET doomed x EX 1\nXADD empty MAXLEN 0 * a b")
	return strings.Fields("set zset timed list stream bloom raw hash ints int embstr doomed empty")
}

// everyView is requests for all that there is to see.
func everyView(keys []string) []string {
	requests := []string{"DICT", "DICT FIND set", "DICT FROM -1", "POOL", "POOL TRY 64", "ARENA", "HOTKEYS"}
	for _, key := range append(keys, "missing") {
		for _, options := range []string{"", "INSIDE", "FIND member77", "FIND 5000 COUNT 1", "FROM 250 COUNT 256", "FROM 250 INSIDE", "FROM 9223372036854775807"} {
			requests = append(requests, "KEY "+key+" "+options)
		}
	}
	return requests
}

func TestNothingChanges(t *testing.T) {
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu", "volatile-ttl", "allkeys-random", "allkeys-tinylfu"} {
		t.Run(policy, func(t *testing.T) {
			clock := new(servertest.Clock)
			s := startWith(t, servertest.Setup{Clock: clock, Settings: []string{"--maxmemory-policy", policy, "--lfu-log-factor", "0"}})
			s.do("DEBUG PAUSE-CRON 1")
			keys := s.fill()
			for i := 0; view[inspect.Keyspace](s, "DICT").Dict.RehashIdx != 0; i++ {
				s.do(fmt.Sprint("SET filler", i, " x"))
			}
			require.Zero(t, valueOf[inspect.Dict](s, "set").RehashIdx)
			clock.Advance(5 * time.Second)

			// DEBUG and MEMORY change nothing either.
			state := func() (all []string) {
				for _, key := range keys {
					all = append(all, s.do("DEBUG OBJECT "+key).Text, s.do("MEMORY USAGE "+key+" SAMPLES 0").Text, s.Do("DEBUG", "HTSTATS-KEY", key, "full").Text)
				}
				info := s.Info()
				for field := range strings.FieldsSeq("used_memory keyspace_hits keyspace_misses expired_keys expired_subkeys db0 " +
					"rdb_changes_since_last_save aof_current_size tracking_total_keys") {
					require.Contains(t, info, field)
					all = append(all, field+":"+info[field])
				}
				return append(all, s.do("DEBUG HTSTATS 0 full").Text, s.do("DEBUG QUICKLIST list").String(), s.do("MEMORY MALLOC-STATS").Text)
			}
			before, hot, watcher := state(), s.drawing("HOTKEYS COUNT 256"), s.another()
			watcher.do("CLIENT TRACKING ON")
			for range 3 { // as often as LINDEX would need to put up signposts
				for _, request := range everyView(keys) {
					watcher.do("INSPECT " + request + "\nINSPECT " + request + " JSON")
				}
			}
			assert.Equal(t, hot, s.drawing("HOTKEYS COUNT 256"))
			assert.Equal(t, before, state())
			assert.Contains(t, s.drawing("KEY doomed"), "expired but not yet removed")
		})
	}
}

// pages follows a view from its first page to its last.
func pages[T any](s *server, request string, visit func(T) inspect.Page) {
	for from := "0"; from != ""; {
		from = visit(valueOf[T](s, request+" FROM "+from)).Next
	}
}

func TestPagesCoverEachValueOnce(t *testing.T) {
	s := startWith(t, servertest.Setup{Clock: new(servertest.Clock)})
	s.fill()
	var got []string
	check := func(request string) {
		t.Helper()
		assert.Equal(t, s.do(request).Texts(), got)
		got = nil
	}
	entries := func(z inspect.Ziplist) inspect.Page {
		for _, e := range z.Entries {
			got = append(got, unquoted(e.Value))
		}
		return z.Page
	}
	buckets := func(d inspect.Dict) inspect.Page {
		got = append(got, keysOf(d)...)
		return d.Page
	}
	pages(s, "hash COUNT 7", entries)
	check("HGETALL hash")
	pages(s, "list COUNT 7 INSIDE", entries)
	check("LRANGE list 0 -1")
	for key, request := range map[string]string{"set": "SMEMBERS set", "zset INSIDE": "ZRANGE zset 0 -1", "timed": "HKEYS timed"} {
		pages(s, key, buckets)
		assert.ElementsMatch(t, s.do(request).Texts(), got)
		got = nil
	}
	pages(s, "ints COUNT 7", func(set inspect.Intset) inspect.Page {
		for _, m := range set.Members {
			got = append(got, m.Value)
		}
		return set.Page
	})
	check("SMEMBERS ints")
	pages(s, "zset COUNT 7", func(list inspect.Skiplist) inspect.Page {
		for _, tower := range list.Towers {
			if tower.Rank == len(got) {
				got = append(got, unquoted(tower.Member))
			}
		}
		return list.Page
	})
	check("ZRANGE zset 0 -1")

	var text string
	pages(s, "raw", func(v inspect.String) inspect.Page {
		for _, row := range v.Rows {
			text += row.Text
		}
		return v.Page
	})
	assert.Equal(t, s.do("GET raw").Text, text)
}

func TestTheDrawingOfADictLeavesOutNoKey(t *testing.T) {
	s := start(t, "--activerehashing", "no")
	const keys, prefix = 1100, "user:session:3f2b8c1e-aaaa-bbbb-cccc-" // 76 steps into a rehash; two such names fill a line
	s.repeat(keys, `redis.call("SADD", "set", "`+prefix+`" .. i) redis.call("SELECT", 1) redis.call("SET", "`+prefix+`" .. i, 1) redis.call("SELECT", 0)`)
	for db, request := range []string{"KEY set", "DICT"} {
		s.do(fmt.Sprint("SELECT ", db))
		assert.Contains(t, s.drawing(request), "the first is FROM 0")
		var got []string
		for from, more := "0", true; more; {
			var text string
			text, from, more = strings.Cut(s.drawing(request+" FROM "+from), "more: FROM ")
			got = append(got, regexp.MustCompile(prefix+`\d+`).FindAllString(text, -1)...)
		}
		assert.Len(t, got, keys)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(got))), keys)
	}
}

func TestPagesOfNodesAndBlocks(t *testing.T) {
	s := start(t)
	s.fill()
	nodes, elements, bytes, compressed := 0, 0, 0, 0
	pages(s, "list COUNT 3", func(list inspect.Quicklist) inspect.Page {
		for _, n := range list.Nodes {
			require.Equal(t, elements, n.First)
			nodes, elements, bytes, compressed = nodes+1, elements+n.Len, bytes+n.Size, compressed+min(n.Compressed, 1)
		}
		return list.Page
	})
	assert.Equal(t, []int{513, nodes - 2}, []int{elements, compressed})
	assert.Regexp(t, fmt.Sprintf("ql_nodes:%d .* ql_uncompressed_size:%d$", nodes, bytes), s.do("DEBUG OBJECT list").Text)

	blocks, entries := 0, 0
	pages(s, "stream COUNT 3", func(v inspect.Stream) inspect.Page { blocks += len(v.Blocks); return v.Page })
	assert.Equal(t, (513+6)/7, blocks)
	pages(s, "stream COUNT 3 INSIDE", func(v inspect.Stream) inspect.Page {
		for _, e := range v.Blocks[0].Entries {
			entries++
			want := inspect.StreamEntry{ID: fmt.Sprint(entries, "-1"), Fields: fmt.Sprintf(`"member%d"`, entries), Shares: true}
			if entries == 2 {
				want.Fields, want.Tombstone = "", true
			}
			assert.Equal(t, want, e)
		}
		return v.Page
	})
	assert.Equal(t, 513, entries)
}

func TestTheSearchFollowsRealLinksToTheRank(t *testing.T) {
	s := start(t)
	s.fill()
	for rank, member := range s.do("ZRANGE zset 0 -1").Texts() {
		list, at := valueOf[inspect.Skiplist](s, "zset COUNT 2 FIND "+member), -1
		require.Equal(t, rank, list.Search.Rank)
		for _, hop := range list.Search.Hops {
			i := slices.IndexFunc(list.Towers, func(t inspect.Tower) bool { return t.Rank == at })
			require.Equal(t, list.Towers[i].Spans[hop.Level], hop.Span)
			at += hop.Span
			require.Equal(t, at+1, hop.Sum)
		}
		require.Equal(t, rank-1, at)
	}
	assert.Contains(t, s.drawing("KEY zset FIND nobody"), "is not in the dict")
}

func TestEveryPageOfAListOfManyNodes(t *testing.T) {
	s := start(t, "--list-max-ziplist-size", "1", "--appendonly", "no", "--activedefrag", "no")
	s.repeat(270, `local t = {} for j = 1, 1000 do t[j] = (i - 1) * 1000 + j - 1 end redis.call("RPUSH", "list", unpack(t))`)
	size := s.do("MEMORY USAGE list").Text
	for _, from := range []string{"0", "135000", "269999"} {
		assert.Equal(t, from, valueOf[inspect.Quicklist](s, "list FROM "+from).Nodes[0].Head)
		assert.Equal(t, from, valueOf[inspect.Ziplist](s, "list INSIDE FROM "+from).Entries[0].Value)
	}
	assert.Equal(t, size, s.do("MEMORY USAGE list").Text, "no signposts")
}

// With its tall nodes removed, a skip list is a linked list.
//
// Within and past the limit: A search of a skip list
func TestASearchOfTooManyLinksIsRefused(t *testing.T) {
	s := start(t)
	s.repeat(2000, `redis.call("ZADD", "zset", i, i)`)
	tall := []string{"ZREM", "zset"}
	pages(s, "zset COUNT 256", func(list inspect.Skiplist) inspect.Page {
		for _, tower := range list.Towers[1:] {
			if len(tower.Spans) > 1 {
				tall = append(tall, unquoted(tower.Member))
			}
		}
		return list.Page
	})
	s.Do(tall...)
	assert.Equal(t, "1000", valueOf[inspect.Skiplist](s, "zset FROM 1000").From)
	s.Check("-ERR the way there is longer than 1000 links", "INSPECT", "KEY", "zset", "FROM", "1001")
}

func TestAnyBytesMakeShortPrintableLines(t *testing.T) {
	s := start(t)
	nasty := "\r\n+OK\x1b[2J\x00\xff\u202e<b>" + strings.Repeat("跳\xfe", 500)
	keys := []string{"string", "list", "set", "zset", "stream", "hash"}
	for _, request := range [][]string{
		{"SET", nasty, "x"}, {"SET", "string", nasty}, {"RPUSH", "list", nasty, nasty}, {"SADD", "set", nasty}, {"ZADD", "zset", "-1.2345678901234567e-300", nasty},
		{"XADD", "stream", "*", nasty, nasty, "b" + nasty, nasty}, {"XADD", "stream", "*", "c" + nasty, nasty}, {"HSET", "hash", nasty[:60], nasty[:60]},
	} {
		require.NotEqual(t, servertest.Error, s.Do(request...).Kind)
	}
	lines := s.Do("INSPECT", "KEY", nasty).Texts()
	lines = append(lines, s.Do("INSPECT", "KEY", "zset", "FIND", nasty).Texts()...)
	for _, request := range everyView(keys) {
		lines = append(lines, s.do("INSPECT "+request).Texts()...)
	}
	for _, line := range lines {
		ascii := strings.ReplaceAll(line, "跳", "##")
		assert.Regexp(t, `^[ -~]{1,110}$`, ascii)
	}
}

func TestRedisCliPrintsItAsTheDocsDo(t *testing.T) {
	s := start(t)
	s.fill()
	request := []string{"INSPECT", "KEY", "zset", "FIND", "member77"}
	for _, protocol := range []string{"-2", "-3"} {
		args := append([]string{"-p", portOf(s.running.Addr), "--no-raw", protocol}, request...)
		out, err := exec.Command(peer.Redis74.Need(t, "bin/redis-cli"), args...).CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, transcript.Format(request, s.Do(request...))+"\n", string(out))
	}
}

func TestBadOptions(t *testing.T) {
	s := start(t)
	s.fill()
	for request, want := range map[string]string{
		"KEY set COUNT 257":  "COUNT must be an integer from 1 to 256",
		"KEY set COUNT":      "syntax error",
		"KEY set FROM x":     "FROM must be an integer",
		"KEY int FROM 1.5":   "FROM must be an integer",
		"KEY stream FROM x":  "Invalid stream ID specified as stream command argument",
		"KEY set TRY 1":      "syntax error",
		"DICT SLOT 1":        "SLOT is for cluster mode; here all keys are in one dict",
		"POOL TRY 0":         "TRY must be an integer from 1 to 64",
		"HOTKEYS SECONDS 11": "SECONDS must be an integer from 1 to 10",
		"ARENA FROM 1":       "syntax error",
	} {
		s.Check("-ERR "+want, strings.Fields("INSPECT "+request)...)
	}
	assert.Equal(t, "0", valueOf[inspect.Intset](s, "ints FROM -9223372036854775808").From)
	s.Check("+OK", "SET", "nothing", "")
	assert.Empty(t, valueOf[inspect.String](s, "nothing FROM -1").Rows)
}

func TestThePoolHoldsTheNextToGo(t *testing.T) {
	clock := new(servertest.Clock)
	s := startWith(t, servertest.Setup{Clock: clock, Settings: []string{"--maxmemory-policy", "allkeys-lru", "--activedefrag", "no"}})
	for i := range 200 {
		s.do(fmt.Sprint("SET k", i, " ", strings.Repeat("x", 200)))
		clock.Advance(time.Second)
	}
	servertest.Await(t, "the rehash is over", func() bool { return view[inspect.Keyspace](s, "DICT").Dict.RehashIdx < 0 })
	s.do(fmt.Sprintf("CONFIG SET maxmemory %d\nPING\nCONFIG SET maxmemory 0", s.InfoInt("used_memory")-3000))
	pool := view[inspect.Pool](s, "POOL")
	assert.EqualValues(t, s.InfoInt("evicted_keys"), pool.Evicted)
	require.GreaterOrEqual(t, len(pool.Candidates), 15)
	for _, c := range pool.Candidates {
		s.Check(fmt.Sprint(":", c.Figure), "OBJECT", "IDLETIME", unquoted(c.Name))
	}
	s.do("ACL SETUSER confined on nopass ~* +@all -select +select|1")
	confined := s.another()
	confined.do("AUTH confined x\nSELECT 1")
	assert.Equal(t, "(hidden)", view[inspect.Pool](confined, "POOL").Candidates[0].Name)
	s.do("GET missing\nGET missing")
	assert.Equal(t, "(hidden)", view[inspect.HotKeys](confined, "HOTKEYS").Keys[0].Name)

	s.do("GET " + unquoted(pool.Candidates[0].Name) + "\nDEL " + unquoted(pool.Candidates[1].Name))
	pool = view[inspect.Pool](s, "POOL")
	assert.Equal(t, []string{"used since, so it will be spared", "removed or moved since", ""},
		[]string{pool.Candidates[0].Note, pool.Candidates[1].Note, pool.Candidates[2].Note})
}

func TestARehearsalRanksAsThePolicyDoes(t *testing.T) {
	for policy, figureOf := range map[string]string{
		"noeviction": "OBJECT IDLETIME", "allkeys-lfu": "OBJECT FREQ", "allkeys-tinylfu": "OBJECT FREQ", "volatile-ttl": "TTL",
	} {
		clock := new(servertest.Clock)
		s := startWith(t, servertest.Setup{Clock: clock, Settings: []string{"--maxmemory-policy", policy, "--lfu-log-factor", "0"}})
		for i := range 5 {
			s.do(fmt.Sprintf("SET k%d x EX %d", i, 100*(i+1)) + strings.Repeat(fmt.Sprint("\nGET k", i), 2*i))
			clock.Advance(time.Second)
		}
		pool := view[inspect.Pool](s, "POOL TRY 1")
		assert.Equal(t, `"k0"`, pool.Victim.Name, policy)
		require.Len(t, pool.Candidates, 4)
		for _, c := range pool.Candidates {
			assert.Equal(t, s.do(figureOf+" "+unquoted(c.Name)).Text, strconv.FormatInt(c.Figure, 10), policy)
		}
	}
}

func TestARehearsalFindsTheFewKeysWithDeadlines(t *testing.T) {
	s := start(t, "--maxmemory-policy", "volatile-ttl", "--appendonly", "no")
	s.do("DEBUG POPULATE 50000")
	s.repeat(5, `redis.call("EXPIRE", "key:" .. i, 1000 * i)`)
	pool := view[inspect.Pool](s, "POOL TRY 1")
	require.Len(t, pool.Sample, 5)
	assert.Equal(t, `"key:1"`, pool.Victim.Name)
}

func TestHotKeysCountEachUseOnce(t *testing.T) {
	s := startWith(t, servertest.Setup{Clock: new(servertest.Clock)})
	s.do("MSET a 1 b 2\nWATCH a\nMULTI\nGET a\nEXEC\nSELECT 1\nGET a\nPUBLISH a b")
	s.Check("$-1", "EVAL", `redis.call("GET", KEYS[1])`, "1", "scripted")
	waiter := s.another()
	waiter.Write(servertest.Encode("BLPOP", "queue", "0"))
	servertest.Await(t, "it waits", func() bool { return s.InfoInt("blocked_clients") == 1 })
	s.do("SELECT 0\nRPUSH queue x")
	waiter.Read()
	uses := map[string]int{}
	for _, k := range view[inspect.HotKeys](s, "HOTKEYS").Keys {
		uses[fmt.Sprint(k.DB, unquoted(k.Name))] = k.Uses
	}
	assert.Equal(t, map[string]int{"0a": 2, "0b": 1, "1a": 1, "1scripted": 1, "0queue": 2}, uses)

	s.Do(append([]string{"EXISTS"}, slices.Repeat([]string{"many"}, 100_000)...)...)
	hottest := view[inspect.HotKeys](s, "HOTKEYS").Keys[0]
	assert.InDelta(t, 100_000, hottest.Rate, 3*hottest.Error)
}

func TestUsersSeeOnlyWhatTheyMay(t *testing.T) {
	s := start(t)
	long := "mine:" + strings.Repeat("x", 200)
	s.do("MSET mine:1 a secret:1 b wo:1 c " + long + " d\nACL SETUSER ann on nopass ~mine:* %W~wo:* +@all\nACL SETUSER bob on nopass ~* +inspect")
	ann, bob := s.another(), s.another()
	ann.do("AUTH ann x")
	bob.do("AUTH bob x")
	for _, request := range []string{"KEY secret:1", "KEY wo:1", "DICT FIND secret:1"} {
		ann.Check("-NOPERM No permissions to access a key", strings.Fields("INSPECT "+request)...)
	}
	for _, request := range []string{"DICT", "POOL TRY 1", "HOTKEYS"} {
		shown := ann.do("INSPECT " + request + " JSON").Text
		assert.Contains(t, shown, "mine:1")
		assert.Contains(t, shown, "(hidden)")
		assert.NotRegexp(t, "secret|wo:", shown)
	}
	assert.NotContains(t, ann.drawing("HOTKEYS"), "xxx", "a pattern cannot be matched with half a name")
	assert.Contains(t, s.drawing("HOTKEYS"), "xxx")

	bob.drawing("KEY secret:1")
	for view, needs := range map[string]string{"DICT": "SCAN", "POOL": "SCAN", "ARENA": "MEMORY MALLOC-STATS", "HOTKEYS": "MONITOR"} {
		bob.Check("-NOPERM this view is only for users who may run "+needs, "INSPECT", view)
	}
	s.do("ACL SETUSER bob +scan")
	bob.drawing("DICT")
	bob.Check("-NOPERM this view is only for users who may run INFO", "INSPECT", "POOL")

	start(t, "--rename-command", "scan", "").Check("-NOPERM this view is only for users who may run SCAN", "INSPECT", "DICT")
}

func TestInEveryMode(t *testing.T) {
	node, _ := startNode(t)
	node.do("CLUSTER ADDSLOTSRANGE 0 16383")
	assert.Empty(t, keysOf(*view[inspect.Keyspace](node, "DICT").Dict))
	node.awaitCluster()
	node.do("MSET {a}1 x {a}2 x\nSET b x") // in slots 15495 and 3300
	assert.Equal(t, 3300, *view[inspect.Keyspace](node, "DICT").Slot)
	assert.ElementsMatch(t, []string{"{a}1", "{a}2"}, keysOf(*view[inspect.Keyspace](node, "DICT SLOT 15495").Dict))
	assert.Equal(t, 15495, *view[inspect.Keyspace](node, "DICT FIND {a}3").Slot)
	assert.Len(t, view[inspect.Pool](node, "POOL TRY 1").Sample, 3)
	assert.Contains(t, node.drawing("KEY b"), "embstr")

	primary := start(t)
	primary.do("MULTI\nSADD s 1\nINSPECT KEY s\nSADD s x\nINSPECT KEY s")
	replies := primary.do("EXEC").Elems
	assert.Equal(t, []string{`"s": set, encoding intset`, `"s": set, encoding hashtable`}, []string{replies[1].Elems[0].Text, replies[3].Elems[0].Text})
	assert.Contains(t, primary.addReplica().drawing("KEY s"), "encoding hashtable")

	assert.Contains(t, startSentinel(t).Do("INSPECT", "DICT").Text, "a sentinel holds no data")
}
