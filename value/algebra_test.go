package value

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

// drawOperand returns a set or a sorted set, and its weighted scores. All of them are exact as
// doubles, so the order of a sum does not matter.
func drawOperand(t *rapid.T, s *Store, onlyIntegers bool) (o Object, weight float64, scores map[string]float64) {
	m := &model{s: s, want: map[string]string{}}
	kind := TypeSet
	if !onlyIntegers && rapid.Bool().Draw(t, "sorted") {
		kind = TypeZSet
	}
	m.o, scores = s.NewEmpty(kind).Detach(), map[string]float64{}
	weight = rapid.SampledFrom([]float64{1, -2}).Draw(t, "weight")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	others := []string{"-70000", "5000000000"}
	if !onlyIntegers && rapid.Bool().Draw(t, "text") {
		others = []string{"", "007", "a", strings.Repeat("x", rapid.SampledFrom([]int{3, 300}).Draw(t, "length"))}
	}
	for range rapid.SampledFrom([]int{120, 600, 20, 3, 0}).Draw(t, "count") {
		member, score := strconv.Itoa(random.IntN(300)), 1.0
		if random.IntN(50) == 0 {
			member = others[random.IntN(len(others))]
		}
		if kind == TypeZSet {
			score = float64(1+random.IntN(40)) / 4
		}
		m.put(t, member, "", score)
		scores[member] = weight * score
	}
	return m.o, weight, scores
}

func combineMaps(f Formula, operands []map[string]float64) map[string]float64 {
	result := maps.Clone(operands[0])
	for _, next := range operands[1:] {
		maps.DeleteFunc(result, func(member string, _ float64) bool {
			_, inNext := next[member]
			return f.Operation == Intersection && !inNext || f.Operation == Difference && inNext
		})
		for member, score := range next {
			if sofar, found := result[member]; found {
				result[member] = [...]float64{Sum: sofar + score, Min: min(sofar, score), Max: max(sofar, score)}[f.Aggregate]
			} else if f.Operation == Union {
				result[member] = score
			}
		}
	}
	return result
}

func TestFormulasActAsOnMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := rapid.SampledFrom([]Limits{everyLimit(128, 64), everyLimit(512, 1000), everyLimit(4, 8), {}}).Draw(t, "limits")
		withStore(t, limits, func(s *Store) {
			var (
				f       = Formula{Aggregate: Aggregate(rapid.IntRange(0, int(Max)).Draw(t, "aggregate"))}
				objects []Object
				scores  []map[string]float64
			)
			onlyIntegers := rapid.Bool().Draw(t, "only integers")
			for range rapid.IntRange(1, 6).Draw(t, "operands") {
				o, weight, weighted := drawOperand(t, s, onlyIntegers)
				objects, scores = append(objects, o), append(scores, weighted)
				f.Operands = append(f.Operands, Operand{s.Collection(o), weight})
			}
			for _, f.Operation = range []Operation{Union, Intersection, Difference} {
				requireResult(t, s, f, combineMaps(f, scores))
			}
			for _, o := range objects {
				s.Free(o)
			}
		})
	})
}

func requireResult(t *rapid.T, s *Store, f Formula, want map[string]float64) {
	f.Operands = slices.Clone(f.Operands)
	members := slices.Sorted(maps.Keys(want))
	var got []string
	for member := range s.Each(f) {
		got = append(got, member.String())
	}
	require.Equal(t, members, slices.Sorted(slices.Values(got)))
	require.Equal(t, len(want), s.Count(f, math.MaxInt))
	require.Equal(t, min(len(want), 10), s.Count(f, 10))

	set, zset := s.NewSetOf(f), s.NewZSetOf(f)
	require.Equal(t, len(want), s.Set(set).Len())
	require.Equal(t, len(want), s.ZSet(zset).Len())
	slices.SortStableFunc(members, func(a, b string) int { return cmp.Compare(want[a], want[b]) })
	rank, integers, longest := 0, true, 0
	for member, score := range s.ZSet(zset).Range(0, len(want), false) {
		name := members[rank]
		if member.String() != name || Score(score) != want[name] || !s.ZSet(zset).Has(member) || !s.Set(set).Has(member) {
			t.Fatalf("rank %d is %q with %s, not %q with %v; or a lookup misses it", rank, member, score, name, want[name])
		}
		rank, integers, longest = rank+1, integers && scalar.Compact([]byte(name)).IsInt(), max(longest, len(name))
	}
	require.Equal(t, integers && len(want) <= s.Limits.SetIntsetEntries, s.Set(set).Compact())
	require.Equal(t, longest <= s.Limits.ZSetZiplistValue && len(want) <= s.Limits.ZSetZiplistEntries, s.ZSet(zset).Compact())
	if zset.Encoding() == Skiplist {
		require.NoError(t, s.ZSet(zset).skiplist().Check())
	}
	s.Free(set)
	s.Free(zset)
}

// withIntsets shows use a set of text, and then so many intsets: the same one each time, or all different.
func withIntsets(t *testing.T, count int, same bool, use func(*Store, []Operand)) {
	withStore(t, everyLimit(128, 64), func(s *Store) {
		var operands []Operand
		add := func(members int, member func(i int) scalar.Value) Object {
			o := s.NewEmpty(TypeSet).Detach()
			for i := range members {
				s.Set(o).AddOneOf(member(i), 1)
			}
			operands = append(operands, Operand{s.Collection(o), 1})
			return o
		}
		defer s.Free(add(1000, func(i int) scalar.Value { return scalar.Text([]byte("m" + strconv.Itoa(i))) }))
		for n := range int64(count) {
			if same && n > 0 {
				operands = append(operands, operands[1])
				continue
			}
			defer s.Free(add(100, func(i int) scalar.Value { return scalar.Int(1<<60 + n + int64(i)) }))
		}
		use(s, operands)
	})
}

func TestAnOperandThatIsRepeatedTakesNoMoreMemory(t *testing.T) {
	withIntsets(t, 100, true, func(s *Store, operands []Operand) {
		// Room that had grown large would have been dropped.
		require.Equal(t, 1000, s.Count(Formula{Operation: Difference, Operands: operands}, math.MaxInt))
		require.NotNil(t, s.work.digits)
		s.Free(s.NewSetOf(Formula{Operation: Union, Operands: operands}))
		require.NotNil(t, s.work.digits)
	})
}

func TestTheWorkbenchLetsGoOfLargeRoom(t *testing.T) {
	withIntsets(t, 100, false, func(s *Store, operands []Operand) {
		var last weak.Pointer[byte]
		s.Sorted(Formula{Operation: Union, Operands: operands}, func([]Scored) { last = weak.Make(&s.work.digits[0]) })
		runtime.GC()
		require.Nil(t, last.Value())
	})
}
