package command

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func zalgebraCommands() Family {
	const weighing = "numkeys key... [WEIGHTS weight...] [AGGREGATE <SUM|MIN|MAX>]"
	stores := storing(countAt(2, reads))
	return zsetFamily([]*Spec{
		{Name: "zunion", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: with(combineZSets, value.Union),
			Syntax: weighing + " [WITHSCORES]", Summary: "Get the members that are in any of the sorted sets."},
		{Name: "zinter", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: with(combineZSets, value.Intersection),
			Syntax: weighing + " [WITHSCORES]", Summary: "Get the members that are in all the sorted sets."},
		{Name: "zdiff", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: with(combineZSets, value.Difference),
			Syntax: "numkeys key... [WITHSCORES]", Summary: "Get the members that are only in the first sorted set."},
		{Name: "zunionstore", Arity: -4, Flags: Grows, Keys: stores, Run: with(storeZSets, value.Union),
			Syntax: "destination " + weighing, Summary: "Store what ZUNION would give."},
		{Name: "zinterstore", Arity: -4, Flags: Grows, Keys: stores, Run: with(storeZSets, value.Intersection),
			Syntax: "destination " + weighing, Summary: "Store what ZINTER would give."},
		{Name: "zdiffstore", Arity: -4, Flags: Grows, Keys: stores, Run: with(storeZSets, value.Difference),
			Syntax: "destination numkeys key...", Summary: "Store what ZDIFF would give."},
		{Name: "zintercard", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: zintercard,
			Syntax: "numkeys key... [LIMIT limit]", Summary: "Count what ZINTER would give."},
	})
}

// countedOperands is operands for a number and that many keys. It also returns what follows them.
func (c *Call) countedOperands(room []value.Operand, args [][]byte) ([]value.Operand, Options, error) {
	keys, err := ParseInt(args[0])
	switch {
	case err != nil:
		return nil, nil, err
	case keys < 1:
		return nil, nil, Errorf("at least 1 input key is needed for '%s' command", c.Spec.Name)
	case keys >= len(args):
		return nil, nil, ErrSyntax
	}
	operands, err := c.operands(room, args[1:1+keys], value.TypeZSet)
	return operands, args[1+keys:], err
}

// parseFormula reads the keys and the options of ZUNION and its kin.
func (c *Call) parseFormula(room []value.Operand, op value.Operation, args [][]byte, storing bool) (f value.Formula, withScores bool, err error) {
	var opts Options
	f.Operation = op
	f.Operands, opts, err = c.countedOperands(room, args)
	for err == nil && opts.More() {
		switch {
		case op != value.Difference && opts.Take("weights", len(f.Operands)):
			err = parseWeights(&opts, f.Operands)
		case op != value.Difference && opts.Take("aggregate", 1):
			f.Aggregate, err = parseAggregate(opts.Next())
		case !storing && opts.Take("withscores", 0):
			withScores = true
		default:
			err = ErrSyntax
		}
	}
	return f, withScores, err
}

func parseWeights(opts *Options, operands []value.Operand) error {
	weights := (*opts)[:len(operands)]
	for i := range operands {
		weight, ok := scalar.ParseFloat(opts.Next())
		if !ok {
			return Error("ERR weight value is not a float")
		}
		operands[i].Weight = weight
	}
	inDecimal(weights, 1)
	return nil
}

func parseAggregate(arg []byte) (value.Aggregate, error) {
	switch {
	case Is(arg, "sum"):
		return value.Sum, nil
	case Is(arg, "min"):
		return value.Min, nil
	case Is(arg, "max"):
		return value.Max, nil
	}
	return 0, ErrSyntax
}

// combineZSets is ZUNION, ZINTER and ZDIFF.
func combineZSets(c *Call, op value.Operation) error {
	f, withScores, err := c.parseFormula(make([]value.Operand, 0, usualOperands), op, c.Args[1:], false)
	if err == nil {
		err = c.needForFormula(f, memberToSort, false)
	}
	if err != nil {
		return err
	}
	c.Values.Sorted(f, func(result []value.Scored) {
		c.announce(len(result), withScores)
		for _, m := range result {
			c.replyMember(value.TypeZSet, scalar.Text(m.Member), scalar.Double(m.Score), withScores)
		}
	})
	return nil
}

// storeZSets is ZUNIONSTORE, ZINTERSTORE and ZDIFFSTORE.
func storeZSets(c *Call, op value.Operation) error {
	f, _, err := c.parseFormula(make([]value.Operand, 0, usualOperands), op, c.Args[2:], true)
	if err == nil {
		err = c.needForFormula(f, memberToSort, true)
	}
	if err == nil {
		c.storeResult(c.Values.NewZSetOf(f))
	}
	return err
}

func zintercard(c *Call) error {
	operands, opts, err := c.countedOperands(make([]value.Operand, 0, usualOperands), c.Args[1:])
	if err != nil {
		return err
	}
	limit, err := parseLimit(opts)
	if err == nil {
		c.Reply.Int(c.Values.Count(value.Formula{Operation: value.Intersection, Operands: operands}, limit))
	}
	return err
}
