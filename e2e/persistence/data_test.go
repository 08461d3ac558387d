package persistence

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

// large collections are past every default limit of the small encodings.
const large = 600

// noise cannot be compressed.
func noise(size int) string {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // it never fails
	return string(b)
}

// fill makes every type in every encoding. Large collections have size elements, and the
// longest strings 120 times as many bytes.
func (n *node) fill(size int) *node {
	var integers []string // either side of each width in a ziplist, a listpack, an intset and an RDB file
	for _, bits := range []int{0, 4, 7, 12, 15, 23, 31, 62} {
		integers = append(integers, fmt.Sprint(1<<bits-1), fmt.Sprint(1<<bits), fmt.Sprint(-1<<bits), fmt.Sprint(-1<<bits-1))
	}
	integers = append(integers, "12", "13", "9223372036854775807", "-9223372036854775808")
	short := append([]string{"", "007", "-0", "+1", "1.0", "9223372036854775808", "\x00\xff\r\n*1\r\n", noise(63)}, integers...)
	long := []string{noise(64), noise(254), strings.Repeat("ab", 60*size), noise(7 * size), noise(28 * size)}
	many := make([]string, size)
	for i := range many {
		many[i] = strconv.Itoa(i * i)
	}
	scores := strings.Fields("0 1 -1.5 0.1 inf -inf 1e308 5e-324 3.141592653589793 9007199254740993 1e17 -1e19 123456789012")

	for i, s := range slices.Concat(short, long) {
		n.must("SET", "string:"+strconv.Itoa(i), s)
	}
	n.must("MSET", "", "no name", "300", "a number", noise(20), "binary", strings.Repeat("k", 100), "long")
	for name, items := range map[string][]string{
		"small": short, "long": long, "integers": integers, "narrow": {"1", "-2"}, "middling": {"1", "70000"},
		"many": many, "large": slices.Concat(many, long, short, many),
	} {
		hset, zadd := []string{"HSET", "hash:" + name}, []string{"ZADD", "zset:" + name}
		for i, item := range items {
			hset, zadd = append(hset, item, items[len(items)-1-i]), append(zadd, scores[i%len(scores)], item)
		}
		n.must(hset...)
		n.must(zadd...)
		n.must(append([]string{"SADD", "set:" + name}, items...)...)
		n.must(append([]string{"RPUSH", "list:" + name}, items...)...)
	}
	return n.play(`PEXPIREAT hash:small 4102444800001; PEXPIREAT list:large 4102444800002; EXPIRE set:many 100000
		SELECT 15; SET last 1; SELECT 0`)
}

// changes has most write commands; see otherChanges. It may be played again on top of itself.
const changes = `SELECT 7; SET doomed 1; FLUSHDB; SELECT 0
	SET s a; SET s b XX GET; SETNX fresh 1; GETSET s c; APPEND s d; SETRANGE s 9 e; SET gone 1; GETDEL gone
	MSET m1 1 m2 2; DEL m3; MSETNX m3 3; INCR n; DECR m1; INCRBY n 70000; DECRBY m2 5; INCRBYFLOAT f 0.1
	SET t1 v EX 100000; SET t1 w KEEPTTL; SETEX t2 100000 1; INCRBYFLOAT t2 1e3; PSETEX t3 100000000 v; GETEX t3 PERSIST
	SET t4 v; GETEX t4 PX 100000000; SET t5 v EXAT 4102444800; PERSIST t5; SET t6 v; EXPIREAT t6 4102444800
	SET t7 v; PEXPIRE t7 100000000; SET t8 v; EXPIRE t8 -1; SET t9 v; PEXPIREAT t9 1; SET t10 v; GETEX t10 EXAT 1
	HSET h a 1 b 2 c 3; HMSET h d 4; HSETNX h e 5; HINCRBY h n 2; HINCRBYFLOAT h f 0.1; HDEL h b; HINCRBYFLOAT hash:large f 2.5
	RPUSH l a b c d e f g h i j k; LPUSH l z; LPUSHX l y; RPUSHX l x; LPOP l; RPOP l 2; LMOVE l l2 LEFT RIGHT; RPOPLPUSH l l2
	LSET l 0 w; LINSERT l AFTER c v; LREM l 1 d; LTRIM l 1 -1; LSET list:large 10 middle; LREM list:large 1 49
	SADD s1 a b c d e f g; SADD s2 a b 1; SREM s1 g; SMOVE s1 s2 c; SPOP s1; SPOP set:large 3; SADD s3 1 2; SPOP s3 5
	SUNIONSTORE s4 s1 s2; SINTERSTORE s5 set:large set:small; SDIFFSTORE s6 s2 s1; SADD s7 1; SINTERSTORE s7 s1 none
	ZADD z 1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h 9 i; ZADD z GT INCR 0.1 e; ZINCRBY z 1e-3 f; ZREM z b; ZPOPMIN z; ZPOPMAX z 1
	ZREMRANGEBYRANK z 0 0; ZREMRANGEBYSCORE z 8 8; ZADD lex 0 a 0 b 0 c; ZREMRANGEBYLEX lex [a (c; ZRANGESTORE z2 zset:large 3 9
	ZUNIONSTORE z3 2 z s2 WEIGHTS 0.3 2; ZINTERSTORE z4 2 z z3 AGGREGATE MAX; ZDIFFSTORE z5 2 z3 z
	COPY hash:small copy REPLACE; RENAME copy renamed; COPY z copy; DEL nx; RENAMENX copy nx; COPY l l DB 3 REPLACE
	SET moved 1 EX 100000; MOVE moved 4; SWAPDB 4 5; SET unlinked 1; UNLINK unlinked
	SELECT 3; RPUSH l in-three; SELECT 0`

const changesSince7 = `LMPOP 2 none l RIGHT COUNT 2; ZMPOP 1 zset:large MAX COUNT 2; EXPIRE h 100000 NX; EXPIRE h 200000 GT`

func (n *node) change() *node {
	n.play(changes)
	payload := n.must("DUMP", "zset:small").Text
	n.must("RESTORE", "restored", "0", payload, "REPLACE", "IDLETIME", "5")
	n.must("RESTORE", "restored:volatile", "4102444800003", payload, "REPLACE", "ABSTTL")
	n.must("RESTORE-ASKING", "restored:asking", "0", payload, "REPLACE")
	return n
}

// outlive reuses the name of a key that has expired. The clock must be the real one.
func (n *node) outlive() *node {
	n.play("SET brief v PX 1")
	servertest.Await(n.t, "the key expires", func() bool { return n.Do("EXISTS", "brief").Text == "0" })
	return n.play("RPUSH brief again")
}

// A digest describes each key, under its database and its name.
type digest map[string]string

func (n *node) digest() digest {
	d := digest{}
	for db := range 16 {
		n.must("SELECT", strconv.Itoa(db))
		for _, key := range n.must("KEYS", "*").Texts() {
			d[fmt.Sprintf("%d %+q", db, key)] = n.describe(key) + " until " + n.must("PEXPIRETIME", key).Text
		}
	}
	n.must("SELECT", "0")
	return d
}

func (n *node) describe(key string) string {
	var items []string
	kind := n.must("TYPE", key).Text
	switch kind {
	case "string":
		items = []string{n.must("GET", key).Text}
	case "list":
		items = n.must("LRANGE", key, "0", "-1").Texts()
	case "set":
		items = slices.Sorted(slices.Values(n.must("SMEMBERS", key).Texts()))
	case "hash":
		pairs := slices.Collect(slices.Chunk(n.must("HGETALL", key).Texts(), 2))
		slices.SortFunc(pairs, slices.Compare)
		items = slices.Concat(slices.Concat(pairs...), n.fieldDeadlines(key, pairs))
	case "stream":
		groups := n.must("XINFO", "GROUPS", key)
		items = []string{n.must("XRANGE", key, "-", "+").String(), groups.String()}
		for _, group := range groups.Elems {
			items = append(items, n.must("XPENDING", key, group.Elems[1].Text).String())
		}
	case "MBbloom--": // by its answers, so that a stored filter notices a change of hash
		letters := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
		items = []string{
			n.must("BF.CARD", key).Text, n.must("BF.INFO", key, "CAPACITY").String(), n.must("BF.INFO", key, "EXPANSION").String(),
			n.must(append([]string{"BF.MEXISTS", key}, letters...)...).String(),
		}
	case "zset":
		items = n.must("ZRANGE", key, "0", "-1", "WITHSCORES").Texts()
		for i := 1; i < len(items); i += 2 { // servers spell some scores differently
			score, err := strconv.ParseFloat(items[i], 64)
			assert.NoError(n.t, err)
			items[i] = strconv.FormatFloat(cmp.Or(score, 0), 'x', -1, 64)
		}
	}
	return fmt.Sprintf("%s of %d, %08x,", kind, len(items), crc32.ChecksumIEEE([]byte(servertest.Encode(items...))))
}

// fieldDeadlines are none on a server that does not know of them.
func (n *node) fieldDeadlines(key string, pairs [][]string) (deadlines []string) {
	ask := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs))}
	for _, pair := range pairs {
		ask = append(ask, pair[0])
	}
	for i, deadline := range n.Do(ask...).Texts() {
		if deadline != "-1" {
			deadlines = append(deadlines, pairs[i][0], deadline)
		}
	}
	return deadlines
}

// otherChanges has the write commands that some peer lacks, or that a test of their own exchanges
// with the peers. It may be played again on top of itself.
const otherChanges = timedChanges + timedChangesOf8 + filterChanges + `
	RPUSH q 1 2 3 4 5 6 7; BLPOP q 0; BRPOP q 0; BRPOPLPUSH q q2 0; BLMOVE q q2 LEFT LEFT 0; BLMPOP 0 1 q LEFT; SORT q DESC STORE sorted
	ZADD zq 1 a 2 b 3 c 4 d; BZPOPMIN zq 0; BZPOPMAX zq 0; BZMPOP 0 1 zq MAX; MSETEX 2 x1 1 x2 2 EX 100000; DELEX x1 IFEQ 1
	SETBIT bits 77 1; BITFIELD bits INCRBY u5 3 9; BITOP NOT flipped bits; PFADD hll a b c; PFMERGE hll2 hll; PFDEBUG TODENSE hll2
	GEOADD geo 13.4 52.5 a 13.5 52.4 b; GEORADIUS geo 13 52 200 km STORE g1; GEORADIUSBYMEMBER geo a 1 km STOREDIST g2
	GEOSEARCHSTORE g3 geo FROMMEMBER a BYRADIUS 50 km
	DEL x; XADD x 1 a 1; XADD x 2 a 2; XADD x 3 a 3; XADD x MAXLEN 9 * a 4; XGROUP CREATE x g 0; XREADGROUP GROUP g ann COUNT 3 STREAMS x >
	XACK x g 1; XCLAIM x g bob 0 2; XAUTOCLAIM x g cy 0 3; XDEL x 2; XTRIM x MAXLEN 2; XSETID x 9999999999999;`

func TestEveryFormKeepsTheOtherChanges(t *testing.T) {
	for _, form := range forms {
		content, want := form.recordOthers(newFolder(t))
		assert.Equal(t, want, newFolder(t).write(form.file, content).start().digest(), form.name)
	}
}

func TestHistoryHasEveryWriteCommand(t *testing.T) {
	n := newFolder(t).start()
	played := strings.Fields(strings.ReplaceAll(changes+" "+changesSince7+" "+otherChanges+" RESTORE RESTORE-ASKING MIGRATE FLUSHALL", ";", " "))
	for _, c := range n.must("COMMAND").Elems {
		if slices.Contains(c.Elems[2].Texts(), "write") {
			assert.Contains(t, played, strings.ToUpper(c.Elems[0].Text))
		}
	}
}

// A form is a kind of file that Redglass writes.
type form struct {
	name, file string
	settings   []string
	between    string // a command to run in the middle of the history
}

var forms = []form{
	{name: "snapshot", file: rdbFile},
	{name: "appended", file: aofFile},
	{name: "preamble", file: aofFile, between: "BGREWRITEAOF"},
	{name: "plain", file: aofFile, between: "BGREWRITEAOF", settings: []string{"--aof-use-rdb-preamble", "no"}},
}

// record plays the whole history, and returns the file that it leaves, and the data.
func (form form) record(f *folder, size int, settings ...string) (content string, _ digest) {
	n := f.start(append(settings, form.settings...)...).play("SET flushed 1; FLUSHALL").fill(size).change()
	n.play(form.between).settle().change().play(changesSince7)
	if f.clock == nil {
		n.outlive()
	}
	data := n.play("BGSAVE").settle().digest()
	n.crash()
	return f.read(form.file), data
}

// recordOthers is record for otherChanges. A stream and a filter change only before the middle.
func (form form) recordOthers(f *folder, settings ...string) (content string, _ digest) {
	n := f.start(append(settings, form.settings...)...)
	n.must("HSET", "hash:large", "0", noise(300), "1", "a", "2", "b", "4", "c", "9", "d")
	n.play(otherChanges + "RENAME x early:x; RENAME f early:f;" + form.between).settle()
	data := n.play(otherChanges).play("BGSAVE").settle().digest()
	n.crash()
	return f.read(form.file), data
}
