package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func hashCommands() Family {
	const hash = value.TypeHash
	fields, pairs := hintMembers(1), hintMembers(2)
	return Family{Group: "hash", Categories: catHash, Specs: []*Spec{
		{Name: "hset", Arity: -4, Flags: Grows | Fast, Keys: key(updates), Run: hset, Hint: pairs,
			Syntax: "key <field value>...", Summary: "Set fields, and count the new ones."},
		{Name: "hmset", Arity: -4, Flags: Grows | Fast, Keys: key(updates), Run: hmset, Hint: pairs,
			Syntax: "key <field value>...", Summary: "Set fields."},
		{Name: "hsetnx", Arity: 4, Flags: Grows | Fast, Keys: key(inserts), Run: hsetnx, Hint: pairs,
			Syntax: "key field value", Summary: "Set a field that does not exist."},
		{Name: "hincrby", Arity: 4, Flags: Grows | Fast, Keys: key(modifies), Run: hincrby, Hint: pairs,
			Syntax: "key field increment", Summary: "Add to the integer in a field."},
		{Name: "hincrbyfloat", Arity: 4, Flags: Grows | Fast, Keys: key(modifies), Run: hincrbyfloat, Hint: pairs,
			Syntax: "key field increment", Summary: "Add to the floating-point number in a field."},
		{Name: "hdel", Arity: -3, Flags: Write | Fast, Keys: key(deletes), Run: with(removeMembers, hash), Hint: fields,
			Syntax: "key field...", Summary: "Remove fields."},

		{Name: "hget", Arity: 3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with2(askOne, hash, answerValue), Hint: fields,
			Syntax: "key field", Summary: "Get a field's value."},
		{Name: "hmget", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with2(askMany, hash, answerValue), Hint: fields,
			Syntax: "key field...", Summary: "Get the values of several fields."},
		{Name: "hexists", Arity: 3, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with2(askOne, hash, answerPresence), Hint: fields,
			Syntax: "key field", Summary: "Say whether a field exists."},
		{Name: "hstrlen", Arity: 3, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with2(askOne, hash, answerLength), Hint: fields,
			Syntax: "key field", Summary: "Get the length of a field's value."},
		{Name: "hlen", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with(cardinality, hash),
			Syntax: "key", Summary: "Count the fields."},
		{Name: "hgetall", Arity: 2, Flags: ReadOnly, Keys: key(reads), Run: with2(wholeHash, true, true),
			Syntax: "key", Summary: "Get all the fields with their values."},
		{Name: "hkeys", Arity: 2, Flags: ReadOnly, Keys: key(reads), Run: with2(wholeHash, true, false),
			Syntax: "key", Summary: "Get all the fields."},
		{Name: "hvals", Arity: 2, Flags: ReadOnly, Keys: key(reads), Run: with2(wholeHash, false, true),
			Syntax: "key", Summary: "Get all the values."},
		{Name: "hrandfield", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: with2(randomMembers, hash, "withvalues"),
			Syntax: "key [count [WITHVALUES]]", Summary: "Get fields at random."},
		{Name: "hscan", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: with(scanCollection, hash), Hint: hintScan,
			Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Go through the fields, a few at a time."},
	}}
}

// createHash is create for a command that is given fields and their values.
func (c *Call) createHash(pairs [][]byte) (value.Hash, error) {
	o, err := c.create(c.Args[1], value.TypeHash)
	if o.Timed() && c.Values.Hash(o).AnyExpired() && !c.DB.ExpireFields(c.Args[1], pairs, 2) {
		return c.createHash(pairs)
	}
	return c.Values.Hash(o), err
}

func (c *Call) setFields() (added int, err error) {
	if len(c.Args)%2 != 0 {
		return 0, c.Spec.ArityError()
	}
	h, err := c.createHash(c.Args[2:])
	if err != nil {
		return 0, err
	}
	for i := 2; i < len(c.Args); i += 2 {
		if h.Set(c.Args[i], c.Args[i+1]) {
			added++
		}
	}
	c.reschedule(h.Collection)
	c.DB.Changed(c.Args[1], "hset")
	return added, nil
}

func hset(c *Call) error {
	added, err := c.setFields()
	if err == nil {
		c.Reply.Int(added)
	}
	return err
}

func hmset(c *Call) error {
	_, err := c.setFields()
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func hsetnx(c *Call) error {
	h, err := c.createHash(c.Args[2:])
	if err != nil {
		return err
	}
	missing := !h.Has(scalar.Text(c.Args[2]))
	if missing {
		h.Set(c.Args[2], c.Args[3])
		c.DB.Changed(c.Args[1], "hset")
	}
	c.Reply.Bool(missing)
	return nil
}

func hincrby(c *Call) error {
	increment, err := ParseInt(c.Args[3])
	if err != nil {
		return err
	}
	return c.changeField(func(_ value.Hash, old scalar.Value) ([]byte, error) {
		n, isInt := old.Int()
		if !isInt {
			return nil, Error("ERR hash value is not an integer")
		}
		n, err := addInts(n, int64(increment))
		if err == nil {
			c.Reply.Int64(n)
		}
		return scalar.Int(n).Bytes((*scalar.Digits)(c.scratch[:])), err
	})
}

func hincrbyfloat(c *Call) error {
	increment, ok := scalar.ParseLongDouble(c.Args[3])
	if !ok {
		return errNotFloat
	}
	if increment.IsInf() {
		return Error("ERR value is NaN or Infinity")
	}
	return c.changeField(func(h value.Hash, old scalar.Value) ([]byte, error) {
		x, ok := scalar.ParseLongDouble(old.Bytes(new(scalar.Digits)))
		if !ok {
			return nil, Error("ERR hash value is not a float")
		}
		text, err := c.replySum(x, increment)
		if err == nil {
			c.hsetEffect(h, [][]byte{c.Args[2], text}, value.KeepDeadline)
		}
		return text, err
	})
}

// changeField replaces the value of the command's field with what change makes of
// it, and keeps its deadline. A missing field is 0, and change must not fail on that.
func (c *Call) changeField(change func(h value.Hash, old scalar.Value) ([]byte, error)) error {
	h, err := c.createHash(c.Args[2:])
	if err != nil {
		return err
	}
	old, found := h.Get(scalar.Text(c.Args[2]))
	if !found {
		old = scalar.Int(0)
	}
	text, err := change(h, old)
	if err == nil {
		h.Put(c.Args[2], text, value.KeepDeadline)
		c.DB.Changed(c.Args[1], keyspace.Event(c.Spec.Name))
	}
	return err
}

func answerLength(c *Call, from value.Collection, field []byte) {
	if v, found := from.Get(scalar.Text(field)); found {
		c.Reply.Int(v.Len())
	} else {
		c.Reply.Int(0)
	}
}

func wholeHash(c *Call, fields, values bool) error {
	h, err := c.collection(c.Args[1], keyspace.ToRead, value.TypeHash)
	if err != nil {
		return err
	}
	if fields && values {
		c.Reply.Map(h.Len())
	} else {
		c.Reply.Array(h.Len())
	}
	for field, v := range h.All() {
		if fields {
			c.Reply.Value(field)
		}
		if values {
			c.Reply.Value(v)
		}
	}
	return nil
}
