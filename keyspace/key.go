package keyspace

import (
	"encoding/binary"

	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/value"
)

// A Key is a key that exists. It is valid until that key is set or removed, or
// gains or loses a deadline. Its dict entry's value is
//
//	+--------------+------------+-------------------------+
//	| value.Object | deadline 8 | place in the index 4    |
//	+--------------+------------+-------------------------+
//	                `------- only if it is volatile ------'
//
// Redis keeps deadlines in a second dict, which costs each volatile key another
// entry and each access another lookup.
type Key struct{ entry dict.Entry }

const (
	expirySize = 12

	// NoDeadline is the deadline of a key that does not expire.
	NoDeadline = value.NoDeadline
	// KeepDeadline tells Set to leave a key's deadline as it is.
	KeepDeadline = value.KeepDeadline
)

// Name returns the key's name.
func (k Key) Name() []byte { return k.entry.Key() }

// Object returns what the key holds.
func (k Key) Object() value.Object {
	o := value.Object(k.entry.Value())
	if o.Volatile() {
		return o[:len(o)-expirySize]
	}
	return o
}

func (k Key) volatile() bool { return value.Object(k.entry.Value()).Volatile() }

func (k Key) timed() bool { return value.Object(k.entry.Value()).Timed() }

func (k Key) expiry() []byte {
	v := k.entry.Value()
	return v[len(v)-expirySize:]
}

// Deadline is the last Unix millisecond of the key's life, or NoDeadline.
func (k Key) Deadline() int64 {
	if !k.volatile() {
		return NoDeadline
	}
	return int64(binary.LittleEndian.Uint64(k.expiry()))
}

func (k Key) setDeadline(deadline int64) { binary.LittleEndian.PutUint64(k.expiry(), uint64(deadline)) }
func (k Key) place() int                 { return int(binary.LittleEndian.Uint32(k.expiry()[8:])) }
func (k Key) setPlace(place int)         { binary.LittleEndian.PutUint32(k.expiry()[8:], uint32(place)) }

func (k Key) access() evict.Access     { return evict.Access(value.Object(k.entry.Value()).Access()) }
func (k Key) setAccess(a evict.Access) { value.Object(k.entry.Value()).SetAccess(uint32(a)) }
