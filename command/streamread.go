package command

import (
	"slices"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

func xlen(c *Call) error {
	s, found, err := c.openStream(c.Args[1], keyspace.ToRead)
	switch {
	case found:
		c.Reply.Int(s.Len())
	case err == nil:
		c.Reply.Int(0)
	}
	return err
}

func xrange(c *Call, reverse bool) error {
	start, end := c.Args[2], c.Args[3]
	if reverse {
		start, end = end, start
	}
	low, high, err := parseIDRange(start, end)
	count, counted := 0, false
	for o := Options(c.Args[4:]); o.More() && err == nil; counted = true {
		if !o.Take("count", 1) {
			return ErrSyntax
		}
		count, err = ParseInt(o.Next())
	}
	if err != nil {
		return err
	}
	s, found, err := c.openStream(c.Args[1], keyspace.ToRead)
	switch {
	case err != nil:
	case !found:
		c.Reply.Array(0)
	case counted && count <= 0:
		c.Reply.NullArray()
	default:
		c.replyEntries(s, low, high, reverse, count)
	}
	return err
}

// streamsFrom is the layout of XREAD and XREADGROUP. To search for the keyword, as COMMAND tells
// clients to, is not enough for access control: a group may be named STREAMS.
func streamsFrom(first int) []KeySpec {
	return []KeySpec{{Use: reads, First: first, Last: -1, Step: 1, Keyword: "STREAMS", Half: true, Find: findStreams}}
}

func findStreams(args [][]byte) (first, last int) {
	for i := 1; i < len(args); i++ {
		switch {
		case Is(args[i], "streams"):
			return i + 1, i + (len(args)-i-1)/2
		case Is(args[i], "group"):
			i += 2
		case !Is(args[i], "noack"):
			i++
		}
	}
	return 1, 0
}

// A streamRead is what an XREAD or an XREADGROUP asks for.
type streamRead struct {
	keys, ids       [][]byte
	count           int // for each key; 0 means all
	blocks          bool
	deadline        int64
	group, consumer []byte
	hasGroup, noAck bool
}

func (c *Call) parseStreamRead(r *streamRead, forGroup bool) (err error) {
	for o := Options(c.Args[1:]); err == nil && r.keys == nil; {
		switch {
		case o.Take("streams", 1):
			r.keys, r.ids = o[:len(o)/2], o[len(o)/2:]
		case o.Take("group", 2):
			r.hasGroup, r.group, r.consumer = true, o.Next(), o.Next()
			err = onlyForGroup("GROUP", forGroup)
		case o.Take("count", 1):
			r.count, err = ParseInt(o.Next())
			r.count = max(r.count, 0)
		case o.Take("block", 1):
			r.blocks = true
			r.deadline, err = c.DeadlineInMillis(o.Next())
		case o.Take("noack", 0):
			r.noAck, err = true, onlyForGroup("NOACK", forGroup)
		default:
			err = ErrSyntax
		}
	}
	const unbalanced = "Unbalanced '%s' list of streams: for each stream key an ID or '%c' must be specified."
	switch {
	case err != nil:
		return err
	case len(r.keys) != len(r.ids) && forGroup:
		return Errorf(unbalanced, c.Spec.Name, '>')
	case len(r.keys) != len(r.ids):
		return Errorf(unbalanced, c.Spec.Name, '$')
	case forGroup && !r.hasGroup:
		return Error("ERR Missing GROUP option for XREADGROUP")
	}
	return nil
}

func onlyForGroup(option string, forGroup bool) error {
	if forGroup {
		return nil
	}
	return Errorf("The %s option is only supported by XREADGROUP. You called XREAD instead.", option)
}

// A streamSource is one of the keys that are read.
type streamSource struct {
	stream stream.Stream
	found  bool
	group  *stream.Group
	after  stream.ID
}

// fewStreams is how many of those a command has room for on its stack.
const fewStreams = 4

// replyStreams writes the keys that have something to give, or if there are none, waits. For each
// key, give either calls startStream and writes an array, or writes nothing. A key
// for which it fails is left out, and if the others have no entries, the command fails.
func (c *Call) replyStreams(r *streamRead, give func(i int) (someEntry bool, _ error)) (refusal error) {
	announce, start, given, someEntry := (*resp.Writer).Array, c.Reply.Len(), 0, false
	if c.Reply.RESP3 {
		announce = (*resp.Writer).Map
	}
	c.Reply.Counted(announce, func() int {
		for i := range r.keys {
			mark := c.Reply.Len()
			if some, err := give(i); err != nil {
				c.Reply.TakeBack(mark)
				refusal = err
			} else if c.Reply.Len() > mark || c.Reply.Overflowed() {
				given, someEntry = given+1, someEntry || some
			}
		}
		return given
	})
	if someEntry || given > 0 && refusal == nil {
		return nil
	}
	if c.Reply.TakeBack(start); refusal != nil {
		return refusal
	}
	if r.blocks {
		return c.wait(Wait{Keys: r.keys, Type: value.TypeStream, Deadline: r.deadline, OnRemoval: r.hasGroup})
	}
	c.Reply.NullArray()
	return nil
}

func (c *Call) startStream(name []byte) {
	if !c.Reply.RESP3 {
		c.Reply.Array(2)
	}
	c.Reply.Bulk(name)
}

func xread(c *Call) error {
	var r streamRead
	if err := c.parseStreamRead(&r, false); err != nil {
		return err
	}
	sources := slices.Grow(make([]streamSource, 0, fewStreams), len(r.keys))
	for i := range r.keys {
		source, err := c.openForRead(r.keys[i], r.ids[i])
		if err != nil {
			return err
		}
		sources = append(sources, source)
	}
	err := c.replyStreams(&r, func(i int) (someEntry bool, _ error) {
		if source := &sources[i]; source.found && source.after.Less(source.stream.Last().ID) {
			low, _ := source.after.Next()
			c.startStream(r.keys[i])
			c.replyEntries(source.stream, low, stream.MaxID(), false, r.count)
			someEntry = true
		}
		return someEntry, nil
	})
	if err != nil { // it waits, and when it runs again "$" must still mean what it means now
		c.Wait.Args = slices.Clone(c.Args)
		for i, arg := range r.ids {
			if string(arg) == "$" {
				c.Wait.Args[len(c.Args)-len(r.ids)+i] = sources[i].after.Append(nil)
			}
		}
	}
	return err
}

func (c *Call) openForRead(name, id []byte) (source streamSource, err error) {
	if source.stream, source.found, err = c.openStream(name, keyspace.ToRead); err != nil {
		return source, err
	}
	switch string(id) {
	case "$":
		if source.found {
			source.after = source.stream.LastID
		}
	case "+":
		if source.found && source.stream.Len() > 0 {
			source.after, _ = source.stream.Last().ID.Previous()
		}
	case ">":
		err = Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	default:
		source.after, err = parseID(id)
	}
	return source, err
}

func xreadgroup(c *Call) error {
	var r streamRead
	if err := c.parseStreamRead(&r, true); err != nil {
		return err
	}
	sources := slices.Grow(make([]streamSource, 0, fewStreams), len(r.keys))
	for i := range r.keys {
		source, err := c.openForGroup(r.keys[i], r.group, r.ids[i])
		if err != nil {
			return err
		}
		sources = append(sources, source)
	}
	c.Keyspace.Effects.BeginGroup()
	defer c.Keyspace.Effects.EndGroup()
	// A refused read changes nothing. So the consumer joins the groups, in the order of their keys, only
	// once there is room for a new entry, or at the end.
	joined := 0
	joinUpTo := func(last int) (consumer *stream.Consumer) {
		for ; joined <= last; joined++ {
			consumer = c.join(r.keys[joined], sources[joined].group, r.consumer)
		}
		return consumer
	}
	err := c.replyStreams(&r, func(i int) (someEntry bool, refusal error) {
		m := member{Call: c, key: r.keys[i], stream: sources[i].stream, group: sources[i].group}
		start, isHistory := sources[i].after.Next()
		if !isHistory && !m.group.LastID.Less(m.stream.Last().ID) {
			return false, nil
		}
		c.startStream(m.key)
		c.Reply.Counted((*resp.Writer).Array, func() (n int) {
			if !isHistory {
				n, refusal = m.deliverNew(r.count, r.noAck, func() { m.consumer = joinUpTo(i) })
			} else if m.consumer = m.group.Consumer(r.consumer); m.consumer != nil {
				n, refusal = m.deliverAgain(start, r.count)
			}
			if someEntry = n > 0; someEntry { // the rest is left for the next call
				refusal = nil
			}
			return n
		})
		return someEntry, refusal
	})
	if !isOutOfMemory(err) {
		joinUpTo(len(sources) - 1)
	}
	return err
}

// openForGroup gives the highest ID for ">".
func (c *Call) openForGroup(name, group, id []byte) (source streamSource, err error) {
	if source.stream, source.group, err = c.needGroup(name, group, " in XREADGROUP with GROUP option"); err != nil {
		return source, err
	}
	switch string(id) {
	case ">":
		source.after = stream.MaxID()
	case "$", "+":
		err = Errorf("The %[1]s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "+
			"specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", id)
	default:
		source.after, err = parseID(id)
	}
	return source, err
}

// reserveEntry is reserve for an entry that is about to be delivered or claimed.
func (t *tab) reserveEntry(c *Call, e stream.Entry, justID bool) error {
	const effect = 200 // bytes
	bytes := effect
	if !justID {
		for name, v := range e.Fields {
			bytes += len(name.Text()) + len(v.Text()) + 2*framing
		}
	}
	return t.reserve(c, bytes)
}

// deliverNew writes entries that the group has not had, while there is memory, and returns how many.
// Before the first it calls join, which sets m.consumer.
func (m *member) deliverNew(count int, noAck bool, join func()) (n int, refusal error) {
	const idsPerEffect = 64
	now := m.Keyspace.Now()
	p, ids := stream.Pending{Time: now, Deliveries: 1}, make([]stream.ID, 0, idsPerEffect)
	taken := m.replyTab()
	for e := range m.stream.Unread(m.group, count) {
		if refusal = taken.reserveEntry(m.Call, e, false); refusal != nil {
			break
		}
		if n++; n == 1 {
			join()
		}
		m.replyEntry(e)
		if !noAck {
			p.ID, p.Owner, m.consumer.Active = e.ID, m.consumer, now
			m.group.Assign(p)
			if ids = append(ids, e.ID); len(ids) == idsPerEffect {
				m.claimEffect(p, ids...)
				ids = ids[:0]
			}
		}
	}
	if len(ids) > 0 {
		m.claimEffect(p, ids...)
	}
	if n > 0 {
		m.moveEffect("SETID", m.key, m.group)
		m.DB.Amended()
	}
	return n, refusal
}

// deliverAgain writes the consumer's pending entries, and returns how many. As in Redis that does
// not count as a change. It has effects all the same, or a restart would forget how often an entry
// has been tried.
func (m *member) deliverAgain(start stream.ID, count int) (n int, refusal error) {
	taken := m.replyTab()
	for p := range m.group.PendingFrom(start, m.consumer) {
		e, found := m.stream.Find(p.ID)
		if refusal = taken.reserveEntry(m.Call, e, !found); refusal != nil {
			break
		}
		if found {
			m.replyEntry(e)
			p.Time, p.Deliveries = m.Keyspace.Now(), stream.Increment(p.Deliveries)
			m.group.Assign(p)
			m.claimEffect(p, p.ID)
		} else {
			m.Reply.Array(2)
			m.replyID(p.ID)
			m.Reply.NullArray()
		}
		if n++; n == count {
			break
		}
	}
	return n, refusal
}
