package stream

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

// A Loader fills an empty stream with blocks as they were saved, tombstones and all, so that it
// will be trimmed as it would have been. The counters in the Header are left to the caller.
type Loader struct {
	s        Stream
	names    []scalar.Value
	base     ID // of the block that has those names, or zero until it has an entry
	lastLive ID
}

// NewLoader returns a Loader for a stream.
func (s Stream) NewLoader() Loader { return Loader{s: s} }

// Block starts a block. It borrows the shared names, of which there must be some, until the next.
func (l *Loader) Block(names []scalar.Value) { l.names, l.base = names, ID{} }

// Entry adds an entry to the block, or returns false if it is out of order. If it is shared, the
// strings are a value for each name. If not they are a name, a value, a name and so on.
func (l *Loader) Entry(id ID, strings []scalar.Value, shared, deleted bool) (ok bool) {
	s, flags := l.s, slot(0)
	switch {
	case deleted && (id.IsZero() || s.tail != arena.Nil && !s.block(s.tail).lastID().Less(id)):
		return true // Redis has such tombstones where LastID was set back
	case deleted:
		flags = tombstone
	case !l.lastLive.Less(id):
		return false
	default:
		l.lastLive = id
		s.dropTombstonesFrom(id)
	}
	if l.base.IsZero() || !l.base.Less(id) || s.block(s.tail).isFull(0, Limits{}) {
		l.base = id
		s.startBlock(id, column{l.names, 1})
	}
	if shared {
		flags |= sharesNames
	}
	s.append(id, column{strings, 1}, flags)
	return true
}

// Finish gives up the room that was kept for more.
func (l *Loader) Finish() {
	if l.s.tail != arena.Nil {
		l.s.shrinkTail()
	}
}
