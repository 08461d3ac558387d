package dict

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
)

func newDict() Dict {
	env := NewEnv(arena.New(), rand.New(rand.NewPCG(1, 2)))
	return env.At(env.New())
}

// filled returns a dict of the keys from 0 to n-1, with no rehash under way.
func filled(t interface{ Cleanup(func()) }, n int) Dict {
	d := newDict()
	t.Cleanup(d.env.mem.Close)
	addRange(d, 0, n)
	settle(d)
	return d
}

func settle(d Dict) { d.Rehash(1 << 30) }

func key(i int) []byte { return strconv.AppendInt(nil, int64(i), 10) }

func addRange(d Dict, from, to int) {
	for i := from; i < to; i++ {
		d.Add(key(i), 0)
	}
}

func deleteRange(d Dict, from, to int) {
	for i := from; i < to; i++ {
		d.Delete(key(i))
	}
}

// A model is a dict beside the map that it must agree with.
type model struct {
	d    Dict
	want map[string]string
}

var (
	someKeys = rapid.OneOf(
		rapid.Map(rapid.IntRange(0, 200), key),
		rapid.Map(rapid.SampledFrom([]int{0, 254, 255, 256, 70_000}), func(n int) []byte { return bytes.Repeat([]byte("k"), n) }),
	)
	someValues = rapid.Map(rapid.IntRange(0, MaxValueLen), func(n int) string { return strings.Repeat("value", 51)[:n] })
)

func (m *model) Add(t *rapid.T) {
	k, v := someKeys.Draw(t, "key"), someValues.Draw(t, "value")
	old, had := m.want[string(k)]
	e, added := m.d.Add(k, len(v))
	require.Equal(t, !had, added)
	if had {
		e = m.d.Resize(e, len(v))
		kept := min(len(old), len(v))
		require.Equal(t, old[:kept], string(e.Value()[:kept]))
	}
	copy(e.Value(), v)
	m.want[string(k)] = v
}

func (m *model) LinkMany(t *rapid.T) {
	from := rapid.IntRange(0, 200).Draw(t, "from")
	for i := range rapid.IntRange(1, 60).Draw(t, "count") {
		k := key(from + i)
		if _, had := m.want[string(k)]; !had {
			m.d.Link(NewEntry(m.d.env.mem, k, 0))
			m.want[string(k)] = ""
		}
	}
}

func (m *model) Delete(t *rapid.T) {
	k := someKeys.Draw(t, "key")
	_, had := m.want[string(k)]
	require.Equal(t, had, m.d.Delete(k))
	delete(m.want, string(k))
}

func (m *model) Find(t *rapid.T) {
	keys := rapid.SliceOf(someKeys).Draw(t, "keys")
	var p Prefetcher
	p.Add(m.d, nil)
	p.Reset()
	before := m.d.Shape()
	var lookups []int
	for _, k := range keys {
		lookups = append(lookups, p.Add(m.d, k))
	}
	p.Run()
	require.Equal(t, before, m.d.Shape())
	for i, k := range keys {
		early, foundEarly := p.Found(lookups[i])
		e, found := m.d.Find(k)
		_, had := m.want[string(k)]
		require.Equal(t, had, found)
		require.Equal(t, had, foundEarly)
		require.Equal(t, e.Ref(), early.Ref())
	}
}

func (m *model) WalkAndDelete(t *rapid.T) {
	unseen, keepEvery := maps.Clone(m.want), rapid.IntRange(1, 50).Draw(t, "keep every")
	for e := range m.d.All() {
		k := string(e.Key())
		_, first := unseen[k]
		require.True(t, first)
		delete(unseen, k)
		m.d.Find(key(len(unseen)))
		if len(unseen)%keepEvery != 0 {
			require.True(t, m.d.Delete(e.Key()))
			delete(m.want, k)
		}
	}
	require.Empty(t, unseen)
}

func (m *model) Random(t *rapid.T) {
	if m.d.Len() > 0 {
		require.Contains(t, m.want, string(m.d.Random().Key()))
	}
}

func (m *model) Rehash(t *rapid.T) { m.d.Rehash(rapid.IntRange(0, 9).Draw(t, "buckets")) }

func (m *model) ToggleChild(*rapid.T) { m.d.env.ChildRunning = !m.d.env.ChildRunning }

func (m *model) Check(t *rapid.T) {
	require.NoError(t, m.d.Check())
	got := map[string]string{}
	for e := range m.d.All() {
		got[string(e.Key())] = string(e.Value())
	}
	require.True(t, maps.Equal(m.want, got))
	require.Equal(t, len(m.want), m.d.Len())
}

func TestActsAsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		env := NewEnv(mem, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		ref := env.New()
		m := &model{env.At(ref), map[string]string{}}
		t.Repeat(rapid.StateMachineActions(m))
		env.Free(ref, func(e Entry) { delete(m.want, string(e.Key())) })
		require.Empty(t, m.want)
		require.Zero(t, mem.Used())
	})
}

func TestEntryLayout(t *testing.T) {
	d := filled(t, 0)
	e, _ := d.Add([]byte("cat"), 1)
	e.Value()[0] = '9'
	require.Equal(t, "\x00\x00\x00\x00\x01\x03\x39\x63\x61\x74", string(e.bytes[:10]))

	long := strings.Repeat("k", 300)
	e, _ = d.Add([]byte(long), 1)
	e.Value()[0] = '9'
	require.Equal(t, "\x01\xff9\x2c\x01\x00\x00"+long, string(e.bytes[4:311]))
	require.Panics(t, func() { d.Add([]byte("dog"), MaxValueLen+1) })
}

func TestLeavingAWalkEarlyResumesTheRehash(t *testing.T) {
	d := filled(t, 64)
	d.Add(key(64), 0)
	for range d.All() {
		require.True(t, d.Rehash(1000))
		break
	}
	require.False(t, d.Rehash(1000))
}

func TestCheckNoticesDamage(t *testing.T) {
	for name, damage := range map[string]func(Dict){
		"count":     func(d Dict) { d.ht[0].used++ },
		"duplicate": func(d Dict) { d.Link(NewEntry(d.env.mem, key(1), 0)) },
		"rehashidx": func(d Dict) { d.startRehash(32); d.rehashidx = 16 },
	} {
		d := filled(t, 10)
		damage(d)
		require.Error(t, d.Check(), name)
	}
}

func TestOperationsDoNotAllocate(t *testing.T) {
	d, k := filled(t, 100), []byte("key")
	var p Prefetcher
	require.Zero(t, testing.AllocsPerRun(100, func() {
		d.Add(k, 8)
		d.Find(k)
		p.Reset()
		p.Add(d, k)
		p.Run()
		d.Random()
		d.Delete(k)
	}))
}
