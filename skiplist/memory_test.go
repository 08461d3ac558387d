package skiplist

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
)

// move shows a Mover a node, as its owner would, and returns it as it then is.
func (l List) move(m *arena.Mover, n Node) Node {
	ref := n.Ref()
	if old := m.Copy(&ref); old != arena.Nil {
		l.Moved(l.node(ref))
		l.env.mem.Free(old)
	}
	return l.node(ref)
}

func TestOverheadIsAllButTheNodes(t *testing.T) {
	l := filled(t, 100)
	size := l.Overhead()
	for rank := range l.Len() {
		size += l.ByRank(rank).Size()
	}
	require.Equal(t, l.env.mem.Used(), size)
}

func TestDefragMovesEveryAllocation(t *testing.T) {
	for _, length := range []int{0, 1, 300} {
		env := NewEnv(arena.New(), rand.New(rand.NewPCG(1, 2)))
		t.Cleanup(env.mem.Close)
		ref := env.New()
		for i := range length {
			env.At(ref).Insert(float64(i%10), []byte(strconv.Itoa(i)))
		}
		arenatest.Loosen(env.mem)
		m, paged := env.mem.NewMover(0), env.mem.Paged()
		env.Defrag(&ref, m)
		l := env.At(ref)
		require.NoError(t, l.Check())
		for _, rank := range env.random.Perm(length) {
			l.move(m, l.ByRank(rank))
		}
		require.NoError(t, l.Check())
		require.Equal(t, length, l.Len())
		require.Equal(t, m.Allocations, m.Moved)
		require.Equal(t, paged/2, env.mem.Paged(), "each class had a page in use and a spare one")
	}
}

func TestTheListMayChangeBetweenMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := NewEnv(arena.New(), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		defer env.mem.Close()
		ref := env.New()
		m := &model{l: env.At(ref), scores: rapid.SampledFrom([]float64{0, 1, 2}), orders: []Order{ByScoreThenMember}}
		for range 3 {
			m.Insert(t)
		}
		arenatest.Loosen(env.mem)
		mover, actions := env.mem.NewMover(0), rapid.StateMachineActions(m)
		actions["defrag"] = func(*rapid.T) {
			env.Defrag(&ref, mover)
			m.l = env.At(ref)
		}
		actions["move"] = func(t *rapid.T) {
			for range 5 {
				it := &m.want[m.pick(t)]
				it.node = m.l.move(mover, it.node)
			}
		}
		t.Repeat(actions)
		env.Free(ref)
		for _, it := range m.want {
			env.mem.Free(it.node.Ref())
		}
		require.Zero(t, env.mem.Used())
	})
}
