package value

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
)

// A model is a collection beside the map that it must agree with.
type model struct {
	s        *Store
	o        Object
	want     map[string]string
	outgrown bool // it has passed one of the Limits
}

func everyLimit(entries, size int) Limits { return Limits{entries, size, entries, size, entries, 0, 0} }

func (m *model) c() Collection { return m.s.Collection(m.o) }

func drawText(t *rapid.T) string {
	if rapid.IntRange(0, 9).Draw(t, "kind") < 8 {
		return strconv.Itoa(rapid.IntRange(-5, 200).Draw(t, "number"))
	}
	return rapid.SampledFrom([]string{
		"", "a", "007", "-0", "1.5", "70000", "-9223372036854775808", "9223372036854775808",
		"12345678", "123456789", strings.Repeat("x", 254), strings.Repeat("x", 255), strings.Repeat("y", 300),
	}).Draw(t, "text")
}

func drawScore(t *rapid.T) float64 {
	return rapid.SampledFrom([]float64{0, 1, 2, -1, 0.1, 1 << 53, 1 << 63, 1e300, 5e-324, math.Inf(1), math.Inf(-1)}).Draw(t, "score")
}

func (m *model) put(t require.TestingT, member, text string, score float64) {
	_, had := m.want[member]
	var added bool
	switch z := m.s.ZSet(m.o); m.o.Type() {
	case TypeHash:
		added, m.want[member] = m.s.Hash(m.o).Set([]byte(member), []byte(text)), text
		m.outgrown = m.outgrown || max(len(member), len(text)) > m.s.Limits.HashZiplistValue
	case TypeSet:
		added, m.want[member] = m.s.Set(m.o).Add(scalar.Text([]byte(member))), "1"
		m.outgrown = m.outgrown || !scalar.Compact([]byte(member)).IsInt()
	default:
		place, found := z.Find([]byte(member))
		if added, m.want[member] = !found, scalar.Double(score).String(); found {
			z.SetScore(place, []byte(member), score)
		} else {
			z.Insert([]byte(member), score)
		}
		m.outgrown = m.outgrown || len(member) > m.s.Limits.ZSetZiplistValue
	}
	m.outgrown = m.outgrown || len(m.want) > m.s.Limits.SetIntsetEntries
	require.Equal(t, !had, added)
}

func (m *model) Put(t *rapid.T) { m.put(t, drawText(t), drawText(t), drawScore(t)) }

func (m *model) PutMany(t *rapid.T) {
	from, score := rapid.IntRange(0, 200).Draw(t, "from"), drawScore(t)
	for i := range rapid.IntRange(0, 150).Draw(t, "count") {
		m.put(t, strconv.Itoa(from+i), "v", score+float64(i%7))
	}
}

func (m *model) GetAndRemove(t *rapid.T) {
	member := drawText(t)
	want, had := m.want[member]
	v, found := m.c().Get(scalar.Compact([]byte(member)))
	if require.Equal(t, had, found); found {
		require.Equal(t, want, v.String())
	}
	require.Equal(t, had, m.c().Remove([]byte(member)))
	delete(m.want, member)
}

func (m *model) Clone(*rapid.T) {
	clone := m.s.Clone(m.o).Detach()
	m.s.Free(m.o)
	m.o = clone
	m.o.SetVolatile(true)
}

func (m *model) Scan(t *rapid.T) {
	got, count := map[string]string{}, rapid.IntRange(1, 50).Draw(t, "count")
	for cursor, more := uint32(0), true; more; more = cursor != 0 {
		cursor = m.c().Scan(cursor, count, func(member, v scalar.Value) { got[member.String()] = v.String() })
	}
	require.True(t, maps.Equal(m.want, got))
}

// members returns the members of pairs, which must all be the model's.
func (m *model) members(t *rapid.T, pairs iter.Seq2[scalar.Value, scalar.Value]) []string {
	all := []string{}
	for member, v := range pairs {
		if want, found := m.want[member.String()]; !found || want != v.String() {
			t.Fatalf("%q has %q, not %q", member, v, want)
		}
		all = append(all, member.String())
	}
	return all
}

func distinct(all []string) int { return len(slices.Compact(slices.Sorted(slices.Values(all)))) }

func (m *model) SampleAndDraw(t *rapid.T) {
	count := rapid.IntRange(0, len(m.want)).Draw(t, "count")
	sample := m.members(t, m.c().Sample(count))
	require.Len(t, sample, count)
	require.Equal(t, count, distinct(sample))
	require.Len(t, m.members(t, m.c().Draw(2*count)), 2*count)
}

func (m *model) Ranks(t *rapid.T) {
	if m.o.Type() != TypeZSet {
		return
	}
	scores := map[string]float64{}
	for member, text := range m.want {
		scores[member], _ = strconv.ParseFloat(text, 64)
	}
	z, order := m.s.ZSet(m.o), slices.AppendSeq([]string{}, maps.Keys(scores))
	slices.SortFunc(order, func(a, b string) int { return cmp.Or(cmp.Compare(scores[a], scores[b]), cmp.Compare(a, b)) })
	start := rapid.IntRange(0, len(order)).Draw(t, "start")
	end := rapid.IntRange(start, len(order)).Draw(t, "end")
	if start < end {
		member := []byte(order[start])
		place, _ := z.Find(member)
		require.Equal(t, start, z.RankAt(place))
		require.Equal(t, scores[order[start]], z.ScoreAt(place))
		require.Equal(t, start+1, z.CountBefore(&skiplist.Bound{Score: z.ScoreAt(place), Member: member, After: true}))
	}
	require.Equal(t, order, m.members(t, z.Range(0, len(order), false)))
	reversed := m.members(t, z.Range(start, end, true))
	slices.Reverse(reversed)
	require.Equal(t, order[start:end], reversed)
	z.RemoveRange(start, end)
	for _, member := range order[start:end] {
		delete(m.want, member)
	}
}

func (m *model) Check(t *rapid.T) {
	require.Equal(t, len(m.want), m.c().Len())
	require.Equal(t, len(m.want), distinct(m.members(t, m.c().All())))
	require.Equal(t, !m.outgrown, m.c().Compact())
	require.True(t, m.o.Volatile(), "a conversion keeps the keyspace's flag")
	if m.o.Encoding() == Skiplist {
		require.NoError(t, m.s.ZSet(m.o).skiplist().Check())
	}
}

func TestCollectionsActAsMaps(t *testing.T) {
	for _, kind := range []Type{TypeHash, TypeSet, TypeZSet} {
		t.Run(kind.String(), rapid.MakeCheck(func(t *rapid.T) {
			limits := rapid.SampledFrom([]Limits{everyLimit(512, 1000), everyLimit(4, 8), everyLimit(128, 64), {}}).Draw(t, "limits")
			withStore(t, limits, func(s *Store) {
				m := &model{s: s, o: s.NewEmpty(kind).Detach(), want: map[string]string{}}
				m.o.SetVolatile(true)
				t.Repeat(rapid.StateMachineActions(m))
				s.Free(m.o)
			})
		}))
	}
}

func TestSampleAndDrawAreFair(t *testing.T) {
	const size, picks = 40, 20_000
	for _, kind := range []Type{TypeHash, TypeSet, TypeZSet} {
		for _, limits := range []Limits{{}, everyLimit(size, 64)} {
			withStore(t, limits, func(s *Store) {
				m := &model{s: s, o: s.NewEmpty(kind).Detach(), want: map[string]string{}}
				for i := range size {
					m.put(t, strconv.Itoa(i), "v", 1)
				}
				for _, choose := range []func(int) iter.Seq2[scalar.Value, scalar.Value]{m.c().Sample, m.c().Draw} {
					for _, count := range []int{2, 20} { // each has one method for few, and one for many
						var hits [size]int
						for range picks / count {
							for member := range choose(count) {
								n, _ := member.Int()
								hits[n]++
							}
						}
						assert.InEpsilon(t, picks/size, slices.Min(hits[:]), 0.3)
						assert.InEpsilon(t, picks/size, slices.Max(hits[:]), 0.3)
					}
				}
				s.Free(m.o)
			})
		}
	}
}

func TestManyDrawsFromALargeSetTakeNoMemory(t *testing.T) {
	withStore(t, Limits{}, func(s *Store) {
		const members = 100_000
		o := s.NewEmpty(TypeSet).Detach()
		defer s.Free(o)
		for i := range int64(members) {
			s.Set(o).AddOneOf(scalar.Int(i), 1)
		}
		var before, after runtime.MemStats
		drawn := 0
		runtime.ReadMemStats(&before)
		for range s.Collection(o).Draw(members + 1) {
			drawn++
		}
		runtime.ReadMemStats(&after)
		require.Equal(t, members+1, drawn)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8*members))
	})
}
