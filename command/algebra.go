package command

import (
	"iter"
	"math"
	"slices"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// Union, intersection and difference, for sets and sorted sets alike.

// An operand is one of their inputs.
type operand struct {
	value.Collection
	weight float64
}

// operands reads keys that must be sets or of type t.
func (c *Call) operands(names [][]byte, t value.Type) ([]operand, error) {
	operands := make([]operand, len(names))
	for i, name := range names {
		o := c.Values.Empty(t)
		if k, found := c.DB.Find(name, keyspace.ToRead); found {
			o = k.Object()
		}
		if o.Type() != t && o.Type() != value.TypeSet {
			return nil, errWrongType
		}
		operands[i] = operand{c.Values.Collection(o), 1}
	}
	return operands, nil
}

func sortBySize(operands []operand) {
	slices.SortStableFunc(operands, func(a, b operand) int { return a.Len() - b.Len() })
}

func (o operand) weigh(score scalar.Value) float64 { return float64(o.weight * value.Score(score)) }

// An aggregate merges the scores that a member has in two operands.
type aggregate func(sofar, next float64) float64

func sum(sofar, next float64) float64 { return notNaN(sofar + next) }

func lowest(sofar, next float64) float64 {
	if next < sofar {
		return next
	}
	return sofar
}

func highest(sofar, next float64) float64 {
	if next > sofar {
		return next
	}
	return sofar
}

// notNaN makes 0 of inf - inf and of 0 × inf, as Redis does: a score is never NaN.
func notNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// scoredMembers is the result of an operation, in no order.
type scoredMembers = iter.Seq2[scalar.Value, float64]

// intersection walks the smallest operand, and asks the others about each of its
// members, the likeliest to refuse first.
func intersection(operands []operand, merge aggregate) scoredMembers {
	return func(yield func(scalar.Value, float64) bool) {
		sortBySize(operands)
	members:
		for member, first := range operands[0].All() {
			score := notNaN(operands[0].weigh(first))
			for _, other := range operands[1:] {
				next, found := other.Get(member)
				if !found {
					continue members
				}
				score = merge(score, other.weigh(next))
			}
			if !yield(member, score) {
				return
			}
		}
	}
}

// countIntersection counts up to limit, or to the end if that is 0.
func countIntersection(operands []operand, limit int) (n int) {
	for range intersection(operands, sum) {
		n++
		if n == limit {
			break
		}
	}
	return n
}

// difference walks the first operand, and asks the others about each of its
// members. If they are many and small, it merges them first, so as to ask once.
func (c *Call) difference(operands []operand) scoredMembers {
	return func(yield func(scalar.Value, float64) bool) {
		first, others, othersLen := operands[0], operands[1:], 0
		for _, other := range others {
			othersLen += other.Len()
		}
		if first.Len()*(len(others)-2) > 2*othersLen {
			merged := c.collectSet(everyMember(others))
			defer c.Values.Free(merged)
			others = []operand{{Collection: c.Values.Collection(merged)}}
		}
		for member, score := range first.All() {
			if !slices.ContainsFunc(others, func(o operand) bool { return o.Has(member) }) && !yield(member, value.Score(score)) {
				return
			}
		}
	}
}

// everyMember yields the members of each operand in turn: a union, with repeats.
func everyMember(operands []operand) scoredMembers {
	return func(yield func(scalar.Value, float64) bool) {
		for _, o := range operands {
			for member, score := range o.All() {
				if !yield(member, notNaN(o.weigh(score))) {
					return
				}
			}
		}
	}
}

// collectSet returns a new set, which the caller stores or frees.
func (c *Call) collectSet(members scoredMembers) value.Object {
	o := c.Values.NewEmpty(value.TypeSet).Detach()
	for member := range members {
		c.Values.Set(o).Add(member)
	}
	return o
}
