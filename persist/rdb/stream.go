package rdb

import (
	"encoding/binary"

	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

// A stream is saved as Redis holds it. An ID is two lengths, or if it is *raw* 16 bytes, the highest
// first. A time is 8 bytes, the lowest first.
//
//	blocks      how many; for each its base, raw in a string, and a listpack
//	counters    length, last ID, first ID (2), highest deleted ID (2), entries added (2)
//	groups      how many; for each its name, last ID, entries read (2), and
//	  pending     how many; for each a raw ID, a time and the number of deliveries
//	  consumers   how many; for each its name, time seen, time active (3), and how many raw IDs it owns
//	  released    how many raw IDs are pending with no owner (5)
//	producers   what Redis 8 keeps to recognize an entry that is sent twice (4)
//
// The numbers in brackets say which of the five types brought a part in. We write type 3. The
// listpack of a block is
//
//	| live | tombstones | n | name × n | 0 | entry | entry | ...
//
//	an entry with those names   | flags | ms | seq | value × n | 3+n |
//	with its own                | flags | ms | seq | m | name, value × m | 4+2m |
//
// where ms and seq are counted from the base's. The stream of one entry, 1-1 with a=b, is
//
//	01   10 00000000 00000001 00000000 00000001
//	     1D 1D000000 0A00   0101 0001 0101 816102 0001   0201 0001 0001 816202 0401   FF
//	01   01 01   01 01   00 00   01
//	00

// The flags of an entry.
const (
	entryDeleted = 1 << iota
	entrySharesNames
)

const rawIDSize = 16

func (w *Writer) stream(o value.Object) {
	s := w.ks.Values.Stream(o)
	w.length(s.BlockCount())
	for b := range s.Blocks {
		w.length(rawIDSize)
		w.rawID(b.Base())
		w.block(b)
	}
	w.length(s.Len())
	w.id(s.LastID)
	w.id(s.First().ID)
	w.id(s.MaxDeleted)
	w.number(uint64(s.Added))
	w.length(s.GroupCount())
	for g := range s.Groups {
		w.group(g)
	}
}

// number is length for one that may need all 64 bits.
func (e *encoder) number(n uint64) {
	if int(n) >= 0 {
		e.length(int(n))
	} else {
		e.bytes(binary.BigEndian.AppendUint64(append(e.digits[:0], length64), n))
	}
}

func (e *encoder) id(id stream.ID) {
	e.number(id.Ms)
	e.number(id.Seq)
}

func (e *encoder) rawID(id stream.ID) {
	e.bytes(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(e.digits[:0], id.Ms), id.Seq))
}

// block makes a listpack in the second half of the compressor's room, since to compress it takes
// only the first. One that is too large for that is packed twice: to learn its size, and to send it.
func (e *encoder) block(b stream.Block) {
	l := listpackWriter{held: e.packed[len(e.packed)/2:]}
	l.start(0, 0)
	size := l.block(b)
	if l.spilled == 0 {
		l.setHeader(size, l.count)
		e.packedValue(l.held)
		return
	}
	e.length(size)
	l.to = e
	l.start(size, l.count)
	l.block(b)
	l.flush()
}

func (l *listpackWriter) block(b stream.Block) (size int) {
	live, tombstones, names := b.Counts()
	l.int(int64(live))
	l.int(int64(tombstones))
	l.int(int64(names))
	for name := range b.Names {
		l.value(name)
	}
	l.int(0)
	for e, deleted := range b.Entries {
		l.entry(e, deleted, b.Base())
	}
	return l.finish()
}

func (l *listpackWriter) entry(e stream.Entry, deleted bool, base stream.ID) {
	flags, before := int64(0), l.count
	if deleted {
		flags |= entryDeleted
	}
	if e.SharesNames() {
		flags |= entrySharesNames
	}
	l.int(flags)
	l.int(int64(e.ID.Ms - base.Ms))
	l.int(int64(e.ID.Seq - base.Seq))
	if !e.SharesNames() {
		l.int(int64(e.Len))
	}
	for name, v := range e.Fields {
		if !e.SharesNames() {
			l.value(name)
		}
		l.value(v)
	}
	l.int(int64(l.count - before))
}

func (e *encoder) group(g *stream.Group) {
	e.string(g.Name)
	e.id(g.LastID)
	e.number(uint64(g.Read))
	e.length(g.PendingCount())
	for p := range g.PendingFrom(stream.ID{}, nil) {
		e.rawID(p.ID)
		e.uint64(uint64(p.Time))
		e.number(uint64(p.Deliveries))
	}
	e.length(g.ConsumerCount())
	for c := range g.Consumers {
		e.string(c.Name)
		e.uint64(uint64(c.Seen))
		e.uint64(uint64(c.Active))
		e.length(c.PendingCount())
		for id := range c.Owned {
			e.rawID(id)
		}
	}
}
