package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/scalar"
)

// A specimen is a value of so many members, whose text is so long.
type specimen struct {
	kind            Type
	encoding        Encoding
	members, length int
}

var specimens = []specimen{
	{TypeString, Int, 0, 0}, {TypeString, Embstr, 0, 10}, {TypeString, Raw, 0, 300},
	{TypeList, Quicklist, 0, 0}, {TypeList, Quicklist, 64, 10}, {TypeList, Quicklist, 65, 10}, {TypeList, Quicklist, 300, 100},
	{TypeHash, Ziplist, 0, 0}, {TypeHash, Ziplist, 8, 10}, {TypeHash, Hashtable, 64, 10}, {TypeHash, Hashtable, 90, 300},
	{TypeSet, Intset, 8, 0}, {TypeSet, Hashtable, 1, 10}, {TypeSet, Hashtable, 65, 0}, {TypeSet, Hashtable, 300, 10},
	{TypeZSet, Ziplist, 8, 10}, {TypeZSet, Skiplist, 64, 10}, {TypeZSet, Skiplist, 300, 10},
}

func (sp specimen) text(i int) []byte {
	return []byte(strings.Repeat("x", sp.length) + strconv.Itoa(i))
}

func (sp specimen) build(s *Store) Object {
	if sp.kind == TypeString {
		return s.NewString(scalar.Compact(sp.text(0))).Detach()
	}
	o := s.NewEmpty(sp.kind).Detach()
	for i := range sp.members {
		switch sp.kind {
		case TypeList:
			s.List(o).Insert(i, scalar.Text(sp.text(i)))
		case TypeHash:
			s.Hash(o).Set(sp.text(i), sp.text(-i))
		case TypeSet:
			s.Set(o).Add(scalar.Text(sp.text(i)))
		default:
			s.ZSet(o).Insert(sp.text(i), float64(i%7))
		}
	}
	return o
}

// eachSpecimen runs a test on each, in a Store of its own. The test must free it.
func eachSpecimen(t *testing.T, test func(t *testing.T, s *Store, sp specimen)) {
	for _, sp := range specimens {
		t.Run(fmt.Sprint(sp.kind, sp.encoding, sp.members), func(t *testing.T) {
			withStore(t, everyLimit(8, 64), func(s *Store) {
				s.Lists.Fill, s.Lists.Depth = 1, 1
				test(t, s, sp)
			})
		})
	}
}

// content checks a value's structures, and returns what it holds.
func content(t *testing.T, s *Store, o Object) (all []string) {
	switch o.Encoding() {
	case Int, Embstr, Raw:
		return []string{s.String(o).Value().String()}
	case Quicklist:
		require.NoError(t, s.List(o).Check())
		for v := range s.List(o).Backward() {
			all = append(all, v.String())
		}
		return all
	case Skiplist:
		require.NoError(t, s.ZSet(o).skiplist().Check())
		fallthrough
	case Hashtable:
		require.NoError(t, s.Collection(o).dict().Check())
	}
	for member, v := range s.Collection(o).All() {
		all = append(all, member.String()+" "+v.String())
	}
	return slices.Sorted(slices.Values(all))
}

func defrag(s *Store, o Object, m *arena.Mover) {
	for cursor := s.Defrag(o, m, 0); cursor != 0; {
		cursor = s.Defrag(o, m, cursor)
	}
}

func TestSizeIsWhatAValueAddsToTheArena(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, s *Store, sp specimen) {
		before := s.Mem.Used()
		o := sp.build(s)
		require.Equal(t, sp.encoding, o.Encoding())
		size := s.Mem.Used() - before
		assert.Equal(t, size, s.Size(o, 0))
		assert.Equal(t, size, s.Size(o, sp.members))
		assert.InDelta(t, size, s.Size(o, 40), 0.15*float64(size))
		s.Free(o)
	})
}

func TestFreeSomeFreesAllInTheEnd(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, s *Store, sp specimen) {
		o, steps := sp.build(s), 0
		assert.Equal(t, sp.members > 64, s.SlowToFree(o))
		for cursor := 0; steps == 0 || cursor != 0; steps++ {
			cursor = s.FreeSome(o, cursor)
		}
		assert.GreaterOrEqual(t, steps, sp.members/64)
	})
}

func TestDefragMovesEveryAllocation(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, s *Store, sp specimen) {
		o := sp.build(s)
		want := content(t, s, o)
		arenatest.Loosen(s.Mem)
		m := s.Mem.NewMover(0)
		s.DefragOwn(m)
		defrag(s, o, m)
		assert.Equal(t, m.Allocations, m.Shown)
		assert.Equal(t, m.Allocations, m.Moved)
		assert.Equal(t, want, content(t, s, o))
		for _, kind := range []Type{TypeList, TypeSet, TypeZSet, TypeHash} {
			assert.Empty(t, content(t, s, s.Empty(kind)))
		}
		s.Free(o)
	})
}

func TestDefragTakesTheCursorOfAnyOtherValue(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, s *Store, sp specimen) {
		o := sp.build(s)
		want := content(t, s, o)
		arenatest.Loosen(s.Mem)
		m := s.Mem.NewMover(0)
		for _, cursor := range []int{1 << 40, 299, 64, 33, 1} {
			next := s.Defrag(o, m, cursor)
			assert.True(t, next == 0 || next > cursor, "%d after %d", next, cursor)
		}
		assert.Equal(t, want, content(t, s, o))
		s.Free(o)
	})
}

func TestDefragEmptiesPages(t *testing.T) {
	for _, kind := range []Type{TypeHash, TypeSet, TypeZSet} {
		withStore(t, Limits{}, func(s *Store) {
			sp := specimen{kind: kind, members: 4000, length: 1000}
			o := sp.build(s)
			for i := range sp.members {
				if i%8 != 0 {
					s.Collection(o).Remove(sp.text(i))
				}
			}
			want, before := content(t, s, o), s.Mem.Paged()
			defrag(s, o, s.Mem.NewMover(0))
			assert.Less(t, s.Mem.Paged(), before/2, kind)
			assert.Equal(t, want, content(t, s, o), kind)
			s.Free(o)
		})
	}
}

func TestACollectionMayChangeBetweenStepsOfDefrag(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]Type{TypeHash, TypeSet, TypeZSet}).Draw(t, "type")
		withStore(t, rapid.SampledFrom([]Limits{{}, everyLimit(128, 64)}).Draw(t, "limits"), func(s *Store) {
			before := s.Mem.Used()
			m := &model{s: s, o: s.NewEmpty(kind).Detach(), want: map[string]string{}}
			m.o.SetVolatile(true)
			m.PutMany(t)
			for range 5 {
				m.Put(t)
			}
			arenatest.Loosen(s.Mem)
			mover, cursor := s.Mem.NewMover(0), 0
			t.Repeat(map[string]func(*rapid.T){
				"put": m.Put, "put many": m.PutMany, "remove": m.GetAndRemove, "ranks": m.Ranks,
				"defrag": func(t *rapid.T) {
					cursor = s.Defrag(m.o, mover, cursor)
					m.Check(t)
				},
				"": func(t *rapid.T) { require.Equal(t, s.Mem.Used()-before, s.Size(m.o, 0)) },
			})
			m.Check(t)
			for cursor = s.FreeSome(m.o, 0); cursor != 0; {
				cursor = s.FreeSome(m.o, cursor)
			}
		})
	})
}
