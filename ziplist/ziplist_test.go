package ziplist_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

func newList(t interface{ Cleanup(func()) }, elements ...string) ziplist.Editor {
	mem := arena.New()
	t.Cleanup(mem.Close)
	list := ziplist.At(mem, new(ziplist.New(mem)))
	for _, s := range elements {
		list.Append(text(s))
	}
	return list
}

func xs(length int) string { return strings.Repeat("x", length) }

var (
	// Integers at the edge of every width.
	integers = rapid.Custom(func(t *rapid.T) string {
		edge := rapid.SampledFrom([]int64{0, 12, 1 << 7, -1 << 7, 1 << 15, -1 << 15, 1 << 23, -1 << 23, 1 << 31, -1 << 31, math.MinInt64})
		return strconv.FormatInt(edge.Draw(t, "edge")+rapid.Int64Range(-1, 1).Draw(t, "offset"), 10)
	})
	cascading = rapid.Map(rapid.IntRange(246, 251), xs)
	elements  = rapid.OneOf(cascading, cascading, integers,
		rapid.Map(rapid.SampledFrom([]int{0, 1, 63, 64, 300, 16383, 16384}), xs),
		rapid.SampledFrom([]string{"007", "-0", "+1", "9223372036854775808", "\xff", "\xfe\x00"}),
	)
)

func requireHolds(t require.TestingT, z ziplist.Ziplist, want []string) {
	require.NoError(t, z.Check())
	require.Equal(t, len(want), z.Len())
	p := ziplist.First
	for i, s := range want {
		v, next := z.Read(p)
		if v.String() != s || z.Index(i) != p || z.Prev(next) != p {
			require.Failf(t, "wrong entry", "entry %d is %q at %d, and should be %q", i, v, p, s)
		}
		p = next
	}
	require.True(t, p == z.End() && p == z.Index(len(want)))
}

func TestActsAsASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		ref := ziplist.New(mem)
		list := ziplist.At(mem, &ref)
		var want []string
		splice := func(at, remove int, added ...string) {
			var values []scalar.Value
			for _, s := range added {
				values = append(values, text(s))
			}
			list.Splice(list.View().Index(at), remove, values...)
			want = slices.Replace(want, at, at+remove, added...)
			requireHolds(t, list.View(), want)
		}
		t.Repeat(map[string]func(*rapid.T){
			"splice": func(t *rapid.T) {
				at := rapid.IntRange(0, len(want)).Draw(t, "at")
				splice(at, rapid.IntRange(0, min(4, len(want)-at)).Draw(t, "remove"), rapid.SliceOfN(elements, 0, 2).Draw(t, "added")...)
			},
			"set up a cascade": func(t *rapid.T) {
				splice(len(want), 0, rapid.SliceOfN(cascading, 2, 2).Draw(t, "added")...)
			},
			"find": func(t *rapid.T) {
				if len(want)%2 != 0 {
					splice(0, 0, elements.Draw(t, "added"))
				}
				key, i := elements.Draw(t, "key"), 0
				for i < len(want) && want[i] != key {
					i += 2
				}
				p, found := list.View().FindKey([]byte(key))
				require.Equal(t, i < len(want), found)
				require.True(t, !found || p == list.View().Index(i))
			},
		})
		mem.Free(ref)
		require.Zero(t, mem.Used())
	})
}

func TestEncodings(t *testing.T) {
	for element, head := range map[string]string{
		"0": "F1", "12": "FD", "13": "FE 0D", "-1": "FE FF", "128": "C0 80 00", "-32769": "F0 FF 7F FF",
		"8388608": "D0 00 00 80 00", "2147483648": "E0 00 00 00 80 00 00 00 00",
		"": "00", "01": "02 30 31", xs(63): "3F", xs(64): "40 40", xs(16383): "7F FF", xs(16384): "80 00 00 40 00",
	} {
		entry := newList(t, element).View()[ziplist.First+1:]
		require.Equal(t, head, fmt.Sprintf("% X", entry[:(len(head)+1)/3]))
	}
}

func TestAValueIsStoredAsItsText(t *testing.T) {
	for _, v := range []scalar.Value{scalar.Int(300), scalar.Double(300), scalar.Double(1.5), scalar.Double(math.Inf(-1))} {
		list := newList(t)
		list.Append(v)
		require.Equal(t, newList(t, v.String()).View(), list.View())
	}
}

func TestMoreEntriesThanZllenCanCount(t *testing.T) {
	const count = math.MaxUint16 + 2
	list := newList(t)
	for i := range count {
		list.Append(scalar.Int(int64(i)))
	}
	for n := count; n > count-5; n-- {
		z := list.View()
		require.NoError(t, z.Check())
		require.Equal(t, n, z.Len())
		require.EqualValues(t, min(n, math.MaxUint16), binary.LittleEndian.Uint16(z[8:]))
		last, _ := z.Read(z.Index(n - 1))
		require.Equal(t, scalar.Int(count-1), last)
		list.Splice(ziplist.First, 1)
	}
}

func TestEditsDoNotAllocate(t *testing.T) {
	list, key := newList(t, "a", "1"), []byte("field")
	require.Zero(t, testing.AllocsPerRun(100, func() {
		list.Append(scalar.Text(key), scalar.Int(1000))
		p, _ := list.View().FindKey(key)
		list.Splice(p, 2)
	}))
}

func TestCheckNoticesDamage(t *testing.T) {
	sound := newList(t, "hi", "7", "300").View()
	for _, at := range []int{0, 4, 8, 10, 11, 14, 16, 17, 20} { // all that is not content
		damaged := slices.Clone(sound)
		damaged[at]++
		require.Error(t, damaged.Check(), "byte %d", at)
	}
}

// requireSafe checks any bytes, and reads and edits those that pass.
func requireSafe(t require.TestingT, b []byte) {
	z := ziplist.Ziplist(slices.Clip(b))
	if z.Check() != nil {
		return
	}
	var want []string
	for p := z.End(); p != ziplist.First; {
		p = z.Prev(p)
		v, _ := z.Read(p)
		want = append(want, v.String())
	}
	slices.Reverse(want)
	requireHolds(t, z, want)

	mem := arena.New()
	defer mem.Close()
	ref := mem.Alloc(len(z))
	copy(mem.Bytes(ref), z)
	list := ziplist.At(mem, &ref)
	list.Splice(ziplist.First, 0, text(xs(300)))
	requireHolds(t, list.View(), slices.Insert(want, 0, xs(300)))
}

func TestCheckIsSafeAfterAnyChangeOfOneByte(t *testing.T) {
	sound := newList(t, "hi", "7", "300", "").View()
	for at := range sound {
		requireSafe(t, sound[:at])
		for b := range 256 {
			damaged := slices.Clone(sound)
			damaged[at] = byte(b)
			requireSafe(t, damaged)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add([]byte(newList(f).View()))
	f.Add([]byte(newList(f, "hi", "7", "300", "-70000", "5000000000").View()))
	f.Add([]byte(newList(f, xs(300), xs(250), "1").View()))
	f.Fuzz(func(t *testing.T, b []byte) {
		requireSafe(t, b)
		if len(b) >= ziplist.EmptySize { // again with a true zlbytes, to get further
			b = slices.Clone(b)
			binary.LittleEndian.PutUint32(b, uint32(len(b)))
			requireSafe(t, b)
		}
	})
}
