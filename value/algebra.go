package value

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/scalar"
)

// A Formula is the union, intersection or difference of some sets and sorted sets. This file has the
// forms that its result can take, and workbench.go works that out.
type Formula struct {
	Operation Operation
	Operands  []Operand // at least one. They may be put in another order
	Aggregate Aggregate
}

// An Operation is which members of two operands are in their result.
type Operation = intset.Keep

// The operations.
const (
	Union        = intset.InFirstOnly | intset.InBoth | intset.InSecondOnly
	Intersection = intset.InBoth
	Difference   = intset.InFirstOnly
)

// An Operand is a set or a sorted set, whose scores are multiplied by a weight.
type Operand struct {
	Collection
	Weight float64
}

// An Aggregate is how the scores that a member has in several operands become one.
type Aggregate uint8

// The aggregates.
const (
	Sum Aggregate = iota
	Min
	Max
)

func (a Aggregate) of(sofar, next float64) float64 {
	switch {
	case a == Sum:
		return notNaN(sofar + next)
	case a == Min && next < sofar, a == Max && next > sofar:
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

// Each yields the members of a formula's result.
func (s *Store) Each(f Formula) iter.Seq[scalar.Value] {
	return func(yield func(scalar.Value) bool) { s.each(f, yield) }
}

func (s *Store) each(f Formula, yield func(scalar.Value) bool) {
	if members, ok := s.work.mergeIntsets(f); ok {
		for _, n := range members {
			if !yield(scalar.Int(n)) {
				break
			}
		}
		return
	}
	defer s.work.tidy()
	s.work.solve(f, maxBatch, func(batch []Scored) bool {
		for _, m := range batch {
			if !yield(scalar.Text(m.Member)) {
				return false
			}
		}
		return true
	})
}

// Count is the size of a formula's result, or limit if that is less.
func (s *Store) Count(f Formula, limit int) (n int) {
	if members, ok := s.work.mergeIntsets(f); ok {
		return min(len(members), limit)
	}
	defer s.work.tidy()
	const minBatch = 8
	s.work.solve(f, min(max(limit, minBatch), maxBatch), func(batch []Scored) bool {
		n += len(batch)
		return n < limit
	})
	return min(n, limit)
}

// NewSetOf returns a formula's result as a new set, which the caller stores or frees.
func (s *Store) NewSetOf(f Formula) Object {
	if members, ok := s.work.mergeIntsets(f); ok {
		return s.draftRoot(TypeSet, Intset, intset.Pack(s.Mem, members)).Detach()
	}
	defer s.work.tidy()
	o, expected := s.NewEmpty(TypeSet).Detach(), 0
	set := s.Set(o)
	add := func(batch []Scored) bool {
		for i, m := range batch {
			set.AddOneOf(scalar.Text(m.Member), max(len(batch)-i, expected))
		}
		return true
	}
	if f.Operation != Union {
		s.work.solve(f, maxBatch, add)
		return o
	}
	// The new set drops the repeats, so it needs no tally. But it should not be built up as an intset
	// only to be converted: it starts as a dict if it is sure to end as one, and takes any text first.
	largest := slices.MaxFunc(f.Operands, bySize).Len()
	for _, operand := range f.Operands {
		expected = min(expected+operand.Len(), 2*largest)
	}
	if largest > s.maxIntsetLen() || allIntsets(f.Operands) {
		set.convert(s.Mem, Hashtable, set.toHashtable(expected))
	}
	slices.SortFunc(f.Operands, func(a, b Operand) int { return cmp.Compare(b.tag.encoding(), a.tag.encoding()) })
	for _, operand := range f.Operands {
		s.work.read(operand, maxBatch, add)
		s.work.digits = s.work.digits[:0] // the set has its own copies
	}
	return o
}

// NewZSetOf is NewSetOf for a sorted set.
func (s *Store) NewZSetOf(f Formula) (o Object) {
	s.Sorted(f, func(result []Scored) {
		o = s.NewZSet(len(result), func(yield func(member, score scalar.Value) bool) {
			for _, m := range result {
				if !yield(scalar.Text(m.Member), scalar.Double(m.Score)) {
					return
				}
			}
		})
	})
	return o
}

// Sorted shows use a formula's result, in the order of a sorted set.
func (s *Store) Sorted(f Formula, use func([]Scored)) {
	w := &s.work
	defer w.tidy()
	var result []Scored
	if f.Operation == Union {
		w.unite(f.Operands, f.Aggregate)
		result = w.tally.all
	} else {
		w.solve(f, maxBatch, func(batch []Scored) bool {
			w.sorted = append(w.sorted, batch...)
			return true
		})
		result = w.sorted
	}
	slices.SortFunc(result, func(a, b Scored) int {
		switch {
		case a.Score < b.Score:
			return -1
		case a.Score > b.Score:
			return 1
		}
		return bytes.Compare(a.Member, b.Member)
	})
	use(result)
}

func bySize(a, b Operand) int { return a.Len() - b.Len() }

func allIntsets(operands []Operand) bool {
	return !slices.ContainsFunc(operands, func(o Operand) bool { return o.tag.encoding() != Intset })
}
