package keyspace

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

const epoch = 1_000_000 // the time at which tests start

// newKeyspace returns two databases, which must leak nothing.
func newKeyspace(t interface {
	require.TestingT
	Cleanup(func())
},
) (ks *Keyspace, first, second *DB) {
	mem := arena.New()
	ks = New(value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{}), 2)
	ks.SetNow(epoch)
	t.Cleanup(func() {
		defer mem.Close()
		ks.Close()
		ks.Values.Close()
		require.Zero(t, mem.Used(), "bytes leaked")
	})
	second, _ = ks.DB(1)
	first, _ = ks.DB(0)
	return ks, first, second
}

func set(db *DB, name, text string, deadline int64) Key {
	return db.Set([]byte(name), db.ks.Values.NewString(scalar.Compact([]byte(text))), deadline)
}

type record struct {
	text     string
	deadline int64
}

func (db *DB) record(k Key) record {
	return record{db.ks.Values.String(k.Object()).Value().String(), k.Deadline()}
}

// A model is a keyspace beside maps of the keys that have not expired. Any of its
// lookups may have been prefetched, however long ago.
type model struct {
	ks   *Keyspace
	want [2]map[string]record

	prefetcher *Prefetcher
	lookups    map[target]int
}

type target struct {
	db   *DB
	name string
}

func (m *model) drawDB(t *rapid.T) *DB { return m.ks.dbs[rapid.IntRange(0, 1).Draw(t, "db")] }

func (m *model) drawKey(t *rapid.T) (*DB, string) {
	db, name := m.drawDB(t), strconv.Itoa(rapid.IntRange(0, 3).Draw(t, "key"))
	if lookup, made := m.lookups[target{db, name}]; made && rapid.IntRange(0, 3).Draw(t, "surprise") < 3 {
		m.prefetcher.Expect(lookup)
	}
	return db, name
}

func (m *model) drawDeadline(t *rapid.T) int64 {
	return rapid.SampledFrom([]int64{NoDeadline, m.ks.now, m.ks.now + 3, m.ks.now + 1000}).Draw(t, "deadline")
}

// drawValue returns what to store under a name, and expects it there.
func (m *model) drawValue(t *rapid.T, db *DB, name string) (text string, deadline int64) {
	text = strings.Repeat("7", rapid.SampledFrom([]int{0, 1, 2, 20, 32, 44, 45, 300}).Draw(t, "size"))
	r := record{text, m.drawDeadline(t)}
	if deadline = r.deadline; rapid.Bool().Draw(t, "keep") {
		deadline, r.deadline = KeepDeadline, NoDeadline
		if old, had := m.want[db.id][name]; had {
			r.deadline = old.deadline
		}
	}
	m.want[db.id][name] = r
	return text, deadline
}

func (m *model) find(t *rapid.T) (db *DB, name string, k Key, found bool) {
	db, name = m.drawKey(t)
	want, had := m.want[db.id][name]
	k, found = db.Find([]byte(name), ToWrite)
	if require.Equal(t, had, found); found {
		require.Equal(t, name, string(k.Name()))
		require.Equal(t, want, db.record(k))
	}
	return db, name, k, found
}

func (m *model) Prefetch(*rapid.T) {
	m.prefetcher.Reset()
	for i := range 8 {
		at := target{m.ks.dbs[i%2], strconv.Itoa(i / 2)}
		m.lookups[at] = m.prefetcher.Add(at.db, []byte(at.name))
	}
	m.prefetcher.Run()
}

func (m *model) Set(t *rapid.T) {
	db, name := m.drawKey(t)
	text, deadline := m.drawValue(t, db, name)
	require.Equal(t, m.want[db.id][name], db.record(set(db, name, text, deadline)))
}

func (m *model) Replace(t *rapid.T) {
	if db, name, k, found := m.find(t); found {
		text, deadline := m.drawValue(t, db, name)
		db.Replace(k, m.ks.Values.NewString(scalar.Compact([]byte(text))), deadline)
	}
}

func (m *model) SetDeadline(t *rapid.T) {
	if db, name, k, found := m.find(t); found {
		r := record{m.want[db.id][name].text, m.drawDeadline(t)}
		m.want[db.id][name] = r
		require.Equal(t, r, db.record(db.SetDeadline(k, r.deadline)))
	}
}

func (m *model) Move(t *rapid.T) {
	db, name, k, found := m.find(t)
	if to, newName := m.drawKey(t); found && (to != db || newName != name) {
		db.Move(k, to, []byte(newName))
		m.want[to.id][newName] = m.want[db.id][name]
		delete(m.want[db.id], name)
	}
}

func (m *model) Remove(t *rapid.T) {
	if db, name, k, found := m.find(t); found {
		db.Remove(k, false)
		delete(m.want[db.id], name)
	}
}

func (m *model) Flush(t *rapid.T) {
	db := m.drawDB(t)
	db.Flush(false)
	clear(m.want[db.id])
}

func (m *model) Swap(*rapid.T) {
	m.ks.Swap(m.ks.dbs[0], m.ks.dbs[1])
	m.want[0], m.want[1] = m.want[1], m.want[0]
}

func (m *model) Wait(t *rapid.T) {
	m.ks.SetNow(m.ks.now + rapid.Int64Range(1, 4).Draw(t, "ms"))
	for _, keys := range m.want {
		maps.DeleteFunc(keys, func(_ string, r record) bool { return r.deadline != NoDeadline && r.deadline < m.ks.now })
	}
}

func (m *model) Sweep(t *rapid.T) {
	switch db := m.drawDB(t); rapid.IntRange(0, 2).Draw(t, "how") {
	case 0:
		m.ks.ExpireSome(1, always)
		m.ks.Rehash(always)
	case 1:
		db.Scan(0, 100, func(k Key) { require.Contains(t, m.want[db.id], string(k.Name())) })
	default:
		_, found := db.Random()
		require.Equal(t, len(m.want[db.id]) > 0, found)
	}
}

func (m *model) Check(t *rapid.T) {
	for _, db := range m.ks.dbs {
		got := map[string]record{}
		for k := range db.All() {
			got[string(k.Name())] = db.record(k)
		}
		if !maps.Equal(m.want[db.id], got) {
			require.Equal(t, m.want[db.id], got)
		}
		checkIndex(t, db)
	}
}

// checkIndex requires the index to hold the volatile keys, each where it says it is.
func checkIndex(t require.TestingT, db *DB) {
	volatile := 0
	for e := range db.keys.all() {
		if k := (Key{e}); k.volatile() {
			if volatile++; k.place() >= db.volatile.len || *db.volatile.slot(k.place()) != e.Ref() {
				require.FailNow(t, "misplaced in the index", "%q", k.Name())
			}
		}
	}
	require.Equal(t, volatile, db.volatile.len)
	require.Len(t, db.volatile.blocks, (volatile+refsPerBlock-1)/refsPerBlock)
}

func TestActsAsMapsWithDeadlines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ks, _, _ := newKeyspace(t)
		maybeSplit(t, ks)
		m := &model{ks: ks, want: [2]map[string]record{{}, {}}, prefetcher: ks.NewPrefetcher(), lookups: map[target]int{}}
		for range 4 {
			for range 8 {
				m.Set(t)
			}
			m.Prefetch(t)
			t.Repeat(rapid.StateMachineActions(m))
		}
	})
}

func TestIndexAcrossItsBlocks(t *testing.T) {
	_, db, _ := newKeyspace(t)
	random := rand.New(rand.NewPCG(3, 4))
	for _, goal := range []int{1024, 1025, 1024, 1023, 2049, 2047, 2049, 1024, 1025, 0, 1} {
		for db.volatile.len != goal {
			name := strconv.Itoa(random.IntN(3000))
			switch k, found := db.Find([]byte(name), ToWrite); {
			case db.volatile.len < goal:
				set(db, name, strings.Repeat("x", random.IntN(60)), epoch+1)
			case found && random.IntN(2) == 0:
				db.SetDeadline(k, NoDeadline)
			case found:
				db.Remove(k, false)
			}
		}
		checkIndex(t, db)
	}
}

func TestAWalkOfTheDatabasesOutlastsNewOnes(t *testing.T) {
	two, _, _ := newKeyspace(t)
	ks := New(two.Values, 16)
	defer ks.Close()
	for _, id := range []int{0, 5, 9} {
		ks.DB(id)
	}
	var walked []int
	for _, db := range ks.DBs() {
		ks.DB(db.ID() + 1)
		walked = append(walked, db.ID())
	}
	require.Equal(t, []int{0, 5, 9}, walked)
}
