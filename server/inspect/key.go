package inspect

import (
	"fmt"
	"slices"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
	"github.com/redglass/redglass/ziplist"
)

// A Key is the view of a key, round that of its value.
type Key struct {
	Name     string `json:"name"`
	Slot     int    `json:"slot"` // that it has in a cluster
	Type     string `json:"type"` // "none" if there is no such key
	Encoding string `json:"encoding,omitempty"`

	Deadline    int64 `json:"deadline,omitempty"` // Unix milliseconds
	Expired     bool  `json:"expired,omitempty"`  // but not yet removed
	TimedFields int   `json:"timedFields,omitempty"`

	Layout string `json:"layout,omitempty"` // says what Value is
	Value  view   `json:"value,omitempty"`
}

func showKey(r *request) (_ view, err error) {
	name := r.Args[2]
	v := &Key{Name: quote(name, long), Slot: int(slot.Of(name)), Type: "none"}
	k, found := r.DB.Peek(name)
	if !found {
		return v, nil
	}
	o := k.Object()
	v.Type, v.Encoding, v.Deadline, v.Expired = o.Type().String(), o.Encoding().String(), max(k.Deadline(), 0), r.DB.Expired(k)
	if o.Timed() {
		v.TimedFields = r.Values.Hash(o).Deadlines()
	}
	v.Layout, v.Value, err = r.layoutOf(k, r.Values.Plain(o))
	return v, err
}

func (r *request) layoutOf(k keyspace.Key, o value.Object) (layout string, v view, err error) {
	switch e := o.Encoding(); {
	case e == value.Ziplist:
		layout = "ziplist"
		v, err = r.pairs(ziplist.Ziplist(r.Values.Collection(o).Packed()))
	case e == value.Intset:
		layout = "intset"
		v, err = r.intset(intset.Intset(r.Values.Collection(o).Packed()))
	case e == value.Hashtable || e == value.Skiplist && r.inside:
		layout = "dict"
		v, err = r.dict(r.Values.Collection(o).Dict(), func(member []byte) string { return quote(member, long) })
	case e == value.Skiplist:
		layout = "skiplist"
		v, err = r.skiplist(r.Values.ZSet(o))
	case e == value.Quicklist:
		layout = either(r.inside, "ziplist", "quicklist")
		v, err = r.list(r.Values.List(o))
	case e == value.Blocks:
		layout = "stream"
		v, err = r.stream(r.Values.Stream(o))
	case e == value.Layers:
		layout = "bloom"
		v, err = r.bloom(o)
	default:
		layout = "string"
		v, err = r.string(k)
	}
	return layout, v, err
}

func (k *Key) draw(d *drawing) {
	if k.Value == nil {
		d.line("%s: no such key", k.Name)
		return
	}
	notes := ""
	if k.Deadline != 0 {
		notes = either(k.Expired, ", expired but not yet removed", ", with a deadline")
	}
	if k.TimedFields > 0 {
		notes += fmt.Sprintf(", fields with deadlines %d", k.TimedFields)
	}
	d.line("%s: %s, encoding %s%s", k.Name, k.Type, k.Encoding, notes)
	k.Value.draw(d)
}

// A String is the view of a string. A position is the offset of a byte, and COUNT counts rows.
type String struct {
	Page
	Len    int   `json:"len"`
	Size   int   `json:"size"`   // bytes, with the key and its entry
	Inline bool  `json:"inline"` // in that entry
	Rows   []Row `json:"rows"`
}

// A Row is some bytes of a string.
type Row struct {
	Offset int    `json:"offset"`
	Hex    string `json:"hex"`
	Text   string `json:"text"` // with a dot for each byte that is not printable ASCII
}

func (r *request) string(k keyspace.Key) (view, error) {
	const perRow = 16
	o := k.Object()
	v := &String{Size: r.DB.Size(k, 0), Inline: o.Encoding() != value.Raw, Rows: []Row{}}
	held := r.Values.String(o).Held()
	from, err := r.start(len(held), 0)
	end := min(from+r.count*perRow, len(held))
	v.Page, v.Len = page(from, end, len(held)), len(held)
	for row := range slices.Chunk(held[from:end], perRow) {
		text := slices.Clone(row)
		for i, c := range text {
			if c < ' ' || c > '~' {
				text[i] = '.'
			}
		}
		v.Rows = append(v.Rows, Row{from + len(v.Rows)*perRow, hex(row), string(text)})
	}
	if o.Encoding() == value.Int {
		v.Rows[0].Text = r.Values.String(o).Value().String()
	}
	return v, err
}

func (s *String) draw(d *drawing) {
	d.line("%d %s %s; %d in all", s.Len, either(s.Len == 1, "byte", "bytes"),
		either(s.Inline, "inside the key's dict entry", "in a separate allocation"), s.Size)
	t := table{{">offset", "bytes", "text"}}
	for _, row := range s.Rows {
		t.row(row.Offset, row.Hex, row.Text)
	}
	d.table(t)
	s.Page.draw(d)
}

// A Bloom is the view of a Bloom filter. A position is the number of a layer.
type Bloom struct {
	Page
	Layers []Layer `json:"layers"`
}

// A Layer is one of a Bloom filter.
type Layer struct {
	Number   int `json:"number"`
	Items    int `json:"items"`
	Capacity int `json:"capacity"`
	Hashes   int `json:"hashes"`
	Size     int `json:"size"`
}

func (r *request) bloom(o value.Object) (view, error) {
	f := r.Values.Bloom(o)
	from, err := r.start(f.Layers(), 0)
	end := min(from+r.count, f.Layers())
	v := &Bloom{Page: page(from, end, f.Layers())}
	for i := from; i < end; i++ {
		l := f.Layer(i)
		v.Layers = append(v.Layers, Layer{i, l.Items, l.Capacity, l.Slices, len(l.Bits)})
	}
	return v, err
}

func (b *Bloom) draw(d *drawing) {
	t := table{{">layer", ">items", ">capacity", ">hashes", ">bytes", "full"}}
	for _, l := range b.Layers {
		t.row(l.Number, l.Items, l.Capacity, l.Hashes, l.Size, bar(l.Items, l.Capacity))
	}
	d.table(t)
	b.Page.draw(d)
}
