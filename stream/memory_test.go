package stream

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
)

func fill(s Stream, entries int, limits Limits) {
	for range entries {
		s.Add(s.LastID.NextAt(0), fields("a b"), limits)
	}
}

func deliverAll(s Stream, consumers int) {
	g := s.AddGroup([]byte("workers"), ID{}, 0)
	for e := range s.Unread(g, 0) {
		name := fmt.Append(nil, "worker ", e.ID.Seq%uint64(consumers))
		c := g.Consumer(name)
		if c == nil {
			c = g.AddConsumer(name, 0)
		}
		g.Assign(Pending{ID: e.ID, Owner: c})
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTheChargeIsNearWhatTheHeapHolds(t *testing.T) {
	for name, c := range map[string]struct{ streams, entries, perBlock, consumers int }{
		"an index":         {1, 50_000, 1, 0},
		"a pending list":   {1, 50_000, 100, 3},
		"many consumers":   {1, 20_000, 100, 20_000},
		"many tiny groups": {5000, 1, 100, 1},
		"many short lists": {2000, 10, 100, 2},
	} {
		env := newStream(t).env
		headers := make([]Header, c.streams)
		before, charged := liveHeap(), 0
		for i := range headers {
			s := env.At(&headers[i])
			if fill(s, c.entries, Limits{Entries: c.perBlock}); c.consumers > 0 {
				deliverAll(s, c.consumers)
			}
			charged += s.findAnnex().account.bytes
		}
		assert.InEpsilon(t, liveHeap()-before, charged, 0.2, name)
		for i := range headers {
			env.At(&headers[i]).Clear()
		}
		assert.Len(t, env.annexes, 1)
	}
}

func TestRemovingAGroupGivesItsChargeBack(t *testing.T) {
	s := newStream(t)
	fill(s, 500, Limits{Entries: 100})
	s.RemoveGroup(s.AddGroup(nil, ID{}, 0))
	before := s.Size()
	deliverAll(s, 7)
	assert.Greater(t, s.Size(), before+500*arena.SizeOf[Pending]())
	s.RemoveGroup(s.Group([]byte("workers")))
	assert.Equal(t, before, s.Size())
}

func TestATinyStreamIsOneSmallBlock(t *testing.T) {
	s := newStream(t)
	fill(s, 1, Limits{})
	assert.Nil(t, s.findAnnex())
	assert.Equal(t, 64, s.Size())
	assert.Equal(t, 56, arena.SizeOf[Header]())
}

func TestClearSomeTakesSteps(t *testing.T) {
	s, steps := newStream(t), 0
	fill(s, 10*blocksPerStep, Limits{Entries: 1})
	for ; s.BlockCount() > 0; steps++ {
		s.ClearSome()
	}
	assert.Equal(t, 10, steps)
}

func TestDefragMovesBlocksWhileTheStreamChanges(t *testing.T) {
	s := newStream(t)
	fill(s, 6000, Limits{Entries: 1})
	for i := range uint64(6000) {
		if i%10 != 0 {
			s.Delete(ID{Seq: i})
		}
	}
	arenatest.Loosen(s.env.mem)
	m, blocks := s.env.mem.NewMover(0), s.BlockCount()
	require.NotNil(t, m)
	for restart := true; s.Defrag(m, restart); restart = false {
		s.Trim(Trim{MaxLen: s.Len() - 1})
	}
	m.Finish()
	assert.Equal(t, blocks, m.Shown)
	assert.Greater(t, m.Moved, blocks/2)
	assert.NoError(t, s.Check())
}
