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

// A multiPop is the arguments of LMPOP or ZMPOP.
type multiPop struct {
	keys  [][]byte
	from  end
	count int
}

func parseMultiPop(args [][]byte, front, back string) (p multiPop, err error) {
	keys, err := parseAtLeast(args[1], 1, errNumKeys)
	if err != nil {
		return p, err
	}
	if keys >= len(args)-2 {
		return p, ErrSyntax
	}
	p.keys, p.count = args[2:2+keys], 1
	opts := Options(args[2+keys:])
	if p.from, err = parseEnd(opts.Next(), front, back); err == nil && opts.Take("count", 1) {
		p.count, err = parseAtLeast(opts.Next(), 1, Error("ERR count should be greater than 0"))
	}
	if err == nil && opts.More() {
		err = ErrSyntax
	}
	return p, err
}

// run finds the first of the keys that exists, and starts the reply. pop writes the
// array of what it takes from there.
func (p multiPop) run(c *Call, t value.Type, pop func(name []byte, o value.Object)) error {
	for _, name := range p.keys {
		k, found, err := c.find(name, keyspace.ToWrite, t)
		if err != nil {
			return err
		}
		if found {
			c.Reply.Array(2)
			c.Reply.Bulk(name)
			pop(name, k.Object())
			return nil
		}
	}
	c.Reply.NullArray()
	return nil
}
