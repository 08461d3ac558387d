package command

import (
	"bytes"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// SORT copies the elements of a list, set or sorted set, gives each a *weight*, sorts them, and
// gives back a *row* for each of those within its LIMIT. Both the weight and the row are the element
// itself, unless a pattern finds them in other keys: BY for the weight, and a GET for each column.
func sortCommands() Family {
	const options = "key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC|DESC] [ALPHA]"
	patterns := KeySpec{Use: reads, Step: 1, Find: findNothing} // only the data tells
	desk := new(sortDesk)
	return Family{Group: "generic", Categories: catSet | catSortedSet | catList | CatDangerous, Specs: []*Spec{
		{Name: "sort", Arity: -2, Flags: Grows, Run: desk.sort,
			Keys:   []KeySpec{keyAt(1, reads), patterns, {Use: overwrites, Step: 1, Find: findSortDestination}},
			Syntax: options + " [STORE destination]", Summary: "Sort the elements of a list, a set or a sorted set."},
		{Name: "sort_ro", Arity: -2, Flags: ReadOnly, Keys: []KeySpec{keyAt(1, reads), patterns}, Run: desk.sort,
			Syntax: options, Summary: "SORT that cannot store."},
	}}
}

func findSortDestination(args [][]byte) (first, last int) {
	first = 1
	for i := 2; i+1 < len(args); i++ {
		switch {
		case Is(args[i], "store"):
			first, last = i+1, i+1
			i++
		case Is(args[i], "by"), Is(args[i], "get"):
			i++
		}
	}
	return first, last
}

// A sortQuery is a SORT as a request gives it.
type sortQuery struct {
	by                sortPattern // with no star, an element is its own weight
	columns           []sortPattern
	offset, count     int // a negative count is all
	descending, alpha bool
	unsorted          bool // by a pattern with no *, such as BY nosort
	stores            bool
	destination       []byte
}

func (q *sortQuery) parse(c *Call) (err error) {
	q.count = -1
	for opts := Options(c.Args[2:]); opts.More() && err == nil; {
		switch {
		case opts.Take("asc", 0):
			q.descending = false
		case opts.Take("desc", 0):
			q.descending = true
		case opts.Take("alpha", 0):
			q.alpha = true
		case opts.Take("limit", 2):
			q.offset, q.count, err = parseTwoInts(opts.Next(), opts.Next())
		case c.Spec.Flags&Write != 0 && opts.Take("store", 1):
			q.stores, q.destination = true, opts.Next()
		case opts.Take("by", 1):
			pattern := opts.Next()
			if q.by = parseSortPattern(pattern); q.by.hasStar {
				err = c.permitPattern("BY", pattern, &q.by)
			} else {
				q.unsorted = true
			}
		case opts.Take("get", 1):
			pattern := opts.Next()
			column := parseSortPattern(pattern)
			q.columns, err = append(q.columns, column), c.permitPattern("GET", pattern, &column)
		default:
			err = ErrSyntax
		}
	}
	return err
}

// permitPattern is for the keys that a pattern leads to, which no KeySpec can name.
func (c *Call) permitPattern(option string, text []byte, p *sortPattern) error {
	if c.InCluster && !p.itself {
		if in, known := slot.OfPattern(text); !known || in != slot.Of(c.Args[1]) {
			return Errorf("%s option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.", option)
		}
	}
	if c.MayReadKeys != nil && !c.MayReadKeys() {
		return Errorf("%s option of SORT denied due to insufficient ACL permissions.", option)
	}
	return nil
}

// limit returns the range of the sorted elements that is wanted.
func (q *sortQuery) limit(length int) (start, end int) {
	start = min(max(q.offset, 0), length)
	if q.count < 0 {
		return start, length
	}
	return start, start + min(q.count, length-start)
}

// A sortPattern names a key after an element, which takes the place of its first *. "user:*" is a
// string, and "user:*->age" a field of a hash. "#" is the element itself.
type sortPattern struct {
	itself, hasStar       bool
	prefix, suffix, field []byte
}

func parseSortPattern(text []byte) (p sortPattern) {
	signs := Quote(text) // Redis looks for them only as far as a zero byte
	star := bytes.IndexByte(signs, '*')
	if star < 0 {
		return sortPattern{itself: string(signs) == "#"}
	}
	p.hasStar, p.prefix, p.suffix = true, text[:star], text[star+1:]
	if before, after, _ := bytes.Cut(signs[star+1:], []byte("->")); len(after) > 0 {
		p.suffix, p.field = before, p.suffix[len(before)+len("->"):]
	}
	return p
}

// follow returns what a pattern finds for an element.
func (c *Call) follow(p *sortPattern, element scalar.Value) (v scalar.Value, found bool) {
	if !p.hasStar {
		return element, p.itself
	}
	name := append(append(append(c.scratch[:0], p.prefix...), element.Bytes(new(scalar.Digits))...), p.suffix...)
	if p.field != nil {
		hash, _ := c.collection(name, keyspace.ToRead, value.TypeHash)
		return hash.Get(scalar.Text(p.field))
	}
	k, found, _ := c.find(name, keyspace.ToRead, value.TypeString)
	if found {
		v = c.stringOf(k)
	}
	return v, found
}

func (d *sortDesk) sort(c *Call) error {
	defer d.clear()
	q := &d.sortQuery
	if err := q.parse(c); err != nil {
		return err
	}
	o := c.Values.Empty(value.TypeList)
	if k, found := c.DB.Find(c.Args[1], keyspace.ToRead); found {
		o = k.Object()
	}
	items, err := d.sorted(c, o)
	if err != nil {
		return err
	}
	if len(q.columns) == 0 {
		q.columns = append(q.columns, sortPattern{itself: true})
	}
	if q.stores {
		return d.storeRows(c, items)
	}
	c.Reply.Array(len(items) * len(q.columns))
	for i := 0; i < len(items) && !c.Reply.Overflowed(); i++ {
		for column := range q.columns {
			if v, found := c.follow(&q.columns[column], d.elements[items[i].index]); found {
				c.Reply.Value(v)
			} else {
				c.Reply.Null()
			}
		}
	}
	return nil
}

// storeRows stores a list, with an empty string for each column that is missing.
func (d *sortDesk) storeRows(c *Call, items []sortItem) error {
	q := &d.sortQuery
	if len(items) == 0 {
		c.storeNothing(q.destination)
		return nil
	}
	result := c.Values.NewEmpty(value.TypeList).Detach()
	list, taken := c.Values.List(result), tab{}
	for _, item := range items {
		for column := range q.columns {
			v, found := c.follow(&q.columns[column], d.elements[item.index])
			if !found {
				v = scalar.Text(nil)
			}
			const framing, copies = 6, 3 // for the effect too, which outgrows its buffer
			if err := taken.add(c, copies*(framing+v.Len())); err != nil {
				c.Values.Free(result)
				return err
			}
			list.Insert(list.Len(), v)
		}
	}
	c.DB.Set(q.destination, result, keyspace.NoDeadline)
	c.DB.Changed(q.destination, "sortstore")
	c.Reply.Int(list.Len())
	if c.Keyspace.Effects.Wanted {
		c.listEffect(q.destination, list)
	}
	return nil
}

// listEffect spells out a whole list, since another server might settle SORT's ties, or read its numbers and letters, otherwise.
func (c *Call) listEffect(name []byte, list quicklist.List) {
	const perCommand = 1024
	c.Keyspace.Effects.BeginGroup()
	c.Effect("DEL", name)
	var effect keyspace.Effect
	done := 0
	for element := range list.Forward(0) {
		if done%perCommand == 0 {
			effect = c.longEffect("RPUSH", name, min(perCommand, list.Len()-done))
		}
		effect.Add(element)
		done++
	}
	c.Keyspace.Effects.EndGroup()
}
