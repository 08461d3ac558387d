package command

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/invariants"
)

func fieldEvents() eventSuite {
	keys := []string{"set s 1", "hset h a 1 b 2", "hsetex t ex 100 fields 2 a 1 b 2", "bf.reserve full 0.01 1 nonscaling", "bf.add full a", "bf.add f a"}
	return eventSuite{keys, `
hexpire h 5 fields 1 a; hpexpire h 5 nx fields 2 a no; hexpireat t 5000 gt fields 1 a; hpexpireat t 5000000 fields 1 a -> hexpire KEY
hgetex h ex 5 fields 1 a -> hexpire h
hpersist t fields 2 a b; hgetex t persist fields 1 a -> hpersist t
hexpire h 0 fields 1 a; hgetex t pxat 1 fields 1 a; hgetdel t fields 2 a no; hsetex h pxat 1 fields 1 a 1 -> hdel KEY
hexpire h 0 fields 2 a b; hgetex t px 0 fields 2 a b; hgetdel t fields 2 a b; hsetex no px 0 fields 1 a 1 -> hdel KEY, del KEY
hsetex h fields 1 a 1; hsetex no fnx ex 5 fields 1 a 1; hsetex t fxx keepttl fields 1 a 1 -> hset KEY
hexpire h 5 xx fields 1 a; hexpire t 5 gt fields 1 a; hexpire no 5 fields 1 a; hexpire h 5 fields 1 no; hexpire s 5 fields 1 a ->
hpersist h fields 1 a; hgetex t fields 1 a; hgetex h persist fields 1 a; hgetdel h fields 1 no ->
hsetex h fnx fields 2 c 1 a 1; hsetex h fxx fields 2 a 1 c 1; hsetex no fxx fields 1 a 1 ->
bf.reserve no 0.1 10 -> bloom.reserve no
bf.add no a; bf.madd f a b; bf.insert no nonscaling capacity 1 items a b -> bloom.add KEY
bf.reserve f 0.1 10; bf.add f a; bf.add full b; bf.madd full a b; bf.insert no nocreate items a; bf.add s a ->
`}
}

func fieldSweepKeys() []string {
	return []string{
		"bf.madd bf:one a 1",
		"hsetex hash:timed ex 100000 fields 3 1 1 2 x a b",
		"hsetex hash:timed-table ex 100000 fields 40" + numbered("# #", 40),
	}
}

// checkReplies runs commands, each with its reply after an arrow. A reply's lines are joined by spaces,
// with the lengths of strings left out.
func (h *harness) checkReplies(script string) {
	h.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		reply, _, err := h.run(words(command))
		got := plainWords(reply, "$")
		if err != nil {
			got = err.Error()
		}
		assert.Equal(h.t, want, got, command)
	}
}

func plainWords(wire []byte, leaveOut string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(string(wire)), func(word string) bool {
		return strings.Contains(leaveOut, word[:1]) && word != "$-1"
	}), " ")
}

func TestNoCommandSeesAnExpiredField(t *testing.T) {
	const reads = `
		hget h a -> $-1
		hmget h a b -> *2 $-1 2
		hexists h a -> :0
		hstrlen h a -> :0
		hgetall h -> *2 b 2
		hkeys h -> *1 b
		hvals h -> *1 2
		hscan h 0 -> *2 0 *2 b 2
		hrandfield h -> b
		hrandfield h 5 withvalues -> *2 b 2
		hrandfield h -3 -> *3 b b b
		httl h fields 2 a b -> *2 :-2 :-1
		hget only a -> $-1
		hgetall only -> *0
		hrandfield only -> $-1
		hrandfield only -2 -> *0
		hscan only 0 -> *2 0 *0`
	const writes = `
		hset h a 5 -> :1
		hsetnx only a 5 -> :1
		hincrby h a 5 -> :5
		hincrbyfloat only a 0.5 -> 0.5
		hexpire h 5 fields 1 a -> *1 :-2
		hpersist only fields 1 a -> *1 :-2
		hgetdel h fields 1 a -> *1 $-1
		hgetex only persist fields 1 a -> *1 $-1
		hsetex only fnx fields 1 a 5 -> :1
		hsetex h fxx keepttl fields 1 a 5 -> :0`
	for _, entries := range []int{16, 0} {
		for paused, script := range map[bool]string{true: reads, false: reads + writes} {
			h := newHarness(t)
			h.Values.Limits.HashZiplistEntries = entries
			for line := range strings.Lines(strings.TrimSpace(script)) {
				h.must("flushall", "hset h b 2", "hsetex h px 1 fields 1 a 1", "hsetex only px 1 fields 1 a 1")
				h.Keyspace.SetNow(h.Keyspace.Now() + 2)
				h.Keyspace.KeepExpired = paused
				if h.checkReplies(line); paused {
					assert.Empty(t, h.events, line)
				}
				h.checkReplies("hmget h b -> *1 2")
				h.Keyspace.KeepExpired = false
			}
		}
	}
}

func TestWhatKeepsAFieldsDeadline(t *testing.T) {
	newHarness(t).checkReplies(`
		hsetex h px 1500 fields 4 a 1 b 2 c 3 d 4 -> :1
		hset h a 9 -> :0
		hincrby h b 1 -> :3
		hincrbyfloat h c 0.5 -> 3.5
		hsetnx h d 1 -> :0
		httl h fields 5 a b c d e -> *5 :-1 :2 :2 :2 :-2
		hexpiretime h fields 1 b -> *1 :1002
		object encoding h -> ziplistex
		hpersist h fields 3 b c d -> *3 :1 :1 :1
		object encoding h -> ziplist`)
}

func TestEffectsOnFieldsAndFilters(t *testing.T) {
	for command, want := range map[string]string{
		"hexpire h 5 nx fields 3 a b no":              "HPEXPIREAT h 1005000 FIELDS 1 b",
		"hexpire h 0 xx fields 2 a b":                 "HDEL h a",
		"hgetex h persist fields 2 a b":               "HSET h a 1",
		"hgetdel h fields 2 no b":                     "HDEL h b",
		"hincrby h a 1":                               "HINCRBY h a 1",
		"hincrbyfloat h a 0.5":                        "MULTI HSET h a 1.5 HPEXPIREAT h 1000100 FIELDS 1 a EXEC",
		"hincrbyfloat h b 0.5":                        "HSET h b 2.5",
		"hsetex h fxx fields 1 a 5":                   "HSET h a 5",
		"hsetex h ex 1 fields 2 a 5 c 6":              "MULTI HSET h a 5 c 6 HPEXPIREAT h 1001000 FIELDS 2 a c EXEC",
		"hsetex h keepttl fields 2 b 5 a 6":           "MULTI HSET h b 5 a 6 HPEXPIREAT h 1000100 FIELDS 1 a EXEC",
		"hsetex h pxat 1 fields 1 a 5":                "HDEL h a",
		"bf.insert f nonscaling capacity 1 items a b": "BF.INSERT f nonscaling capacity 1 items a",
	} {
		h := newHarness(t)
		h.Keyspace.Effects.Wanted = true
		h.must("hset h b 2", "hsetex h px 100 fields 1 a 1")
		h.Keyspace.Effects.Take()
		h.must(command)
		assert.Equal(t, want, plainWords(h.Keyspace.Effects.Take(), "$*"), command)
	}
}

func TestFieldsAndFiltersDoNotAllocate(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the checks allocate")
	}
	for _, size := range []int{10, 1000} {
		h := newHarness(t)
		h.must("hsetex h ex 100 fields "+strconv.Itoa(size)+numbered("# v#", size), "bf.add f a")
		h.Keyspace.OnChange, h.Keyspace.Effects.Wanted = nil, true
		for line := range strings.SplitSeq(`hget h 5; hgetall h; hset h 5 x; hexpire h 9 fields 1 5; httl h fields 1 5; hpersist h fields 1 5;
			hsetex h ex 9 fields 1 5 x; hgetex h px 99 fields 1 5; hgetdel h fields 1 5; bf.madd f a b; bf.exists f a`, ";") {
			args := words(line)
			assert.Zero(t, testing.AllocsPerRun(50, func() {
				_, _, _ = h.run(args)
				h.Keyspace.Effects.Take()
			}), line)
		}
	}
}

func TestBloomReplies(t *testing.T) {
	h := newHarness(t)
	h.must("set s 1")
	h.checkReplies(`
		bf.reserve f 0.001 2 NONSCALING -> +OK
		bf.madd f a a b c d -> *4 :1 :0 :1 -ERR non scaling filter is full
		bf.add f c -> ERR non scaling filter is full
		bf.mexists f a c -> *2 :1 :0
		bf.card f -> :2
		bf.info f expansion -> *1 $-1
		type f -> +MBbloom--
		object encoding f -> raw
		scan 0 type MBbloom-- -> *2 0 *1 f
		bf.insert g capacity 1 expansion 3 error 0.0001 items a b -> *2 :1 :1
		bf.info g capacity -> *1 :4
		bf.info g FILTERS -> *1 :2
		copy g g2 -> :1
		bf.add g2 c -> :1
		bf.exists g c -> :0
		bf.exists no a -> :0
		bf.exists s a -> :0
		bf.card no -> :0
		bf.card s -> ` + string(errWrongType) + `
		bf.reserve s 0.1 1 -> ` + string(errWrongType) + `
		bf.reserve f 0.1 1 -> ERR item exists
		bf.info no -> ERR not found
		bf.info f x -> Invalid information value
		bf.info f size size -> ERR wrong number of arguments for 'bf.info' command
		bf.reserve no x 1 -> ERR bad error rate
		bf.reserve no nan 1 -> ERR bad error rate
		bf.reserve no 1 1 -> ERR error rate must be in the range (0.000000, 1.000000)
		bf.reserve no 1e-300 1 -> ERR error rate must be at least 1e-20
		bf.reserve no 0.1 1.5 -> ERR bad capacity
		bf.reserve no 0.1 9223372036854775807 -> ERR capacity must be in the range [1, 1073741824]
		bf.reserve no 1e-9 1000000000 -> ERR could not create filter: it would take more than 2 GiB
		bf.reserve no 0.1 1 expansion -> ERR no expansion
		bf.reserve no 0.1 1 expansion x -> ERR bad expansion
		bf.reserve no 0.1 1 expansion -1 -> ERR expansion must be in the range [0, 32768]
		bf.reserve no 0.1 1 expansion 2 nonscaling -> Nonscaling filters cannot expand
		bf.insert no nocreate items a -> ERR not found
		bf.insert no error 2 items a -> Bad error rate
		bf.insert no capacity 0 items a -> Bad capacity
		bf.insert no expansion x items a -> Bad expansion
		bf.insert no x items a -> Unknown argument received
		bf.insert no nocreate items -> ERR wrong number of arguments for 'bf.insert' command
		bf.insert no nocreate capacity -> ERR wrong number of arguments for 'bf.insert' command
		exists no -> :0`)
	h.Reply.RESP3 = true
	h.checkReplies(`
		bf.madd g a c -> *2 #f #t
		bf.exists g a -> #t
		bf.info f items -> %1 +Number of items inserted :2
		bf.info f expansion -> %1 +Expansion rate _`)
}

func TestAFilterKeepsToMaxmemory(t *testing.T) {
	const noRoom = "ERR Insufficient memory to create filter"
	h := newHarness(t)
	h.Values.Mem.Limit = 1 << 20
	h.checkReplies(`
		bf.reserve large 0.01 1000000 -> ` + noRoom + `
		bf.reserve most 0.01 550000 -> +OK
		bf.reserve more 0.01 300000 -> ` + noRoom + `
		bf.insert f capacity 3 error 1e-9 expansion 30000 items a b c d -> *4 :1 :1 :1 -ERR problem inserting into filter: there is no memory for the filter`)
	h.Keyspace.Evictor.Configure(evict.Settings{Policy: evict.Policy{By: evict.LRU}, Samples: 5})
	h.checkReplies(`
		bf.reserve large 0.01 1000000 -> ` + noRoom + `
		bf.reserve more 0.01 300000 -> +OK`)
	h.Keyspace.Replaying = true
	h.checkReplies("bf.reserve large 0.01 1000000 -> +OK")
}
