package skiplist

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

type item struct {
	score  float64
	member string
	node   Node
}

func compareItems(a, b item) int {
	return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.member, b.member))
}

// A model is a list beside the sorted slice that it must agree with.
type model struct {
	l      List
	want   []item
	scores *rapid.Generator[float64]
	orders []Order
}

var someMembers = rapid.StringOfN(rapid.RuneFrom([]rune("ab\x00é")), 0, 4, -1)

func (m *model) pick(t *rapid.T) int {
	if len(m.want) == 0 {
		t.Skip()
	}
	return rapid.IntRange(0, len(m.want)-1).Draw(t, "rank")
}

func (m *model) Insert(t *rapid.T) {
	for _, member := range rapid.SliceOfN(someMembers, 1, 20).Draw(t, "members") {
		if !slices.ContainsFunc(m.want, func(it item) bool { return it.member == member }) {
			score := m.scores.Draw(t, "score")
			m.want = append(m.want, item{score, member, m.l.Insert(score, []byte(member))})
			require.NoError(t, m.l.Check())
		}
	}
	slices.SortFunc(m.want, compareItems)
}

func (m *model) Append(t *rapid.T) {
	end, it := m.l.Appender(), item{score: m.scores.Draw(t, "score")}
	if len(m.want) > 0 {
		it = m.want[len(m.want)-1]
	}
	for range rapid.IntRange(0, 20).Draw(t, "count") {
		it.member += "z"
		if slices.ContainsFunc(m.want, func(other item) bool { return other.member == it.member }) {
			continue
		}
		it.node = end.Append(it.score, []byte(it.member))
		m.want = append(m.want, it)
	}
}

func (m *model) Unlink(t *rapid.T) {
	i := m.pick(t)
	m.l.Unlink(m.want[i].node)
	m.l.env.mem.Free(m.want[i].node.Ref())
	m.want = slices.Delete(m.want, i, i+1)
}

func (m *model) UnlinkRange(t *rapid.T) {
	rank := rapid.IntRange(0, len(m.want)).Draw(t, "rank")
	count, left := rapid.IntRange(0, len(m.want)-rank).Draw(t, "count"), len(m.want)
	m.l.UnlinkRange(rank, count, func(n Node) {
		require.Equal(t, m.want[rank].member, string(n.Member()))
		m.want = slices.Delete(m.want, rank, rank+1)
		m.l.env.mem.Free(n.Ref())
	})
	require.Len(t, m.want, left-count)
}

func (m *model) SetScore(t *rapid.T) {
	it := &m.want[m.pick(t)]
	it.score = m.scores.Draw(t, "score")
	m.l.SetScore(it.node, it.score)
	slices.SortFunc(m.want, compareItems)
}

func (m *model) CountBefore(t *rapid.T) {
	at := item{score: m.scores.Draw(t, "score"), member: someMembers.Draw(t, "member")}
	if rapid.Bool().Draw(t, "at a node") {
		at = m.want[m.pick(t)]
	}
	for _, by := range m.orders {
		for _, after := range []bool{false, true} {
			b, before := Bound{by, after, at.score, []byte(at.member)}, 0
			if by == ByMember {
				b.Score = 99 // which must not matter
			}
			for _, it := range m.want {
				order := [...]int{
					ByScoreThenMember: compareItems(it, at),
					ByScore:           cmp.Compare(it.score, at.score),
					ByMember:          cmp.Compare(it.member, at.member),
				}[by]
				if order < 0 || order == 0 && after {
					before++
				}
			}
			require.Equal(t, before, m.l.CountBefore(&b), "%+v", b)
		}
	}
}

func (m *model) Check(t *rapid.T) {
	require.NoError(t, m.l.Check())
	require.Equal(t, len(m.want), m.l.Len())
	for rank, it := range m.want {
		n := m.l.ByRank(rank)
		if string(n.Member()) != it.member || math.Float64bits(n.Score()) != math.Float64bits(it.score) || m.l.Rank(n) != rank {
			t.Fatalf("rank %d is %q at %g, not %q at %g", rank, n.Member(), n.Score(), it.member, it.score)
		}
		if rank > 0 && m.l.Next(m.l.Prev(n)).Ref() != n.Ref() {
			t.Fatalf("Prev and Next disagree at rank %d", rank)
		}
	}
}

func TestActsAsASortedSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		env := NewEnv(mem, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		ref := env.New()
		ties := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, 2, math.Inf(1), math.Inf(-1)})
		m := &model{l: env.At(ref), scores: rapid.OneOf(ties, rapid.Float64()), orders: []Order{ByScoreThenMember, ByScore}}
		if rapid.Bool().Draw(t, "equal scores") {
			m.scores, m.orders = rapid.Just(1.0), append(m.orders, ByMember)
		}
		t.Repeat(rapid.StateMachineActions(m))
		env.Free(ref)
		for _, it := range m.want {
			mem.Free(it.node.Ref())
		}
		require.Zero(t, mem.Used())
	})
}

// filled returns a list whose scores are its ranks.
func filled(t *testing.T, length int) List {
	env := NewEnv(arena.New(), rand.New(rand.NewPCG(1, 2)))
	t.Cleanup(env.mem.Close)
	l := env.At(env.New())
	for _, i := range env.random.Perm(length) {
		l.Insert(float64(i), []byte(strconv.Itoa(i)))
	}
	return l
}

func TestNodeLayout(t *testing.T) {
	l := drawnList()
	defer l.env.mem.Close()
	want := binary.NativeEndian.AppendUint64(nil, math.Float64bits(20))
	for _, field := range []arena.Ref{l.ByRank(0).Ref(), l.ByRank(2).Ref(), 1, l.ByRank(3).Ref(), 2} {
		want = binary.NativeEndian.AppendUint32(want, uint32(field))
	}
	require.Equal(t, want, l.ByRank(1).Value())
}

func TestEachLevelHasAQuarterOfTheOneBelow(t *testing.T) {
	const draws = 200_000
	env := NewEnv(nil, rand.New(rand.NewPCG(1, 2)))
	var reaching [maxHeight]float64
	for range draws {
		for i := range env.randomHeight() {
			reaching[i]++
		}
	}
	for i, got := range reaching[:6] {
		want := draws / math.Pow(4, float64(i))
		require.InDelta(t, want, got, 5*math.Sqrt(want), "level %d", i)
	}
}

func TestHeightIsCapped(t *testing.T) {
	l := filled(t, 10)
	l.env.random = rand.New(&loadedDice{maxHeight + 1})
	n := l.Insert(4.5, []byte("tall"))
	require.Equal(t, maxHeight, n.Height())
	require.NoError(t, l.Check())
	l.Unlink(n)
	require.NoError(t, l.Check())
}

func TestADictCanShareTheNodes(t *testing.T) {
	l := filled(t, 200)
	dicts := dict.NewEnv(l.env.mem, l.env.random)
	d := dicts.At(dicts.New())
	for rank := range l.Len() {
		d.Link(l.ByRank(rank).Entry)
	}
	e, _ := d.Find([]byte("150"))
	l.SetScore(Node{e}, -1)
	require.Zero(t, l.Rank(Node{e}))
	require.NoError(t, l.Check())
	require.NoError(t, d.Check())
}

func TestRehearsalsEndWhereSearchesDoAndChangeNothing(t *testing.T) {
	const length = 3 * cachedNodes // so that some levels are searched outright
	l := filled(t, length)
	// The node at each position: the head, and then the members.
	refs := []arena.Ref{l.head}
	snapshot := func() (all []byte) {
		for _, ref := range refs {
			all = append(all, l.node(ref).Value()...)
		}
		return all
	}
	for rank := range length {
		refs = append(refs, l.ByRank(rank).Ref())
	}
	before := snapshot()

	var p Prefetcher
	for rank := 0; rank <= length; rank += length / 64 {
		for _, beyond := range []int{0, 3, -3, math.MaxInt32, math.MinInt32} {
			p.AddRank(l, rank, beyond)
			p.AddBound(l, Bound{By: ByScore, Score: float64(rank)}, beyond)
			if rank < length {
				p.AddNode(l, l.ByRank(rank), beyond)
			}
			rehearsals, want := p.rehearsals, arena.Nil
			if end := rank + beyond; 0 <= end && end <= length {
				want = refs[end]
			}
			p.Run()
			if 0 < rank && rank < length { // the ends need no rehearsal
				require.Len(t, rehearsals, 3)
			}
			for _, r := range rehearsals {
				require.Equal(t, want, r.at, "rank %d, beyond %d", rank, beyond)
			}
		}
	}
	require.Empty(t, p.rehearsals)
	require.Equal(t, before, snapshot())
	require.NoError(t, l.Check())
}

func TestCheckNoticesDamage(t *testing.T) {
	for name, damage := range map[string]func(List){
		"order":    func(l List) { l.tower(l.ByRank(3).Ref()).score = 99 },
		"span":     func(l List) { l.ByRank(3).levels()[0].span++ },
		"backward": func(l List) { l.tower(l.ByRank(3).Ref()).backward = l.head },
		"length":   func(l List) { l.length++ },
	} {
		l := filled(t, 10)
		damage(l)
		require.Error(t, l.Check(), name)
	}
}

func TestOperationsDoNotAllocate(t *testing.T) {
	l, member := filled(t, 100), []byte("member")
	require.Zero(t, testing.AllocsPerRun(100, func() {
		n := l.Insert(5.5, member)
		l.SetScore(n, 50.5)
		l.Unlink(l.ByRank(l.Rank(n)))
		l.env.mem.Free(n.Ref())
	}))
}
