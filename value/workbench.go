package value

import (
	"math"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

const maxBatch = dict.MaxBatch

// A workbench is the memory in which a Store works out one Formula after another.
//
// It does so a *batch* of members at a time. To ask an operand about many members is cheaper for
// each than to ask about one: a ziplist is walked only once, and the lookups in a dict wait for
// memory together.
type workbench struct {
	batch  [maxBatch]Scored
	scores [maxBatch]float64
	keys   [maxBatch][]byte
	found  [maxBatch]arena.Ref
	tally  tally
	digits []byte // of the members that their operands keep as integers
	sorted []Scored
	ints   [3][]int64
	packed []byte // a ziplist that is being built
}

// tidy ends the work on a Formula.
func (w *workbench) tidy() {
	if cap(w.digits) > smallRoom { // every Member that is left over may point into it
		*w = workbench{tally: tally{seed: w.tally.seed}}
	}
	w.tally.release()
	w.digits, w.sorted = w.digits[:0], keepIfSmall(w.sorted)
}

// mergeIntsets returns a formula's result if that and all the operands are within an intset's limits.
// A merge reads both sides whole, so if one has far fewer members, those are searched for instead.
func (w *workbench) mergeIntsets(f Formula) (_ []int64, ok bool) {
	const maxInserts = 64 // each moves half the result, so more would cost more than a merge
	if !allIntsets(f.Operands) {
		return nil, false
	}
	if f.Operation == Intersection {
		slices.SortStableFunc(f.Operands, bySize)
	}
	first := f.Operands[0]
	result, next, spare := first.intset().View().Unpack(w.ints[0]), w.ints[1], w.ints[2]
	limit := first.store.maxIntsetLen()
	for _, o := range f.Operands[1:] {
		switch set := o.intset().View(); {
		case len(result) > limit:
			return nil, false
		case f.Operation != Union && len(result) < set.Len()/8:
			result = slices.DeleteFunc(result, func(n int64) bool {
				_, found := set.Search(n)
				return found == (f.Operation == Difference)
			})
		case f.Operation == Union && set.Len() < min(len(result)/8, maxInserts):
			for i := range set.Len() {
				if at, found := slices.BinarySearch(result, set.At(i)); !found {
					result = slices.Insert(result, at, set.At(i))
				}
			}
		default:
			next = set.Unpack(next)
			result, spare = intset.Merge(spare[:0], result, next, f.Operation), result
		}
	}
	w.ints = [...][]int64{keepIfSmall(result), keepIfSmall(next), keepIfSmall(spare)}
	return result, len(result) <= limit
}

// solve yields a formula's result in batches, with no member twice.
func (w *workbench) solve(f Formula, batchLen int, yield func([]Scored) bool) {
	switch f.Operation {
	case Union:
		w.unite(f.Operands, f.Aggregate)
		yield(w.tally.all)
	case Intersection:
		w.intersect(f.Operands, f.Aggregate, batchLen, yield)
	default:
		w.subtract(f.Operands[0], f.Operands[1:], batchLen, yield)
	}
}

// unite puts the members of all the operands in the tally.
func (w *workbench) unite(operands []Operand, aggregate Aggregate) {
	slices.SortStableFunc(operands, bySize) // as Redis does: the order of a sum can show in its last digit
	w.tally.reset(operands[len(operands)-1].Len())
	for _, o := range operands {
		members, digits := len(w.tally.all), len(w.digits)
		w.read(o, maxBatch, func(batch []Scored) bool {
			for _, m := range batch {
				if i, added := w.tally.add(m); !added {
					w.tally.all[i].Score = aggregate.of(w.tally.all[i].Score, m.Score)
				}
			}
			return true
		})
		if len(w.tally.all) == members { // or a key would take more memory each time that it was named
			w.digits = w.digits[:digits]
		}
	}
}

// intersect reads the smallest operand, and asks the others about its members, the likeliest to
// refuse first.
func (w *workbench) intersect(operands []Operand, aggregate Aggregate, batchLen int, yield func([]Scored) bool) {
	slices.SortStableFunc(operands, bySize)
	w.read(operands[0], batchLen, func(batch []Scored) bool {
		for _, other := range operands[1:] {
			kept := batch[:0]
			for i, score := range w.ask(other.Collection, batch) {
				if !math.IsNaN(score) {
					kept = append(kept, Scored{batch[i].Member, aggregate.of(batch[i].Score, float64(other.Weight*score))})
				}
			}
			if batch = kept; len(batch) == 0 {
				break
			}
		}
		return yield(batch)
	})
}

// subtract reads the first operand, and asks the others about its members. If they are many and
// small, it unites them first, so as to ask once.
func (w *workbench) subtract(first Operand, others []Operand, batchLen int, yield func([]Scored) bool) {
	othersLen := 0
	for _, other := range others {
		if other.root == first.root {
			return
		}
		othersLen += other.Len()
	}
	if first.Len()*(len(others)-2) > 2*othersLen {
		w.unite(others, Sum)
		w.read(first, batchLen, func(batch []Scored) bool {
			return yield(slices.DeleteFunc(batch, func(m Scored) bool { _, found := w.tally.find(m.Member); return found }))
		})
		return
	}
	w.read(first, batchLen, func(batch []Scored) bool {
		for _, other := range others {
			kept := batch[:0]
			for i, score := range w.ask(other.Collection, batch) {
				if math.IsNaN(score) {
					kept = append(kept, batch[i])
				}
			}
			if batch = kept; len(batch) == 0 {
				break
			}
		}
		return yield(batch)
	})
}

// read yields an operand's members in batches, with their scores weighted. Those of a sorted set
// come in order, which often leaves little of the result to be sorted.
func (w *workbench) read(o Operand, batchLen int, yield func([]Scored) bool) {
	batch := w.batch[:0]
	add := func(text []byte, score float64) bool {
		batch = append(batch, Scored{text, score})
		if len(batch) < batchLen {
			return true
		}
		full := batch
		batch = batch[:0]
		return yield(full)
	}
	take := func(member, score scalar.Value) bool {
		text := member.Text()
		if !member.IsText() {
			start := len(w.digits)
			w.digits = append(w.digits, member.Bytes(new(scalar.Digits))...)
			text = w.digits[start:]
		}
		return add(text, notNaN(float64(o.Weight*Score(score))))
	}
	switch e := o.tag.encoding(); {
	case e == Skiplist && o.Len() > 0:
		ZSet{o.Collection}.walkSkiplist(0, o.Len(), false, take)
	case e == Hashtable: // a set, whose members all score 1
		o.dict().All()(func(e dict.Entry) bool { return add(e.Key(), o.Weight) })
	default:
		o.each(take)
	}
	if len(batch) > 0 {
		yield(batch)
	}
}

// ask returns the score that each member of a batch has in c, or NaN if it is not there.
func (w *workbench) ask(c Collection, batch []Scored) []float64 {
	const few = 8
	scores := w.scores[:len(batch)]
	for i := range scores {
		scores[i] = math.NaN()
	}
	switch e := c.tag.encoding(); {
	case e == Intset || e == Ziplist && (len(batch) <= few || c.Len() <= 2*few) || len(batch) == 1:
		for i, m := range batch {
			if score, found := c.Get(scalar.Text(m.Member)); found {
				scores[i] = Score(score)
			}
		}
	case e == Ziplist:
		w.askZiplist(c.ziplist().View(), batch, scores)
	default:
		w.askDict(c, batch, scores)
	}
	return scores
}

func (w *workbench) askDict(c Collection, batch []Scored, scores []float64) {
	keys, found := w.keys[:len(batch)], w.found[:len(batch)]
	for i := range batch {
		keys[i] = batch[i].Member
	}
	c.dict().FindEach(keys, found)
	isSet := c.Type() == TypeSet
	for i, ref := range found {
		switch {
		case ref == arena.Nil:
		case isSet:
			scores[i] = 1
		default:
			scores[i] = Score(c.valueOf(dict.EntryAt(c.store.Mem, ref)))
		}
	}
}

// askZiplist turns the question round, and looks each of the ziplist's members up in the batch.
func (w *workbench) askZiplist(z ziplist.Ziplist, batch []Scored, scores []float64) {
	w.tally.reset(len(batch))
	for _, m := range batch {
		w.tally.add(m)
	}
	for p := ziplist.First; p != z.End(); {
		var member, score scalar.Value
		member, score, p = readPair(z, p)
		if i, found := w.tally.find(member.Bytes(new(scalar.Digits))); found {
			scores[i] = Score(score)
		}
	}
}
