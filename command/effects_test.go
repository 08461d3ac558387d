package command

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// effects takes those that have been recorded.
func (h *harness) effects() (commands [][][]byte) {
	wire := bytes.Clone(h.Keyspace.Effects.Take())
	number := func(kind string) int {
		line, rest, _ := bytes.Cut(wire, []byte("\r\n"))
		n, err := strconv.Atoi(strings.TrimPrefix(string(line), kind))
		require.NoError(h.t, err)
		wire = rest
		return n
	}
	for len(wire) > 0 {
		args := make([][]byte, number("*"))
		for i := range args {
			size := number("$")
			args[i], wire = wire[:size], wire[size+2:]
		}
		commands = append(commands, args)
	}
	return commands
}

// effectsOf runs a request at 1,000,000 ms after the epoch, on a few keys.
func effectsOf(t *testing.T, line string) (effects, reply string) {
	h := newHarness(t)
	h.Keyspace.Effects.Wanted = true
	h.must("select 1", "set gone 1 pxat 5", "select 0", "set gone 1 pxat 5", "set s 1", "set v 1 px 500",
		"rpush l a b c", "hset h f 1", "sadd set a b c", "sadd one a", "zadd z 1 a 2 b 3 c")
	h.effects()
	wire, _, _ := h.run(words(line))
	var lines []string
	for _, args := range h.effects() {
		lines = append(lines, string(bytes.Join(args, []byte(" "))))
	}
	return strings.Join(lines, "; "), string(wire)
}

func TestEffects(t *testing.T) {
	for want, lines := range map[string][]string{
		"SET k 2":              {"set k 2", "set k 2 nx get", "getset k 2"},
		"SET s 2 PXAT 1002000": {"set s 2 xx ex 2", "set s 2 px 2000", "set s 2 exat 1002", "setex s 2 2", "psetex s 2000 2"},
		"LPOP l":               {"blpop no l 0"},
		"LMOVE l m RIGHT LEFT": {"brpoplpush l m 0", "blmove l m right left 1.5"},
		"ZPOPMAX z":            {"bzpopmax no z 0"},
		"SET s 2 PXAT 5":       {"set s 2 pxat 5"},
		"SET v 1.1 KEEPTTL":    {"set v 1.1 keepttl", "incrbyfloat v 0.1"},
		"HSET h f 1.1":         {"hincrbyfloat h f 0.1"},
		"PEXPIREAT v 1002000": {
			"expire v 2", "pexpire v 2000 gt", "expireat v 1002 xx", "pexpireat v 1002000", "getex v ex 2", "getex v pxat 1002000",
		},
		"PERSIST v":             {"persist v", "getex v persist"},
		"DEL s":                 {"getdel s", "expire s 0", "pexpireat s -5", "getex s pxat 5", "sinterstore s set k", "zunionstore s 1 k", "zrangestore s z 5 9"},
		"DEL one":               {"spop one", "spop one 5"},
		"LPOP l 1":              {"lmpop 2 k l left"},
		"RPOP l 3":              {"lmpop 1 l right count 9"},
		"ZPOPMIN z 1":           {"zmpop 2 k z min"},
		"ZPOPMAX z 3":           {"zmpop 1 z max count 9"},
		"ZREMRANGEBYRANK z 1 2": {"zremrangebyrank z -2 -1", "zremrangebyscore z (1 inf", "zremrangebylex z [b +"},
		"ZRANGESTORE k z 1 2":   {"zrangestore k z 0 1 rev", "zrangestore k z inf 0 byscore rev limit 0 2", "zrangestore k z (a + bylex"},

		// Any other request is its own effect, once, however many changes it makes.
		"MSET a 1 b 2":         {"mSet a 1 b 2"},
		"LMOVE l k left right": {"lmove l k left right"},
		"FLUSHALL":             {"flushall"},

		// The DEL of an expired key comes first, and in its own database.
		"DEL gone":                                       {"get gone", "del gone", "set gone 2 xx", "expire gone 5"},
		"DEL gone; INCR gone":                            {"incr gone"},
		"DEL gone; SET gone 2 KEEPTTL":                   {"set gone 2 keepttl", "incrbyfloat gone 2"},
		"DEL gone; ZRANGESTORE gone z 0 0":               {"zrangestore gone z 0 0"},
		"SELECT 1; DEL gone; SELECT 0; COPY s gone db 1": {"copy s gone db 1"},

		"": {
			"get s", "getex s", "select 1", "incr l", "set s 2 nx", "set k 2 xx", "setnx s 2", "msetnx k 1 s 2", "setrange k 5 ''",
			"del k", "getdel k", "persist s", "getex s persist", "expire k 5", "expire v 5 nx", "renamenx s l", "rename s s", "copy s l",
			"lpushx k a", "lpop l 0", "lrem l 0 x", "linsert l before x y", "lmpop 1 k left", "lmove k l left left",
			"hsetnx h f 2", "hdel h x", "sadd set a", "srem set x", "spop set 0", "spop k", "smove set one x", "smove set set a",
			"sinterstore k set k", "zadd z 1 a", "zadd z gt 0 a", "zadd k xx 1 a", "zrem z x", "zpopmin z 0",
			"zremrangebyscore z 7 9", "zrangestore k z 5 9",
		},
	} {
		for _, line := range lines {
			got, _ := effectsOf(t, line)
			assert.Equal(t, want, got, line)
		}
	}
}

func TestTheEffectOfSPOPNamesWhatWasDrawn(t *testing.T) {
	got, reply := effectsOf(t, "spop set 2")
	drawn := strings.Fields(reply) // *2 $1 a $1 b
	assert.Equal(t, "SREM set "+drawn[2]+" "+drawn[4], got)
}

// contents describes a key in full, and the same in any encoding.
func (h *harness) contents(k keyspace.Key) string {
	var items []string
	switch o := k.Object(); o.Type() {
	case value.TypeString:
		items = append(items, h.Values.String(o).Value().String())
	case value.TypeList:
		for element := range h.Values.List(o).Forward(0) {
			items = append(items, element.String())
		}
	case value.TypeStream:
		items = append(items, h.streamState(h.Values.Stream(o)))
	case value.TypeBloom:
		for i, f := 0, h.Values.Bloom(o); i < f.Layers(); i++ {
			items = append(items, fmt.Sprint(f.Layer(i).Items, crc32.ChecksumIEEE(f.Layer(i).Bits)))
		}
	default:
		if o.Timed() {
			for f := range h.Values.Hash(o).Fields { // the hidden ones too
				items = append(items, fmt.Sprint(f.Name, f.Value, f.Deadline))
			}
			slices.Sort(items)
			break
		}
		for member, v := range h.Values.Collection(o).All() {
			if o.Type() == value.TypeZSet && value.Score(v) == 0 {
				v = scalar.Int(0) // only a skip list keeps the sign of -0
			}
			items = append(items, member.String()+"="+v.String())
		}
		slices.Sort(items)
	}
	return fmt.Sprint(k.Object().Type(), k.Deadline(), items)
}

// everything includes the keys that have expired unnoticed.
func (h *harness) everything() map[string]string {
	all := map[string]string{}
	for _, db := range h.Keyspace.DBs() {
		db.Snapshot(func(k keyspace.Key) bool {
			all[fmt.Sprintf("%d/%s", db.ID(), k.Name())] = h.contents(k)
			return true
		})
	}
	return all
}

// runAndReplay runs a request, and its effects on another keyspace. There must be one for each
// key or field that expires, and more only if the request changes something.
func (h *harness) runAndReplay(args [][]byte, on *harness) (effects [][][]byte) {
	expired := func() int64 { return h.Keyspace.Stats.Expired + h.Keyspace.Stats.ExpiredFields }
	edits, before := h.Keyspace.Edits(), expired()
	_, _, err := h.run(args)
	effects = h.replayOn(on)
	recorded := len(slices.DeleteFunc(slices.Clone(effects), func(e [][]byte) bool { return string(e[0]) == "SELECT" }))
	if h.Keyspace.Edits() != edits {
		require.NotZero(h.t, recorded, "%q changed something, and recorded nothing", args)
	} else if string(args[0]) != "xreadgroup" { // see deliverAgain
		require.LessOrEqual(h.t, int64(recorded), expired()-before, "%q, with error %v, changed nothing and recorded %q", args, err, effects)
	}
	return effects
}

// replayOn takes the effects, and runs them on another keyspace.
func (h *harness) replayOn(on *harness) (effects [][][]byte) {
	effects = h.effects()
	for _, effect := range effects {
		if name := string(effect[0]); name != "MULTI" && name != "EXEC" {
			_, _, err := on.run(effect)
			require.NoError(h.t, err, "%q, among the effects %q", effect, effects)
		}
	}
	return effects
}

// smallKeys returns, for a key of each type and encoding, the commands that make it.
func smallKeys() []string {
	return []string{
		"set string:int 5", "set string:float 1.5", "hset hash:small 1 1 a b", "hset hash:large" + numbered("# #", 18),
		"rpush list:one 1", "rpush list:long" + numbered("#", 12), "sadd set:intset 1 2 100", "sadd set:table a" + numbered("#", 8),
		"zadd sorted-set:small -inf a 0.1 1 inf 2", "zadd sorted-set:level" + numbered("0 #", 6), "zadd sorted-set:large" + numbered("0.# #", 18),
		"hsetex hash:timed px 9 fields 3 0 1 1 2 2 3; hpexpire hash:timed 900 fields 1 1", "hsetex hash:timed-table px 30 fields 18" + numbered("# #", 18),
		"xadd stream:read 1 a b; xadd stream:read 2 a c; xadd stream:read 3 d e; xgroup create stream:read 1 0; " +
			"xreadgroup group 1 1 count 2 streams stream:read >",
		"setbit bitmap:short 9 1", "pfadd hyperloglog:sparse a b", "geoadd geo:near 1 1 1 1.1 1 2 2 2 3", "bf.madd bf:small 1 a",
	}
}

// replays readies a keyspace for the effects of another, at a later time and in other encodings.
func (h *harness) replays(source *harness) {
	source.Keyspace.Effects.Wanted, h.Keyspace.Replaying = true, true
	h.Keyspace.SetNow(1 << 50)
	h.Values.Limits = value.Limits{HashZiplistEntries: 1, HashZiplistValue: 1, ZSetZiplistEntries: 4, ZSetZiplistValue: 99, SetIntsetEntries: 2}
	h.Values.Lists.Fill, h.Values.Lists.Depth = 2, 1
}

func TestEffectsMakeTheSameDataAnywhereAtAnyTime(t *testing.T) {
	setup := smallKeys()
	first, second := newHarness(t), harnessOn(t, newStore(t, rand.NewPCG(3, 4)))
	second.replays(first)

	g := generator{rand.New(rand.NewPCG(7, 8)), []string{"missing"}}
	for _, line := range setup {
		g.keys = append(g.keys, strings.Fields(line)[1])
	}
	specs, silent := first.table.runnable(), map[string]bool{}
	for _, spec := range specs {
		silent[spec.Name] = spec.Flags&Write != 0
	}
	for round := range 24 * len(specs) {
		// Commands wear the keys down, so one is made anew. Another is to expire soon.
		name, line := g.keys[1+round%len(setup)], setup[round%len(setup)]
		script := fmt.Sprintf("select %d; del %s; %s; pexpire %s %d", g.IntN(8)/7, name, line, pick(g, g.keys), 1+g.IntN(20))
		for line := range strings.SplitSeq(script, ";") {
			first.runAndReplay(words(line), second)
		}
		var history [][][]byte
		for _, spec := range []*Spec{specs[round%len(specs)], specs[round%len(specs)], pick(g, specs)} {
			first.Keyspace.SetNow(first.Keyspace.Now() + int64(g.IntN(2)))
			request, edits := g.request(spec), first.Keyspace.Edits()
			history = slices.Concat(history, [][][]byte{request}, first.runAndReplay(request, second))
			silent[spec.Name] = silent[spec.Name] && first.Keyspace.Edits() == edits
		}
		require.Equal(t, first.everything(), second.everything(), "%q", history)
		if round%50 == 0 {
			first.Keyspace.ExpireSome(1, func() bool { return true })
			first.replayOn(second)
		}
	}
	for name, never := range silent {
		assert.False(t, never, "%s never changed anything, so it is untested", name)
	}
}
