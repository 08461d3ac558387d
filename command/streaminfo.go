package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/stream"
)

func xinfoCommand() *Spec {
	keys := []KeySpec{keyAt(2, reads)}
	return &Spec{Name: "xinfo", Arity: -2, Summary: "Describe a stream.", Subcommands: []*Spec{
		{Name: "stream", Arity: -3, Flags: ReadOnly, Keys: keys, Run: xinfoStream,
			Syntax: "key [FULL [COUNT count]]", Summary: "Describe a stream, or with FULL, its entries and groups too."},
		{Name: "groups", Arity: 3, Flags: ReadOnly, Keys: keys, Run: xinfoGroups,
			Syntax: "key", Summary: "Describe a stream's groups."},
		{Name: "consumers", Arity: 4, Flags: ReadOnly, Keys: keys, Run: xinfoConsumers,
			Syntax: "key group", Summary: "Describe a group's consumers."},
	}}
}

// A description writes the items of a map.
type description struct{ *Call }

func (c *Call) describe(items int) description {
	c.Reply.Map(items)
	return description{c}
}

func (d description) number(name string, n int64) {
	d.Reply.BulkString(name)
	d.Reply.Int64(n)
}

func (d description) count(name string, n int) { d.number(name, int64(n)) }

func (d description) numberIf(known bool, name string, n int64) {
	d.Reply.BulkString(name)
	if known {
		d.Reply.Int64(n)
	} else {
		d.Reply.Null()
	}
}

func (d description) name(text []byte) {
	d.Reply.BulkString("name")
	d.Reply.Bulk(text)
}

func (d description) id(name string, id stream.ID) {
	d.Reply.BulkString(name)
	d.replyID(id)
}

func (d description) array(name string, n int) {
	d.Reply.BulkString(name)
	d.Reply.Array(n)
}

func (d description) entry(name string, e stream.Entry) {
	d.Reply.BulkString(name)
	if e.ID.IsZero() {
		d.Reply.Null()
	} else {
		d.replyEntry(e)
	}
}

func (d description) counters(s stream.Stream) {
	d.count("length", s.Len())
	d.count("radix-tree-keys", s.BlockCount())
	d.count("radix-tree-nodes", s.BlockCount()+1) // there is no such tree: a root, and a leaf for each key
	d.id("last-generated-id", s.LastID)
	d.id("max-deleted-entry-id", s.MaxDeleted)
	d.number("entries-added", s.Added)
	d.id("recorded-first-entry-id", s.First().ID)
}

func (d description) progress(s stream.Stream, g *stream.Group) {
	lag, known := s.Lag(g)
	d.id("last-delivered-id", g.LastID)
	d.numberIf(g.Read != stream.Unknown, "entries-read", g.Read)
	d.numberIf(known, "lag", lag)
}

// pending writes the start of a group's list, or of its owner's part, which has a length.
func (d description) pending(g *stream.Group, owner *stream.Consumer, length, count int) {
	d.count("pel-count", length)
	if count > 0 {
		length = min(length, count)
	}
	d.array("pending", length)
	for p := range g.PendingFrom(stream.ID{}, owner) {
		if length--; length < 0 {
			break
		}
		if owner != nil {
			d.Reply.Array(3)
			d.replyID(p.ID)
		} else {
			d.Reply.Array(4)
			d.replyID(p.ID)
			d.Reply.Bulk(p.Owner.Name)
		}
		d.Reply.Int64(p.Time)
		d.Reply.Int64(p.Deliveries)
	}
}

func xinfoStream(c *Call) error {
	const usualCount = 10
	s, err := c.needStream(c.Args[2], keyspace.ToRead, errNoSuchKey)
	o, count := Options(c.Args[3:]), usualCount
	switch {
	case err != nil:
		return err
	case !o.More():
		d := c.describe(10)
		d.counters(s)
		d.count("groups", s.GroupCount())
		d.entry("first-entry", s.First())
		d.entry("last-entry", s.Last())
		return nil
	case !o.Take("full", 0) || o.More() && (len(o) != 2 || !o.Take("count", 1)):
		return c.SubcommandSyntaxError()
	case o.More():
		if count, err = ParseInt(o.Next()); err != nil {
			return err
		}
	}
	if count < 0 {
		count = usualCount
	}
	d := c.describe(9)
	d.counters(s)
	c.Reply.BulkString("entries")
	c.replyEntries(s, stream.ID{}, stream.MaxID(), false, count)
	d.array("groups", s.GroupCount())
	for g := range s.Groups {
		c.describeGroupInFull(s, g, count)
	}
	return nil
}

func (c *Call) describeGroupInFull(s stream.Stream, g *stream.Group, count int) {
	d := c.describe(7)
	d.name(g.Name)
	d.progress(s, g)
	d.pending(g, nil, g.PendingCount(), count)
	d.array("consumers", g.ConsumerCount())
	for consumer := range g.Consumers {
		d := c.describe(5)
		d.name(consumer.Name)
		d.number("seen-time", consumer.Seen)
		d.number("active-time", consumer.Active)
		d.pending(g, consumer, consumer.PendingCount(), count)
	}
}

func xinfoGroups(c *Call) error {
	s, err := c.needStream(c.Args[2], keyspace.ToRead, errNoSuchKey)
	if err != nil {
		return err
	}
	c.Reply.Array(s.GroupCount())
	for g := range s.Groups {
		d := c.describe(6)
		d.name(g.Name)
		d.count("consumers", g.ConsumerCount())
		d.count("pending", g.PendingCount())
		d.progress(s, g)
	}
	return nil
}

func xinfoConsumers(c *Call) error {
	_, g, err := c.subcommandGroup(keyspace.ToRead, errNoSuchKey)
	if err != nil {
		return err
	}
	c.Reply.Array(g.ConsumerCount())
	for consumer := range g.Consumers {
		d, now := c.describe(4), c.Keyspace.Now()
		d.name(consumer.Name)
		d.count("pending", consumer.PendingCount())
		d.number("idle", max(now-consumer.Seen, 0))
		if consumer.Active == stream.Never {
			d.number("inactive", stream.Never)
		} else {
			d.number("inactive", now-consumer.Active)
		}
	}
	return nil
}
