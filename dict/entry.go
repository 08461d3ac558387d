package dict

import (
	"encoding/binary"

	"github.com/redglass/redglass/arena"
)

// An Entry is a key, its value and the link to the next entry in its chain, in
// one allocation:
//
//	+--------+-----------+---------+-------+-----+
//	| next 4 | value's   | key's   | value | key |
//	|        | length 1  | length 1|       |     |
//	+--------+-----------+---------+-------+-----+
//
// The key "cat" with the value "9", last in its chain, is
//
//	00 00 00 00  01  03  39  63 61 74
//
// A key of 255 bytes or more has 255 as its length, and the true length in four
// bytes just before it. What a value means is up to the dict's owner, who keeps
// a long one elsewhere and a reference to it here.
//
// Redis 6.2 spends four allocations on the same (dictEntry, key, robj, value),
// and a cache miss on each.
type Entry struct {
	ref   arena.Ref
	bytes []byte // that ref points to
}

// MaxValueLen is the length of the longest value that an entry can hold.
const MaxValueLen = 255

const (
	// Offsets in the picture above.
	valueLenAt = 4
	keyLenAt   = 5
	valueAt    = 6

	longKey     = 255 // as a key's length: the true one is in longLenSize bytes before the key
	longLenSize = 4
)

// NewEntry allocates an entry that is in no dict yet. The caller fills in its
// value.
func NewEntry(mem *arena.Arena, key []byte, valueLen int) Entry {
	if valueLen > MaxValueLen {
		panic("dict: value too long for an entry")
	}
	keyAt := valueAt + valueLen
	if len(key) >= longKey {
		keyAt += longLenSize
	}
	e := EntryAt(mem, mem.Alloc(keyAt+len(key)))
	e.bytes[valueLenAt], e.bytes[keyLenAt] = byte(valueLen), byte(min(len(key), longKey))
	if len(key) >= longKey {
		binary.LittleEndian.PutUint32(e.bytes[keyAt-longLenSize:], uint32(len(key)))
	}
	copy(e.bytes[keyAt:], key)
	return e
}

// EntryAt returns the entry that ref points to.
func EntryAt(mem *arena.Arena, ref arena.Ref) Entry { return Entry{ref, mem.Bytes(ref)} }

// ValueAt returns the value of the entry that ref points to, as a T. It is quicker
// than Value, for an owner who knows what is there.
func ValueAt[T any](mem *arena.Arena, ref arena.Ref) *T { return arena.Inside[T](mem, ref, valueAt) }

// Ref points to the entry until it is resized or freed.
func (e Entry) Ref() arena.Ref { return e.ref }

// Size is the bytes that the entry takes.
func (e Entry) Size() int { return len(e.bytes) }

// Key returns the key, which the caller must not change.
func (e Entry) Key() []byte {
	start, length := valueAt+int(e.bytes[valueLenAt]), int(e.bytes[keyLenAt])
	if length == longKey {
		start, length = start+longLenSize, int(binary.LittleEndian.Uint32(e.bytes[start:]))
	}
	return e.bytes[start : start+length]
}

// Value returns the value, which the caller may change in place.
func (e Entry) Value() []byte { return e.bytes[valueAt : valueAt+int(e.bytes[valueLenAt])] }

// next is the link to the next entry in the chain: the first four bytes.
func (e Entry) next() *arena.Ref { return arena.View[arena.Ref](e.bytes) }

// after is *EntryAt(ref).next().
func (env *Env) after(ref arena.Ref) arena.Ref { return *arena.At[arena.Ref](env.mem, ref) }
