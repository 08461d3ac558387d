package value

import (
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/quicklist"
)

// A Type is what TYPE answers.
type Type uint8

// The types.
const (
	TypeString Type = iota
	TypeList
	TypeSet
	TypeZSet
	TypeHash
	TypeStream
	TypeBloom
)

func (t Type) String() string {
	return [...]string{"string", "list", "set", "zset", "hash", "stream", "MBbloom--"}[t]
}

// An Encoding is what OBJECT ENCODING answers.
type Encoding uint8

// The encodings. Collection.Compact and Timed rely on their sequence.
const (
	Int Encoding = iota
	Embstr
	Raw
	Ziplist
	Intset
	Quicklist
	Hashtable
	Skiplist
	Blocks       // a stream's
	Layers       // a Bloom filter's
	TimedZiplist // see timed.go
	TimedHashtable
)

func (e Encoding) String() string {
	return [...]string{
		"int", "embstr", "raw", "ziplist", "intset", "quicklist", "hashtable", "skiplist", "stream", "raw", "ziplistex", "hashtable",
	}[e]
}

// An Object is Redis's redisObject. It has no allocation of its own: its bytes
// are inside its key's dict entry.
//
//	+---------------------------------+----------+-------------------------+
//	| volatile:1  type:3  encoding:4  | access 3 | body                    |
//	+---------------------------------+----------+-------------------------+
//
// The body is the integer for int, the bytes for embstr, the header for a
// quicklist, and otherwise a Ref to the rest. The string "hi", last used at second
// 0x0A0B0C of the LRU clock, is
//
//	01   0C 0B 0A   68 69
type Object []byte

type header struct {
	tag tag
	_   [3]byte // access
}

// A root is an Object whose body is a Ref. Handles on values point to it, so
// that they can move or convert the rest.
type root struct {
	header
	ref arena.Ref
}

const (
	headerSize = 4
	refSize    = 4
)

// A tag is the first byte in the picture above.
type tag byte

const (
	encodingMask tag = 0b0000_1111
	typeMask     tag = 0b0111_0000
	volatileBit  tag = 0b1000_0000
)

func newTag(t Type, e Encoding) tag { return tag(t)<<4 | tag(e) }
func (t tag) kind() Type            { return Type((t & typeMask) >> 4) }
func (t tag) encoding() Encoding    { return Encoding(t & encodingMask) }

// convert makes r refer to the same value in another encoding, and frees the old allocation.
func (r *root) convert(mem *arena.Arena, e Encoding, ref arena.Ref) {
	mem.Free(r.ref)
	r.become(e, ref)
}

// become is convert without the freeing.
func (r *root) become(e Encoding, ref arena.Ref) { r.tag, r.ref = r.tag&^encodingMask|tag(e), ref }

func (o Object) root() *root { return arena.View[root](o) }

func (o Object) listHeader() *quicklist.Header { return arena.View[quicklist.Header](o[headerSize:]) }

// Type is the value's type.
func (o Object) Type() Type { return tag(o[0]).kind() }

// Encoding is the value's encoding.
func (o Object) Encoding() Encoding { return tag(o[0]).encoding() }

// Volatile reports whether the key has a deadline. The keyspace keeps the
// deadline itself; the flag is here because this byte had a bit to spare.
func (o Object) Volatile() bool { return tag(o[0])&volatileBit != 0 }

// SetVolatile sets that flag.
func (o Object) SetVolatile(volatile bool) {
	o[0] &^= byte(volatileBit)
	if volatile {
		o[0] |= byte(volatileBit)
	}
}

// Access is the 24 bits in which the use of the key is recorded; see package evict.
func (o Object) Access() uint32 { return uint32(o[1]) | uint32(o[2])<<8 | uint32(o[3])<<16 }

// SetAccess stores the low 24 bits of access.
func (o Object) SetAccess(access uint32) {
	o[1], o[2], o[3] = byte(access), byte(access>>8), byte(access>>16)
}

// Detach copies a draft to where it can wait while other drafts are made.
func (o Object) Detach() Object { return slices.Clone(o) }
