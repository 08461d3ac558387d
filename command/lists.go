package command

import (
	"cmp"
	"iter"
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func listCommands() Family {
	return Family{Group: "list", Categories: catList, Specs: []*Spec{
		{Name: "lpush", Arity: -3, Flags: Grows | Fast, Keys: key(inserts), Run: with(push, front),
			Syntax: "key element...", Summary: "Add elements at the head."},
		{Name: "rpush", Arity: -3, Flags: Grows | Fast, Keys: key(inserts), Run: with(push, back),
			Syntax: "key element...", Summary: "Add elements at the tail."},
		{Name: "lpushx", Arity: -3, Flags: Grows | Fast, Keys: key(inserts), Run: with(pushIfPresent, front),
			Syntax: "key element...", Summary: "Add elements at the head of a list that exists."},
		{Name: "rpushx", Arity: -3, Flags: Grows | Fast, Keys: key(inserts), Run: with(pushIfPresent, back),
			Syntax: "key element...", Summary: "Add elements at the tail of a list that exists."},
		{Name: "lpop", Arity: -2, Flags: Write | Fast, Keys: key(takes), Run: with(pop, front),
			Syntax: "key [count]", Summary: "Take elements from the head."},
		{Name: "rpop", Arity: -2, Flags: Write | Fast, Keys: key(takes), Run: with(pop, back),
			Syntax: "key [count]", Summary: "Take elements from the tail."},
		{Name: "lmpop", Arity: -4, Flags: Write, Keys: countedKeys(takes), Run: with(mpop, listPops),
			Syntax: "numkeys key... <LEFT|RIGHT> [COUNT count]", Summary: "Take elements from the first list that has any."},
		{Name: "lmove", Arity: 5, Flags: Grows, Keys: twoKeys(takes, inserts), Run: lmove,
			Syntax: "source destination <LEFT|RIGHT> <LEFT|RIGHT>", Summary: "Move an element from one list to another."},
		{Name: "rpoplpush", Arity: 3, Flags: Grows, Keys: twoKeys(takes, inserts), Run: with2((*Call).moveElement, back, front),
			Syntax: "source destination", Summary: "Move the tail of one list to the head of another."},

		{Name: "llen", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: llen,
			Syntax: "key", Summary: "Count the elements."},
		{Name: "lindex", Arity: 3, Flags: ReadOnly, Keys: key(reads), Run: lindex,
			Syntax: "key index", Summary: "Get an element."},
		{Name: "lrange", Arity: 4, Flags: ReadOnly, Keys: key(reads), Run: lrange,
			Syntax: "key start stop", Summary: "Get a range of elements."},
		{Name: "lpos", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: lpos,
			Syntax: "key element [RANK rank] [COUNT matches] [MAXLEN length]", Summary: "Find where an element is."},

		{Name: "lset", Arity: 4, Flags: Grows, Keys: key(updates), Run: lset,
			Syntax: "key index element", Summary: "Replace an element."},
		{Name: "linsert", Arity: 5, Flags: Grows, Keys: key(inserts), Run: linsert,
			Syntax: "key <BEFORE|AFTER> pivot element", Summary: "Add an element next to another."},
		{Name: "lrem", Arity: 4, Flags: Write, Keys: key(deletes), Run: lrem,
			Syntax: "key count element", Summary: "Remove elements that equal a string."},
		{Name: "ltrim", Arity: 4, Flags: Write, Keys: key(deletes), Run: ltrim,
			Syntax: "key start stop", Summary: "Remove all but a range of elements."},
	}}
}

func (c *Call) list(name []byte, purpose keyspace.Purpose) (quicklist.List, error) {
	o, err := c.open(name, purpose, value.TypeList)
	return c.Values.List(o), err
}

// from yields the elements of a list, which must not be empty, from one end.
func from(l quicklist.List, e end) iter.Seq[scalar.Value] {
	return func(yield func(scalar.Value) bool) {
		if e == front {
			l.Forward(0)(yield)
		} else {
			l.Backward()(yield)
		}
	}
}

func push(c *Call, to end) error {
	o, err := c.create(c.Args[1], value.TypeList)
	if err == nil {
		c.pushArgs(c.Values.List(o), to)
	}
	return err
}

func pushIfPresent(c *Call, to end) error {
	l, err := c.list(c.Args[1], keyspace.ToWrite)
	if l.Len() > 0 {
		c.pushArgs(l, to)
	} else if err == nil {
		c.Reply.Int(0)
	}
	return err
}

func (c *Call) pushArgs(l quicklist.List, to end) {
	l.Push(c.Args[2:], to == front)
	c.DB.Changed(c.Args[1], to.choose("lpush", "rpush"))
	c.Reply.Int(l.Len())
}

func pop(c *Call, e end) error {
	if len(c.Args) > 3 {
		return c.Spec.ArityError()
	}
	count, counted, err := parsePopCount(c.Args)
	if err != nil {
		return err
	}
	l, err := c.list(c.Args[1], keyspace.ToWrite)
	switch count = min(count, l.Len()); {
	case err != nil:
		return err
	case l.Len() == 0 && counted:
		c.Reply.NullArray()
	case l.Len() == 0:
		c.Reply.Null()
	case counted:
		c.Reply.Array(count)
	}
	return c.popElements(c.Args[1], l, e, count)
}

// popElements writes count elements to the reply, and removes them.
func (c *Call) popElements(name []byte, l quicklist.List, e end, count int) error {
	if count == 0 {
		return nil
	}
	taken, n := c.replyTab(), 0
	for element := range from(l, e) {
		if err := taken.replyMember(c, element); err != nil {
			return err
		}
		if n++; n == count {
			break
		}
	}
	l.DeleteRange(e.offset(count, l.Len()), count)
	c.shrunk(name, e.choose("lpop", "rpop"), l.Len())
	return nil
}

func listPops() popKind {
	return popKind{value.TypeList, "left", "right", func(c *Call, name []byte, o value.Object, from end, count int) error {
		l := c.Values.List(o)
		count = min(count, l.Len())
		c.Reply.Array(count)
		err := c.popElements(name, l, from, count)
		if err == nil {
			c.Effect(string(from.choose("LPOP", "RPOP")), name, scalar.Int(int64(count)))
		}
		return err
	}}
}

func parseListEnds(from, to []byte) (takeFrom, addTo end, err error) {
	if takeFrom, err = parseEnd(from, "left", "right"); err == nil {
		addTo, err = parseEnd(to, "left", "right")
	}
	return takeFrom, addTo, err
}

func lmove(c *Call) error {
	takeFrom, addTo, err := parseListEnds(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return c.moveElement(takeFrom, addTo)
}

func (c *Call) moveElement(takeFrom, addTo end) error {
	source, err := c.list(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	return c.moveFrom(source, takeFrom, addTo)
}

func (c *Call) moveFrom(source quicklist.List, takeFrom, addTo end) error {
	if source.Len() == 0 {
		c.Reply.Null()
		return nil
	}
	index := takeFrom.offset(1, source.Len())
	moved, taken := source.Get(index), c.replyTab()
	if err := taken.reserve(c, len(moved.Text())); err != nil {
		return err
	}
	element := append(c.scratch[:0], moved.Bytes(new(scalar.Digits))...)
	o, err := c.create(c.Args[2], value.TypeList)
	if err != nil {
		return err
	}
	destination := c.Values.List(o)
	source.DeleteRange(index, 1)
	destination.Insert(addTo.offset(0, destination.Len()), scalar.Text(element))
	c.DB.Changed(c.Args[2], addTo.choose("lpush", "rpush"))
	c.shrunk(c.Args[1], takeFrom.choose("lpop", "rpop"), source.Len())
	c.Reply.Bulk(element)
	return nil
}

func llen(c *Call) error {
	l, err := c.list(c.Args[1], keyspace.ToRead)
	if err == nil {
		c.Reply.Int(l.Len())
	}
	return err
}

// parseIndex reads an index that counts from the tail if it is negative.
func parseIndex(arg []byte, l quicklist.List) (index int, exists bool, err error) {
	index, err = ParseInt(arg)
	if index < 0 {
		index += l.Len()
	}
	return index, 0 <= index && index < l.Len(), err
}

func lindex(c *Call) error {
	l, err := c.list(c.Args[1], keyspace.ToRead)
	if err != nil {
		return err
	}
	switch index, exists, err := parseIndex(c.Args[2], l); {
	case err != nil && l.Len() > 0:
		return err
	case exists:
		c.Reply.Value(l.Get(index))
	default:
		c.Reply.Null()
	}
	return nil
}

func lset(c *Call) error {
	l, err := c.list(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	index, exists, err := parseIndex(c.Args[2], l)
	switch {
	case l.Len() == 0:
		return errNoSuchKey
	case err != nil:
		return err
	case !exists:
		return Error("ERR index out of range")
	}
	l.Set(index, scalar.Text(c.Args[3]))
	c.DB.Changed(c.Args[1], "lset")
	c.Reply.OK()
	return nil
}

// listRange reads the arguments of LRANGE and LTRIM.
func (c *Call) listRange(purpose keyspace.Purpose) (l quicklist.List, start, end int, err error) {
	first, last, err := parseTwoInts(c.Args[2], c.Args[3])
	if err != nil {
		return l, 0, 0, err
	}
	l, err = c.list(c.Args[1], purpose)
	start, end = span(first, last, l.Len())
	return l, start, end, err
}

func lrange(c *Call) error {
	l, start, end, err := c.listRange(keyspace.ToRead)
	if err != nil {
		return err
	}
	c.Reply.Array(end - start)
	if start >= end {
		return nil
	}
	for element := range l.Forward(start) {
		c.Reply.Value(element)
		if start++; start == end {
			break
		}
	}
	return nil
}

func ltrim(c *Call) error {
	l, start, end, err := c.listRange(keyspace.ToWrite)
	if err != nil {
		return err
	}
	if l.Len() > 0 {
		l.DeleteRange(end, l.Len()-end)
		l.DeleteRange(0, start)
		c.shrunk(c.Args[1], "ltrim", l.Len())
	}
	c.Reply.OK()
	return nil
}

// A search is the options of LPOS.
type search struct {
	from    end
	skip    int // matches to pass over
	count   int // matches wanted; 0 for all
	counted bool
	maxLen  int // elements to look at; 0 for all
}

func parseSearch(opts Options) (s search, err error) {
	rank := 1
	for s.count = 1; opts.More() && err == nil; {
		switch {
		case opts.Take("rank", 1):
			if rank, err = parseSignedCount(opts.Next()); rank == 0 && err == nil {
				err = Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... " +
					"or use negative to start from the end of the list")
			}
		case opts.Take("count", 1):
			s.count, err = parseAtLeast(opts.Next(), 0, Error("ERR COUNT can't be negative"))
			s.counted = true
		case opts.Take("maxlen", 1):
			s.maxLen, err = parseAtLeast(opts.Next(), 0, Error("ERR MAXLEN can't be negative"))
		default:
			err = ErrSyntax
		}
	}
	if rank < 0 {
		s.from, rank = back, -rank
	}
	s.skip = rank - 1
	return s, err
}

// run shows found the index of each match, and returns how many there were.
func (s search) run(l quicklist.List, element []byte, found func(index int)) (matches int) {
	for distance := range l.Matches(scalar.Text(element), cmp.Or(s.maxLen, math.MaxInt), s.from == back) {
		if s.skip > 0 {
			s.skip--
			continue
		}
		found(s.from.count(distance, l.Len()))
		if matches++; matches == s.count {
			break
		}
	}
	return matches
}

func lpos(c *Call) error {
	s, err := parseSearch(c.Args[3:])
	if err != nil {
		return err
	}
	l, err := c.list(c.Args[1], keyspace.ToRead)
	if err != nil {
		return err
	}
	run := func() int { return s.run(l, c.Args[2], c.Reply.Int) }
	if s.counted {
		c.Reply.Counted((*resp.Writer).Array, run)
	} else if run() == 0 {
		c.Reply.Null()
	}
	return nil
}

func linsert(c *Call) error {
	side, err := parseEnd(c.Args[2], "before", "after")
	if err != nil {
		return err
	}
	l, err := c.list(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	var pivot int
	if found := (search{count: 1}).run(l, c.Args[3], func(index int) { pivot = index }); found > 0 {
		l.Insert(pivot+side.offset(0, 1), scalar.Text(c.Args[4]))
		c.DB.Changed(c.Args[1], "linsert")
	} else if l.Len() > 0 {
		c.Reply.Int(-1)
		return nil
	}
	c.Reply.Int(l.Len())
	return nil
}

func lrem(c *Call) error {
	count, err := parseSignedCount(c.Args[2])
	if err != nil {
		return err
	}
	l, err := c.list(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	removed := l.Remove(scalar.Text(c.Args[3]), cmp.Or(max(count, -count), math.MaxInt), count < 0)
	if removed > 0 {
		c.shrunk(c.Args[1], "lrem", l.Len())
	}
	c.Reply.Int(removed)
	return nil
}
