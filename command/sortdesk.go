package command

import (
	"bytes"
	"encoding/binary"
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
	number float64 // its weight, or with ALPHA an abbreviation of that; negated with DESC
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
	isSet, copied := o.Type() == value.TypeSet, length
	if d.unsorted && !isSet {
		copied = end - start
	}
	if err := c.Need(copied * (memberToSort + c.Values.Size(o, 4)/max(length, 1))); err != nil {
		return nil, err
	}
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
	sortPart(d.items, start, end, func(a, b sortItem) int {
		switch {
		case a.number < b.number:
			return -1
		case a.number > b.number:
			return 1
		}
		return d.settleTie(a.index, b.index)
	})
	return d.items[start:end], nil
}

func (d *sortDesk) weigh(c *Call) (err error) {
	var copied tab // many elements may lead to one long weight
	for i, weight := range d.elements {
		found := true
		if d.by.hasStar {
			weight, found = c.follow(&d.by, weight)
		}
		if d.alpha && d.by.hasStar && found {
			if err := copied.add(c, weight.Len()); err != nil {
				return err
			}
		}
		switch {
		case d.alpha:
			d.texts = append(d.texts, d.textOf(weight, found))
		case found:
			var ok bool
			if d.items[i].number, ok = parseWeight(weight); !ok {
				err = Error("ERR One or more scores can't be converted into double")
			}
		}
	}
	if d.alpha {
		d.abbreviate()
	}
	for i := 0; d.descending && i < len(d.items); i++ {
		d.items[i].number *= -1
	}
	return err
}

// abbreviate makes a number of each text's first six bytes, after those that they all begin with.
// Most comparisons then need no look at the texts. A missing one is the lowest.
func (d *sortDesk) abbreviate() {
	var shared []byte
	for _, text := range d.texts {
		if shared == nil {
			shared = text
		}
		if text != nil && !bytes.HasPrefix(text, shared) {
			n := 0
			for n < len(text) && text[n] == shared[n] {
				n++
			}
			shared = shared[:n]
		}
	}
	for i, text := range d.texts {
		if d.items[i].number = -1; text != nil {
			var word [8]byte
			copy(word[2:], text[len(shared):])
			d.items[i].number = float64(int64(binary.BigEndian.Uint64(word[:])))
		}
	}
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

// settleTie compares two elements whose items have the same number: with ALPHA by their weights,
// and otherwise by themselves.
func (d *sortDesk) settleTie(i, j int) (order int) {
	switch a, b := d.elements[i], d.elements[j]; {
	case d.alpha:
		order = bytes.Compare(d.texts[i], d.texts[j])
	case !a.IsInt() || !a.Equal(b):
		order = bytes.Compare(a.Bytes(new(scalar.Digits)), b.Bytes(new(scalar.Digits)))
	}
	switch {
	case order == 0 && d.stable:
		return i - j
	case d.descending:
		return -order
	}
	return order
}
