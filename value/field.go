package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/minheap"
)

// The value of a hash's dict entry is
//
//	+---------+-------------------------------+-----------------------------------+
//	| flags 1 | place 4, if it has a deadline | the field's value, or a blob's Ref |
//	+---------+-------------------------------+-----------------------------------+
//
// A value too long for an entry is in a blob (string.go). The place is that of the field's
// deadline in its hash's heap (timed.go). These are the flags:
const (
	inBlob   = 1
	hasPlace = 4 // is also the size of a place, so flags&hasPlace is the bytes to skip for one
)

// fieldHead is the part before the value, and fieldBody the rest.
func fieldHead(timed bool) (flags byte, size int) {
	if timed {
		return hasPlace, 1 + hasPlace
	}
	return 0, 1
}

func fieldBody(v []byte) []byte { return v[1+(v[0]&hasPlace):] }

// setField adds a field to a hash's dict, or replaces its value. The heap fills in any place.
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
	v[0] = flags
	if flags&inBlob == 0 {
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
