package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/minheap"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A Hash is a handle on a hash. As a ziplist it is field, value, field, value,
// in the order in which the fields were added. As a hashtable it is a dict from
// field to value.
type Hash struct{ Collection }

// Hash opens a hash.
func (s *Store) Hash(o Object) Hash { return Hash{s.Collection(o)} }

// Set gives a field a value and no deadline, and reports whether the field is new.
func (h Hash) Set(field, text []byte) (added bool) {
	if h.Compact() {
		stored := h.ziplist()
		if z := stored.View(); h.suitsZiplist(z, field, text) {
			if p, found := z.FindKey(field); found {
				stored.Splice(z.Next(p), 1, scalar.Text(text))
				return false
			}
			if z.Len()/2 < h.store.Limits.HashZiplistEntries {
				stored.Append(scalar.Text(field), scalar.Text(text))
				return true
			}
		}
		h.convert(h.store.Mem, Hashtable, h.toHashtable(1))
	} else if h.Timed() {
		return h.Put(field, text, NoDeadline)
	}
	_, added = h.store.setField(h.dict(), field, text, false)
	return added
}

func (h Hash) suitsZiplist(z ziplist.Ziplist, field, text []byte) bool {
	return max(len(field), len(text)) <= h.store.Limits.HashZiplistValue && len(z)+len(field)+len(text) < maxCompactSize
}

// The value of a hash's dict entry is
//
//	+---------+-------------------------------+-----------------------------------+
//	| flags 1 | place 4, if it has a deadline | the field's value, or a blob's Ref |
//	+---------+-------------------------------+-----------------------------------+
const (
	inBlob   = 1
	hasPlace = 4 // which is also the size of the place
)

func fieldHead(timed bool) (flags byte, size int) {
	if timed {
		return hasPlace, 1 + hasPlace
	}
	return 0, 1
}

func fieldBody(v []byte) []byte { return v[1+v[0]&hasPlace:] }

// setField leaves the place of a timed field for the heap to fill in.
func (s *Store) setField(d dict.Dict, field, text []byte, timed bool) (e dict.Entry, added bool) {
	flags, head := fieldHead(timed)
	size := head + len(text)
	if size > dict.MaxValueLen {
		flags, size = flags|inBlob, head+refSize
	}
	if e, added = d.Add(field, size); !added {
		s.freeFieldValue(e)
		e = d.Resize(e, size)
	}
	v := e.Value()
	if v[0] = flags; flags&inBlob == 0 {
		copy(v[head:], text)
	} else {
		*arena.View[arena.Ref](v[head:]) = s.newBlob(text)
	}
	return e, added
}

// refitField gives an entry room for a place, or takes that away.
func (s *Store) refitField(d dict.Dict, e dict.Entry, timed bool) dict.Entry {
	var room [dict.MaxValueLen]byte
	flags, head := fieldHead(timed)
	flags |= e.Value()[0] & inBlob
	body := room[:copy(room[:], fieldBody(e.Value()))]
	if head+len(body) > dict.MaxValueLen {
		*arena.View[arena.Ref](body) = s.newBlob(body)
		flags, body = flags|inBlob, body[:refSize]
	}
	e = d.Resize(e, head+len(body))
	e.Value()[0] = flags
	copy(e.Value()[head:], body)
	return e
}

// fieldPlace is where a field's deadline is in its hash's heap.
func fieldPlace(e dict.Entry) int {
	if v := e.Value(); v[0]&hasPlace != 0 {
		return int(*arena.View[uint32](v[1:]))
	}
	return minheap.NoPlace
}

func setFieldPlace(e dict.Entry, place int) { *arena.View[uint32](e.Value()[1:]) = uint32(place) }

// fieldBlob returns where a hash's dict entry refers to its blob, or nil if it has none. A
// set's entries, which have no value, have none either.
func fieldBlob(e dict.Entry) *arena.Ref {
	if v := e.Value(); len(v) > 0 && v[0]&inBlob != 0 {
		return arena.View[arena.Ref](v[len(v)-refSize:])
	}
	return nil
}

func (s *Store) fieldValue(e dict.Entry) []byte {
	if blob := fieldBlob(e); blob != nil {
		return s.blob(*blob)
	}
	return fieldBody(e.Value())
}

func (s *Store) freeFieldValue(e dict.Entry) {
	if blob := fieldBlob(e); blob != nil {
		s.Mem.Free(*blob)
	}
}
