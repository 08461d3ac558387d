package aof

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

// stream writes the groups first, and then the entries.
//
// Only an entry that exists can be made pending, but one may stay pending after it has been deleted
// or trimmed. Redis's rewrite loses those. Here each pending entry is claimed from a *stand-in* with
// the same ID, which is then trimmed away:
//
//	XGROUP CREATE s g 0 MKSTREAM
//	XGROUP CREATECONSUMER s g c
//	XADD s MAXLEN 1 1-0 "" ""                                    for each pending entry
//	XCLAIM s g c 0 1-0 TIME 1700000000000 RETRYCOUNT 1 FORCE JUSTID
//	XTRIM s MAXLEN 0                                             after a group's last
//	XSETID s 0-0
//	XADD s 2-0 name value                                        for each real entry
//	XSETID s 2-0 ENTRIESADDED 2 MAXDELETEDID 1-0
//	XGROUP SETID s g 2-0 ENTRIESREAD 2
//
// No command sets the times at which a consumer was seen and active. They become that of the replay.
func (w *Rewriter) stream(key scalar.Value, o value.Object) {
	s := w.ks.Values.Stream(o)
	for g := range s.Groups {
		w.group(key, g)
	}
	if s.Len() == 0 && s.GroupCount() == 0 { // nothing else would create the key
		w.standIn(key, stream.ID{Seq: 1})
		w.clearStream(key)
	}
	for e := range s.All {
		w.command("XADD", key, 1+2*e.Len)
		w.id(e.ID)
		for name, v := range e.Fields {
			w.bulk(name)
			w.bulk(v)
		}
	}
	w.command("XSETID", key, 5)
	w.id(s.LastID)
	w.option("ENTRIESADDED", s.Added)
	w.word("MAXDELETEDID")
	w.id(s.MaxDeleted)
	for g := range s.Groups {
		w.xgroup("SETID", key, g, 3)
		w.id(g.LastID)
		w.option("ENTRIESREAD", g.Read)
	}
}

func (w *Rewriter) group(key scalar.Value, g *stream.Group) {
	w.xgroup("CREATE", key, g, 2)
	w.word("0")
	w.word("MKSTREAM")
	for c := range g.Consumers {
		w.xgroup("CREATECONSUMER", key, g, 1)
		w.bulk(scalar.Text(c.Name))
	}
	for p := range g.PendingFrom(stream.ID{}, nil) {
		w.standIn(key, p.ID)
		w.command("XCLAIM", key, 10)
		w.bulk(scalar.Text(g.Name))
		w.bulk(scalar.Text(p.Owner.Name))
		w.word("0")
		w.id(p.ID)
		w.option("TIME", p.Time)
		w.option("RETRYCOUNT", p.Deliveries)
		w.word("FORCE")
		w.word("JUSTID")
	}
	if g.PendingCount() > 0 {
		w.clearStream(key)
	}
}

func (w *Rewriter) standIn(key scalar.Value, id stream.ID) {
	w.command("XADD", key, 5)
	w.option("MAXLEN", 1)
	w.id(id)
	w.word("")
	w.word("")
}

func (w *Rewriter) clearStream(key scalar.Value) {
	w.command("XTRIM", key, 2)
	w.option("MAXLEN", 0)
	w.command("XSETID", key, 1)
	w.id(stream.ID{})
}

// xgroup starts a subcommand that has some more arguments after the group.
func (w *Rewriter) xgroup(subcommand string, key scalar.Value, g *stream.Group, more int) {
	w.header('*', 4+more)
	w.word("XGROUP")
	w.word(subcommand)
	w.bulk(key)
	w.bulk(scalar.Text(g.Name))
}

func (w *Rewriter) option(keyword string, n int64) {
	w.word(keyword)
	w.bulk(scalar.Int(n))
}

// id goes out byte by byte: it may be too long for digits, and a slice of the stack that was
// handed to an io.Writer would be moved to the heap.
func (w *Rewriter) id(id stream.ID) {
	text := id.Append(make([]byte, 0, stream.MaxIDLen))
	w.header('$', len(text))
	for _, c := range text {
		_ = w.out.WriteByte(c)
	}
	_, w.err = w.out.WriteString("\r\n")
}
