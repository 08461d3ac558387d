package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/keyspace"
)

// Each line is commands, and after the arrow the keyspace events of Redis 7.4 that
// each of them raises on the keys of eventKeys. Flush and swap have none there.
const eventCases = `
set s v; setnx s2 v; getset s v; set s v keepttl; mset s v -> set KEY
set s v ex 5; setex s 5 v; psetex s 5 v -> set s, expire s
mset a 1 b 2; msetnx a 1 b 2 -> set a, set b
set s v nx; set no v xx; setnx s v; msetnx a 1 s 2; set s v ex 0; set l v get ->
getdel s; del s no s; unlink s; expire s -1; pexpireat s 1; getex s pxat 1 -> del s
expire s 5; pexpire s 5; expireat s 5000; pexpireat s 5000000; getex s ex 5 -> expire s
persist ttl; getex ttl persist -> persist ttl
getex s; getex s persist; persist s; expire no 5; expire s 5 xx; expire ttl 5 gt; del no; getdel l ->
incr s; decr s; incrby s 0; decrby no 2 -> incrby KEY
incrbyfloat s 1.5 -> incrbyfloat s
append s x; append no "" -> append KEY
setrange s 1 x -> setrange s
setrange s 1 ""; setrange no 1 ""; incr ttl; incrby s 9223372036854775807; incrbyfloat no inf ->
rename s l -> rename_from s, rename_to l
renamenx s new -> rename_from s, rename_to new
move s 1 -> move_from s, move_to s:1
copy s new db 1 -> copy_to new:1
copy s l replace -> copy_to l
rename s s; renamenx s l; rename no x; move no 1; move s 0; copy s l; copy no x ->
flushdb; flushall -> flushdb
swapdb 0 1 -> swapdb, swapdb :1
swapdb 0 0 ->
hset h a 9 c 3; hmset no a 1; hsetnx h c 1 -> hset KEY
hincrby h a 1 -> hincrby h
hincrbyfloat h a 1 -> hincrbyfloat h
hdel h a -> hdel h
hdel h a b -> hdel h, del h
hsetnx h a 1; hdel h no; hincrby h b 1; hincrbyfloat no a inf; hset s a 1 ->
lpush no a b; lpushx l a -> lpush KEY
rpush l a; rpushx l a -> rpush l
lpop l; lmpop 2 no l left -> lpop l
rpop l 2; lmpop 1 l right count 9 -> rpop l, del l
lmove l new left right -> rpush new, lpop l
rpoplpush l1 l -> lpush l, rpop l1, del l1
rpoplpush l1 l1 -> lpush l1, rpop l1
lset l 0 x -> lset l
linsert l before a x -> linsert l
lrem l1 0 a -> lrem l1, del l1
ltrim l 1 1 -> ltrim l
ltrim l 1 0 -> ltrim l, del l
lpushx no a; lpop l 0; lpop no; lrem l 0 no; linsert l after no x; lset l 9 x; ltrim no 0 0; rpoplpush l s ->
sadd set a c -> sadd set
srem set a -> srem set
spop set; spop set 1 -> spop set
spop set 2 -> spop set, del set
smove set new a -> srem set, sadd new
smove set1 set a -> srem set1, del set1
sunionstore new set set1 -> sunionstore new
sinterstore set set set1 -> sinterstore set
sdiffstore s set set1 -> sdiffstore s
sinterstore s set no; zdiffstore s 2 z z; zrangestore s z 5 6 -> del s
sadd set a; srem set no; spop set 0; smove set set a; smove set new no; smove set s a; sinterstore new no ->
zadd z 5 a; zadd no 1 a -> zadd KEY
zincrby z 1 a; zadd z incr 1 a -> zincr z
zrem z a b -> zrem z, del z
blpop no l 0; blmpop 0 2 no l left -> lpop l
brpop l1 0 -> rpop l1, del l1
blmove l new left right 0 -> rpush new, lpop l
brpoplpush l new 0 -> lpush new, rpop l
bzpopmin z 0; bzmpop 0 1 z min -> zpopmin z
bzpopmax no z 0 -> zpopmax z
blpop no 0; blmove no l left left 0; bzpopmin no 0 ->
zpopmin z; zmpop 2 no z min -> zpopmin z
zpopmax z 5 -> zpopmax z, del z
zremrangebyrank z 0 0 -> zremrangebyrank z
zremrangebyscore z 1 1 -> zremrangebyscore z
zremrangebylex z - + -> zremrangebylex z, del z
zunionstore new 2 z set -> zunionstore new
zinterstore new 2 z set -> zinterstore new
zdiffstore new 2 z set1 -> zdiffstore new
zrangestore new z 0 0 -> zrangestore new
zadd z 1 a; zadd z nx 5 a; zadd z gt 0 a; zadd no xx 1 a; zincrby z 0 a; zrem z no; zpopmin z 0; zremrangebyrank z 5 6 ->
`

var eventKeys = []string{
	"set s 1", "set ttl v ex 100", "hset h a 1 b x", "rpush l a b", "rpush l1 a", "sadd set a b", "sadd set1 a", "zadd z 1 a 2 b",
}

// An eventSuite is such cases, and the commands that make the keys for each.
type eventSuite struct {
	keys  []string
	cases string
}

func TestWritesReportTheirChanges(t *testing.T) {
	h, covered := newHarness(t), map[string]bool{}
	for _, suite := range []eventSuite{{eventKeys, eventCases}, streamEvents(), fieldEvents(), bitEvents()} {
		for line := range strings.Lines(strings.TrimSpace(suite.cases)) {
			commands, events, _ := strings.Cut(line, "->")
			for command := range strings.SplitSeq(commands, ";") {
				h.must("flushall")
				h.must(suite.keys...)
				args, edits := words(command), h.Keyspace.Edits()
				_, _, err := h.run(args)
				want := strings.ReplaceAll(strings.TrimSpace(events), "KEY", string(args[min(1, len(args)-1)]))
				got := strings.ReplaceAll(strings.TrimSpace(strings.Join(h.events, ", ")), " ,", ",")
				assert.Equal(t, want, got, "%s (error: %v)", command, err)
				covered[h.Spec.Name] = covered[h.Spec.Name] || h.Keyspace.Edits() != edits
			}
		}
	}
	for _, spec := range h.table.runnable() {
		assert.Equal(t, spec.Flags&(Write|MayReplicate) != 0, covered[spec.Name], "a case in which %s writes", spec.Name)
	}
}

func TestNewKeysAndMissesAreReported(t *testing.T) {
	for command, want := range map[string]string{
		"set s 2":          "set s",
		"rename s l":       "new l, rename_from s, rename_to l",
		"copy s l replace": "new l, copy_to l",
		"delex no":         "",
		"delex no ifeq 1":  "keymiss no",
	} {
		h := newHarness(t)
		h.must(eventKeys...)
		var got []string
		h.Keyspace.OnEvent = func(_ *keyspace.DB, name []byte, event keyspace.Event) {
			got = append(got, string(event)+" "+string(name))
		}
		h.must(command)
		assert.Equal(t, want, strings.Join(got, ", "), command)
	}
}
