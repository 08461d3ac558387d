package replication

import (
	"crypto/rand"
	"encoding/hex"
)

// A history says which stream the data has come by. Up to formerEnd, that is also the stream of the
// former ID:
//
//	A   0 ............ 1000 .... 1200      the old primary, which wrote on when it was cut off
//	B                  1000 ......... 1500  a replica, promoted at 1000
//
// B takes a replica of A at 900 or at 1000. One at 1200 has writes that B never saw.
type history struct {
	id     string
	offset int64

	formerID  string // or ""
	formerEnd int64
}

// idLen is in hexadecimal digits. The mark that ends a snapshot is as long.
const idLen = 40

// NewID returns a random one, in the form that a run ID has too.
func NewID() string {
	var id [idLen / 2]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

func newHistory(offset int64) history { return history{id: NewID(), offset: offset} }

// branch goes on under another ID.
func (h *history) branch(id string) { h.formerID, h.formerEnd, h.id = h.id, h.offset, id }

// passedThrough reports whether our data was once in that state.
func (h *history) passedThrough(id string, offset int64) bool {
	return id == h.id && offset <= h.offset || id == h.formerID && id != "" && offset <= h.formerEnd
}
