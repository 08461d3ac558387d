package value

import (
	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/skiplist"
)

// What is done to a value's memory whatever it holds: measuring it, freeing it in steps, and
// moving it. The last two take a cursor, which starts at 0 and is 0 again at the end.

// Size is the bytes that o refers to. A value of more than so many members or nodes is judged
// by those. With samples at 0 all are measured.
func (s *Store) Size(o Object, samples int) int {
	switch o.Encoding() {
	case Int, Embstr:
		return 0
	case Raw, Ziplist, Intset:
		return len(s.Mem.Bytes(o.root().ref))
	case Quicklist:
		return s.List(o).Size(samples)
	case Blocks:
		return s.streamSize(o, samples)
	case Layers:
		return s.Bloom(o).Size()
	case TimedZiplist, TimedHashtable:
		h := s.Hash(o)
		return len(s.Mem.Bytes(h.ref)) + h.deadlines().Size() + s.Size(h.plainObject(), samples)
	}
	d, measured, bytes := s.Collection(o).dict(), 0, 0
	for e := range d.All() {
		bytes += e.Size()
		if o.Type() == TypeHash && fieldBlob(e) != nil {
			bytes += len(s.Mem.Bytes(*fieldBlob(e)))
		}
		if measured++; measured == samples {
			bytes = int(float64(bytes) * (float64(d.Len()) / float64(measured)))
			break
		}
	}
	if o.Encoding() == Skiplist {
		bytes += len(s.Mem.Bytes(o.root().ref)) + s.ZSet(o).skiplist().Overhead()
	}
	return d.Overhead() + bytes
}

// SlowToFree reports whether o is of so many allocations that FreeSome is worth the trouble.
func (s *Store) SlowToFree(o Object) bool {
	const few = 64 // as in Redis
	switch o.Encoding() {
	case Quicklist:
		return s.List(o).HasMoreNodesThan(few)
	case Hashtable, Skiplist, TimedHashtable:
		return s.Collection(o).StoredLen() > few
	case Blocks:
		return s.streamIsSlowToFree(o)
	}
	return false
}

// FreeSome is a step of Free. After the first, o is fit for nothing but the next.
func (s *Store) FreeSome(o Object, cursor int) (next int) {
	switch o.Encoding() {
	case Quicklist:
		if list := s.List(o); list.Len() > 0 {
			list.ClearSome()
			next = list.Len()
		}
	case Hashtable:
		next = s.Collection(o).dict().DeleteSome(cursor, s.freeFieldValue)
	case Skiplist:
		next = s.Collection(o).dict().DeleteSome(cursor, nil)
	case Blocks:
		next = s.freeSomeOfStream(o, cursor)
	case TimedHashtable:
		next = s.Hash(o).plain().dict().DeleteSome(cursor, s.freeFieldValue)
	}
	if next == 0 {
		s.Free(o)
	}
	return next
}

// Defrag shows a Mover a few of o's allocations. Between steps o may change, or be another
// value altogether.
func (s *Store) Defrag(o Object, m *arena.Mover, cursor int) (next int) {
	switch o.Encoding() {
	case Raw, Ziplist, Intset:
		m.Move(&o.root().ref)
	case Quicklist:
		return s.List(o).Defrag(m, cursor)
	case Blocks:
		return s.defragStream(o, m, cursor)
	case Hashtable:
		return s.Dicts.Defrag(&o.root().ref, m, cursor, func(e dict.Entry, _ bool) { defragField(e, m) })
	case Layers:
		return s.Bloom(o).Defrag(m, cursor)
	case TimedZiplist, TimedHashtable:
		return s.Hash(o).defragTimed(m, cursor)
	case Skiplist:
		z := s.ZSet(o)
		if cursor == 0 {
			m.Move(&z.ref)
			s.skiplists.Defrag(&z.halves().list, m)
		}
		return s.Dicts.Defrag(&z.halves().dict, m, cursor, func(e dict.Entry, moved bool) {
			if moved {
				z.skiplist().Moved(skiplist.Node{Entry: e})
			}
		})
	}
	return 0
}

func defragField(e dict.Entry, m *arena.Mover) {
	if blob := fieldBlob(e); blob != nil {
		m.Move(blob)
	}
}

// DefragOwn shows a Mover what the Store itself holds.
func (s *Store) DefragOwn(m *arena.Mover) {
	for _, o := range s.empty[TypeList:] {
		s.Defrag(o, m, 0)
	}
}
