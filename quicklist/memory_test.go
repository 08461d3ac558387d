package quicklist

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/scalar"
)

// numbered is an element that compresses.
func numbered(n int) string { return fmt.Sprintf("%04d%s", n, strings.Repeat("x", 40)) }

// signposted returns a list with signposts, two elements to a node, and what it holds.
func signposted(t interface{ Cleanup(func()) }, length, depth int) (l List, model []string) {
	env := NewEnv(arena.New())
	t.Cleanup(env.mem.Close)
	env.Fill, env.Depth = 2, depth
	l = env.At(new(Header))
	for i := range length {
		model = append(model, numbered(i))
		l.Insert(i, scalar.Text([]byte(model[i])))
	}
	l.putUpSignposts()
	return l, model
}

func requireHolds(t require.TestingT, l List, model []string) {
	require.NoError(t, l.Check())
	i := len(model)
	require.Equal(t, i, l.Len())
	for v := range l.Backward() {
		if i--; string(v.Text()) != model[i] {
			require.Equal(t, model[i], v.String(), "element %d", i)
		}
	}
}

func defrag(l List, m *arena.Mover) (steps int) {
	for cursor := 0; steps == 0 || cursor != 0; steps++ {
		cursor = l.Defrag(m, cursor)
	}
	m.Finish()
	return steps
}

func TestSizeIsExactOrJudgedByASample(t *testing.T) {
	for _, depth := range []int{0, 1} {
		l, _ := signposted(t, 200, depth)
		for _, samples := range []int{0, 100, 101} {
			require.Equal(t, l.env.mem.Used(), l.Size(samples))
		}
		require.InEpsilon(t, l.env.mem.Used(), l.Size(10), 0.1)
		require.True(t, l.HasMoreNodesThan(99))
		require.False(t, l.HasMoreNodesThan(100))
	}

	l, _ := signposted(t, 200, 0)
	before := l.Size(10)
	l.Set(199, scalar.Text(make([]byte, 1000)))
	require.Equal(t, before, l.Size(10), "it looks no further")
}

func TestDefragMovesEveryAllocationInShortSteps(t *testing.T) {
	for length, steps := range map[int]int{1: 1, 64: 1, 65: 2, 600: 10} {
		for _, depth := range []int{0, 2} {
			l, model := signposted(t, length, depth)
			arenatest.Loosen(l.env.mem)
			m := l.env.mem.NewMover(0)
			require.Equal(t, steps, defrag(l, m))
			require.Equal(t, m.Allocations, m.Shown)
			require.Equal(t, m.Allocations, m.Moved)
			require.NotEqual(t, arena.Nil, l.signposts)
			requireHolds(t, l, model)
			require.Zero(t, l.Defrag(m, length), "the list may have shrunk since the last step")
		}
	}
}

func TestDefragEmptiesPages(t *testing.T) {
	env := NewEnv(arena.New())
	defer env.mem.Close()
	env.Fill = 20
	var headers [5]Header
	var model []string
	for i := range 8000 {
		model = append(model, numbered(i))
		for h := range headers {
			env.At(&headers[h]).Insert(i, scalar.Text([]byte(model[i])))
		}
	}
	for h := range headers[1:] {
		env.At(&headers[1+h]).Clear()
	}
	before := env.mem.Paged() - env.mem.Used()
	defrag(env.At(&headers[0]), env.mem.NewMover(0))
	require.Greater(t, before-(env.mem.Paged()-env.mem.Used()), 3*env.mem.Used())
	requireHolds(t, env.At(&headers[0]), model)
}

func TestTheListMayChangeBetweenStepsOfDefrag(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, model := signposted(t, 160, rapid.IntRange(0, 2).Draw(t, "depth"))
		index := func(t *rapid.T) int {
			return rapid.OneOf(rapid.Just(0), rapid.Just(len(model)-1), rapid.IntRange(0, len(model)-1)).Draw(t, "index")
		}
		arenatest.Loosen(l.env.mem)
		m, cursor, next := l.env.mem.NewMover(0), 0, len(model)
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				i := index(t) + rapid.IntRange(0, 1).Draw(t, "after")
				l.Insert(i, scalar.Text([]byte(numbered(next))))
				model, next = slices.Insert(model, i, numbered(next)), next+1
			},
			"delete": func(t *rapid.T) {
				i := index(t)
				count := rapid.IntRange(0, min(20, len(model)-i, len(model)-1)).Draw(t, "count")
				l.DeleteRange(i, count)
				model = slices.Delete(model, i, i+count)
			},
			"signposts": func(*rapid.T) { l.putUpSignposts() },
			"defrag": func(t *rapid.T) {
				cursor = l.Defrag(m, cursor)
				requireHolds(t, l, model)
			},
		})
		requireHolds(t, l, model)
		require.Equal(t, l.env.mem.Used(), l.Size(0))
		l.Clear()
		require.Zero(t, l.env.mem.Used())
	})
}
