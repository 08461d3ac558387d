package stream

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
)

// newStream returns one whose arena must be empty at the end of the test.
func newStream(t interface {
	require.TestingT
	Cleanup(func())
},
) Stream {
	mem := arena.New()
	s := NewEnv(mem).At(new(Header))
	t.Cleanup(func() {
		defer mem.Close()
		s.Clear()
		require.Zero(t, mem.Used(), "bytes leaked")
	})
	return s
}

func fields(text string) [][]byte { return bytes.Split([]byte(text), []byte(" ")) }

func (e Entry) text() string {
	var all []string
	for name, value := range e.Fields {
		all = append(all, name.String(), value.String())
	}
	return strings.Join(all, " ")
}

func TestTheBlockIsAsDrawn(t *testing.T) {
	s := newStream(t)
	s.Add(ID{1000, 5}, fields("temp 21"), Limits{})
	s.Add(ID{1000, 6}, fields("temp 22"), Limits{})
	s.Add(ID{1003, 0}, fields("door ajar"), Limits{})
	b := s.block(s.tail)
	assert.Equal(t, "\x04temp", string(b.names()))
	assert.Equal(t, "\x00\x00\xF1\x15"+"\x00\x01\xF1\x16"+"\x03\x00\x01\x04door\x04ajar", string(b.bytes[b.start:b.end]))
	assert.Equal(t, []slot{8 << 2, 4<<2 | sharesNames, 0<<2 | sharesNames}, arena.Slice[slot](b.bytes[len(b.bytes)-3*slotSize:]))
	assert.EqualValues(t, blockHeaderSize, reflect.TypeFor[blockHeader]().Field(7).Offset+4)
}

func TestStepsBetweenIDs(t *testing.T) {
	const top = math.MaxUint64
	for id, want := range map[ID]ID{{0, 0}: {0, 1}, {5, top}: {6, 0}, {top, top - 1}: {top, top}} {
		next, ok := id.Next()
		assert.True(t, ok && next == want && id.Less(next), id)
		previous, ok := want.Previous()
		assert.True(t, ok && previous == id, want)
	}
	_, hasNext := MaxID().Next()
	_, hasPrevious := ID{}.Previous()
	assert.False(t, hasNext || hasPrevious)
	assert.Equal(t, []ID{{5, 3}, {5, 3}, {6, 0}}, []ID{ID{5, 2}.NextAt(4), ID{5, 2}.NextAt(5), ID{5, 2}.NextAt(6)})
	assert.Len(t, MaxID().String(), MaxIDLen)
}

func TestLagIsAsDrawn(t *testing.T) {
	s := newStream(t)
	for i := range uint64(9) {
		s.Add(ID{Ms: i + 1}, fields("a b"), Limits{})
	}
	s.Trim(Trim{MaxLen: 4})
	var counts []int64
	for i := range uint64(9) {
		counts = append(counts, s.CountUpTo(ID{Ms: i + 1}, s.First().ID))
	}
	assert.Equal(t, []int64{5, 5, 5, 5, 5, 6, Unknown, Unknown, 9}, counts)
}

// A model is a stream as plainly as it can be had. Its group's list gives each owner's name.
type model struct {
	entries []modelEntry
	pending map[ID]string
}

type modelEntry struct {
	id   ID
	text string
}

func compareIDs(a, b ID) int { return cmp.Or(cmp.Compare(a.Ms, b.Ms), cmp.Compare(a.Seq, b.Seq)) }

// A machine does the same to a stream and to a model.
type machine struct {
	s      Stream
	limits Limits
	model
}

var drawString = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "a", "a", "b", "", "007", "-0", "9223372036854775807", "-9223372036854775808"}),
	rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) }),
	rapid.Map(rapid.SampledFrom([]int{63, 64, 239, 240, 5000}), func(n int) string { return strings.Repeat("x", n) }),
)

// drawID draws one that is in the stream, or next to one that is.
func (m *machine) drawID(t *rapid.T) ID {
	id := m.s.LastID
	if len(m.entries) > 0 {
		id = rapid.SampledFrom(m.entries).Draw(t, "entry").id
	}
	next, _ := id.Next()
	previous, _ := id.Previous()
	return rapid.SampledFrom([]ID{id, id, id, id, next, previous, {}, MaxID()}).Draw(t, "id")
}

func (m *machine) Add(t *rapid.T) {
	text := strings.Join(rapid.SliceOfN(drawString, 4, 4).Draw(t, "strings")[:2*rapid.IntRange(1, 2).Draw(t, "fields")], " ")
	for range rapid.IntRange(1, 12).Draw(t, "times") {
		id := m.s.LastID
		switch jump := rapid.Uint64Range(1, 1<<50).Draw(t, "jump"); jump % 3 {
		case 0:
			id = ID{id.Ms + jump, rapid.Uint64Max(1<<63).Draw(t, "seq")}
		default:
			id.Seq += jump
		}
		m.s.Add(id, fields(text), m.limits)
		m.entries = append(m.entries, modelEntry{id, text})
	}
}

func (m *machine) Delete(t *rapid.T) {
	id, before := m.drawID(t), len(m.entries)
	m.entries = slices.DeleteFunc(m.entries, func(e modelEntry) bool { return e.id == id })
	require.Equal(t, len(m.entries) < before, m.s.Delete(id))
}

// SetBack lets the next entries fall among the tombstones.
func (m *machine) SetBack(t *rapid.T) {
	for range min(rapid.IntRange(0, 5).Draw(t, "deleted"), len(m.entries)) {
		require.True(t, m.s.Delete(m.s.Last().ID))
		m.entries = m.entries[:len(m.entries)-1]
	}
	m.s.LastID, m.s.MaxDeleted = m.s.Last().ID, ID{}
}

func (m *machine) Trim(t *rapid.T) {
	trim := Trim{ByID: rapid.Bool().Draw(t, "by ID"), MinID: m.drawID(t), MaxLen: rapid.IntRange(0, 60).Draw(t, "length")}
	if trim.Approximate = rapid.Bool().Draw(t, "approximate"); trim.Approximate {
		trim.Limit = rapid.IntRange(0, 20).Draw(t, "limit")
	}
	excess := max(len(m.entries)-trim.MaxLen, 0)
	if trim.ByID {
		excess, _ = slices.BinarySearchFunc(m.entries, trim.MinID, func(e modelEntry, id ID) int { return compareIDs(e.id, id) })
	}
	removed := m.s.Trim(trim)
	switch require.LessOrEqual(t, removed, excess); {
	case !trim.Approximate:
		require.Equal(t, excess, removed)
	case trim.Limit > 0:
		require.LessOrEqual(t, removed, trim.Limit)
	case m.limits.Entries > 0:
		require.Less(t, excess-removed, m.limits.Entries)
	}
	m.entries = m.entries[removed:]
}

func (m *machine) Range(t *rapid.T) {
	low, high, reverse := m.drawID(t), m.drawID(t), rapid.Bool().Draw(t, "reverse")
	var want, got []modelEntry
	for _, e := range m.entries {
		if compareIDs(low, e.id) <= 0 && compareIDs(e.id, high) <= 0 {
			want = append(want, e)
		}
	}
	for e := range m.s.Range(low, high, reverse) {
		got = append(got, modelEntry{e.ID, e.text()})
	}
	if reverse {
		slices.Reverse(got)
	}
	require.Equal(t, want, got)
	_, found := m.s.Find(low)
	require.Equal(t, slices.ContainsFunc(m.entries, func(e modelEntry) bool { return e.id == low }), found)
}

func (m *machine) group() *Group { return m.s.Group([]byte("g")) }

func (m *machine) drawConsumer(t *rapid.T) *Consumer {
	name := []byte(rapid.SampledFrom([]string{"ann", "bob", ""}).Draw(t, "consumer"))
	if c := m.group().Consumer(name); c != nil {
		return c
	}
	return m.group().AddConsumer(name, 0)
}

func (m *machine) Deliver(t *rapid.T) {
	g, c := m.group(), m.drawConsumer(t)
	g.LastID = m.drawID(t)
	for _, e := range m.entries {
		if g.LastID.Less(e.id) {
			m.pending[e.id] = string(c.Name)
		}
	}
	for e := range m.s.Unread(g, 0) {
		g.Assign(Pending{ID: e.ID, Owner: c})
	}
}

func (m *machine) Ack(t *rapid.T) {
	id := m.drawID(t)
	_, pending := m.pending[id]
	delete(m.pending, id)
	require.Equal(t, pending, m.group().Ack(id))
}

func (m *machine) RemoveConsumer(t *rapid.T) {
	c := m.drawConsumer(t)
	m.group().RemoveConsumer(c)
	maps.DeleteFunc(m.pending, func(_ ID, owner string) bool { return owner == string(c.Name) })
}

func (m *machine) GoOnWithAClone(*rapid.T) {
	clone := m.s.Clone()
	m.s.Clear()
	*m.s.Header = clone
}

func (m *machine) Check(t *rapid.T) {
	require.NoError(t, m.s.Check())
	require.Equal(t, m.s.env.mem.Used(), m.s.Size())
	var entries []modelEntry
	for e := range m.s.All {
		entries = append(entries, modelEntry{e.ID, e.text()})
	}
	require.True(t, slices.Equal(m.entries, entries) && len(entries) == m.s.Len(), "%v", entries)
	pending := map[ID]string{}
	for p := range m.group().PendingFrom(ID{}, nil) {
		pending[p.ID] = string(p.Owner.Name)
	}
	require.True(t, maps.Equal(m.pending, pending), "%v", pending)
}

func TestAgainstAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{s: newStream(t), model: model{pending: map[ID]string{}}, limits: Limits{
			Entries: rapid.SampledFrom([]int{0, 1, 3, 100}).Draw(t, "entries"), Bytes: rapid.SampledFrom([]int{0, 100, 4096}).Draw(t, "bytes"),
		}}
		m.s.AddGroup([]byte("g"), ID{}, 0)
		t.Repeat(rapid.StateMachineActions(m))
	})
}

func TestCheckFindsFaults(t *testing.T) {
	for want, spoil := range map[string]func(s Stream, g *Group){
		"a length of":     func(s Stream, _ *Group) { s.length++ },
		"follows":         func(s Stream, _ *Group) { *s.firstBlock().slot(1) = *s.firstBlock().slot(0) },
		"its header is":   func(s Stream, _ *Group) { s.firstBlock().weight++ },
		"below an entry":  func(s Stream, _ *Group) { s.LastID.Ms-- },
		"ever added":      func(s Stream, _ *Group) { s.Added-- },
		"is not its own":  func(_ Stream, g *Group) { g.AddConsumer(nil, 0).owned.put(ID{Ms: 1}) },
		"and 0 are owned": func(_ Stream, g *Group) { g.Assign(Pending{ID: ID{Ms: 1}}) },
	} {
		s := newStream(t)
		for i := range uint64(5) {
			s.Add(ID{Ms: i + 1}, fields("a b"), Limits{Entries: 2})
		}
		spoil(s, s.AddGroup(nil, ID{}, 0))
		assert.ErrorContains(t, s.Check(), want)
	}
}
