package quicklist_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/scalar"
)

var (
	fills  = []int{1, 2, 3, 5, 128, 0, -1, -2, -3, -4, -5}
	depths = []int{0, 1, 2, 3}
)

func xs(length int) string { return strings.Repeat("x", length) }

// noise does not compress.
func noise(length int) string {
	b := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return string(b)
}

var (
	compressible = []string{xs(100), xs(250), xs(251), xs(1500), xs(3000), xs(9000)}
	anyElement   = append([]string{"", "a", "7", "-70000", "07", noise(100), noise(3000), xs(70_000)}, compressible...)
)

// A model is a list beside the slice that it must agree with.
type model struct {
	env      *quicklist.Env
	l        quicklist.List
	want     []string
	elements *rapid.Generator[string]
}

func (m *model) index(t *rapid.T, last int) int {
	if last < 0 {
		t.Skip()
	}
	return rapid.OneOf(rapid.IntRange(0, last), rapid.Just(last), rapid.Just(last/2)).Draw(t, "index")
}

func (m *model) Insert(t *rapid.T) {
	i, s := m.index(t, len(m.want)), m.elements.Draw(t, "element")
	m.l.Insert(i, scalar.Compact([]byte(s)))
	m.want = slices.Insert(m.want, i, s)
}

func (m *model) Push(t *rapid.T) {
	var texts [][]byte
	atHead := rapid.Bool().Draw(t, "at head")
	for _, s := range rapid.SliceOfN(m.elements, 1, 12).Draw(t, "elements") {
		if texts = append(texts, []byte(s)); atHead {
			m.want = slices.Insert(m.want, 0, s)
		} else {
			m.want = append(m.want, s)
		}
	}
	m.l.Push(texts, atHead)
}

func (m *model) Set(t *rapid.T) {
	i := m.index(t, len(m.want)-1)
	m.want[i] = m.elements.Draw(t, "element")
	m.l.Set(i, text(m.want[i]))
}

func (m *model) DeleteRange(t *rapid.T) {
	i := m.index(t, len(m.want))
	count := rapid.IntRange(0, len(m.want)-i).Draw(t, "count")
	m.l.DeleteRange(i, count)
	m.want = slices.Delete(m.want, i, i+count)
}

func (m *model) Matches(t *rapid.T) {
	s, fromTail := m.elements.Draw(t, "element"), rapid.Bool().Draw(t, "from tail")
	limit, inOrder := m.index(t, len(m.want)+1), slices.Clone(m.want)
	if fromTail {
		slices.Reverse(inOrder)
	}
	var want []int
	for i, element := range inOrder {
		if element == s && i < limit {
			want = append(want, i)
		}
	}
	require.Equal(t, want, slices.Collect(m.l.Matches(text(s), limit, fromTail)))
}

func (m *model) Remove(t *rapid.T) {
	s, fromTail := m.elements.Draw(t, "element"), rapid.Bool().Draw(t, "from tail")
	limit, removed := rapid.SampledFrom([]int{1, 2, 3, math.MaxInt}).Draw(t, "limit"), 0
	if fromTail {
		slices.Reverse(m.want)
		defer func() { slices.Reverse(m.want) }()
	}
	for ; removed < limit && slices.Contains(m.want, s); removed++ {
		i := slices.Index(m.want, s)
		m.want = slices.Delete(m.want, i, i+1)
	}
	require.Equal(t, removed, m.l.Remove(text(s), limit, fromTail))
}

func (m *model) Read(t *rapid.T) {
	i := m.index(t, len(m.want)-1)
	m.l.PrefetchEnds()
	m.l.AppendEndZiplists(nil)
	require.Equal(t, m.want[i], m.l.Get(i).String())
	for v := range m.l.Forward(i) {
		require.True(t, v.Equal(text(m.want[i])), "element %d", i)
		i++
	}
	require.Len(t, m.want, i)
}

func (m *model) Clone(*rapid.T) {
	clone := m.l.Clone()
	m.l.Clear()
	m.l = m.env.At(&clone)
}

func (m *model) Check(t *rapid.T) {
	require.NoError(t, m.l.Check())
	i := len(m.want)
	require.Equal(t, i, m.l.Len())
	for v := range m.l.Backward() {
		if i--; !v.Equal(scalar.Compact([]byte(m.want[i]))) {
			t.Fatalf("element %d is wrong", i)
		}
	}
	require.Zero(t, i)
}

// runModel runs the model's actions, after adjust has had its say on them.
func runModel(t *testing.T, elements []string, adjust func(*model, map[string]func(*rapid.T))) {
	rapid.Check(t, func(t *rapid.T) {
		mem := arena.New()
		defer mem.Close()
		m := &model{env: quicklist.NewEnv(mem), elements: rapid.SampledFrom(elements)}
		m.env.Fill, m.env.Depth = rapid.SampledFrom(fills).Draw(t, "fill"), rapid.SampledFrom(depths).Draw(t, "depth")
		m.l = m.env.At(new(quicklist.Header))
		actions := rapid.StateMachineActions(m)
		adjust(m, actions)
		t.Repeat(actions)
		m.l.Clear()
		require.Zero(t, mem.Used())
	})
}

func TestActsAsASliceAndKeepsToFill(t *testing.T) {
	runModel(t, anyElement, func(m *model, actions map[string]func(*rapid.T)) {
		maxElements, maxBytes := max(m.env.Fill, 1), 8<<10
		if m.env.Fill < 0 {
			maxElements, maxBytes = math.MaxInt, 2048<<-m.env.Fill
		}
		actions[""] = func(t *rapid.T) {
			m.Check(t)
			for _, n := range m.l.Shape() {
				// A cascade update may add four bytes to each element.
				if n.Elements > maxElements || n.Elements > 1 && n.PlainBytes > maxBytes+4*n.Elements {
					t.Fatalf("%+v is too large", n)
				}
			}
		}
	})
}

func TestExactlyTheInnerNodesAreCompressed(t *testing.T) {
	runModel(t, compressible, func(m *model, actions map[string]func(*rapid.T)) {
		actions[""] = func(t *rapid.T) {
			m.Check(t)
			nodes, depth := m.l.Shape(), m.env.Depth
			for i, n := range nodes {
				if n.Compressed != (depth > 0 && depth <= i && i < len(nodes)-depth) {
					t.Fatalf("node %d of %+v", i, nodes)
				}
			}
		}
	})
}

func TestSettingsMayChangeAtAnyTime(t *testing.T) {
	runModel(t, anyElement, func(m *model, actions map[string]func(*rapid.T)) {
		actions["configure"] = func(t *rapid.T) {
			m.env.Fill, m.env.Depth = rapid.SampledFrom(fills).Draw(t, "fill"), rapid.SampledFrom(depths).Draw(t, "depth")
		}
		// Check would object to the nodes that an earlier depth left compressed.
		actions[""] = func(t *rapid.T) {
			if err := m.l.Check(); err != nil {
				require.ErrorContains(t, err, "is compressed")
			}
			require.Equal(t, len(m.want), m.l.Len())
			if len(m.want) > 0 {
				m.Read(t)
			}
		}
	})
}

func newList(t *testing.T, fill, depth, length int, element string) (*quicklist.Env, quicklist.List) {
	mem := arena.New()
	t.Cleanup(mem.Close)
	env := quicklist.NewEnv(mem)
	env.Fill, env.Depth = fill, depth
	l := env.At(new(quicklist.Header))
	for i := range length {
		l.Insert(i, text(element))
	}
	return env, l
}

func TestPushesFillEveryNode(t *testing.T) {
	// An element takes 203 bytes, and a ziplist 11 of its own.
	perNode := map[int]int{0: 1, 1: 1, 2: 2, 5: 5, 128: 40, -1: 20, -2: 40, -3: 80, -4: 161, -5: 322, -6: 322}
	for fill, elements := range perNode {
		for _, depth := range depths {
			_, l := newList(t, fill, depth, 7*elements, xs(200))
			require.Len(t, l.Shape(), 7, "fill %d", fill)
			for i, n := range l.Shape() {
				inner := depth > 0 && depth <= i && i < 7-depth
				require.Equal(t, quicklist.NodeShape{Elements: elements, PlainBytes: 11 + 203*elements, Compressed: inner}, n)
			}
		}
	}
}

func TestSomeInnerNodesStayPlain(t *testing.T) {
	for name, element := range map[string]string{"small": xs(20), "noisy": noise(1000), "huge": xs(1 << 20)} {
		_, l := newList(t, 1, 1, 3, element)
		require.False(t, l.Shape()[1].Compressed, name)
	}
}

func TestANewDepthAppliesAsNodesAreEdited(t *testing.T) {
	env, l := newList(t, 1, 0, 5, xs(100))
	env.Depth = 1
	l.Set(2, text(xs(101)))
	require.True(t, l.Shape()[2].Compressed)
	env.Depth = 0
	l.Set(2, text(xs(102)))
	require.False(t, l.Shape()[2].Compressed)
}

func TestMiddleEditsDoNotLeaveTinyNodes(t *testing.T) {
	const length = 600
	small, large := text(xs(100)), text(xs(9000))
	interleave := func(l quicklist.List) {
		for i := length - 1; i > 0; i-- {
			l.Insert(i, large)
		}
	}
	for name, edit := range map[string]func(quicklist.List, *rand.Rand){
		"insert anywhere": func(l quicklist.List, r *rand.Rand) {
			for range length {
				l.Insert(r.IntN(l.Len()), small)
			}
		},
		"insert at one place": func(l quicklist.List, _ *rand.Rand) {
			for range length {
				l.Insert(length/2+1, small)
			}
		},
		"delete anywhere": func(l quicklist.List, r *rand.Rand) {
			for range length * 4 / 5 {
				l.DeleteRange(r.IntN(l.Len()), 1)
			}
		},
		"set large and back": func(l quicklist.List, r *rand.Rand) {
			for _, v := range []scalar.Value{large, small} {
				for _, i := range r.Perm(length) {
					l.Set(i, v)
				}
			}
		},
		"remove large at once": func(l quicklist.List, _ *rand.Rand) {
			interleave(l)
			l.Remove(large, length, true)
		},
		"remove large one by one": func(l quicklist.List, _ *rand.Rand) {
			interleave(l)
			for range length {
				l.Remove(large, 1, false)
			}
		},
	} {
		for fill, perNode := range map[int]int{16: 16, -1: 39} {
			t.Run(name+"/"+strconv.Itoa(fill), func(t *testing.T) {
				_, l := newList(t, fill, 0, length, xs(100))
				edit(l, rand.New(rand.NewPCG(1, 2)))
				require.NoError(t, l.Check())
				require.LessOrEqual(t, len(l.Shape()), 2*l.Len()/perNode+1, "nodes should be half full on average")
			})
		}
	}
}

func TestLeavingAWalkEarly(t *testing.T) {
	_, l := newList(t, 2, 1, 9, xs(100))
	l.Set(3, text("3"))
	l.Set(8, text("8"))
	var seen []string
	for v := range l.Forward(3) {
		seen = append(seen, v.String())
		break
	}
	for v := range l.Backward() {
		seen = append(seen, v.String())
		break
	}
	require.Equal(t, []string{"3", "8"}, seen)
}

func TestPushAndPopDoNotAllocate(t *testing.T) {
	_, l := newList(t, -2, 0, 10, "element")
	v := text("element")
	require.Zero(t, testing.AllocsPerRun(100, func() {
		l.Insert(l.Len(), v)
		l.Get(0)
		l.DeleteRange(0, 1)
	}))
}
