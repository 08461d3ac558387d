package value

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// A Hash is a handle on a hash. As a ziplist it is field, value, field, value,
// in the order in which the fields were added. As a hashtable it is a dict from
// field to value, whose entries are drawn in field.go.
type Hash struct{ Collection }

// Hash opens a hash.
func (s *Store) Hash(o Object) Hash { return Hash{s.Collection(o)} }

// Set gives a field a value and no deadline, and reports whether the field is new. It is Redis's
// hashTypeSet, with hashTypeTryConversion.
func (h Hash) Set(field, text []byte) (added bool) {
	if h.Compact() {
		editor := h.ziplist()
		if z := editor.View(); h.suitsZiplist(z, field, text) {
			if p, found := z.FindKey(field); found {
				editor.Splice(z.Next(p), 1, scalar.Text(text))
				return false
			}
			if z.Len()/2 < h.store.Limits.HashZiplistEntries {
				editor.Append(scalar.Text(field), scalar.Text(text))
				return true
			}
		}
		h.convert(h.store.Mem, Hashtable, h.toHashtable(1)) // too long a string, or one field too many
	} else if h.Timed() {
		return h.Put(field, text, NoDeadline)
	}
	_, added = h.store.setField(h.dict(), field, text, false)
	return added
}

func (h Hash) suitsZiplist(z ziplist.Ziplist, field, text []byte) bool {
	return max(len(field), len(text)) <= h.store.Limits.HashZiplistValue && len(z)+len(field)+len(text) < maxCompactSize
}
