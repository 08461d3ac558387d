package value

import (
	"math"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/minheap"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A hash is *timed* while any of its fields has a deadline. It is then a plain hash and a heap
// of those deadlines, so other hashes pay nothing:
//
//	key ──> plain hash ──> name: "Ann"   code: "4711"   token: "x9"
//	        heap       ──> [10:05, code] [10:30, token]
//	        place          of the key, in its database's heap
//
// In a ziplist, an item's owner is the number of the field's pair, and the few items are
// searched. In a dict it is the field's entry, which holds the item's place.
//
// A field whose deadline has passed is hidden: Len, Get, All, Scan and Random pass over it.
// It is still *stored* until the keyspace removes it, which has to tell others of that.
type timed struct {
	plain     root
	deadlines minheap.Header
	place     int32
}

const (
	// NoDeadline is the deadline of what does not expire.
	NoDeadline int64 = -1
	// KeepDeadline asks for a deadline to be left as it is.
	KeepDeadline int64 = -2
	// MaxFieldDeadline is the latest that Redis can load, in Unix milliseconds. It is in the year 4199.
	MaxFieldDeadline int64 = 1<<46 - 1
)

// A Clock says which fields have expired: those whose deadlines are before its Horizon.
type Clock interface{ Horizon() int64 }

// Timed reports whether o is a hash whose fields have deadlines.
func (o Object) Timed() bool { return o.Encoding() >= TimedZiplist }

// Timed reports whether it is a hash whose fields have deadlines.
func (c Collection) Timed() bool { return c.tag.encoding() >= TimedZiplist }

func (h Hash) timed() *timed { return arena.At[timed](h.store.Mem, h.ref) }
func (h Hash) plain() Hash   { return Hash{Collection{h.store, &h.timed().plain}} }

func (h Hash) plainObject() Object { return h.store.Mem.Bytes(h.ref)[:headerSize+refSize] }

func (h Hash) deadlines() minheap.Heap {
	if h.tag.encoding() == TimedZiplist {
		return minheap.At(h.store.Mem, &h.timed().deadlines, nil)
	}
	return minheap.At(h.store.Mem, &h.timed().deadlines, h.store.fieldPlaced)
}

// Place is where a timed hash is in the keyspace's heap. It starts as minheap.NoPlace.
func (h Hash) Place() *int32 { return &h.timed().place }

func (h Hash) makeTimed() {
	if h.Timed() {
		return
	}
	ref, t := arena.Make[timed](h.store.Mem)
	*t = timed{plain: *h.root, place: minheap.NoPlace}
	if h.Compact() {
		h.become(TimedZiplist, ref)
	} else {
		h.become(TimedHashtable, ref)
	}
}

// MakePlain is for a timed hash that has no deadlines left.
func (h Hash) MakePlain() {
	plain := h.timed().plain
	h.convert(h.store.Mem, plain.tag.encoding(), plain.ref)
}

// A spot is where a field of a timed hash is.
type spot struct {
	found bool
	entry dict.Entry  // in a dict
	pos   ziplist.Pos // in a ziplist
	owner uint32
	place int // in the heap
}

func (h Hash) find(field []byte) (s spot) {
	s.place = minheap.NoPlace
	if h.tag.encoding() == TimedHashtable {
		if s.entry, s.found = h.plain().dict().Find(field); s.found {
			s.owner, s.place = uint32(s.entry.Ref()), fieldPlace(s.entry)
		}
		return s
	}
	z := h.plain().ziplist().View()
	if s.pos, s.found = z.FindKey(field); s.found {
		for p := ziplist.First; p != s.pos; p = z.Skip(p, 2) {
			s.owner++
		}
		s.place = placeOfPair(h.deadlines().Items(), s.owner)
	}
	return s
}

func placeOfPair(items []minheap.Item, pair uint32) int {
	return slices.IndexFunc(items, func(item minheap.Item) bool { return item.Owner == pair })
}

func deadlineAt(items []minheap.Item, place int) int64 {
	if place == minheap.NoPlace {
		return NoDeadline
	}
	return items[place].Deadline()
}

func (h Hash) past(deadline int64) bool {
	return deadline != NoDeadline && deadline < h.store.horizon()
}

func (s *Store) horizon() int64 {
	if s.Clock == nil {
		return math.MinInt64
	}
	return s.Clock.Horizon()
}

// Deadline returns a field's deadline, which may be NoDeadline.
func (h Hash) Deadline(field []byte) (deadline int64, found bool) {
	if !h.Timed() {
		return NoDeadline, h.Has(scalar.Text(field))
	}
	s := h.find(field)
	deadline = deadlineAt(h.deadlines().Items(), s.place)
	return deadline, s.found && !h.past(deadline)
}

func (h Hash) getTimed(field scalar.Value) (v scalar.Value, found bool) {
	if h.Expired(field.Bytes(new(scalar.Digits))) {
		return v, false
	}
	return h.plain().Get(field)
}

// Expired reports whether a field is stored, but hidden.
func (h Hash) Expired(field []byte) bool {
	return h.AnyExpired() && h.past(deadlineAt(h.deadlines().Items(), h.find(field).place))
}

// AnyExpired reports whether there is such a field.
func (h Hash) AnyExpired() bool { return h.past(h.Soonest()) }

// CountExpired counts such fields, as far as a limit.
func (h Hash) CountExpired(limit int) int {
	if !h.Timed() {
		return 0
	}
	return h.deadlines().CountBefore(h.store.horizon(), limit)
}

// Soonest is the soonest deadline, or NoDeadline.
func (h Hash) Soonest() int64 {
	if !h.Timed() || h.deadlines().Len() == 0 {
		return NoDeadline
	}
	return h.deadlines().Items()[0].Deadline()
}

// SoonestField is the field that has that deadline.
func (h Hash) SoonestField() scalar.Value {
	owner := h.deadlines().Items()[0].Owner
	if h.tag.encoding() == TimedHashtable {
		return scalar.Text(dict.EntryAt(h.store.Mem, arena.Ref(owner)).Key())
	}
	z := h.plain().ziplist().View()
	field, _ := z.Read(z.Index(2 * int(owner)))
	return field
}

// SetDeadline gives a field that exists a deadline, or with NoDeadline takes it away.
func (h Hash) SetDeadline(field []byte, deadline int64) {
	h.makeTimed()
	s := h.find(field)
	if had, has := s.place != minheap.NoPlace, deadline != NoDeadline; had != has && h.tag.encoding() == TimedHashtable {
		s.owner = uint32(h.store.refitField(h.plain().dict(), s.entry, has).Ref())
	}
	h.schedule(s, deadline)
}

func (h Hash) schedule(s spot, deadline int64) {
	if deadline != NoDeadline {
		h.deadlines().Set(s.place, deadline, s.owner)
	} else if s.place != minheap.NoPlace {
		h.deadlines().Remove(s.place)
	}
}

// Put is Set with a deadline, which may be NoDeadline or KeepDeadline.
func (h Hash) Put(field, text []byte, deadline int64) (added bool) {
	if !h.Timed() && deadline < 0 {
		return h.Set(field, text)
	}
	h.makeTimed()
	s, plain := h.find(field), h.plain()
	if deadline == KeepDeadline {
		deadline = deadlineAt(h.deadlines().Items(), s.place)
	}
	switch pairs := plain.Len(); {
	case !plain.Compact():
		e, _ := h.store.setField(plain.dict(), field, text, deadline != NoDeadline)
		s.owner = uint32(e.Ref())
	case !plain.suitsZiplist(plain.ziplist().View(), field, text) || !s.found && pairs >= h.store.Limits.HashZiplistEntries:
		h.convertTimed()
		return h.Put(field, text, deadline)
	case s.found:
		plain.ziplist().Splice(plain.ziplist().View().Next(s.pos), 1, scalar.Text(text))
	default:
		plain.ziplist().Append(scalar.Text(field), scalar.Text(text))
		s.owner = uint32(pairs)
	}
	h.schedule(s, deadline)
	return !s.found
}

// convertTimed makes a timed ziplist a timed hashtable.
func (h Hash) convertTimed() {
	ref := h.copyTimed(Hashtable)
	h.freeTimed()
	h.become(TimedHashtable, ref)
}

// copyTimed returns a copy of a timed hash, whose plain hash starts out in the given encoding.
func (h Hash) copyTimed(e Encoding) arena.Ref {
	ref, t := arena.Make[timed](h.store.Mem)
	*t = timed{plain: root{header: header{tag: newTag(TypeHash, e)}}, place: *h.Place()}
	items := h.deadlines().Items()
	if e == Ziplist {
		t.plain.ref = h.store.Mem.Clone(h.plain().ref)
		for _, item := range items {
			minheap.At(h.store.Mem, &t.deadlines, nil).Set(minheap.NoPlace, item.Deadline(), item.Owner)
		}
		return ref
	}
	t.plain.ref = h.store.Dicts.NewFor(h.StoredLen() + 1)
	d, deadlines := h.store.Dicts.At(t.plain.ref), minheap.At(h.store.Mem, &t.deadlines, h.store.fieldPlaced)
	for f := range h.Fields {
		e, _ := h.store.setField(d, f.Name.Bytes(new(scalar.Digits)), f.Value.Bytes(new(scalar.Digits)), f.Deadline != NoDeadline)
		if f.Deadline != NoDeadline {
			deadlines.Set(minheap.NoPlace, f.Deadline, uint32(e.Ref()))
		}
	}
	return ref
}

func (h Hash) removeTimed(field []byte) bool {
	s := h.find(field)
	if !s.found {
		return false
	}
	h.schedule(s, NoDeadline)
	if h.tag.encoding() == TimedHashtable {
		return h.plain().Remove(field)
	}
	h.plain().ziplist().Splice(s.pos, 2)
	for i, items := 0, h.deadlines().Items(); i < len(items); i++ {
		if items[i].Owner > s.owner {
			items[i].Owner--
		}
	}
	return true
}

// A Field is one as it is stored.
type Field struct {
	Name, Value scalar.Value
	Deadline    int64
}

// Fields yields every field that a timed hash stores. It allocates nothing.
func (h Hash) Fields(yield func(Field) bool) {
	items, pair := h.deadlines().Items(), uint32(0)
	if h.tag.encoding() == TimedHashtable {
		for e := range h.plain().dict().All() {
			if !yield(Field{scalar.Text(e.Key()), scalar.Text(h.store.fieldValue(e)), deadlineAt(items, fieldPlace(e))}) {
				return
			}
		}
		return
	}
	for z, p := h.plain().ziplist().View(), ziplist.First; p != z.End(); pair++ {
		f := Field{Deadline: deadlineAt(items, placeOfPair(items, pair))}
		f.Name, f.Value, p = readPair(z, p)
		if !yield(f) {
			return
		}
	}
}

// StoredLen is Len with the fields that are hidden.
func (c Collection) StoredLen() int {
	if c.Timed() {
		return Hash{c}.plain().Len()
	}
	return c.Len()
}

// untimed returns the plain hash of a timed one that hides nothing, and otherwise c itself.
func (c Collection) untimed() Collection {
	if h := (Hash{c}); c.Timed() && !h.AnyExpired() {
		return h.plain().Collection
	}
	return c
}

func (h Hash) freeTimed() {
	h.store.Free(h.plainObject())
	h.deadlines().Free()
	h.store.Mem.Free(h.ref)
}

func (h Hash) defragTimed(m *arena.Mover, cursor int) (next int) {
	if cursor == 0 {
		m.Move(&h.ref)
		h.deadlines().Defrag(m)
	}
	if h.tag.encoding() == TimedZiplist {
		return h.store.Defrag(h.plainObject(), m, cursor)
	}
	return h.store.Dicts.Defrag(&h.plain().ref, m, cursor, func(e dict.Entry, moved bool) {
		defragField(e, m)
		if moved && fieldPlace(e) != minheap.NoPlace {
			h.deadlines().Items()[fieldPlace(e)].Owner = uint32(e.Ref())
		}
	})
}
