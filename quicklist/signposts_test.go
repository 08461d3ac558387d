package quicklist

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// longList returns the integers from 0, three to a node.
func longList(mem *arena.Arena, length int) (l List, model []int64) {
	env := NewEnv(mem)
	env.Fill = 3
	l = env.At(new(Header))
	for i := range int64(length) {
		l.Insert(l.Len(), scalar.Int(i))
		model = append(model, i)
	}
	return l, model
}

func TestSignpostsGoUpOnlyWhenWalksHavePaidForThem(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	l, _ := longList(mem, 3000)
	for range 100 {
		l.Get(10)
		l.Get(2990)
	}
	l.Get(1500)
	require.Equal(t, arena.Nil, l.signposts, "short walks, and one of half the list")
	l.Get(1500)
	l.Get(1500)
	require.Len(t, l.posts(), 1000/nodesPerSignpost)

	l.Insert(0, scalar.Int(-1))
	l.Insert(l.Len(), scalar.Int(-1))
	l.Set(1500, scalar.Int(-1))
	require.NotEqual(t, arena.Nil, l.signposts, "they outlive pushes and replacements")
	l.DeleteRange(1500, 1)
	require.Equal(t, arena.Nil, l.signposts)
}

func TestSignpostsLeadToTheRightElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		l, model := longList(mem, 400)
		index := func(t *rapid.T) int {
			return rapid.OneOf(rapid.Just(0), rapid.Just(len(model)-1), rapid.IntRange(0, len(model)-1)).Draw(t, "index")
		}
		next := int64(len(model))
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				i := index(t) + rapid.IntRange(0, 1).Draw(t, "after")
				l.Insert(i, scalar.Int(next))
				model, next = slices.Insert(model, i, next), next+1
			},
			"delete": func(t *rapid.T) {
				i := index(t)
				l.DeleteRange(i, 1)
				model = slices.Delete(model, i, i+1)
			},
			"": func(t *rapid.T) {
				require.NoError(t, l.Check())
				for i, want := range model {
					if got, _ := l.Get(i).Int(); got != want {
						t.Fatalf("element %d is %d, not %d", i, got, want)
					}
				}
				require.NotEqual(t, arena.Nil, l.signposts)
			},
		})
		l.Clear()
		require.Zero(t, mem.Used())
	})
}
