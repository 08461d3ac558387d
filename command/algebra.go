package command

import (
	"math"
	"slices"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/value"
)

// The union, intersection and difference of sets. The work is that of value.Formula.

// operands reads keys that must be sets or of type t, and appends them to room.
func (c *Call) operands(room []value.Operand, names [][]byte, t value.Type) ([]value.Operand, error) {
	room = slices.Grow(room, len(names))
	for _, name := range names {
		o := c.Values.Empty(t)
		if k, found := c.DB.Find(name, keyspace.ToRead); found {
			o = k.Object()
		}
		if o.Type() != t && o.Type() != value.TypeSet {
			return nil, errWrongType
		}
		room = append(room, value.Operand{Collection: c.Values.Collection(o), Weight: 1})
	}
	return room, nil
}

// usualOperands is how many a command has room for without allocating.
const usualOperands = 4

// combineSets is SUNION, SINTER and SDIFF.
func combineSets(c *Call, op value.Operation) error {
	operands, err := c.operands(make([]value.Operand, 0, usualOperands), c.Args[1:], value.TypeSet)
	f := value.Formula{Operation: op, Operands: operands}
	if err == nil && op == value.Union {
		err = c.needForFormula(f, memberToSort, false)
	}
	if err != nil {
		return err
	}
	c.Reply.Counted((*resp.Writer).Set, func() (n int) {
		for member := range c.Values.Each(f) {
			c.Reply.Value(member)
			n++
		}
		return n
	})
	return nil
}

// storeSets is SUNIONSTORE, SINTERSTORE and SDIFFSTORE.
func storeSets(c *Call, op value.Operation) error {
	operands, err := c.operands(make([]value.Operand, 0, usualOperands), c.Args[2:], value.TypeSet)
	f := value.Formula{Operation: op, Operands: operands}
	if err == nil {
		err = c.needForFormula(f, 0, true)
	}
	if err == nil {
		c.storeResult(c.Values.NewSetOf(f))
	}
	return err
}

func sintercard(c *Call) error {
	keys, err := parseAtLeast(c.Args[1], 1, errNumKeys)
	if err != nil {
		return err
	}
	if keys > len(c.Args)-2 {
		return Error("ERR Number of keys can't be greater than number of args")
	}
	limit, err := parseLimit(c.Args[2+keys:])
	if err != nil {
		return err
	}
	operands, err := c.operands(make([]value.Operand, 0, usualOperands), c.Args[2:2+keys], value.TypeSet)
	if err == nil {
		c.Reply.Int(c.Values.Count(value.Formula{Operation: value.Intersection, Operands: operands}, limit))
	}
	return err
}

// parseLimit reads the options of SINTERCARD and ZINTERCARD.
func parseLimit(opts Options) (limit int, err error) {
	for opts.More() && err == nil {
		if !opts.Take("limit", 1) {
			return 0, ErrSyntax
		}
		limit, err = parseAtLeast(opts.Next(), 0, errLimit)
	}
	if limit == 0 {
		limit = math.MaxInt
	}
	return limit, err
}
