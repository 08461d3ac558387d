package command

import (
	"bytes"
	"math"
	"slices"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A sortDesk is where SORT puts elements in order. It keeps its room from one to the next, unless that is large.
type sortDesk struct {
	sortQuery
	stable bool // ties stay in the order in which they came

	elements []scalar.Value
	texts    [][]byte // with ALPHA, the weight of each element, or nil if it has none
	items    []sortItem
	copies   []byte // the piece of memory that the latest strings were copied into
}

// A sortItem stands for an element, and is cheaper to move.
type sortItem struct {
	number float64 // without ALPHA, its weight; negated with DESC
	index  int
}

const maxKeptSortItems, sortPieceSize = 4096, 64 << 10

func (d *sortDesk) clear() {
	if cap(d.items) > maxKeptSortItems || cap(d.copies) > 2*sortPieceSize || cap(d.columns) > maxKeptSortItems {
		*d = sortDesk{}
		return
	}
	clear(d.columns) // so that they keep nothing alive
	clear(d.elements)
	clear(d.texts)
	*d = sortDesk{sortQuery: sortQuery{columns: d.columns[:0]}, elements: d.elements[:0], texts: d.texts[:0], items: d.items[:0], copies: d.copies[:0]}
}

// copy never returns nil.
func (d *sortDesk) copy(v scalar.Value) []byte {
	text := v.Bytes(new(scalar.Digits))
	if len(text) >= cap(d.copies)-len(d.copies) { // what is there must not move
		d.copies = make([]byte, 0, len(text)+sortPieceSize)
	}
	d.copies = append(d.copies, text...)
	return d.copies[len(d.copies)-len(text):]
}

// gather takes the elements from start up to but not including end, in the order in which they are kept.
func (d *sortDesk) gather(values *value.Store, o value.Object, start, end int) {
	count := end - start
	d.elements, d.items = slices.Grow(d.elements, count), slices.Grow(d.items, count)[:count]
	for i := range d.items {
		d.items[i] = sortItem{index: i}
	}
	asText := d.alpha || d.by.hasStar // then it would be printed again and again
	add := func(element scalar.Value) bool {
		if asText || !element.IsInt() {
			element = scalar.Text(d.copy(element))
		}
		d.elements = append(d.elements, element)
		return len(d.elements) < count
	}
	switch {
	case count == 0:
	case o.Type() == value.TypeList:
		values.List(o).Forward(start)(add)
	case o.Type() == value.TypeZSet:
		values.ZSet(o).Range(start, end, false)(func(member, _ scalar.Value) bool { return add(member) })
	default:
		values.Collection(o).All()(func(member, _ scalar.Value) bool {
			start--
			return start >= 0 || add(member)
		})
	}
}

// sorted returns the elements within the limit, in order.
func (d *sortDesk) sorted(c *Call, o value.Object) ([]sortItem, error) {
	var length int
	switch o.Type() {
	case value.TypeList:
		length = c.Values.List(o).Len()
	case value.TypeSet, value.TypeZSet:
		length = c.Values.Collection(o).Len()
	default:
		return nil, errWrongType
	}
	start, end := d.limit(length)
	isSet := o.Type() == value.TypeSet
	switch {
	case !d.unsorted:
	case isSet && (d.stores || c.InScript): // what is stored, or what a script sees, must not depend on chance
		d.by, d.alpha = sortPattern{}, true
	case d.descending && !isSet:
		d.gather(c.Values, o, length-end, length-start)
		slices.Reverse(d.items)
		return d.items, nil
	default:
		d.gather(c.Values, o, start, end)
		return d.items, nil
	}

	d.gather(c.Values, o, 0, length)
	if isSet && d.alpha && d.by.hasStar && !c.Values.Collection(o).Compact() { // or chance would settle ties
		slices.SortFunc(d.elements, func(a, b scalar.Value) int { return bytes.Compare(a.Text(), b.Text()) })
	}
	if err := d.weigh(c); err != nil {
		return nil, err
	}
	d.stable = !d.by.hasStar || end-start == length // for then Redis sorts them all
	sortPart(d.items, start, end, d.compare)
	return d.items[start:end], nil
}

func (d *sortDesk) weigh(c *Call) (err error) {
	for i, weight := range d.elements {
		found := true
		if d.by.hasStar {
			weight, found = c.follow(&d.by, weight)
		}
		switch {
		case d.alpha:
			d.texts = append(d.texts, d.textOf(weight, found))
		case found:
			number, ok := parseWeight(weight)
			if !ok {
				err = Error("ERR One or more scores can't be converted into double")
			}
			if d.descending {
				number = -number
			}
			d.items[i].number = number
		}
	}
	return err
}

func (d *sortDesk) textOf(weight scalar.Value, found bool) (text []byte) {
	switch {
	case !found:
		return nil
	case d.by.hasStar:
		text = d.copy(weight)
	default:
		text = weight.Text()
	}
	if !d.stores { // Redis then compares them as C strings
		return Quote(text)
	}
	return text
}

// parseWeight is as lax as the bound of a range, but refuses a number too large or too small for
// a double to hold in full.
func parseWeight(v scalar.Value) (float64, bool) {
	if !v.IsText() {
		return v.Float()
	}
	const smallestNormal = 0x1p-1022
	f, ok := scalar.ParseBound(v.Text())
	if ok && (math.IsInf(f, 0) || math.Abs(f) < smallestNormal) {
		text := bytes.TrimSpace(Quote(v.Text()))
		_, ok = scalar.ParseFloat(text)
		ok = len(text) == 0 || ok && (f == 0 || math.IsInf(f, 0))
	}
	return f, ok
}

func (d *sortDesk) compare(a, b sortItem) int {
	switch {
	case a.number < b.number:
		return -1
	case a.number > b.number:
		return 1
	}
	order := d.compareTexts(a.index, b.index)
	switch {
	case order == 0 && d.stable:
		return a.index - b.index
	case d.descending:
		return -order
	}
	return order
}

// compareTexts goes by the weights with ALPHA, of which a missing one is the lowest. Otherwise it
// settles a tie between numbers by the elements.
func (d *sortDesk) compareTexts(i, j int) int {
	if !d.alpha {
		a, b := d.elements[i], d.elements[j]
		if a.IsInt() && a.Equal(b) {
			return 0
		}
		return bytes.Compare(a.Bytes(new(scalar.Digits)), b.Bytes(new(scalar.Digits)))
	}
	switch a, b := d.texts[i], d.texts[j]; {
	case a == nil && b != nil:
		return -1
	case a != nil && b == nil:
		return 1
	default:
		return bytes.Compare(a, b)
	}
}
