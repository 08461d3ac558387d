package rdb

import (
	"encoding/binary"
	"math"

	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

// A streamReader reads one stream, of any of the types in stream.go.
type streamReader struct {
	*decoder
	t byte
	s stream.Stream

	names, strings []scalar.Value // of a block, and of an entry
}

func (r *objectReader) stream(t byte) value.Object {
	o := r.values.NewStream()
	sr := streamReader{decoder: &r.decoder, t: t, s: r.values.Stream(o)}
	sr.blocks()
	sr.counters()
	for groups := r.length(); groups > 0 && r.err == nil; groups-- {
		sr.group()
	}
	if t >= typeStream4 {
		sr.producers()
	}
	return o
}

func (r *streamReader) id() stream.ID { return stream.ID{Ms: r.number(), Seq: r.number()} }

func (r *streamReader) rawID() stream.ID { return fromRawID(r.bytes(rawIDSize)) }

func fromRawID(b []byte) stream.ID {
	return stream.ID{Ms: binary.BigEndian.Uint64(b), Seq: binary.BigEndian.Uint64(b[8:])}
}

// counter reads a count. Redis lets those run past where ours stop.
func (r *streamReader) counter() int64 { return int64(min(r.number(), math.MaxInt64)) }

func (r *streamReader) blocks() {
	loader := r.s.NewLoader()
	for blocks := r.length(); blocks > 0 && r.err == nil; blocks-- {
		raw := r.string()
		if len(raw) != rawIDSize {
			r.damaged("the base of a stream's block is not an ID")
			break
		}
		base := fromRawID(raw)
		if !r.block(&loader, base, r.string()) {
			r.damaged("a stream has a malformed block")
		}
	}
	loader.Finish()
}

func (r *streamReader) block(loader *stream.Loader, base stream.ID, packed []byte) (ok bool) {
	l := readListpack(packed)
	live, tombstones, lenBefore := l.length(), l.length(), r.s.Len()
	r.names = l.values(r.names[:0], l.length())
	l.expect(l.int() == 0 && len(r.names) > 0 && live+tombstones > 0)
	loader.Block(r.names)
	for entries := live + tombstones; entries > 0 && l.ok; entries-- {
		r.entry(loader, base, &l)
	}
	l.finish(packed)
	return l.ok && r.s.Len() == lenBefore+live
}

func (r *streamReader) entry(loader *stream.Loader, base stream.ID, l *listpackReader) {
	start := l.count
	flags := l.int()
	id := stream.ID{Ms: base.Ms + uint64(l.int()), Seq: base.Seq + uint64(l.int())}
	shared, count := flags&entrySharesNames != 0, len(r.names)
	if !shared {
		count = 2 * l.length()
	}
	r.strings = l.values(r.strings[:0], count)
	pieces := l.count - start
	l.expect(l.int() == int64(pieces) && count > 0 && flags&^(entryDeleted|entrySharesNames) == 0)
	l.expect(l.ok && loader.Entry(id, r.strings, shared, flags&entryDeleted != 0))
}

func (r *streamReader) counters() {
	s := r.s
	if r.number() != uint64(s.Len()) {
		r.damaged("a stream's length is not that of its blocks")
	}
	s.LastID, s.Added = r.id(), int64(s.Len())
	if r.t >= typeStream2 {
		r.id() // the first, which the blocks tell
		s.MaxDeleted, s.Added = r.id(), r.counter()
	}
	if s.LastID.Less(s.MaxDeleted) { // XSETID allowed that in Redis 7.0
		s.MaxDeleted = s.LastID
	}
	if err := s.CheckCounters(); err != nil {
		r.damaged("a malformed stream: " + err.Error())
	}
}

func (r *streamReader) group() {
	name := r.string()
	if r.s.Group(name) != nil {
		r.damaged("a stream has a group twice")
		return
	}
	g := r.s.AddGroup(name, stream.ID{}, stream.Unknown)
	g.LastID = r.id()
	if r.t >= typeStream2 {
		g.Read = max(int64(r.number()), stream.Unknown)
	} else {
		g.Read = r.s.CountUpTo(g.LastID, r.s.First().ID)
	}
	for count := r.length(); count > 0 && r.err == nil; count-- {
		p := stream.Pending{ID: r.rawID(), Time: int64(r.uint64()), Deliveries: r.counter()}
		if _, found := g.Pending(p.ID); found || p.ID.IsZero() {
			r.damaged("an entry is pending twice, or has the ID 0-0")
			return
		}
		g.Assign(p)
	}
	owned := 0
	for count := r.length(); count > 0 && r.err == nil; count-- {
		owned += r.consumer(g)
	}
	if r.t >= typeStream5 && r.number() > 0 {
		r.fault(disk.Unsupported, "a stream with entries that XNACK has released")
	}
	if owned != g.PendingCount() {
		r.damaged("a pending entry has no consumer")
	}
}

func (r *streamReader) consumer(g *stream.Group) (owned int) {
	name := r.string()
	if g.Consumer(name) != nil {
		r.damaged("a group has a consumer twice")
		return 0
	}
	c := g.AddConsumer(name, 0)
	c.Seen = int64(r.uint64())
	c.Active = c.Seen
	if r.t >= typeStream3 {
		c.Active = int64(r.uint64())
	}
	for count := r.length(); count > 0 && r.err == nil; count-- {
		p, found := g.Pending(r.rawID())
		if !found || p.Owner != nil {
			r.damaged("a consumer has an entry that is not pending, or is another's")
			break
		}
		p.Owner = c
		g.Assign(p)
	}
	return c.PendingCount()
}

// producers accepts a stream that has none. What is left then is two settings and two statistics.
func (r *streamReader) producers() {
	r.number()
	r.number()
	if r.number() > 0 {
		r.fault(disk.Unsupported, "a stream with idempotent producers (XADD's IDMP)")
	}
	r.number()
	r.number()
}
