package command

import (
	"fmt"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
)

func xgroupCommand() *Spec {
	keyAfter := func(use KeyUse) []KeySpec { return []KeySpec{keyAt(2, use)} }
	return &Spec{Name: "xgroup", Arity: -2, Summary: "Manage a stream's groups.", Subcommands: []*Spec{
		{Name: "create", Arity: -5, Flags: Grows, Keys: keyAfter(inserts), Run: xgroupCreate,
			Syntax: "key group <id|$> [MKSTREAM] [ENTRIESREAD entries-read]", Summary: "Create a group, which is to read what follows an ID."},
		{Name: "setid", Arity: -5, Flags: Write, Keys: keyAfter(updates), Run: xgroupSetID,
			Syntax: "key group <id|$> [ENTRIESREAD entries-read]", Summary: "Move a group to an ID."},
		{Name: "destroy", Arity: 4, Flags: Write, Keys: keyAfter(deletes), Run: xgroupDestroy,
			Syntax: "key group", Summary: "Remove a group."},
		{Name: "createconsumer", Arity: 5, Flags: Grows, Keys: keyAfter(inserts), Run: xgroupCreateConsumer,
			Syntax: "key group consumer", Summary: "Add a consumer to a group."},
		{Name: "delconsumer", Arity: 5, Flags: Write, Keys: keyAfter(deletes), Run: xgroupDelConsumer,
			Syntax: "key group consumer", Summary: "Remove a consumer, and take its entries off the pending list."},
	}}
}

const errGroupNeedsKey Error = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// findGroup returns a nil group if that or the key is missing.
func (c *Call) findGroup(key, name []byte) (stream.Stream, *stream.Group, error) {
	s, found, err := c.openStream(key, keyspace.ToRead)
	if !found {
		return s, nil, err
	}
	return s, s.Group(name), nil
}

// needGroup is findGroup for a command to which that is an error.
func (c *Call) needGroup(key, name []byte, errorSuffix string) (stream.Stream, *stream.Group, error) {
	s, g, err := c.findGroup(key, name)
	if g == nil && err == nil {
		err = Error(fmt.Sprintf("NOGROUP No such key '%s' or consumer group '%s'%s", Quote(key), Quote(name), errorSuffix))
	}
	return s, g, err
}

// subcommandGroup is needGroup for XGROUP and XINFO, which tell a missing key from a missing group.
func (c *Call) subcommandGroup(purpose keyspace.Purpose, missingKey Error) (s stream.Stream, g *stream.Group, err error) {
	key, name := c.Args[2], c.Args[3]
	if s, err = c.needStream(key, purpose, missingKey); err != nil {
		return s, nil, err
	}
	if g = s.Group(name); g == nil {
		err = Error(fmt.Sprintf("NOGROUP No such consumer group '%s' for key name '%s'", Quote(name), Quote(key)))
	}
	return s, g, err
}

// xgroupEffect starts to record an XGROUP. The caller adds the arguments that follow the group.
func (c *Call) xgroupEffect(subcommand string, key []byte, g *stream.Group, args int) keyspace.Effect {
	c.gaveEffect = true
	effect := c.DB.Effect("XGROUP", 3+args)
	effect.Add(Word(subcommand), scalar.Text(key), scalar.Text(g.Name))
	return effect
}

// moveEffect records where a group is. An unknown count is what SETID and CREATE assume.
func (c *Call) moveEffect(subcommand string, key []byte, g *stream.Group, options ...scalar.Value) {
	if !c.Keyspace.Effects.Wanted {
		return
	}
	count := []scalar.Value{Word("ENTRIESREAD"), scalar.Int(g.Read)}
	if g.Read == stream.Unknown {
		count = nil
	}
	effect := c.xgroupEffect(subcommand, key, g, 1+len(options)+len(count))
	effect.Add(c.idText(g.LastID))
	effect.Add(options...)
	effect.Add(count...)
}

func (c *Call) parseGroupOptions(creating bool) (read int64, makeStream bool, err error) {
	read = stream.Unknown
	for o := Options(c.Args[5:]); o.More() && err == nil; {
		switch {
		case creating && o.Take("mkstream", 0):
			makeStream = true
		case o.Take("entriesread", 1):
			var n int
			if n, err = ParseInt(o.Next()); n < stream.Unknown {
				err = Error("ERR value for ENTRIESREAD must be positive or -1")
			}
			read = int64(n)
		default:
			err = c.SubcommandSyntaxError()
		}
	}
	return read, makeStream, err
}

func xgroupCreate(c *Call) error {
	const maxArgs = 8
	read, makeStream, err := c.parseGroupOptions(true)
	if err != nil {
		return err
	}
	key, name, lastID := c.Args[2], c.Args[3], stream.ID{}
	s, found, err := c.openStream(key, keyspace.ToWrite)
	switch {
	case err != nil:
	case !found && !makeStream:
		err = errGroupNeedsKey
	case len(c.Args) > maxArgs:
		err = c.SubcommandSyntaxError()
	case string(c.Args[4]) != "$":
		lastID, err = parseID(c.Args[4])
	case found:
		lastID = s.LastID
	}
	switch {
	case err != nil:
		return err
	case !found:
		g := c.createStream(key).AddGroup(name, lastID, read)
		c.DB.Changed(key, "xgroup-create")
		c.moveEffect("CREATE", key, g, Word("MKSTREAM"))
	case s.Group(name) != nil:
		return Error("BUSYGROUP Consumer Group name already exists")
	default:
		g := s.AddGroup(name, lastID, read)
		c.amended(key, "xgroup-create")
		c.moveEffect("CREATE", key, g)
	}
	c.Reply.OK()
	return nil
}

func xgroupSetID(c *Call) error {
	const maxArgs = 7
	read, _, err := c.parseGroupOptions(false)
	if err != nil {
		return err
	}
	var lastID stream.ID
	s, g, err := c.subcommandGroup(keyspace.ToWrite, errGroupNeedsKey)
	switch {
	case err != nil:
	case len(c.Args) > maxArgs:
		err = c.SubcommandSyntaxError()
	case string(c.Args[4]) == "$":
		lastID = s.LastID
	default:
		lastID, err = parseBoundID(c.Args[4], 0)
	}
	if err != nil {
		return err
	}
	g.LastID, g.Read = lastID, read
	c.amended(c.Args[2], "xgroup-setid")
	c.moveEffect("SETID", c.Args[2], g)
	c.Reply.OK()
	return nil
}

func xgroupDestroy(c *Call) error {
	key := c.Args[2]
	s, err := c.needStream(key, keyspace.ToWrite, errGroupNeedsKey)
	if err != nil {
		return err
	}
	g := s.Group(c.Args[3])
	if g != nil {
		s.RemoveGroup(g)
		c.DB.Changed(key, "xgroup-destroy") // not amended: those who wait in the group must hear of it
		c.xgroupEffect("DESTROY", key, g, 0)
	}
	c.Reply.Bool(g != nil)
	return nil
}

func xgroupCreateConsumer(c *Call) error {
	_, g, err := c.subcommandGroup(keyspace.ToWrite, errGroupNeedsKey)
	if err != nil {
		return err
	}
	isNew := g.Consumer(c.Args[4]) == nil
	if isNew {
		c.addConsumer(c.Args[2], g, c.Args[4])
	}
	c.Reply.Bool(isNew)
	return nil
}

func (c *Call) addConsumer(key []byte, g *stream.Group, name []byte) *stream.Consumer {
	consumer := g.AddConsumer(name, c.Keyspace.Now())
	c.amended(key, "xgroup-createconsumer")
	c.xgroupEffect("CREATECONSUMER", key, g, 1).Add(scalar.Text(name))
	return consumer
}

func xgroupDelConsumer(c *Call) error {
	_, g, err := c.subcommandGroup(keyspace.ToWrite, errGroupNeedsKey)
	if err != nil {
		return err
	}
	pending := 0
	if consumer := g.Consumer(c.Args[4]); consumer != nil {
		pending = consumer.PendingCount()
		g.RemoveConsumer(consumer)
		c.amended(c.Args[2], "xgroup-delconsumer")
		c.xgroupEffect("DELCONSUMER", c.Args[2], g, 1).Add(scalar.Text(consumer.Name))
	}
	c.Reply.Int(pending)
	return nil
}

// A member is a consumer for which a command reads or claims entries.
//
// What such a command does depends on the clock, so its effects spell out the outcome. For a new
// consumer c, XREADGROUP GROUP g c COUNT 2 STREAMS s > may leave
//
//	MULTI
//	XGROUP CREATECONSUMER s g c
//	XCLAIM s g c 0 1-0 2-0 TIME 1700000000000 RETRYCOUNT 1 FORCE JUSTID
//	XGROUP SETID s g 2-0 ENTRIESREAD 2
//	EXEC
type member struct {
	*Call
	key      []byte
	stream   stream.Stream
	group    *stream.Group
	consumer *stream.Consumer
}

// join adds the consumer if it is new, and notes that it has been seen.
func (c *Call) join(key []byte, g *stream.Group, name []byte) *stream.Consumer {
	consumer := g.Consumer(name)
	if consumer == nil {
		consumer = c.addConsumer(key, g, name)
	}
	consumer.Seen = c.Keyspace.Now()
	return consumer
}

// claimEffect records that some entries are pending, each with the time and the count of p.
func (m *member) claimEffect(p stream.Pending, ids ...stream.ID) {
	if !m.Keyspace.Effects.Wanted {
		return
	}
	effect := m.longEffect("XCLAIM", m.key, 9+len(ids))
	effect.Add(scalar.Text(m.group.Name), scalar.Text(m.consumer.Name), scalar.Int(0))
	for _, id := range ids {
		effect.Add(m.idText(id))
	}
	effect.Add(Word("TIME"), scalar.Int(p.Time), Word("RETRYCOUNT"), scalar.Int(p.Deliveries), Word("FORCE"), Word("JUSTID"))
}
