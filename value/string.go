package value

import (
	"encoding/binary"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// maxEmbstrLen is Redis's limit, where 44 bytes and their headers fill a
// 64-byte allocation.
const maxEmbstrLen = 44

// NewString returns a draft of a string, in the int encoding if v is held as an
// integer.
func (s *Store) NewString(v scalar.Value) Object {
	if v.IsInt() {
		n, _ := v.Int()
		o := s.newDraft(TypeString, Int, 8)
		binary.LittleEndian.PutUint64(o[headerSize:], uint64(n))
		return o
	}
	text := v.Text()
	if len(text) > maxEmbstrLen {
		return s.NewRawString(text)
	}
	o := s.newDraft(TypeString, Embstr, len(text))
	copy(o[headerSize:], text)
	return o
}

// NewRawString returns a draft of a string that can be changed in place.
func (s *Store) NewRawString(text []byte) Object {
	return s.draftRoot(TypeString, Raw, s.newBlob(text))
}

// NewBlankString returns a draft of a raw string, and its bytes. The caller must write them all.
func (s *Store) NewBlankString(length int) (Object, []byte) {
	ref := s.Mem.Alloc(blobHeaderSize + length)
	*arena.At[uint32](s.Mem, ref) = uint32(length)
	return s.draftRoot(TypeString, Raw, ref), s.blob(ref)
}

// A String is a handle on a string.
type String struct {
	store  *Store
	object Object
}

// String opens a string.
func (s *Store) String(o Object) String { return String{s, o} }

// Value returns the string.
func (s String) Value() scalar.Value {
	switch body := s.object[headerSize:]; s.object.Encoding() {
	case Int:
		return scalar.Int(int64(binary.LittleEndian.Uint64(body)))
	case Embstr:
		return scalar.Text(body)
	default:
		return scalar.Text(s.store.blob(s.object.root().ref))
	}
}

// WriteAt overwrites part of a raw string, and returns its length. If the
// string is too short it grows, with zero bytes up to offset.
func (s String) WriteAt(offset int, text []byte) int {
	ref := &s.object.root().ref
	if oldLen, newLen := len(s.store.blob(*ref)), offset+len(text); newLen > oldLen {
		*ref = s.store.Mem.Realloc(*ref, blobHeaderSize+newLen)
		*arena.At[uint32](s.store.Mem, *ref) = uint32(newLen)
		clear(s.store.blob(*ref)[oldLen:max(oldLen, offset)])
	}
	blob := s.store.blob(*ref)
	copy(blob[offset:], text)
	return len(blob)
}

// Bytes returns a raw string's own bytes, which the caller may change. Bitmaps and HyperLogLogs
// are worked on so, where they lie.
func (s String) Bytes() []byte { return s.store.blob(s.object.root().ref) }

// Assign makes a raw string a copy of text, which must lie elsewhere.
func (s String) Assign(text []byte) {
	ref := &s.object.root().ref
	*ref = s.store.Mem.Realloc(*ref, blobHeaderSize+len(text))
	*arena.At[uint32](s.store.Mem, *ref) = uint32(len(text))
	copy(s.Bytes(), text)
}

// A blob is bytes in an allocation of their own, after their length. It stands
// where Redis has an sds. The size classes leave it room to grow.
const blobHeaderSize = 4

// MaxStringLen is the length of the longest string that any value can hold,
// whatever proto-max-bulk-len says: lengths and offsets here are 32 bits.
const MaxStringLen = 2 << 30

func (s *Store) newBlob(text []byte) arena.Ref {
	ref := s.Mem.Alloc(blobHeaderSize + len(text))
	slot := s.Mem.Bytes(ref)
	*arena.View[uint32](slot) = uint32(len(text))
	copy(slot[blobHeaderSize:], text)
	return ref
}

func (s *Store) blob(ref arena.Ref) []byte {
	slot := s.Mem.Bytes(ref)
	return slot[blobHeaderSize:][:*arena.View[uint32](slot)]
}
