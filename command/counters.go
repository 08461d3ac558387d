package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// counterCommands are the string commands that treat a string as a number.
func counterCommands() Family {
	return Family{Group: "string", Categories: catString, Specs: []*Spec{
		{Name: "incr", Arity: 2, Flags: Grows | Fast, Keys: key(modifies), Run: with((*Call).addToString, 1),
			Syntax: "key", Summary: "Add one to an integer."},
		{Name: "decr", Arity: 2, Flags: Grows | Fast, Keys: key(modifies), Run: with((*Call).addToString, -1),
			Syntax: "key", Summary: "Take one from an integer."},
		{Name: "incrby", Arity: 3, Flags: Grows | Fast, Keys: key(modifies), Run: incrby,
			Syntax: "key increment", Summary: "Add to an integer."},
		{Name: "decrby", Arity: 3, Flags: Grows | Fast, Keys: key(modifies), Run: decrby,
			Syntax: "key decrement", Summary: "Take from an integer."},
		{Name: "incrbyfloat", Arity: 3, Flags: Grows | Fast, Keys: key(modifies), Run: incrbyfloat,
			Syntax: "key increment", Summary: "Add to a floating-point number."},
	}}
}

func incrby(c *Call) error {
	n, err := ParseInt(c.Args[2])
	if err != nil {
		return err
	}
	return c.addToString(int64(n))
}

func decrby(c *Call) error {
	n, err := ParseInt(c.Args[2])
	if err != nil {
		return err
	}
	if n == math.MinInt {
		return Error("ERR decrement would overflow")
	}
	return c.addToString(int64(-n))
}

func (c *Call) addToString(increment int64) error {
	return c.changeNumber("incrby", func(old scalar.Value) (scalar.Value, error) {
		n, isInt := old.Int()
		if !isInt {
			return old, errNotInt
		}
		n, err := addInts(n, increment)
		if err == nil {
			c.Reply.Int64(n)
		}
		return scalar.Int(n), err
	})
}

func incrbyfloat(c *Call) error {
	return c.changeNumber("incrbyfloat", func(old scalar.Value) (scalar.Value, error) {
		x, xOK := scalar.ParseLongDouble(old.Bytes(new(scalar.Digits)))
		increment, incrementOK := scalar.ParseLongDouble(c.Args[2])
		if !xOK || !incrementOK {
			return old, errNotFloat
		}
		text, err := c.replySum(x, increment)
		if err == nil {
			c.setEffect(c.Args[1], text, keyspace.KeepDeadline) // a long double is not the same on every machine
		}
		return scalar.Text(text), err
	})
}

// replySum replies with the sum of two long doubles, and returns its text.
func (c *Call) replySum(x, y scalar.LongDouble) ([]byte, error) {
	sum, finite := x.Add(y)
	if !finite {
		return nil, errNotFinite
	}
	text := sum.Append(c.scratch[:0])
	c.Reply.Bulk(text)
	return text, nil
}

// changeNumber replaces the string in the command's key, which is 0 if the key is
// missing, with what change makes of it.
func (c *Call) changeNumber(event keyspace.Event, change func(old scalar.Value) (scalar.Value, error)) error {
	name, number := c.Args[1], scalar.Int(0)
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeString)
	if err != nil {
		return err
	}
	if found {
		number = c.stringOf(k)
	}
	if number, err = change(number); err != nil {
		return err
	}
	if draft := c.Values.NewString(number); found {
		c.DB.Replace(k, draft, keyspace.KeepDeadline)
	} else {
		c.DB.Set(name, draft, keyspace.NoDeadline)
	}
	c.DB.Changed(name, event)
	return nil
}
