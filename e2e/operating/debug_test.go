package operating

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/disk"
)

const library = `FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() return redis.call('ping') end)"`

// someData has every type, in each encoding, and its last lines are in another database.
func someData() string {
	var numbers, pairs string
	for i := range 600 {
		numbers += " " + strconv.Itoa(i)
		pairs += " " + strconv.Itoa(i*1000) + " m" + strconv.Itoa(i)
	}
	return strings.Join([]string{
		"SET a 12", "SET a text EX 1000", "APPEND b " + strings.Repeat("x", 100),
		"RPUSH list a 1 -5 a", "RPUSH list" + numbers,
		"SADD set 1 2 3", "SADD set" + numbers, "PEXPIRE set 1000000",
		"HSET hash f v 1 2", "HEXPIRE hash 1000 FIELDS 1 f", "HSET hash" + pairs, "HSET b2 f v", "HEXPIRE b2 1000 FIELDS 1 f",
		"ZADD zset 0 a 1.5 b -inf c inf d 1e10 e -12000000 f 1e-7 g 123456789012 h 1e300 i 7 7", "ZADD zset" + pairs,
		"XADD stream 1-1 a 1 b x", "XADD stream 2-0 a 2 b y", "XADD stream 3-0" + pairs, "XGROUP CREATE stream g 0", "XDEL stream 1-1", library,
		"SELECT 5", "DEBUG POPULATE 20", "DEBUG POPULATE 30 key 7", "DEBUG POPULATE 20 p 12",
	}, "\n")
}

func TestDigestsAreRedis(t *testing.T) {
	p := newPair(t)
	p.agree("DEBUG DIGEST")
	for line := range strings.SplitSeq(someData(), "\n") {
		p.agree(line + ";DEBUG DIGEST\nDEBUG DIGEST-VALUE a b list set hash zset stream none")
	}
}

func TestRepliesOfDebug(t *testing.T) {
	p := newPair(t)
	p.agree(`
		DEBUG nothing
		DEBUG OBJECT
		DEBUG OBJECT none
		DEBUG HTSTATS 99
		DEBUG HTSTATS x
		DEBUG HTSTATS-KEY none
		SET s 1;DEBUG HTSTATS-KEY s
		DEBUG QUICKLIST s
		DEBUG POPULATE -1
		DEBUG POPULATE 1 k x
		DEBUG RELOAD quickly
		DEBUG DIGEST-VALUE
		DEBUG ERROR "OOPS two\nlines"
		DEBUG LOG hello
		DEBUG PROTOCOL nothing`)
	for _, protocol := range []string{"2", "3"} {
		for _, name := range strings.Fields("string integer double bignum null array set map attrib push verbatim true false") {
			wire := func(c *servertest.Client) string { // no Reply can hold an attribute
				raw := servertest.Dial(t, "tcp", c.Conn.RemoteAddr().String())
				raw.Do("HELLO", protocol)
				raw.Write("DEBUG PROTOCOL " + name + "\r\nQUIT\r\n")
				all, err := io.ReadAll(raw.Conn)
				require.NoError(t, err)
				return string(all)
			}
			assert.Equal(t, wire(p.redis), wire(p.ours))
		}
	}
}

func TestObjectAndTables(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		assert.Regexp(t, `^Value at:0x[0-9a-f]+ refcount:1 encoding:embstr serializedlength:6 lru:\d+ lru_seconds_idle:\d+$`,
			send(c, "SET s hello;DEBUG OBJECT s").Text)
		assert.Regexp(t, ` ql_nodes:3 ql_avg_node:1.67 ql_listpack_max:2 ql_compressed:0 ql_uncompressed_size:\d+$`,
			send(c, "CONFIG SET list-max-ziplist-size 2;RPUSH l a b c d e;DEBUG OBJECT l").Text)
		assert.Equal(t, "[Dictionary HT]\nHash table 0 stats (main hash table):\n table size: 4\n number of elements: 2\n[Expires HT]\n",
			send(c, "DEBUG HTSTATS 0").Text)
		assert.Equal(t, "Hash table 0 stats (main hash table):\n table size: 4\n number of elements: 1\n different slots: 1\n max chain length: 1\n"+
			" avg chain length (counted): 1.00\n avg chain length (computed): 1.00\n Chain length distribution:\n   0: 3 (75.00%)\n   1: 1 (25.00%)\n",
			send(c, "SADD set "+strings.Repeat("x", 100)+";DEBUG HTSTATS-KEY set FULL").Text)
	})
}

func TestEveryEncodingCanBeLookedAt(t *testing.T) {
	c := start(t, "--list-compress-depth", "1", "--list-max-ziplist-size", "100").Dial(t)
	send(c, someData()+";SELECT 0;BF.ADD bloom x")
	for _, key := range c.Do("KEYS", "*").Texts() {
		encoding := c.Do("OBJECT", "ENCODING", key).Text
		assert.Contains(t, c.Do("DEBUG", "OBJECT", key).Text, " encoding:"+encoding+" ")
		for sub, encodings := range map[string]string{"HTSTATS-KEY": "hashtable skiplist", "ZIPLIST": "ziplist ziplistex", "QUICKLIST": "quicklist"} {
			assert.Equal(t, slices.Contains(strings.Fields(encodings), encoding), c.Do("DEBUG", sub, key).Kind != servertest.Error, "%s %s", sub, key)
		}
	}
	assert.Regexp(t, `(?s)^604 elements.*\n +600 +4 .*(zllen 100\n.*){6}zllen 4\n`, strings.Join(c.Do("DEBUG", "QUICKLIST", "list", "1").Texts(), "\n"))
	filter := send(c, "DEBUG DIGEST-VALUE bloom")
	assert.Equal(t, filter, send(c, "DEBUG RELOAD;DEBUG DIGEST-VALUE bloom"))
	assert.NotEqual(t, filter, send(c, "BF.ADD bloom y;DEBUG DIGEST-VALUE bloom"))
}

// Its field must still expire, though the hash has moved from the old keys to the new.
func TestAMergeKeepsDeadlines(t *testing.T) {
	clock := new(servertest.Clock)
	c := servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: withDebug()}).Dial(t)
	assert.Equal(t, ":3", send(c, "SET a 1;SAVE;DEL a;SET b 1 EX 1;HSET h f v;HEXPIRE h 1 FIELDS 1 f;DEBUG RELOAD NOSAVE NOFLUSH;DBSIZE").String())
	clock.Advance(time.Minute)
	servertest.Await(t, "they have expired", func() bool { return c.Do("DBSIZE").Text == "1" })
}

func TestSwitchingTheCronOff(t *testing.T) {
	for off, on := range map[string]string{"SET-ACTIVE-EXPIRE 0": "SET-ACTIVE-EXPIRE 1", "PAUSE-CRON 1": "PAUSE-CRON 0"} {
		c := start(t, "--hz", "500").Dial(t)
		assert.Equal(t, ":1", send(c, "DEBUG "+off+";SET k 1 PX 1;BLPOP none 0.03;DBSIZE").String())
		send(c, "DEBUG "+on)
		servertest.Await(t, "it has gone", func() bool { return c.Do("DBSIZE").Text == "0" })
	}
}

func TestPopulateRefusesWhatCannotFit(t *testing.T) {
	c := start(t).Dial(t)
	assert.Contains(t, send(c, "DEBUG POPULATE 1000000000000").Text, "OOM")
	assert.Contains(t, send(c, "DEBUG POPULATE 1 k 9223372036854775807").Text, "exceeds")
	assert.Contains(t, send(c, "CONFIG SET maxmemory 1;DEBUG POPULATE 1").Text, "OOM")
	c.Check(":0", "DBSIZE")
}

func TestReloading(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		digest := send(c, someData()+";DEBUG DIGEST")
		assert.Equal(t, digest, send(c, "DEBUG RELOAD;DEBUG DIGEST"))
		assert.Equal(t, digest, send(c, "SET later 1;FUNCTION FLUSH;DEBUG RELOAD NOSAVE;DEBUG DIGEST"))
		assert.Equal(t, "+PONG", send(c, "FCALL f 0").String())
		assert.Equal(t, "*[]", send(c, "FUNCTION FLUSH;SAVE;"+library+";DEBUG RELOAD NOSAVE;FUNCTION LIST").String())
		assert.Equal(t, `*["value:0" "1"]`, send(c, "SET key:0 x;SET later 1;DEBUG RELOAD NOSAVE NOFLUSH MERGE;MGET key:0 later").String())
		assert.Equal(t, "*-1", send(c, "WATCH later;DEBUG RELOAD NOSAVE;MULTI;EXEC").String())
	})
}

func TestAReloadThatFailsLosesNothing(t *testing.T) {
	dir := t.TempDir()
	c := servertest.Epoll.StartWith(t, servertest.Setup{Dir: disk.OS(dir), Settings: withDebug("--save", "")}).Dial(t)
	digest := send(c, someData()+";DEBUG DIGEST")
	fails := func(request, why string) {
		t.Helper()
		assert.Regexp(t, "^-ERR .*"+why, send(c, request).String())
		assert.Equal(t, digest, send(c, "DEBUG DIGEST"))
		c.Check("+PONG", "FCALL", "f", "0")
	}
	fails("DEBUG RELOAD NOSAVE", "no file")
	fails("DEBUG RELOAD NOFLUSH", "there already")
	for _, name := range []string{"dump.rdb", "appendonly.aof"} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
		require.NoError(t, err)
		info, err := file.Stat()
		require.NoError(t, err)
		_, err = file.WriteAt([]byte("damage"), info.Size()-4)
		require.NoError(t, err)
		require.NoError(t, file.Close())
	}
	fails("DEBUG RELOAD NOSAVE", "RDB")
	fails("DEBUG LOADAOF", "AOF")
	assert.Contains(t, send(c, "MULTI;DEBUG RELOAD;EXEC").Text, "EXECABORT")
}

func TestTheAOFKeepsUpWithDebug(t *testing.T) {
	clock := new(servertest.Clock)
	c := servertest.Epoll.StartWith(t, servertest.Setup{Clock: clock, Settings: withDebug()}).Dial(t)
	send(c, "DEBUG SET-ACTIVE-EXPIRE 0;SET n 5 PX 10")
	clock.Advance(time.Second)
	for _, requests := range []string{"DEBUG RELOAD;INCR n", someData(), "SAVE;SET gone 1;DEBUG RELOAD NOSAVE;INCR n", "INCR n"} {
		digest := send(c, requests+";DEBUG DIGEST")
		c.Check("+OK", "DEBUG", "LOADAOF")
		assert.Equal(t, digest, send(c, "DEBUG DIGEST"), "%.50s", requests)
	}
}
