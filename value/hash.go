package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/scalar"
)

// A Hash is a handle on a hash. As a ziplist it is field, value, field, value,
// in the order in which the fields were added. As a hashtable it is a dict from
// field to value.
type Hash struct{ Collection }

// Hash opens a hash.
func (s *Store) Hash(o Object) Hash { return Hash{s.Collection(o)} }

// Set gives a field a value, and reports whether the field is new.
func (h Hash) Set(field, text []byte) (added bool) {
	if h.Compact() {
		limits, stored := &h.store.Limits, h.ziplist()
		if z := stored.View(); max(len(field), len(text)) <= limits.HashZiplistValue && len(z)+len(field)+len(text) < maxCompactSize {
			if p, found := z.FindKey(field); found {
				stored.Splice(z.Next(p), 1, scalar.Text(text))
				return false
			}
			if z.Len()/2 < limits.HashZiplistEntries {
				stored.Append(scalar.Text(field), scalar.Text(text))
				return true
			}
		}
		h.convert(h.store.Mem, Hashtable, h.toHashtable(1))
	}
	return h.store.setField(h.dict(), field, text)
}

// In a hash's dict entry, a first byte says where the field's value is.
const (
	valueFollows = iota
	blobRefFollows
)

func (s *Store) setField(d dict.Dict, field, text []byte) (added bool) {
	size, inline := 1+len(text), 1+len(text) <= dict.MaxValueLen
	if !inline {
		size = 1 + refSize
	}
	e, added := d.Add(field, size)
	if !added {
		s.freeFieldValue(e)
		e = d.Resize(e, size)
	}
	if v := e.Value(); inline {
		v[0] = valueFollows
		copy(v[1:], text)
	} else {
		v[0] = blobRefFollows
		*arena.View[arena.Ref](v[1:]) = s.newBlob(text)
	}
	return added
}

// fieldBlob returns where a hash's dict entry refers to its blob, or nil if it has none. A
// set's entries, which have no value, have none either.
func fieldBlob(e dict.Entry) *arena.Ref {
	if v := e.Value(); len(v) > 0 && v[0] == blobRefFollows {
		return arena.View[arena.Ref](v[1:])
	}
	return nil
}

func (s *Store) fieldValue(e dict.Entry) []byte {
	if blob := fieldBlob(e); blob != nil {
		return s.blob(*blob)
	}
	return e.Value()[1:]
}

func (s *Store) freeFieldValue(e dict.Entry) {
	if blob := fieldBlob(e); blob != nil {
		s.Mem.Free(*blob)
	}
}
