package command

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

// The commands on streams are in five more files: streamwrite.go, streamread.go, streamgroups.go,
// streamclaim.go and streaminfo.go. This one has what they share.
//
// Two rules differ from those of the other collections. A stream that is empty stays, since it
// still has its last ID and its groups. And a change to its groups is an amendment (DB.Amended),
// which WATCH does not see.

func streamCommands() Family {
	const trimSyntax = "<MAXLEN|MINID> [=|~] threshold [LIMIT count]"
	return Family{Group: "stream", Categories: catStream, Specs: []*Spec{
		{Name: "xadd", Arity: -5, Flags: Grows | Fast, Keys: key(updates), Run: xadd,
			Syntax: "key [NOMKSTREAM] [" + trimSyntax + "] <*|id> <field value>...", Summary: "Add an entry at the end."},
		{Name: "xtrim", Arity: -4, Flags: Write, Keys: key(deletes), Run: xtrim,
			Syntax: "key " + trimSyntax, Summary: "Remove the oldest entries."},
		{Name: "xdel", Arity: -3, Flags: Write | Fast, Keys: key(deletes), Run: xdel,
			Syntax: "key id...", Summary: "Remove entries."},
		{Name: "xsetid", Arity: -3, Flags: Grows | Fast, Keys: key(updates), Run: xsetid,
			Syntax: "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]", Summary: "Set the last ID, and the counters."},

		{Name: "xlen", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: xlen,
			Syntax: "key", Summary: "Count the entries."},
		{Name: "xrange", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: with(xrange, false),
			Syntax: "key start end [COUNT count]", Summary: "Get a range of entries."},
		{Name: "xrevrange", Arity: -4, Flags: ReadOnly, Keys: key(reads), Run: with(xrange, true),
			Syntax: "key end start [COUNT count]", Summary: "Get a range of entries, the newest first."},
		{Name: "xread", Arity: -4, Flags: ReadOnly | Blocking, Keys: streamsFrom(1), Run: xread,
			Syntax: "[COUNT count] [BLOCK milliseconds] STREAMS key... id...", Summary: "Get the entries after an ID, or wait for some."},
		{Name: "xreadgroup", Arity: -7, Flags: Write | Blocking, Keys: streamsFrom(4), Run: xreadgroup,
			Syntax:  "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key... id...",
			Summary: "Get entries that a group has not had, or wait for some; or a consumer's pending ones."},

		{Name: "xack", Arity: -4, Flags: Write | Fast, Keys: key(updates), Run: xack,
			Syntax: "key group id...", Summary: "Take entries off a group's pending list."},
		{Name: "xpending", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: xpending,
			Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Summary: "Sum up a group's pending list, or get a range of it."},
		{Name: "xclaim", Arity: -6, Flags: Write | Fast, Keys: key(updates), Run: xclaim,
			Syntax:  "key group consumer min-idle-time id... [IDLE ms] [TIME unix-time-ms] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]",
			Summary: "Give pending entries to another consumer."},
		{Name: "xautoclaim", Arity: -6, Flags: Write | Fast, Keys: key(deletes), Run: xautoclaim,
			Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]", Summary: "Find pending entries that are idle, and claim them."},

		xgroupCommand(), xinfoCommand(),
	}}
}

// openStream returns a key's stream, if it is found.
func (c *Call) openStream(name []byte, purpose keyspace.Purpose) (s stream.Stream, found bool, err error) {
	k, found, err := c.find(name, purpose, value.TypeStream)
	if found {
		s = c.Values.Stream(k.Object())
	}
	return s, found, err
}

// needStream is openStream for a command to which a missing key is an error.
func (c *Call) needStream(name []byte, purpose keyspace.Purpose, missing Error) (stream.Stream, error) {
	s, found, err := c.openStream(name, purpose)
	if !found && err == nil {
		err = missing
	}
	return s, err
}

func (c *Call) createStream(name []byte) stream.Stream {
	return c.Values.Stream(c.DB.Set(name, c.Values.NewStream(), keyspace.NoDeadline).Object())
}

// amended is DB.Changed for a change that leaves the entries as they are.
func (c *Call) amended(name []byte, event keyspace.Event) {
	c.DB.Amended()
	c.DB.Notify(name, event)
}

const errBadID Error = "ERR Invalid stream ID specified as stream command argument"

// parseID reads "ms-seq", or "ms" for the first ID of that millisecond.
func parseID(arg []byte) (stream.ID, error) { return parsePartialID(arg, 0) }

// ParseStreamID reads an ID, whose second number may be left out.
func ParseStreamID(arg []byte) (stream.ID, error) { return parseID(arg) }

func parsePartialID(arg []byte, seqIfNone uint64) (stream.ID, error) {
	const maxLen = 127
	if len(arg) > maxLen {
		return stream.ID{}, errBadID
	}
	msText, seqText, hasSeq := bytes.Cut(Quote(arg), []byte("-"))
	ms, ok := parseUnsigned(msText)
	seq := seqIfNone
	if ok && hasSeq {
		seq, ok = parseUnsigned(seqText)
	}
	if !ok {
		return stream.ID{}, errBadID
	}
	return stream.ID{Ms: ms, Seq: seq}, nil
}

// parseIDs appends the IDs that the arguments spell, as far as the first that is none.
func parseIDs(ids []stream.ID, args [][]byte) ([]stream.ID, error) {
	for _, arg := range args {
		id, err := parseID(arg)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// fewIDs is how many a command has room for on its stack.
const fewIDs = 16

// parseBoundID is parsePartialID with "-" and "+" for the lowest and the highest.
func parseBoundID(arg []byte, seqIfNone uint64) (stream.ID, error) {
	switch string(arg) {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID(), nil
	}
	return parsePartialID(arg, seqIfNone)
}

// parseStartID reads the low end of a range, which a "(" in front leaves out.
func parseStartID(arg []byte) (stream.ID, error) {
	rest, exclusive := bytes.CutPrefix(arg, []byte("("))
	if !exclusive {
		return parseBoundID(arg, 0)
	}
	id, err := parseID(rest)
	if id, ok := id.Next(); ok || err != nil {
		return id, err
	}
	return id, Error("ERR invalid start ID for the interval")
}

func parseEndID(arg []byte) (stream.ID, error) {
	rest, exclusive := bytes.CutPrefix(arg, []byte("("))
	if !exclusive {
		return parseBoundID(arg, math.MaxUint64)
	}
	id, err := parsePartialID(rest, math.MaxUint64)
	if id, ok := id.Previous(); ok || err != nil {
		return id, err
	}
	return id, Error("ERR invalid end ID for the interval")
}

func parseIDRange(start, end []byte) (low, high stream.ID, err error) {
	if low, err = parseStartID(start); err == nil {
		high, err = parseEndID(end)
	}
	return low, high, err
}

// idText spells an ID, in the Call's scratch.
func (c *Call) idText(id stream.ID) scalar.Value { return scalar.Text(id.Append(c.scratch[:0])) }

func (c *Call) replyID(id stream.ID) { c.Reply.Bulk(id.Append(c.scratch[:0])) }

func (c *Call) replyEntry(e stream.Entry) {
	c.Reply.Array(2)
	c.replyID(e.ID)
	c.Reply.Array(2 * e.Len)
	for name, v := range e.Fields {
		c.Reply.Value(name)
		c.Reply.Value(v)
	}
}

// replyEntries writes a range of entries, or the first so many. A count of 0 means all.
func (c *Call) replyEntries(s stream.Stream, low, high stream.ID, reverse bool, count int) {
	c.Reply.Counted((*resp.Writer).Array, func() int { return c.writeEntries(s, low, high, reverse, count) })
}

func (c *Call) writeEntries(s stream.Stream, low, high stream.ID, reverse bool, count int) (n int) {
	for e := range s.Range(low, high, reverse) {
		c.replyEntry(e)
		if n++; n == count || c.Reply.Overflowed() {
			break
		}
	}
	return n
}

// SubcommandSyntaxError is what a subcommand says in place of ErrSyntax, or of too many arguments.
func (c *Call) SubcommandSyntaxError() error {
	return Errorf("unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], bytes.ToUpper(c.Args[0]))
}
