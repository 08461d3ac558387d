package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/keyspace"
)

func bitEvents() eventSuite {
	return eventSuite{
		keys: []string{"set s d", "pfadd p a", "pfadd counted a", "pfcount counted", "geoadd g 1 1 a 1.1 1 b", "rpush l 2 1"},
		cases: strings.ReplaceAll(`
setbit s 0 1; setbit s 8 0; setbit no 0 0; bitfield s set u8 0 1; bitfield s incrby u8 8 0 -> setbit KEY
bitfield s overflow fail set u8 8 256 -> QUIETLY s
setbit s 1 1; setbit l 0 1; bitfield s set u8 0 100; bitfield no get u8 0; bitfield s overflow fail incrby u8 0 200; bitop or new no ->
bitop not l s; bitop and l s no -> set l
bitop xor s no no -> del s
pfadd p b; pfadd no; pfmerge no p; pfmerge p -> pfadd KEY
pfcount p; pfdebug todense p; pfdebug getreg p -> QUIETLY p
pfadd p a; pfadd p; pfadd s a; pfcount counted; pfcount p counted; pfcount no; pfmerge p s; pfdebug decode p ->
geoadd g 2 2 a; geoadd no 1 1 a -> zadd KEY
geosearchstore s g frommember a byradius 1 km -> geosearchstore s
georadius g 1 1 1 km store s; georadiusbymember g a 1 km storedist s -> georadiusstore s
geosearchstore s g fromlonlat 9 9 bybox 1 1 m; georadius no 1 1 1 km store s; sort no store s -> del s
geoadd g 1 1 a; geoadd no xx 1 1 a; geoadd g 1 1 c 1 99 d; georadius g 1 1 1 km; georadius g 9 9 1 km store no ->
sort l store s; sort l by nosort get no store s -> sortstore s
sort l; sort g store s; sort l limit 0 0 store no ->
set s v ifeq d; set no v ifne d -> set KEY
msetex 2 a 1 b 2 ex 5 -> set a, expire a, set b, expire b
delex s; delex s ifeq d; delex s ifdne 0000000000000000 -> del s
set s v ifne d; set no v ifeq d; set l v ifne d; delex s ifne d; delex no; delex l ifne d; msetex 2 no 1 s 2 nx ->
`, "QUIETLY", string(keyspace.Quietly)),
	}
}

func bitSweepKeys() []string {
	return []string{
		"setbit bitmap:long 1000 1", "set bitmap:int 12",
		"pfadd hyperloglog:sparse a b c", "pfadd hyperloglog:too 1",
		`set hyperloglog:damaged "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x83\x41"`,
		"geoadd geo:ziplist 1 1 1 2 3 2", "geoadd geo:skiplist" + numbered("# 1.# #", 40),
	}
}

func TestEffectsOfConditionsAndSorts(t *testing.T) {
	for line, want := range map[string]string{
		"set s 2 ifeq 1 get":              "SET s 2",
		"set v 2 ifne 2 keepttl":          "SET v 2 KEEPTTL",
		"delex s ifeq 1":                  "DEL s",
		"msetex 1 a 1 nx px 5":            "SET a 1 PXAT 1000005",
		"msetex 2 a 1 gone 2 keepttl":     "MULTI; SET a 1 KEEPTTL; DEL gone; SET gone 2 KEEPTTL; EXEC",
		"sort l alpha store k":            "MULTI; DEL k; RPUSH k a b c; EXEC",
		"sort set by * alpha store k":     "MULTI; DEL k; RPUSH k a b c; EXEC",
		"zadd k 0x10 0x10 1e3 b":          "ZADD k 16 0x10 1e3 b",
		"geoadd k 0x1p1 3 a":              "GEOADD k 2 3 a",
		"zunionstore k 1 set weights 0XA": "ZUNIONSTORE k 1 set weights 10",
		"sort k store s":                  "DEL s",
		"bitop or s k":                    "DEL s",
		"georadius k 0 0 1 m store s":     "DEL s",
	} {
		got, _ := effectsOf(t, line)
		assert.Equal(t, want, got, line)
	}
}

// Random requests seldom spell these well enough to change anything.
func TestBitsAndPlacesReplayInOtherEncodings(t *testing.T) {
	first, second := newHarness(t), newHarness(t)
	first.Keyspace.Effects.Wanted, second.Values.Limits.ZSetZiplistEntries = true, 1
	for _, line := range []string{
		"set b 12", "bitfield b incrby i13 5 -7000 overflow fail set u4 99 16", "bitfield c overflow fail set u1 99 2",
		"pfadd p a b", "pfcount p", "pfmerge q p", "pfdebug todense q",
		"geoadd g ch 1 1 a 1 1 b 1.01 1 c 1 1.02 d", "georadius g 1 1 9 km count 1 store near",
		"georadiusbymember g c 9 km count 3 any storedist some", "geosearchstore g g frommember a bybox 3 3 km",
	} {
		assert.NotEmpty(t, first.runAndReplay(words(line), second), line)
		assert.Equal(t, first.everything(), second.everything(), line)
	}
}

func (h *harness) answer(line string) string {
	reply, _, err := h.run(words(line))
	if err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(string(reply)), " ")
}

func TestSortPatternsNeedEveryKey(t *testing.T) {
	h := newHarness(t)
	h.must("rpush l 1")
	h.MayReadKeys = func() bool { return false }
	assert.Equal(t, "ERR BY option of SORT denied due to insufficient ACL permissions.", h.answer("sort l by w*"))
	assert.Equal(t, "ERR GET option of SORT denied due to insufficient ACL permissions.", h.answer("sort_ro l get w*"))
	assert.Equal(t, "*1 $1 1", h.answer("sort l by nosort"))
}

func TestSortOfASetInAScriptIsNotLeftToChance(t *testing.T) {
	h := newHarness(t)
	h.must("sadd s 10 9 2")
	assert.Equal(t, "*2 $1 9 $2 10", h.answer("sort s by nosort limit 1 5"), "outside one, even in a transaction")
	h.InScript = true
	assert.Equal(t, "*3 $2 10 $1 2 $1 9", h.answer("sort s by nosort"))
}

func TestSortRefusesWeightsThatADoubleCannotHold(t *testing.T) {
	h := newHarness(t)
	for _, weight := range []string{"1e999", "1e-999", "1e-310", "' '", "nan"} {
		h.must("del l", "rpush l "+weight)
		assert.Equal(t, "ERR One or more scores can't be converted into double", h.answer("sort l"), weight)
	}
}

func TestKeysThatOptionsName(t *testing.T) {
	table := NewTable()
	for line, want := range map[string]string{
		"sort a by store get store":         "a",
		"sort a store by store b limit 0 1": "a b",
		"georadius a 0 0 1 m storedist b":   "a b",
		"msetex 2 a 1 b 2 ex 5":             "a b",
	} {
		var keys []string
		for name := range table.Lookup(words(line)).KeysIn(words(line)) {
			keys = append(keys, string(name))
		}
		assert.Equal(t, want, strings.Join(keys, " "), line)
	}
}

// Within and past the limit: A bit's offset
func TestBitfieldAtItsLimits(t *testing.T) {
	h := newHarness(t)
	assert.Equal(t, "*2 :0 :-128", h.answer("bitfield k overflow sat set i8 0 -9223372036854775808 get i8 0"))
	assert.Equal(t, errBitOffset.Error(), h.answer("bitfield k get u4 #4611686018427387904"))
	assert.Equal(t, errBitOffset.Error(), h.answer("setbit k 8388608 1"))
	assert.Equal(t, ":0", h.answer("setbit k 8388607 1"))
}

func TestAGrowingBitmapSeldomMoves(t *testing.T) {
	h := newHarness(t)
	h.MaxBulkLen, h.Args, h.Spec = 8<<20, words("setbit k"), &Spec{Flags: DenyOOM}
	moves, start := 0, (*byte)(nil)
	for bits := 1; bits < 8*h.MaxBulkLen; bits += 1000 {
		if b, _, _ := h.writableBitmap(bits); &b[0] != start {
			moves, start = moves+1, &b[0]
		}
	}
	assert.Less(t, moves, 8*23, "eight for each doubling")
}

func TestBitsAndPlacesDoNotAllocate(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the checks allocate")
	}
	for _, size := range []int{10, 5000} {
		h := newHarness(t)
		h.must("setbit b 999 1", "pfadd p"+numbered("#", size), "pfadd q a", "geoadd g"+numbered("1.# 2.# #", size))
		h.Keyspace.OnChange = nil
		p := NewPrefetcher(h.Keyspace)
		for _, lines := range [][]string{
			{"SETBIT b 5 1", "SETBIT b 5 0", "GETBIT b 5", "BITCOUNT b 1 -1", "BITPOS b 1"}, {"BITFIELD b INCRBY u8 #2 1 GET i5 3"}, {"BITOP OR c b b"},
			{"PFADD p 1", "PFCOUNT p", "PFCOUNT p q"}, {"DEL new", "PFADD new a b", "PFADD new c", "PFMERGE new p", "PFCOUNT new"},
			{"GEOADD g 1.5 2.5 1", "GEOADD g 1.1 2.1 1"}, {"GEOPOS g 1", "GEOHASH g 1", "GEODIST g 1 2 km"},
			{"GEOSEARCH g FROMLONLAT 1.2 2.2 BYRADIUS 20 km COUNT 2 WITHDIST WITHCOORD", "GEORADIUSBYMEMBER g 1 20 km ASC"},
			{"SET s v IFNE w", "DELEX s IFEQ v", "MSETEX 1 s v EX 5", "DIGEST s"},
		} {
			h.must(lines...)
			var batch [][][]byte
			for _, line := range lines {
				batch = append(batch, words(line))
			}
			allocs := testing.AllocsPerRun(20, func() {
				h.prefetched(p, batch, func(args [][]byte) { _, _, _ = h.run(args) })
			})
			assert.Zero(t, allocs, "%q on %d elements", lines, size)
		}
	}
}

// Random requests seldom come upon these.
func TestRareArguments(t *testing.T) {
	h := newHarness(t)
	h.must("rpush l a")
	for line, want := range map[string]string{
		"set l v ifne d nx":                         "$-1",
		"hexpire h 9223372036854775808 fields 1 a":  errNotInt.Error(),
		"hexpire h -9223372036854775809 fields 1 a": errNotInt.Error(),
		`hgetex h fields 1 a "b\r\n"`:               "ERR unknown argument: b",
		"blpop no 1e400":                            errTimeoutRange.Error(),
		"blpop no -1e400":                           errTimeoutNegative.Error(),
		"blpop no 1e-400":                           "*-1",
	} {
		assert.Equal(t, want, h.answer(line), line)
	}
	h.MayWait = true
	assert.Equal(t, ErrWait.Error(), h.answer("blpop no 1e-400"))
	assert.Equal(t, h.Keyspace.Now()+1, h.Wait.Deadline)
}
