package stream

import (
	"math"

	"github.com/redglass/redglass/scalar"
)

// An ID names an entry, and orders it: by a time in Unix milliseconds, and then by a sequence
// number. It is written 1700000000000-2. No entry has the zero ID.
type ID struct{ Ms, Seq uint64 }

// MaxID is the highest ID.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// IsZero reports whether id is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Next returns the ID after this one, if there is any.
func (id ID) Next() (next ID, ok bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// NextAt returns the ID for an entry that follows this one, which is not MaxID, at some time. If the
// clock has not gone forward, the sequence number does.
func (id ID) NextAt(now uint64) ID {
	if now > id.Ms {
		return ID{Ms: now}
	}
	next, _ := id.Next()
	return next
}

// Previous returns the ID before this one, if there is any.
func (id ID) Previous() (previous ID, ok bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID()
}

// MaxIDLen is the most bytes that an ID takes as text.
const MaxIDLen = 20 + 1 + 20

// Append appends the ID as text.
func (id ID) Append(text []byte) []byte {
	return scalar.AppendUint(append(scalar.AppendUint(text, id.Ms), '-'), id.Seq)
}

func (id ID) String() string { return string(id.Append(nil)) }
