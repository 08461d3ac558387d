package rdb

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/disk"
)

// An example is a type and a value, and what the reader should say of it.
type example struct{ name, typed, want string }

func soundValues() []example {
	integers := zipped("\xF1", "\xFD", "\xFE\x80", "\xC0\x00\x80", "\xF0\x00\x00\x80", "\xD0\x00\x00\x00\x80", "\xE0"+little(1<<63, 8))
	return []example{
		{"lengths wider than they need be", "\x01\x40\x02\x80" + big(1, 4) + "a\x81" + big(1, 8) + "b", "list a b"},
		{"integer strings", "\x01\x03\xC0\xFF\xC1\x00\x80\xC2\xFF\xFF\xFF\x7F", "list -1 -32768 2147483647"},
		{"LZF", "\x00\xC3\x06\x0C\x01ab\xE0\x01\x01", "string abababababab"},
		{"set", "\x02\x03" + strs("7", "") + "\xC0\x08", "set  7 8"},
		{"hash", "\x04\x03" + strs("a", "1", "b", xs(70)) + "\xC0\x07\xC0\x08", "hash 7=8 a=1 b=" + xs(70)},
		{"text scores", "\x03\x04" + strs("a", "1.1000000000000001", "b") + "\xFE" + strs("c") + "\xFF" + strs("d", "-2"), "zset c=-inf d=-2 a=1.1 b=inf"},
		{"binary scores", "\x05\x03" + strs("b") + double(0.1) + strs("a") + double(0.1) + "\xC0\x07" + double(math.Inf(-1)), "zset 7=-inf a=0.1 b=0.1"},
		{"zipmap", "\x09" + strs("\x02\x01a\x01\x02b??\x017\x00\x00\xFF"), "hash 7= a=b"},
		{"zipmap, long and uncounted", "\x09" + strs("\xFE\x01a\xFE"+little(254, 4)+"\x00"+xs(254)+"\xFF"), "hash a=" + xs(254)},
		{"list ziplist", "\x0A" + strs(integers), "list 0 12 -128 -32768 -8388608 -2147483648 -9223372036854775808"},
		{"ziplist, wide", "\x0A" + strs(zipped("\x41\x00"+xs(256), "\x80"+big(1, 4)+"a")), "list " + xs(256) + " a"},
		{"ziplist, uncounted", "\x0D" + strs(strings.Replace(zipped("\x01a", "\x01b"), "\x02\x00", "\xFF\xFF", 1)), "hash a=b"},
		{"intset of 2 bytes", "\x0B" + strs(little(2, 4)+little(3, 4)+"\xFF\xFF\x01\x00\x02\x00"), "set -1 1 2"},
		{"intset of 8 bytes", "\x0B" + strs(little(8, 4)+little(1, 4)+little(5, 8)), "set 5"},
		{"Redis 6.2's scores", "\x0C" + zipText("z -0 a 1.1000000000000001 b 1e+17 c inf"), "zset z=0 a=1.1 b=100000000000000000 c=inf"},
		{"a score that no double has", "\x0C" + strs(zipped("\x01a", "\xE0"+little(1<<53+1, 8))), "zset a=9007199254740992"},
		{"scores out of order", "\x0C" + zipText("a 2.5 c 1.5 b 1.5"), "zset b=1.5 c=1.5 a=2.5"},
		{"a field that is an integer, as text", "\x0D" + zipText("7 a b 8"), "hash 7=a b=8"},
		{"quicklist", "\x0E\x04" + zipText("a b c") + zipText("") + zipText(xs(60)) + zipText("7"), "list a b c " + xs(60) + " 7"},
		{"hash listpack", "\x10" + packText("a 1 7 b"), "hash 7=b a=1"},
		{"zset listpack", "\x11" + packText("a -inf 7 2 b 2.5"), "zset a=-inf 7=2 b=2.5"},
		{"quicklist 2", "\x12\x04\x02" + packText("a b") + "\x01" + strs("plain") + "\x02" + packText("") + "\x02" + packText("7"), "list a b plain 7"},
		{"set listpack", "\x14" + packText("b 7 a"), "set 7 a b"},
		{"listpack integers", "\x12\x01\x02" + strs(listpack("\x00", "\x7F", "\xCF\xFF", "\xD0\x00", "\xDF\xFF", "\xF1\x00\x80",
			"\xF2\xFF\xFF\x7F", "\xF2\x00\x00\x80", "\xF3\x00\x00\x00\x80", "\xF4"+little(1<<63, 8))),
			"list 0 127 4095 -4096 -1 -32768 8388607 -8388608 -2147483648 -9223372036854775808"},
		{"listpack strings", "\x12\x01\x02" + strs(listpack("\x80", "\xE0\x7E"+xs(126), "\xF0"+little(1, 4)+"a")), "list  " + xs(126) + " a"},
	}
}

// largeValues are too long to be seeds for a fuzzer.
func largeValues() []example {
	sevens := "list" + strings.Repeat(" 7", 70_000)
	all := []example{
		{"more entries than a listpack counts", "\x12\x01\x02" + strs(listpack(slices.Repeat([]string{"\x07"}, 70_000)...)), sevens},
		{"more entries than a ziplist counts", "\x0A" + strs(zipped(slices.Repeat([]string{"\xF8"}, 70_000)...)), sevens},
		{"the longest string of 12 bits", "\x14" + strs(listpack("\xEF\xFF"+xs(4095))), "set " + xs(4095)},
	}
	for _, size := range []int{127, 128, 16383, 16384, 1<<21 - 1, 1 << 21} {
		entry := "\xF0" + little(uint64(size-5), 4) + xs(size-5)
		all = append(all, example{"backlen", "\x14" + strs(listpack(entry, "\x07")), "set 7 " + xs(size-5)})
	}
	return all
}

func emptyValues() []string {
	return []string{
		"\x01\x00", "\x02\x00", "\x03\x00", "\x04\x00", "\x05\x00", "\x09" + strs("\x00\xFF"), "\x0A" + zipText(""),
		"\x0B" + strs(little(2, 4)+little(0, 4)), "\x0C" + zipText(""), "\x0D" + zipText(""), "\x0E\x00", "\x0E\x01" + zipText(""),
		"\x10" + packText(""), "\x11" + packText(""), "\x12\x01\x02" + packText(""), "\x14" + packText(""),
	}
}

func damagedValues() []example {
	million := length(1_000_000)
	packed := func(body string) string { return "\x14" + strs(little(uint64(7+len(body)), 4)+"\x01\x00"+body+"\xFF") }
	return []example{
		{"string", "\x00" + million, "a length of 1000000"},
		{"list", "\x01" + million, "a length of 1000000"},
		{"set", "\x02" + million + strs("a"), "a length of 1000000"},
		{"hash", "\x04" + million, "a length of 1000000"},
		{"zset", "\x05\x81" + big(1<<63, 8), "a length of 9223372036854775808"},
		{"length", "\x00\x82", "no length starts with"},
		{"string form", "\x00\xC4", "no length starts with"},
		{"LZF too strong", "\x00\xC3\x02" + million + "\x00a", "cannot hold 1000000"},
		{"LZF too short", "\x00\xC3\x02\x02\x00a", "shorter than stated"},
		{"set", "\x02\x02" + strs("7") + "\xC0\x07", "twice"},
		{"set listpack", "\x14" + packText("a b a"), "twice"},
		{"hash", "\x04\x02" + strs("a", "1", "a", "2"), "twice"},
		{"hash ziplist", "\x0D" + strs(zipped("\xF8", "\x01a", "\xC0\x07\x00", "\x01b")), "twice"},
		{"hash ziplist, as text", "\x0D" + strs(zipped("\xF8", "\x01a", "\x017", "\x01b")), "twice"},
		{"zipmap", "\x09" + strs("\x02\x01a\x00\x00\x01a\x00\x00\xFF"), "twice"},
		{"zset", "\x03\x02" + strs("a", "1", "a", "2"), "twice"},
		{"zset listpack", "\x11" + packText("a 1 b 2 a 3"), "twice"},
		{"text NaN", "\x03\x01" + strs("a") + "\xFD", "not a number"},
		{"binary NaN", "\x05\x01" + strs("a") + double(math.NaN()), "not a number"},
		{"packed NaN", "\x0C" + zipText("a nan"), "not a number"},
		{"odd hash", "\x10" + packText("a b c"), "half a pair"},
		{"odd zset", "\x0C" + zipText("a"), "half a pair"},
		{"odd zipmap", "\x09" + strs("\xFE\x01a\xFF"), "half a pair"},
		{"zipmap count", "\x09" + strs("\x02\x01a\x00\x00\xFF"), "malformed zipmap"},
		{"zipmap unused bytes", "\x09" + strs("\x01\x01a\x00\x01\xFF"), "malformed zipmap"},
		{"intset order", "\x0B" + strs(little(2, 4)+little(2, 4)+"\x01\x00\x01\x00"), "malformed intset"},
		{"intset width", "\x0B" + strs(little(1, 4)+little(1, 4)+"\x01"), "malformed intset"},
		{"ziplist", "\x0E\x02" + zipText("a") + strs(zipped("\x05a")), "malformed ziplist"},
		{"container", "\x12\x01\x03" + packText("a"), "container 3"},
		{"listpack size", "\x14" + strs(listpack("\x07")+"\xFF"), "malformed listpack"},
		{"listpack count", packed("\x07\x01\x08\x01"), "malformed listpack"},
		{"listpack encoding", packed("\xF5\x01"), "malformed listpack"},
		{"listpack backlen", packed("\x07\x02"), "malformed listpack"},
		{"listpack string", packed("\xF0\xFF\xFF\xFF\xFF\x05"), "malformed listpack"},
	}
}

func TestTheListpackIsAsDrawn(t *testing.T) {
	got, err := newStore(t, usual).restore(payload("\x12\x01\x02" + strs(unhex(t, "0D 00 00 00   02 00   82 68 69 03   07 01   FF"))))
	require.NoError(t, err)
	assert.Equal(t, "list hi 7", got)
}

func TestEveryFormOfValue(t *testing.T) {
	for _, s := range []*store{newStore(t, usual), newStore(t, tight)} {
		for _, c := range append(soundValues(), largeValues()...) {
			got, err := s.restore(payload(c.typed))
			require.NoError(t, err, c.name)
			assert.True(t, got == c.want, "%s: %.200q", c.name, got)
		}
	}
}

func TestTheEncodingFollowsTodaysLimits(t *testing.T) {
	s := newStore(t, tight)
	for typed, want := range map[string]string{
		"\x00" + strs("12"): "int", "\x00" + strs("012"): "embstr", "\x00" + strs(xs(45)): "raw",
		"\x04\x01" + strs("a", "b"): "ziplist", "\x0D" + zipText("a b c d e f"): "hashtable", "\x10" + packText("a "+xs(9)): "hashtable",
		"\x03\x01" + strs("a", "1"): "ziplist", "\x11" + packText("a 1 b 2 c 3"): "skiplist", "\x0C" + zipText(xs(9)+" 1"): "skiplist",
		"\x14" + packText("2 1"): "intset", "\x0B" + strs(little(2, 4)+little(3, 4)+"a1b2c3"): "hashtable",
	} {
		o, _, err := new(Restorer).Restore(s.Values, []byte(payload(typed)))
		require.NoError(t, err)
		assert.Equal(t, want, o.Encoding().String(), "%q", typed)
		s.Values.Free(o)
	}
}

func TestAnEmptyValueIsPassedOverInAFileAndRefusedInAPayload(t *testing.T) {
	s := newStore(t, usual)
	for _, typed := range emptyValues() {
		require.NoError(t, s.load(file(keyed("k", typed)), LoadOptions{}), "%q", typed)
		assert.Empty(t, s.data())
		_, err := s.restore(payload(typed))
		assertFault(t, err, disk.Damaged, "empty")
	}
}

func TestDamagedValues(t *testing.T) {
	for _, c := range damagedValues() {
		t.Run(c.name, func(t *testing.T) {
			for _, s := range []*store{newStore(t, usual), newStore(t, tight)} {
				_, err := s.restore(payload(c.typed))
				assertFault(t, err, disk.Damaged, c.want)
				assertFault(t, s.load(file(keyed("k", c.typed)), LoadOptions{}), disk.Damaged, c.want)
			}
		})
	}
}

func TestOtherTypesAreRefusedByName(t *testing.T) {
	s := newStore(t, usual)
	for name, types := range map[string][]byte{
		"an array": {28}, "module type vectorset": {6, 7},
	} {
		for i := range types {
			_, err := s.restore(payload(string(types[i:i+1]) + moduleID))
			assertFault(t, err, disk.Unsupported, name)
		}
	}
}
