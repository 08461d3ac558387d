package limits

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A node is a server that keeps no files, with a client and a clock that stands still.
type node struct {
	*servertest.Client
	*servertest.Server
	t     *testing.T
	clock *servertest.Clock
}

func start(t *testing.T, settings ...string) node {
	clock := new(servertest.Clock)
	settings = append([]string{"--appendonly", "no", "--save", "", "--enable-debug-command", "yes"}, settings...)
	s := servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: settings})
	return node{s.Dial(t), s, t, clock}
}

func (n node) do(line string) servertest.Reply { return n.Do(strings.Fields(line)...) }

// edge sends a request with the last value that is allowed, and then with the first that is not.
func (n node) edge(format string, within, past any, refusal string) {
	n.t.Helper()
	reply := n.do(fmt.Sprintf(format, within))
	assert.NotEqual(n.t, servertest.Error, reply.Kind, "%s with %.30v: %s", format, within, reply.Text)
	assert.Contains(n.t, n.do(fmt.Sprintf(format, past)).String(), refusal, format)
}

// Within and past the limit: One argument
// Within and past the limit: A string
func TestNoSettingAllowsMoreThan2GiB(t *testing.T) {
	n := start(t, "--proto-max-bulk-len", "8gb")
	within, past := n.Dial(t), n.Dial(t)
	within.Write("PING\r\n*1\r\n$2147483648\r\n")
	require.NoError(t, within.Conn.(*net.TCPConn).CloseWrite())
	within.Expect("+PONG")
	within.ExpectClosed()
	past.Write("*1\r\n$2147483649\r\n")
	past.Expect("-ERR Protocol error: invalid bulk length")

	n.edge("GETBIT k %d", 8<<31-1, 8<<31, "bit offset is not an integer or out of range")
	n.Check("-ERR string exceeds maximum allowed size (proto-max-bulk-len)", "SETRANGE", "k", "2147483648", "x")
}

// Within and past the limit: A key's deadline
// Within and past the limit: A field's deadline
func TestDeadlines(t *testing.T) {
	n := start(t)
	n.do("HSET h f v")
	n.edge("HPEXPIREAT h %d FIELDS 1 f", 1<<46-1, 1<<46, "invalid expire time")
	left := 1<<63 - 1 - n.clock.Now().UnixMilli()
	n.edge("PEXPIRE h %d", left, left+1, "invalid expire time")
	n.Check(":9223372036854775807", "PEXPIRETIME", "h")
}

// Within and past the limit: A latitude
// Within and past the limit: A longitude
func TestPlaces(t *testing.T) {
	n := start(t)
	for _, sign := range []string{"", "-"} {
		n.edge("GEOADD k 0 %s m", sign+"85.05112878", sign+"85.05112879", "invalid longitude,latitude pair")
		n.edge("GEOADD k %s 0 m", sign+"180", sign+"180.00000001", "invalid longitude,latitude pair")
	}
}

// Within and past the limit: Databases
func TestDatabases(t *testing.T) {
	start(t).edge("SELECT %d", 15, 16, "DB index is out of range")
	start(t, "--databases", "2147483647").edge("SELECT %d", 1<<31-2, 1<<31-1, "DB index is out of range")
}

// Within and past the limit: A number for INCRBYFLOAT or HINCRBYFLOAT
func TestALongNumber(t *testing.T) {
	n, within := start(t), "1."+strings.Repeat("0", 5117)
	n.edge("INCRBYFLOAT k %s", within, within+"0", "value is not a valid float")
	n.edge("HINCRBYFLOAT h f %s", within, within+"0", "value is not a valid float")
}

// Within and past the limit: The bits of ACL GENPASS
// Within and past the limit: The address that a replica announces
func TestSmallerArguments(t *testing.T) {
	n := start(t)
	n.edge("ACL GENPASS %d", 4096, 4097, "4096")
	n.edge("REPLCONF ip-address %s", strings.Repeat("x", 255), strings.Repeat("x", 256), "too long") // it is only stored
}

// Within and past the limit: Error rate
// Within and past the limit: Capacity
// Within and past the limit: Expansion
// Within and past the limit: One filter
func TestBloomSettings(t *testing.T) {
	n := start(t, "--maxmemory", "10mb")
	n.edge("BF.RESERVE %s 1", "a 1e-20", "b 9e-21", "error rate")
	n.edge("BF.RESERVE %s 1", "c 0.999", "d 1", "error rate")
	n.do("BF.RESERVE e 0.25 1")
	assert.Equal(t, n.do("DUMP e"), n.do("DUMP c"))
	n.edge("BF.RESERVE %s", "f 0.1 1", "g 0.1 0", "capacity must be in the range")
	n.edge("BF.RESERVE %s", "h 0.1 1 EXPANSION 32768", "i 0.1 1 EXPANSION 32769", "expansion must be in the range")
	n.edge("BF.RESERVE %s", "j 0.1 1 EXPANSION 0", "k 0.1 1 EXPANSION -1", "expansion must be in the range")

	// Only maxmemory stands in the way of the first, which would take a little less than 2 GiB.
	assert.Contains(t, n.do("BF.RESERVE l 0.0007 1073741824 NONSCALING").Text, "Insufficient memory")
	assert.Contains(t, n.do("BF.RESERVE l 0.1 1073741825").Text, "capacity must be in the range")
	assert.Contains(t, n.do("BF.RESERVE l 0.0005 1073741824 NONSCALING").Text, "more than 2 GiB")
}

// Within and past the limit: LCS: the product of the two lengths, each plus one
func TestLCS(t *testing.T) {
	n := start(t, "--proto-max-bulk-len", "1mb")
	n.Check("+OK", "MSET", "511", strings.Repeat("x", 511), "512", strings.Repeat("x", 512))
	n.edge("LCS 511 %d LEN", 511, 512, "transient memory for LCS exceeds proto-max-bulk-len")
}

// Within and past the limit: A trim of a stream with `~` and no LIMIT
func TestAnApproximateTrim(t *testing.T) {
	n := start(t, "--stream-node-max-entries", "2")
	for blocks, left := range map[int]string{100: ":0", 101: ":2"} {
		n.Do("EVAL", "redis.call('DEL', 's') for i = 1, 2 * ARGV[1] do redis.call('XADD', 's', i, 'f', 'v') end", "0", strconv.Itoa(blocks))
		n.Check(":200", "XTRIM", "s", "MAXLEN", "~", "0")
		n.Check(left, "XLEN", "s")
	}
}

// Within and past the limit: MIGRATE's connections
func TestTheConnectionsOfMigrate(t *testing.T) {
	n, target := start(t, "--hz", "500"), start(t)
	n.do("SET k v")
	for i := range 65 { // each way of writing the port counts as another address
		n.Check("+OK", "MIGRATE", loopback, strings.Repeat("0", i)+portOf(target.Addr), "k", "0", "30000", "COPY", "REPLACE")
		require.Equal(t, min(i+1, 64), n.InfoInt("migrate_cached_sockets"))
	}
	n.clock.Advance(10 * time.Second)
	n.do("DEBUG SLEEP 0.003") // after which the cron is due
	assert.Equal(t, 64, n.InfoInt("migrate_cached_sockets"))
	servertest.Await(t, "they are closed", func() bool {
		n.clock.Advance(time.Second)
		return n.InfoInt("migrate_cached_sockets") == 0
	})
}

// Within and past the limit: An entry of SLOWLOG
// Within and past the limit: Entries of SLOWLOG
func TestSlowlog(t *testing.T) {
	n := start(t, "--slowlog-log-slower-than", "0")
	logged := func(args ...string) []string {
		n.Do(args...)
		return n.do("SLOWLOG GET 1").Elems[0].Elems[3].Texts()
	}
	long := strings.Repeat("x", 128)
	whole := append([]string{"DEL"}, slices.Repeat([]string{long}, 31)...)
	assert.Equal(t, whole, logged(whole...))
	assert.Equal(t, []string{long, "... (2 more arguments)"}, logged(append(whole, "k")...)[30:])
	assert.Equal(t, []string{"DEL", long + "... (1 more bytes)"}, logged("DEL", long+"y"))

	n.do("SLOWLOG RESET")
	for commands := 1; commands <= 129; commands++ {
		n.Check(":"+strconv.Itoa(min(commands, 128)), "SLOWLOG", "LEN")
	}
}

// Within and past the limit: A text in ACL LOG
// Within and past the limit: Entries of ACL LOG
func TestACLLog(t *testing.T) {
	n := start(t)
	n.do("ACL SETUSER default resetkeys")
	long := strings.Repeat("x", 4<<10)
	for _, key := range []string{long, long[1:] + "yz"} {
		n.Do("GET", key)
		assert.Equal(t, key[:4<<10], fields(n.do("ACL LOG 1").Elems[0])["object"].Text)
	}
	n.do("ACL LOG RESET")
	for denials := 1; denials <= 129; denials++ {
		if n.Do("GET", strconv.Itoa(denials)); denials >= 127 {
			assert.Len(t, n.do("ACL LOG 1000").Elems, min(denials, 128))
		}
	}
}

// Within and past the limit: A page of INSPECT
// Within and past the limit: A rehearsal of the pool
func TestInspectOptions(t *testing.T) {
	n := start(t, "--maxmemory-policy", "allkeys-lru")
	n.do("DEBUG POPULATE 1000")
	n.edge("INSPECT DICT COUNT %d", 256, 257, "from 1 to 256")
	n.edge("INSPECT POOL TRY %d", 64, 65, "from 1 to 64")
	assert.Contains(t, n.do("INSPECT POOL TRY 64 JSON").Text, `"round":64`)

	// One key in eight buckets, and 64 keys to a round.
	n.Do("EVAL", "for i = 0, 999 do redis.call('DEL', 'key:' .. i) end", "0")
	n.do("CONFIG SET maxmemory-samples 64")
	n.do("DEBUG POPULATE 40000")
	n.Do("EVAL", "for i = 8000, 39999 do redis.call('DEL', 'key:' .. i) end", "0")
	assert.Regexp(t, `"round":[23]\d\b`, n.do("INSPECT POOL TRY 64 JSON").Text)
}

// Within and past the limit: The gap that a partial resync covers
func TestTheSmallestBacklog(t *testing.T) {
	n := start(t, "--repl-backlog-size", "1")
	psync := func(id string, offset int) []string {
		n.clock.Advance(time.Minute) // for the pause between two full syncs
		c := n.Dial(t)
		defer c.Conn.Close()
		return strings.Fields(c.Do("PSYNC", id, strconv.Itoa(offset)).Text)
	}
	id := psync("?", -1)[1]
	servertest.Await(t, "the replica has gone", func() bool { return n.InfoInt("connected_slaves") == 0 })
	n.Do("SET", "k", strings.Repeat("x", 50_000))
	n.do("SET k v")
	end := n.InfoInt("master_repl_offset")
	assert.Equal(t, "CONTINUE", psync(id, end+1-16<<10)[0])
	assert.Equal(t, "FULLRESYNC", psync(id, end-32<<10)[0], "it is kept in blocks of 16 KiB")
}

// Within and past the limit: A packet
func TestAPublishedMessageOnTheBus(t *testing.T) {
	port := peer.NeedPort(t)
	start(t, "--bind", loopback, "--cluster-enabled", "yes", "--cluster-port", port, "--client-query-buffer-limit", "1mb")
	sender := bus.ID(otherID)
	link := servertest.Dial(t, "tcp", loopback+":"+port)
	publish := func(size int) string {
		return string((&bus.Packet{Type: bus.Publish, Sender: sender, Message: make([]byte, size)}).Append(nil))
	}
	link.Write(publish(1<<20) + string((&bus.Packet{Type: bus.Ping, Sender: sender}).Append(nil)))
	_, err := link.Conn.Read(make([]byte, 1))
	require.NoError(t, err, "a PONG")

	link = servertest.Dial(t, "tcp", loopback+":"+port)
	link.Write(publish(1<<20 + 4<<10)[:100])
	link.ExpectClosed()
}

// Within and past the limit: Calls within one another
// Within and past the limit: Results of `unpack` and the like
// Within and past the limit: Tables within one another
// Within and past the limit: The same in `cmsgpack.pack`
// Within and past the limit: Code
// Within and past the limit: A Lua pattern
// Within and past the limit: The position for `table.insert`
func TestTheSandbox(t *testing.T) {
	n := start(t)
	const nested = "local t = 1 for i = 1, %d do t = {t} end "
	format := func(code string) func(int) string { return func(n int) string { return fmt.Sprintf(code, n) } }
	repeat := func(before, each, after string) func(int) string {
		return func(n int) string { return before + strings.Repeat(each, n) + after }
	}
	for _, c := range []struct {
		code         func(int) string
		within, past int
		refusal      string
	}{
		{format("local function f(n) return n > 0 and not f(n - 1) end return f(%d)"), 19_990, 20_000, "stack overflow"},
		{format("local function f(n) return n > 0 and assert(pcall(f, n - 1)) end return f(%d)"), 198, 201, "stack overflow"},
		{format("return select('#', unpack({}, 1, %d))"), 7997, 8001, "too many results"},
		{format(nested + "return t"), 1999, 2001, "reached lua stack limit"},
		{format(nested + "return #cjson.encode(t)"), 1000, 1001, "excessive nesting"},
		{format("cjson.encode_max_depth(1e6) " + nested + "return #cjson.encode(t)"), 8000, 8001, "excessive nesting"},
		{format(nested + "return cmsgpack.pack(t):byte(-1) == 1 or error('packed as nil')"), 16, 17, "packed as nil"},
		{repeat("return ", "not ", "1"), 995, 1001, "too many syntax levels"},
		{repeat("return #{", "1,", "}"), 25_550, 25_551, "more than 25550 items"},
		{repeat("local function f() ", "local a ", "end"), 200, 201, "more than 200 local variables"},
		{format("return (''):find(('()'):rep(%d))"), 32, 33, "too many captures"},
		{format("local n = %d return (('a'):rep(n):find(('a?'):rep(n)))"), 9999, 10_000, "pattern too complex"},
		{format("table.insert({}, %d, 1)"), -16_384, -16_385, "position out of bounds"},
	} {
		within, past := n.Do("EVAL", c.code(c.within), "0").String(), n.Do("EVAL", c.code(c.past), "0").String()
		assert.False(t, strings.Contains(within, "-ERR"), "%.80s: %.200s", c.code(c.within), within)
		assert.True(t, strings.Contains(past, c.refusal), "%.80s: %.200s", c.code(c.past), past)
	}
}

// Within and past the limit: A period that a sentinel is given
func TestASentinelsPeriods(t *testing.T) {
	s := newSweep(t, sentinel, 1)
	n := node{Client: s.watcher, t: t}
	n.edge("SENTINEL SET primary failover-timeout %d", 1<<40, 1<<40+1, "Invalid argument")
}
