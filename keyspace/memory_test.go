package keyspace

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A recipe says what a value holds: the numbers from first on, each after so much padding. A
// string has only the first.
type recipe struct {
	kind                    value.Type
	first, members, padding int
}

// recipes make every encoding under useSmallLimits, and of the large ones some that are slow to free.
var recipes = []recipe{
	{value.TypeString, 0, 1, 0}, {value.TypeString, 0, 1, 10}, {value.TypeString, 0, 1, 100},
	{value.TypeList, 0, 3, 0}, {value.TypeList, 0, 140, 30},
	{value.TypeHash, 0, 3, 0}, {value.TypeHash, 0, 3, 300}, {value.TypeHash, 0, 70, 0},
	{value.TypeSet, 0, 3, 0}, {value.TypeSet, 0, 3, 10}, {value.TypeSet, 0, 70, 10},
	{value.TypeZSet, 0, 3, 0}, {value.TypeZSet, 0, 70, 10},
}

var slowSet = recipe{kind: value.TypeSet, members: 500}

func useSmallLimits(s *value.Store) {
	s.Limits = value.Limits{HashZiplistEntries: 8, HashZiplistValue: 64, ZSetZiplistEntries: 8, ZSetZiplistValue: 64, SetIntsetEntries: 8}
	s.Lists.Fill, s.Lists.Depth = 2, 1
}

func (r recipe) member(i int) []byte {
	return []byte(strings.Repeat("x", r.padding) + strconv.Itoa(r.first+i))
}

func (r recipe) draft(s *value.Store) value.Object {
	if r.kind == value.TypeString {
		return s.NewString(scalar.Compact(r.member(0)))
	}
	o := s.NewEmpty(r.kind)
	for i := range r.members {
		r.add(s, o, i)
	}
	return o
}

func (r recipe) add(s *value.Store, o value.Object, i int) {
	switch member := r.member(i); r.kind {
	case value.TypeList:
		s.List(o).Insert(i, scalar.Text(member))
	case value.TypeHash:
		s.Hash(o).Set(member, member)
	case value.TypeSet:
		s.Set(o).Add(scalar.Text(member))
	default:
		s.ZSet(o).Insert(member, float64(r.first+i))
	}
}

// made reports whether o holds what the recipe says.
func (r recipe) made(s *value.Store, o value.Object) bool {
	var got []string
	switch {
	case o.Type() != r.kind:
	case r.kind == value.TypeString:
		got = append(got, s.String(o).Value().String())
	case r.kind == value.TypeList && s.List(o).Check() == nil:
		for v := range s.List(o).Elements {
			got = append(got, v.String())
		}
	case r.kind == value.TypeZSet:
		for member := range s.ZSet(o).Range(0, s.ZSet(o).Len(), false) {
			if s.ZSet(o).Has(member) {
				got = append(got, member.String())
			}
		}
	case r.kind != value.TypeList:
		for i := range s.Collection(o).Len() {
			member := r.member(i)
			if v, found := s.Collection(o).Get(scalar.Text(member)); found && (r.kind == value.TypeSet || v.Equal(scalar.Text(member))) {
				got = append(got, string(member))
			}
		}
	}
	for i, member := range got {
		if member != string(r.member(i)) {
			return false
		}
	}
	return len(got) == r.members
}

func put(db *DB, name string, r recipe, deadline int64) Key {
	return db.Set([]byte(name), r.draft(db.ks.Values), deadline)
}

type holding struct {
	recipe
	deadline int64
}

// A memoryModel is a keyspace beside maps of its keys. It learns from OnChange which keys have
// expired or been evicted, and judges whether they could.
type memoryModel struct {
	ks       *Keyspace
	want     [2]map[string]holding
	storeOwn int // bytes
	wrongly  []string

	prefetcher *Prefetcher
	lookups    map[target]int
	pass       *Defrag // nil between passes
}

const namedKeys = 6 // in each database; the others only make up the numbers

func (m *memoryModel) heard(db *DB, name []byte, event Event) {
	if event != "evicted" && event != "expired" {
		return
	}
	h, had := m.want[db.id][string(name)]
	volatile := h.deadline != NoDeadline
	if !had || m.hasExpired(h) != (event == "expired") || !volatile && m.ks.Evictor.Policy().Volatile {
		m.wrongly = append(m.wrongly, string(name)+" "+string(event))
	}
	delete(m.want[db.id], string(name))
}

func (m *memoryModel) hasExpired(h holding) bool {
	return h.deadline != NoDeadline && h.deadline < m.ks.now
}

func (m *memoryModel) drawDB(t *rapid.T) *DB { return m.ks.dbs[rapid.IntRange(0, 1).Draw(t, "db")] }

func (m *memoryModel) drawKey(t *rapid.T) (*DB, string) {
	db, name := m.drawDB(t), strconv.Itoa(rapid.IntRange(0, namedKeys-1).Draw(t, "key"))
	if lookup, made := m.lookups[target{db, name}]; made {
		m.prefetcher.Expect(lookup)
	}
	return db, name
}

func (m *memoryModel) drawDeadline(t *rapid.T) int64 {
	return rapid.SampledFrom([]int64{NoDeadline, m.ks.now + 100_000, m.ks.now + 1000, m.ks.now}).Draw(t, "deadline")
}

func (m *memoryModel) find(t *rapid.T) (db *DB, name string, k Key, found bool) {
	db, name = m.drawKey(t)
	h, had := m.want[db.id][name]
	k, found = db.Find([]byte(name), ToWrite)
	if require.Equal(t, had && !m.hasExpired(h), found); found {
		require.Equal(t, name, string(k.Name()))
		require.True(t, h.made(m.ks.Values, k.Object()), "%s is not %+v", name, h)
	}
	return db, name, k, found
}

func (m *memoryModel) Set(t *rapid.T) {
	db, name := m.drawKey(t)
	h := holding{rapid.SampledFrom(recipes).Draw(t, "recipe"), m.drawDeadline(t)}
	h.first = rapid.IntRange(0, 1000).Draw(t, "first")
	put(db, name, h.recipe, h.deadline)
	m.want[db.id][name] = h
}

func (m *memoryModel) SetMany(t *rapid.T) {
	db, from, deadline := m.drawDB(t), rapid.IntRange(namedKeys, 200).Draw(t, "from"), m.drawDeadline(t)
	for i := range rapid.SampledFrom([]int{10, 80}).Draw(t, "count") {
		name, r := strconv.Itoa(from+i), recipes[i%3]
		put(db, name, r, deadline)
		m.want[db.id][name] = holding{r, deadline}
	}
}

// Edit works on a collection as on a queue.
func (m *memoryModel) Edit(t *rapid.T) {
	db, name, k, found := m.find(t)
	h, s := m.want[db.id][name], m.ks.Values
	if !found || h.kind == value.TypeString {
		return
	}
	for range rapid.IntRange(0, 70).Draw(t, "added") {
		h.add(s, k.Object(), h.members)
		h.members++
	}
	for range rapid.IntRange(0, h.members-1).Draw(t, "removed") {
		if h.kind == value.TypeList {
			s.List(k.Object()).DeleteRange(0, 1)
		} else {
			require.True(t, s.Collection(k.Object()).Remove(h.member(0)))
		}
		h.first, h.members = h.first+1, h.members-1
	}
	m.want[db.id][name] = h
}

func (m *memoryModel) SetDeadline(t *rapid.T) {
	if db, name, k, found := m.find(t); found {
		m.want[db.id][name] = holding{m.want[db.id][name].recipe, m.drawDeadline(t)}
		db.SetDeadline(k, m.want[db.id][name].deadline)
	}
}

func (m *memoryModel) Move(t *rapid.T) {
	db, name, k, found := m.find(t)
	if to, newName := m.drawKey(t); found && (to != db || newName != name) {
		db.Move(k, to, []byte(newName))
		m.want[to.id][newName] = m.want[db.id][name]
		delete(m.want[db.id], name)
	}
}

func (m *memoryModel) Remove(t *rapid.T) {
	if db, name, k, found := m.find(t); found {
		db.Remove(k, rapid.Bool().Draw(t, "lazily"))
		delete(m.want[db.id], name)
	}
}

func (m *memoryModel) SwapOrFlush(t *rapid.T) {
	if rapid.IntRange(0, 2).Draw(t, "which") < 2 {
		m.ks.Swap(m.ks.dbs[0], m.ks.dbs[1])
		m.want[0], m.want[1] = m.want[1], m.want[0]
		return
	}
	db := m.drawDB(t)
	db.Flush(rapid.Bool().Draw(t, "lazily"))
	clear(m.want[db.id])
}

func (m *memoryModel) Tick(t *rapid.T) {
	m.ks.SetNow(m.ks.now + rapid.SampledFrom([]int64{1, 1000, 60_000}).Draw(t, "ms"))
	if rapid.Bool().Draw(t, "cron") {
		m.ks.ExpireSome(1, never)
		m.ks.Rehash(never)
		m.ks.Evictor.FitSketch(rapid.IntRange(0, 10_000).Draw(t, "keys"))
	}
}

func (m *memoryModel) Configure(t *rapid.T) {
	m.ks.Evictor.Configure(evict.Settings{
		Policy:  rapid.SampledFrom(evict.Policies()).Draw(t, "policy"),
		Samples: rapid.SampledFrom([]int{5, 1, 64}).Draw(t, "samples"),
	})
	lazy := rapid.Bool().Draw(t, "lazy")
	m.ks.Lazy = Lazy{Eviction: lazy, Expire: lazy, ServerDel: lazy}
	m.ks.Values.Dicts.ChildRunning = rapid.IntRange(0, 3).Draw(t, "child") == 3
}

func (m *memoryModel) Evict(t *rapid.T) {
	policy, eligible, before := m.ks.Evictor.Policy(), 0, m.ks.Len()
	for _, keys := range m.want {
		for _, h := range keys {
			if policy.By != evict.Nothing && (!policy.Volatile || h.deadline != NoDeadline) {
				eligible++
			}
		}
	}
	asked, evicted := rapid.SampledFrom([]int{1, 3, 10, 100}).Draw(t, "count"), 0
	for evicted < asked && m.ks.Evict() {
		evicted++
	}
	require.Equal(t, min(asked, eligible), evicted)
	require.Equal(t, before-evicted, m.ks.Len())
}

func (m *memoryModel) FreeSome(t *rapid.T) {
	for range rapid.SampledFrom([]int{1, 3, 1000}).Draw(t, "steps") {
		m.ks.FreeSome()
	}
}

func (m *memoryModel) Prefetch(*rapid.T) {
	m.prefetcher.Reset()
	for i := range 2 * namedKeys {
		at := target{m.ks.dbs[i%2], strconv.Itoa(i / 2)}
		m.lookups[at] = m.prefetcher.Add(at.db, []byte(at.name))
	}
	m.prefetcher.Run()
}

func (m *memoryModel) Defrag(t *rapid.T) {
	if m.pass == nil {
		arenatest.Loosen(m.ks.Values.Mem)
		m.pass = m.ks.NewDefrag(0)
	}
	m.pass.MaxScanFields = rapid.SampledFrom([]int{1, 10, 100}).Draw(t, "fields")
	// Run would take too many steps at a time for anything to come between them.
	m.ks.moves++
	for steps := rapid.IntRange(0, 10).Draw(t, "steps"); steps > 0 && len(m.pass.parts) > 0; steps-- {
		m.pass.step()
	}
	if rapid.Bool().Draw(t, "run") && !m.pass.Run(never) {
		m.pass = nil
	}
}

// Audit reads every value whole, and accounts for every byte.
func (m *memoryModel) Audit(t *rapid.T) {
	size := m.storeOwn + m.ks.Evictor.SketchSize()
	for _, db := range m.ks.dbs {
		require.NoError(t, db.keys.check())
		for e := range db.keys.all() {
			if k := (Key{e}); !m.want[db.id][string(k.Name())].made(m.ks.Values, k.Object()) {
				t.Fatalf("%s is not %+v", k.Name(), m.want[db.id][string(k.Name())])
			}
			size += db.Size(Key{e}, 0)
		}
		main, volatile := db.Overhead()
		size += main + volatile - refSize*(db.Len()+db.volatile.len) // the keys' shares are in already
	}
	if len(m.ks.garbage) == 0 {
		require.Equal(t, m.ks.Values.Mem.Used(), size)
		require.Zero(t, m.ks.Unfreed())
	}
}

func (m *memoryModel) Check(t *rapid.T) {
	require.Empty(t, m.wrongly)
	for _, db := range m.ks.dbs {
		require.Len(t, m.want[db.id], db.Len())
		for e := range db.keys.all() {
			if h, had := m.want[db.id][string(e.Key())]; !had || h.deadline != (Key{e}).Deadline() {
				t.Fatalf("%s has the deadline %d, and is expected as %+v", e.Key(), Key{e}.Deadline(), h)
			}
		}
		checkIndex(t, db)
	}
}

func TestEvictionLazyFreeingAndDefragMixWithAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ks, _, _ := newKeyspace(t)
		maybeSplit(t, ks)
		useSmallLimits(ks.Values)
		m := &memoryModel{ks: ks, want: [2]map[string]holding{{}, {}}, prefetcher: ks.NewPrefetcher(), lookups: map[target]int{}}
		m.storeOwn, ks.OnChange = ks.Values.Mem.Used()-2*ks.dbs[0].keys.overhead(), m.heard
		m.Configure(t)
		m.SetMany(t)
		for range 2 * namedKeys {
			m.Set(t)
		}
		m.Defrag(t)
		m.Prefetch(t)
		t.Repeat(rapid.StateMachineActions(m))
		m.Audit(t)
	})
}
