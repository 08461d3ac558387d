package value

import (
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/skiplist"
)

// These open the structures that a value hides, for a caller who shows them and changes nothing.

// Plain returns the hash that a timed one is wrapped round, or any other value itself.
func (s *Store) Plain(o Object) Object {
	if o.Timed() {
		return s.Hash(o).plainObject()
	}
	return o
}

// Dict is the dict of a collection that is neither Compact nor Timed.
func (c Collection) Dict() dict.Dict { return c.dict() }

// Skiplist is the skip list of a sorted set that is not Compact.
func (z ZSet) Skiplist() skiplist.List { return z.skiplist() }

// Deadlines is the number of a hash's fields that have one, be it past or not.
func (h Hash) Deadlines() int {
	if !h.Timed() {
		return 0
	}
	return h.deadlines().Len()
}

// Held is the bytes that a string is kept as: for an integer, eight of them.
func (s String) Held() []byte {
	if s.object.Encoding() == Int {
		return s.object[headerSize:]
	}
	return s.Value().Text()
}
