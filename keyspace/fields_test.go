package keyspace

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// putFields sets fields of a hash, as a command would.
func putFields(db *DB, name, text string, deadline int64, fields ...string) {
	k, found := db.Find([]byte(name), ToWrite)
	if !found {
		k = db.Set([]byte(name), db.ks.Values.NewEmpty(value.TypeHash), NoDeadline)
	}
	for _, field := range fields {
		db.ks.Values.Hash(k.Object()).Put([]byte(field), []byte(text), deadline)
	}
	if k.timed() {
		db.Reschedule([]byte(name))
	}
}

func numbers(count int) (all []string) {
	for n := range count {
		all = append(all, strconv.Itoa(n))
	}
	return all
}

// A fieldModel is a keyspace of hashes beside maps of the fields that they store.
type fieldModel struct {
	ks     *Keyspace
	want   [2]map[string]map[string]record
	defrag *Defrag
}

func (m *fieldModel) drawKey(t *rapid.T) (*DB, string) {
	return m.ks.dbs[rapid.IntRange(0, 3).Draw(t, "db")/3], strconv.Itoa(rapid.IntRange(0, 5).Draw(t, "key"))
}

func (m *fieldModel) find(t *rapid.T) (db *DB, name string, k Key) {
	db, name = m.drawKey(t)
	k, found := db.Find([]byte(name), ToWrite)
	if !found {
		t.Skip("no such key")
	}
	return db, name, k
}

func (m *fieldModel) drawField(t *rapid.T) string {
	return rapid.SampledFrom([]string{"0", "1", "2", "a", "", "b", "c", strings.Repeat("f", 300)}).Draw(t, "field")
}

func (m *fieldModel) drawDeadline(t *rapid.T) int64 {
	return rapid.SampledFrom([]int64{m.ks.now + 2, NoDeadline, m.ks.now, m.ks.now + 5, m.ks.now + 1000}).Draw(t, "deadline")
}

func (m *fieldModel) past(r record) bool { return r.deadline != NoDeadline && r.deadline < m.ks.now }

func (m *fieldModel) Put(t *rapid.T) {
	db, name := m.drawKey(t)
	fields, deadline := []string{m.drawField(t)}, m.drawDeadline(t)
	if rapid.IntRange(0, 15).Draw(t, "many") == 15 {
		fields = numbers(70)
	}
	if rapid.Bool().Draw(t, "keep") && len(fields) == 1 {
		deadline = KeepDeadline
	}
	// Those about 252 bytes long fit in an entry only while they have no deadline.
	text := strings.Repeat("7", rapid.SampledFrom([]int{1, 0, 2, 20, 250, 251, 254, 255}).Draw(t, "size"))
	putFields(db, name, text, deadline, fields...)
	if m.want[db.id][name] == nil {
		m.want[db.id][name] = map[string]record{}
	}
	for _, field := range fields {
		r := record{text, max(deadline, NoDeadline)}
		if old, had := m.want[db.id][name][field]; had && deadline == KeepDeadline {
			r.deadline = old.deadline
		}
		m.want[db.id][name][field] = r
	}
}

func (m *fieldModel) SetFieldDeadline(t *rapid.T) {
	db, name, k := m.find(t)
	field, deadline := m.drawField(t), m.drawDeadline(t)
	if r, has := m.want[db.id][name][field]; has {
		m.ks.Values.Hash(k.Object()).SetDeadline([]byte(field), deadline)
		db.Reschedule([]byte(name))
		m.want[db.id][name][field] = record{r.text, deadline}
	}
}

func (m *fieldModel) forget(db *DB, name string, goes func(field string, r record) bool) (left bool) {
	if maps.DeleteFunc(m.want[db.id][name], goes); len(m.want[db.id][name]) == 0 {
		delete(m.want[db.id], name)
	}
	return m.want[db.id][name] != nil
}

func (m *fieldModel) RemoveField(t *rapid.T) {
	db, name, k := m.find(t)
	field := m.drawField(t)
	_, had := m.want[db.id][name][field]
	require.Equal(t, had, m.ks.Values.Hash(k.Object()).Remove([]byte(field)))
	if !m.forget(db, name, func(f string, _ record) bool { return f == field }) {
		db.Remove(k, false)
	} else if k.timed() {
		db.Reschedule([]byte(name))
	}
}

func (m *fieldModel) Access(t *rapid.T) {
	db, name, _ := m.find(t)
	field := m.drawField(t)
	left := m.forget(db, name, func(f string, r record) bool { return f == field && m.past(r) && !m.ks.KeepExpired })
	require.Equal(t, left, db.ExpireFields([]byte(name), [][]byte{[]byte(field)}, 1))
}

func (m *fieldModel) Wait(t *rapid.T) {
	m.ks.SetNow(m.ks.now + rapid.Int64Range(1, 4).Draw(t, "ms"))
	if m.ks.KeepExpired = rapid.IntRange(0, 3).Draw(t, "pause") == 3; rapid.Bool().Draw(t, "cron") {
		m.ks.ExpireSome(1, always)
		for _, db := range m.ks.dbs {
			for name := range m.want[db.id] {
				m.forget(db, name, func(_ string, r record) bool { return m.past(r) && !m.ks.KeepExpired })
			}
		}
	}
}

func (m *fieldModel) ResizeEntry(t *rapid.T) {
	db, _, k := m.find(t)
	db.SetDeadline(k, rapid.SampledFrom([]int64{1 << 40, NoDeadline}).Draw(t, "deadline"))
}

func (m *fieldModel) CopyOrMove(t *rapid.T) {
	db, name, k := m.find(t)
	to, newName := m.drawKey(t)
	if to == db && newName == name {
		return
	}
	if m.want[to.id][newName] = maps.Clone(m.want[db.id][name]); rapid.Bool().Draw(t, "copy") {
		to.Set([]byte(newName), m.ks.Values.Clone(k.Object()), NoDeadline)
		return
	}
	db.Move(k, to, []byte(newName))
	delete(m.want[db.id], name)
}

func (m *fieldModel) Lose(t *rapid.T) {
	db, name, k := m.find(t)
	switch lazily := rapid.Bool().Draw(t, "lazily"); rapid.IntRange(0, 5).Draw(t, "how") {
	case 0, 1:
		db.Remove(k, lazily)
		delete(m.want[db.id], name)
	case 2:
		m.ks.OnChange = func(db *DB, name []byte, _ Event) { delete(m.want[db.id], string(name)) }
		m.ks.Evict()
		m.ks.OnChange = nil
	case 3, 4:
		m.ks.Swap(m.ks.dbs[0], m.ks.dbs[1])
		m.want[0], m.want[1] = m.want[1], m.want[0]
	default:
		db.Flush(lazily)
		clear(m.want[db.id])
	}
}

func (m *fieldModel) Defrag(t *rapid.T) {
	if m.defrag == nil {
		arenatest.Loosen(m.ks.Values.Mem)
		m.defrag = m.ks.NewDefrag(0)
	}
	if m.defrag != nil && !m.defrag.Run(func() bool { return rapid.Bool().Draw(t, "time") }) {
		m.defrag = nil
	}
	m.ks.FreeSome()
}

func (m *fieldModel) Check(t *rapid.T) {
	for _, db := range m.ks.dbs {
		require.Equal(t, len(m.want[db.id]), db.Len())
		timed := 0
		for name, want := range m.want[db.id] {
			k, _ := db.Peek([]byte(name))
			h := m.ks.Values.Hash(k.Object())
			if soonest := m.checkHash(t, h, want); soonest != NoDeadline {
				item := db.timedHashes().Items()[*h.Place()]
				require.Equal(t, [2]int64{soonest, int64(k.entry.Ref())}, [2]int64{item.Deadline(), int64(item.Owner)})
				timed++
			}
		}
		require.Equal(t, timed, db.TimedHashes())
	}
}

func (m *fieldModel) checkHash(t *rapid.T, h value.Hash, want map[string]record) (soonest int64) {
	visible, soonest := map[string]string{}, NoDeadline
	for field, r := range want {
		v, found := h.Get(scalar.Text([]byte(field)))
		deadline, alsoFound := h.Deadline([]byte(field))
		if found == m.past(r) || found != alsoFound || found && (record{v.String(), deadline}) != r {
			t.Fatalf("%q is %q until %d, and should be %v", field, v, deadline, r)
		}
		if found {
			visible[field] = r.text
		}
		if r.deadline != NoDeadline && (soonest == NoDeadline || r.deadline < soonest) {
			soonest = r.deadline
		}
	}
	all, scanned, sampled := map[string]string{}, map[string]string{}, map[string]string{}
	for field, v := range h.All() {
		all[field.String()] = v.String()
	}
	h.Scan(0, 1000, func(field, v scalar.Value) { scanned[field.String()] = v.String() })
	for field, v := range h.Sample(h.Len()) {
		sampled[field.String()] = v.String()
	}
	if len(visible) > 0 {
		field, v := h.Random()
		sampled[field.String()] = v.String()
	}
	if !maps.Equal(visible, all) || !maps.Equal(visible, scanned) || !maps.Equal(visible, sampled) {
		t.Fatalf("%v are visible, but All gives %v, Scan %v and Sample %v", visible, all, scanned, sampled)
	}
	require.Equal(t, [2]int{len(want), len(visible)}, [2]int{h.StoredLen(), h.Len()})
	require.Equal(t, soonest != NoDeadline, h.Timed())
	return soonest
}

func TestFieldsActAsMapsWithDeadlines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ks, _, _ := newKeyspace(t)
		ks.Values.Limits = value.Limits{HashZiplistEntries: rapid.SampledFrom([]int{5, 0, 100}).Draw(t, "entries"), HashZiplistValue: 252}
		ks.Lazy.ServerDel = true
		usePolicy(ks, evict.Policy{By: evict.Random}, 5)
		m := &fieldModel{ks: ks, want: [2]map[string]map[string]record{{}, {}}}
		for range 12 {
			m.Put(t)
		}
		t.Repeat(rapid.StateMachineActions(m))
	})
}

func TestAFloodOfFieldsExpiresInShortSteps(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	putFields(db, "large", "v", epoch, numbers(20_000)...)
	for _, name := range numbers(2000) {
		putFields(db, name, "v", epoch, "due")
		putFields(db, name, "v", epoch+5, "later")
	}
	assert.False(t, ks.ExpireSome(1, never), "with nothing due there is no step")

	ks.SetNow(epoch + 1)
	for before := int64(0); ks.ExpireSome(1, never); before = ks.Stats.ExpiredFields {
		require.LessOrEqual(t, ks.Stats.ExpiredFields-before, int64(128))
	}
	assert.EqualValues(t, 22_000, ks.Stats.ExpiredFields)
	assert.Equal(t, [2]int{2000, 2000}, [2]int{db.Len(), db.TimedHashes()})
}

func TestExpiredFieldsAreRecordedAndAnnounced(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	for i, field := range []string{"a", "b", "c"} {
		putFields(db, "h", "v", epoch+int64(i), field)
	}
	var events []Event
	ks.Effects.Wanted, ks.OnEvent = true, func(_ *DB, _ []byte, e Event) { events = append(events, e) }
	ks.SetNow(epoch + 10)

	ks.Replaying = true
	db.ExpireSoonestFields([]byte("h"), 10)
	assert.Empty(t, events, "nothing expires in a replay")
	ks.Replaying = false
	db.ExpireFields([]byte("h"), [][]byte{[]byte("b"), []byte("a")}, 2)
	ks.ExpireSome(1, always)
	assert.Equal(t, "SELECT 0 HDEL h b HDEL h a c", taken(ks))
	assert.Equal(t, []Event{"hexpired", "hexpired", "del"}, events)
	assert.Zero(t, ks.Edits())
}

func TestATimedHashIsMeasuredAndMovedWhole(t *testing.T) {
	for _, entries := range []int{0, 1000} {
		ks, db, _ := newKeyspace(t)
		db.Reserve(1)
		ks.Values.Limits = value.Limits{HashZiplistEntries: entries, HashZiplistValue: 300}
		before := ks.Values.Mem.Used()
		putFields(db, "h", strings.Repeat("v", 300), epoch, numbers(100)...)
		k, _ := db.Peek([]byte("h"))
		assert.Equal(t, ks.Values.Mem.Used()-before, k.entry.Size()+ks.Values.Size(k.Object(), 0)+db.timedHashes().Size())

		arenatest.Loosen(ks.Values.Mem)
		d := ks.NewDefrag(0)
		require.False(t, d.Run(always))
		assert.Equal(t, d.Allocations, d.Moved)
	}
}
