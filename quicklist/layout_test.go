package quicklist

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/scalar"
)

func TestTheBookmarkFollowsThePages(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	l, _ := longList(mem, 9000)
	used, at := mem.Used(), func() int {
		if n, found := l.bookmarked(); found {
			return n.First
		}
		return -1
	}
	l.NodeOf(300)
	require.Equal(t, -1, at(), "a short walk")
	l.NodeOf(4500)
	l.NodeOf(4531)
	require.Equal(t, 4530, at())
	require.Equal(t, used, mem.Used())

	for range 7 {
		l.Insert(0, scalar.Int(-1))
		l.Insert(l.Len(), scalar.Int(-1))
	}
	require.Equal(t, 4537, at(), "it outlives pushes")
	l.Get(300)
	require.Equal(t, arena.Nil, l.signposts, "a ticket is no walk that pays for them")

	l.NodeOf(4500)
	arenatest.Loosen(mem)
	defrag(l, mem.NewMover(0))
	require.Equal(t, -1, at(), "its node has moved")

	l.dropSignposts()
	l.NodeOf(4500)
	require.NotEqual(t, -1, at())
	l.env.At(new(l.Clone())).NodeOf(4500)
	require.Equal(t, -1, at(), "another list has it")
}

func TestTheBookmarkIsTrueOrVoid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		l, _ := longList(mem, 300)
		index := func(t *rapid.T) int {
			return rapid.OneOf(rapid.Just(0), rapid.Just(l.Len()-1), rapid.IntRange(0, l.Len()-1)).Draw(t, "index")
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) { l.Insert(index(t)+rapid.IntRange(0, 1).Draw(t, "after"), scalar.Int(-1)) },
			"delete": func(t *rapid.T) { l.DeleteRange(index(t), 1) },
			"get":    func(t *rapid.T) { l.Get(index(t)) },
			"look": func(t *rapid.T) {
				i := index(t)
				n := l.NodeOf(i)
				require.True(t, n.First <= i && i < n.First+n.Len())
				if n.First > 0 {
					n.bookmark() // as after a long walk
				}
			},
			"": func(t *rapid.T) { require.NoError(t, l.Check()) },
		})
	})
}
