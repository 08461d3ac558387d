package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// Lists and sorted sets have two ends, and a twin of many commands for each.

// An end is one end of a list, or of a sorted set.
type end int

const (
	front end = iota // LEFT, or MIN
	back             // RIGHT, or MAX
)

func parseEnd(arg []byte, frontWord, backWord string) (end, error) {
	switch {
	case Is(arg, frontWord):
		return front, nil
	case Is(arg, backWord):
		return back, nil
	}
	return 0, ErrSyntax
}

// offset is the index of the first of n elements at an end of a collection.
func (e end) offset(n, length int) int {
	if e == front {
		return 0
	}
	return length - n
}

func (e end) choose(atFront, atBack keyspace.Event) keyspace.Event {
	if e == front {
		return atFront
	}
	return atBack
}

// count turns an index from the front into one from this end.
func (e end) count(index, length int) int {
	if e == front {
		return index
	}
	return length - 1 - index
}

// parsePopCount reads the count that may follow the key of a command that pops.
func parsePopCount(args [][]byte) (count int, given bool, err error) {
	if len(args) < 3 {
		return 1, false, nil
	}
	count, err = parseAtLeast(args[2], 0, errNotPositive)
	return count, true, err
}

// A popKind is how LMPOP and ZMPOP differ.
type popKind struct {
	holds               value.Type
	frontWord, backWord string
	pop                 func(c *Call, name []byte, o value.Object, from end, count int) error // writes an array
}

// A multiPop is the arguments of LMPOP or ZMPOP.
type multiPop struct {
	popKind
	keys  [][]byte
	from  end
	count int
}

// parseMultiPop takes the arguments from the number of keys on.
func parseMultiPop(args [][]byte, kind popKind) (p multiPop, err error) {
	keys, err := parseAtLeast(args[0], 1, errNumKeys)
	if err != nil {
		return p, err
	}
	if keys >= len(args)-1 {
		return p, ErrSyntax
	}
	p.popKind, p.keys, p.count = kind, args[1:1+keys], 1
	opts := Options(args[1+keys:])
	if p.from, err = parseEnd(opts.Next(), kind.frontWord, kind.backWord); err == nil && opts.Take("count", 1) {
		p.count, err = parseAtLeast(opts.Next(), 1, Error("ERR count should be greater than 0"))
	}
	if err == nil && opts.More() {
		err = ErrSyntax
	}
	return p, err
}

func (p multiPop) run(c *Call, name []byte, o value.Object) error {
	c.Reply.Array(2)
	c.Reply.Bulk(name)
	return p.pop(c, name, o, p.from, p.count)
}

func mpop(c *Call, kind func() popKind) error {
	p, err := parseMultiPop(c.Args[1:], kind())
	if err != nil {
		return err
	}
	name, o, err := c.first(p.keys, p.holds)
	if o != nil {
		return p.run(c, name, o)
	}
	if err == nil {
		c.Reply.NullArray()
	}
	return err
}

// first returns the first of the keys that exists, or no object.
func (c *Call) first(keys [][]byte, t value.Type) (name []byte, o value.Object, err error) {
	for _, name := range keys {
		if k, found, err := c.find(name, keyspace.ToWrite, t); err != nil {
			return nil, nil, err
		} else if found {
			return name, k.Object(), nil
		}
	}
	return nil, nil, nil
}
