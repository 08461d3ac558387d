package command

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func zalgebraCommands() Family {
	const weighing = "numkeys key... [WEIGHTS weight...] [AGGREGATE <SUM|MIN|MAX>]"
	stores := storing(countAt(2, reads))
	return zsetFamily([]*Spec{
		{Name: "zunion", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: zunion.reply,
			Syntax: weighing + " [WITHSCORES]", Summary: "Get the members that are in any of the sorted sets."},
		{Name: "zinter", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: zinter.reply,
			Syntax: weighing + " [WITHSCORES]", Summary: "Get the members that are in all the sorted sets."},
		{Name: "zdiff", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: zdiff.reply,
			Syntax: "numkeys key... [WITHSCORES]", Summary: "Get the members that are only in the first sorted set."},
		{Name: "zunionstore", Arity: -4, Flags: Grows, Keys: stores, Run: zunion.store,
			Syntax: "destination " + weighing, Summary: "Store what ZUNION would give."},
		{Name: "zinterstore", Arity: -4, Flags: Grows, Keys: stores, Run: zinter.store,
			Syntax: "destination " + weighing, Summary: "Store what ZINTER would give."},
		{Name: "zdiffstore", Arity: -4, Flags: Grows, Keys: stores, Run: zdiff.store,
			Syntax: "destination numkeys key...", Summary: "Store what ZDIFF would give."},
		{Name: "zintercard", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: zintercard,
			Syntax: "numkeys key... [LIMIT limit]", Summary: "Count what ZINTER would give."},
	})
}

type zoperation int

const (
	zunion zoperation = iota
	zinter
	zdiff
)

// countedOperands reads a number and that many keys, and returns what follows.
func (c *Call) countedOperands(args [][]byte) ([]operand, Options, error) {
	keys, err := ParseInt(args[0])
	switch {
	case err != nil:
		return nil, nil, err
	case keys < 1:
		return nil, nil, Errorf("at least 1 input key is needed for '%s' command", c.Spec.Name)
	case keys >= len(args):
		return nil, nil, ErrSyntax
	}
	operands, err := c.operands(args[1:1+keys], value.TypeZSet)
	return operands, args[1+keys:], err
}

// A scored is one member of a result.
type scored struct {
	member []byte
	score  float64
}

// run carries out the operation that args describe, and sorts the result.
func (op zoperation) run(c *Call, args [][]byte, storing bool) (result []scored, withScores bool, err error) {
	operands, opts, err := c.countedOperands(args)
	merge := aggregate(sum)
	for err == nil && opts.More() {
		switch {
		case op != zdiff && opts.Take("weights", len(operands)):
			err = parseWeights(&opts, operands)
		case op != zdiff && opts.Take("aggregate", 1):
			merge, err = parseAggregate(opts.Next())
		case !storing && opts.Take("withscores", 0):
			withScores = true
		default:
			err = ErrSyntax
		}
	}
	switch {
	case err != nil:
		return nil, false, err
	case op == zunion:
		result = weightedUnion(operands, merge)
	case op == zinter:
		result = collectScored(intersection(operands, merge))
	default:
		result = collectScored(c.difference(operands))
	}
	slices.SortFunc(result, func(a, b scored) int {
		if a.score != b.score {
			return cmp.Compare(a.score, b.score)
		}
		return bytes.Compare(a.member, b.member)
	})
	return result, withScores, nil
}

func parseWeights(opts *Options, operands []operand) error {
	weights := (*opts)[:len(operands)]
	for i := range operands {
		weight, ok := scalar.ParseFloat(opts.Next())
		if !ok {
			return Error("ERR weight value is not a float")
		}
		operands[i].weight = weight
	}
	inDecimal(weights, 1)
	return nil
}

func parseAggregate(arg []byte) (aggregate, error) {
	switch {
	case Is(arg, "sum"):
		return sum, nil
	case Is(arg, "min"):
		return lowest, nil
	case Is(arg, "max"):
		return highest, nil
	}
	return nil, ErrSyntax
}

// lastingBytes returns bytes that stay valid while v's collection is unchanged.
func lastingBytes(v scalar.Value) []byte {
	if v.IsText() {
		return v.Text()
	}
	return v.Bytes(new(scalar.Digits))
}

func collectScored(members scoredMembers) (result []scored) {
	for member, score := range members {
		result = append(result, scored{lastingBytes(member), score})
	}
	return result
}

func weightedUnion(operands []operand, merge aggregate) (result []scored) {
	sortBySize(operands) // as Redis does: the order of a sum can show in its last digit
	places := make(map[string]int, operands[len(operands)-1].Len())
	for v, score := range everyMember(operands) {
		member := lastingBytes(v)
		if i, found := places[string(member)]; found {
			result[i].score = merge(result[i].score, score)
		} else {
			places[string(member)] = len(result)
			result = append(result, scored{member, score})
		}
	}
	return result
}

func (op zoperation) reply(c *Call) error {
	result, withScores, err := op.run(c, c.Args[1:], false)
	if err != nil {
		return err
	}
	c.announce(len(result), withScores)
	for _, s := range result {
		c.replyMember(value.TypeZSet, scalar.Text(s.member), scalar.Double(s.score), withScores)
	}
	return nil
}

func (op zoperation) store(c *Call) error {
	result, _, err := op.run(c, c.Args[2:], true)
	if err != nil {
		return err
	}
	o := c.Values.NewEmpty(value.TypeZSet).Detach()
	for _, s := range result {
		c.Values.ZSet(o).Insert(s.member, s.score)
	}
	c.storeResult(o)
	return nil
}

func zintercard(c *Call) error {
	operands, opts, err := c.countedOperands(c.Args[1:])
	if err != nil {
		return err
	}
	limit, err := parseLimit(opts)
	if err == nil {
		c.Reply.Int(countIntersection(operands, limit))
	}
	return err
}
