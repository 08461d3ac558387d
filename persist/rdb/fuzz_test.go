package rdb

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A byte of input may cost this many, of the Go heap and again of the arena: LZF can
// multiply it by 88, and what comes out is copied and linked.
const bytesPerByte = 8 * lzf.MaxRatio

// A trial gives any bytes to the reader, and holds it to the promise of the package.
type trial struct{ first, second *store }

func newTrials(tb testing.TB) []trial {
	a, b := newStore(tb, usual), newStore(tb, tight)
	return []trial{{a, b}, {b, a}}
}

// run calls read, which may be refused, and if it is not, check.
func (tr trial) run(t *testing.T, size int, read func() error, check func()) {
	tr.first.t, tr.second.t = t, t
	mem := tr.first.Values.Mem
	used, resident := mem.Used(), mem.Resident()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)

	limit := bytesPerByte * size
	require.Less(t, int(after.TotalAlloc-before.TotalAlloc), limit+128<<10, "the Go heap")
	require.Less(t, mem.Used()-used, limit+128<<10, "the arena") // the index of deadlines starts large
	require.Less(t, mem.Resident()-resident, limit+2<<20, "the arena, with what has been freed")
	if _, isFault := errors.AsType[*disk.Fault](err); !isFault {
		require.NoError(t, err)
		check()
	}
	tr.first.empty()
	tr.second.empty()
	require.Equal(t, used, mem.Used(), "bytes leaked")
}

func (tr trial) file(t *testing.T, f string) {
	tr.run(t, len(f), func() error { return tr.first.load(f, LoadOptions{SkipChecksum: true}) }, func() {
		want := tr.first.data()
		require.NoError(t, tr.second.load(tr.first.save(), LoadOptions{}))
		require.Equal(t, want, tr.second.data())
	})
}

func (tr trial) value(t *testing.T, typed string) {
	var o value.Object
	p := []byte(payload(typed))
	tr.run(t, len(p), func() (err error) {
		o, _, err = new(Restorer).Restore(tr.first.Values, p)
		return err
	}, func() {
		want := tr.first.describe(o)
		again, err := tr.second.restore(tr.first.dump(o))
		require.NoError(t, err)
		require.Equal(t, want, again)
		tr.first.edit(o)
		tr.first.describe(o)
		tr.first.set(0, "k", o, keyspace.NoDeadline)
	})
}

// edit changes a value at its start, since adopted bytes need not be laid out as ours are.
func (s *store) edit(o value.Object) {
	switch member := []byte("-77"); o.Type() {
	case value.TypeList:
		s.Values.List(o).Insert(0, scalar.Text([]byte(xs(300))))
		s.Values.List(o).DeleteRange(1, 1)
	case value.TypeSet:
		s.Values.Set(o).Add(scalar.Text(member))
	case value.TypeHash:
		s.Values.Hash(o).Remove([]byte("a"))
		s.Values.Hash(o).Set(member, member)
	case value.TypeStream:
		editStream(s.Values.Stream(o))
	case value.TypeBloom:
		_, _ = s.Values.Bloom(o).Add(member, nil)
	case value.TypeZSet:
		s.Values.ZSet(o).RemoveRange(0, 1)
		s.Values.ZSet(o).Remove(member)
		s.Values.ZSet(o).Insert(member, 0.5)
	}
}

func seedValues() []string {
	seeds := append(emptyValues(), someStream, "\x0F"+someBlocks+oldCounters+"\x00",
		"\x1B"+someBlocks+someCounters+someGroups+"\x00"+noProducers)
	for _, c := range slices.Concat(soundValues(), damagedValues()) {
		seeds = append(seeds, c.typed)
	}
	return seeds
}

func FuzzRestore(f *testing.F) {
	for _, typed := range seedValues() {
		f.Add([]byte(typed))
	}
	trials := newTrials(f)
	f.Fuzz(func(t *testing.T, typed []byte) {
		for _, tr := range trials {
			tr.value(t, string(typed))
		}
	})
}

func FuzzFile(f *testing.F) {
	for _, typed := range seedValues() {
		f.Add([]byte(file("\xFE\x01\xFB\x02\x00", keyed("k", typed), cat)))
	}
	for records := range soundRecords() {
		f.Add([]byte(file("\xFA", strs("a", "b"), records)))
	}
	trials := newTrials(f)
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, tr := range trials {
			tr.file(t, string(file))
		}
	})
}

// mutations calls try with every start of b, and with each byte but padding changed in a few ways.
func mutations(b string, try func(mutant string)) {
	for i := range len(b) {
		try(b[:i])
		if strings.HasSuffix(b[:i+1], "xx") {
			continue
		}
		for _, flip := range []byte{0x01, 0x80, 0xFF} {
			try(b[:i] + string([]byte{b[i] ^ flip}) + b[i+1:])
		}
	}
}

func TestMutatedValues(t *testing.T) {
	trials := newTrials(t)
	for _, c := range soundValues() {
		mutations(c.typed, func(mutant string) {
			for _, tr := range trials {
				tr.value(t, mutant)
			}
		})
	}
}

func TestMutatedRecords(t *testing.T) {
	tr := newTrials(t)[0]
	for records := range soundRecords() {
		mutations(file(records), func(mutant string) { tr.file(t, mutant) })
	}
}

func TestAChangeToAFileIsNoticed(t *testing.T) {
	s, records := newStore(t, usual), []string{"\xFA", strs("a", "b"), "\xFE\x01\xFB\x09\x01\xFC", little(now+1, 8)}
	for i, c := range soundValues()[:12] {
		records = append(records, keyed(strconv.Itoa(i), c.typed))
	}
	require.NoError(t, s.load(file(records...), LoadOptions{}))
	mutations(file(records...), func(mutant string) {
		if strings.HasPrefix(mutant, "REDIS0001") {
			return // that version has no checksum, and the data is as it was
		}
		var fault *disk.Fault
		require.ErrorAs(t, s.load(mutant, LoadOptions{}), &fault, "%q", mutant)
	})
}
