package value

import "github.com/redglass/redglass/arena"

// Bitmaps and HyperLogLogs are raw strings that are worked on where they lie.

// NewBlankString returns a draft of a raw string, and its bytes. The caller must write them all.
func (s *Store) NewBlankString(length int) (Object, []byte) {
	ref := s.Mem.Alloc(blobHeaderSize + length)
	*arena.At[uint32](s.Mem, ref) = uint32(length)
	return s.draftRoot(TypeString, Raw, ref), s.blob(ref)
}

// Bytes returns a raw string's own bytes, which the caller may change.
func (s String) Bytes() []byte { return s.store.blob(s.object.root().ref) }

// Assign makes a raw string a copy of text, which must lie elsewhere.
func (s String) Assign(text []byte) {
	ref := &s.object.root().ref
	*ref = s.store.Mem.Realloc(*ref, blobHeaderSize+len(text))
	*arena.At[uint32](s.store.Mem, *ref) = uint32(len(text))
	copy(s.Bytes(), text)
}
