package inspect

import (
	"fmt"

	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/ziplist"
)

// A Ziplist is the view of a ziplist. A position is the number of an entry; in a list, of an element.
type Ziplist struct {
	Page
	Bytes   int     `json:"zlbytes"`
	Tail    int     `json:"zltail"`
	Len     int     `json:"zllen"`
	Header  string  `json:"header"` // in hexadecimal
	Entries []Entry `json:"entries"`
	Ends    bool    `json:"ends"` // the end marker follows
}

// An Entry is one of a ziplist. Its three fields are in hexadecimal.
type Entry struct {
	Index    int    `json:"index"`
	Offset   int    `json:"offset"`
	Prevlen  string `json:"prevlen"`
	Encoding string `json:"encoding"`
	Content  string `json:"content"`

	PrevSize int    `json:"prevSize"`
	Kind     string `json:"kind"`
	Value    string `json:"value"`
	Found    bool   `json:"found,omitempty"`
}

// pairs shows the ziplist of a hash or a sorted set.
func (r *request) pairs(z ziplist.Ziplist) (view, error) {
	length, found := z.Len(), -1
	if r.find != nil {
		found = numberOf(z, r.find)
	}
	from, err := r.start(length, r.pageOf(found))
	if err != nil {
		return nil, err
	}
	v := r.ziplist(z, z.Index(from), from, found)
	v.Page = page(from, from+len(v.Entries), length)
	return v, nil
}

// numberOf is that of the entry which holds a pair's key, or -1.
func numberOf(z ziplist.Ziplist, key []byte) (number int) {
	at, found := z.FindKey(key)
	if !found {
		return -1
	}
	for p := ziplist.First; p != at; p = z.Next(p) {
		number++
	}
	return number
}

// ziplist shows the entries from one on, whose number is given.
func (r *request) ziplist(z ziplist.Ziplist, p ziplist.Pos, index, found int) *Ziplist {
	v := &Ziplist{Header: hex(z[:ziplist.First])}
	v.Bytes, v.Tail, v.Len = z.Header()
	for ; p != z.End() && len(v.Entries) < r.count; p, index = z.Next(p), index+1 {
		parts := z.Parts(p)
		v.Entries = append(v.Entries, Entry{
			Index: index, Offset: int(p), Prevlen: hex(parts.Prevlen), Encoding: hex(parts.Encoding), Content: hexStart(parts.Content),
			PrevSize: parts.PrevSize, Kind: parts.Kind, Value: show(parts.Value), Found: index == found,
		})
	}
	v.Ends = p == z.End()
	return v
}

func (z *Ziplist) draw(d *drawing) {
	d.line("zlbytes %d, zltail %d, zllen %d", z.Bytes, z.Tail, z.Len)
	t := table{{">offset", "prevlen", "encoding", "content", "value", ""}}
	for _, e := range z.Entries {
		t.row(e.Offset, e.Prevlen, e.Encoding+" "+e.Kind, e.Content, e.Value, either(e.Found, foundMark, ""))
	}
	if z.Ends {
		t.row(z.Bytes-1, "FF end")
	}
	d.table(t)
	z.Page.draw(d)
}

// A Quicklist is the view of a list. A position is the index of an element, and COUNT counts nodes.
type Quicklist struct {
	Page
	Len   int    `json:"len"`
	Nodes []Node `json:"nodes"`
}

// A Node is one of a quicklist.
type Node struct {
	First      int    `json:"first"` // the index of its first element
	Len        int    `json:"len"`
	Size       int    `json:"size"`                 // of its ziplist
	Compressed int    `json:"compressed,omitempty"` // the size of that in LZF
	Head       string `json:"head,omitempty"`       // its first element and its last, unless it is compressed
	Tail       string `json:"tail,omitempty"`
}

// list shows some nodes or, with INSIDE, the ziplist of one.
func (r *request) list(list quicklist.List) (view, error) {
	from, err := r.start(list.Len(), 0)
	if err != nil {
		return nil, err
	}
	n := list.NodeOf(from)
	if !r.inside {
		return r.nodes(n, list.Len()), nil
	}
	z := n.Ziplist()
	v := r.ziplist(z, z.Index(from-n.First), from, -1)
	v.Page = page(from, from+len(v.Entries), list.Len())
	return v, nil
}

// nodes shows those from one on, in a list of some length.
func (r *request) nodes(n quicklist.Node, length int) *Quicklist {
	v, from, end := &Quicklist{Len: length}, n.First, 0
	for more := true; more && len(v.Nodes) < r.count; n, more = n.Next() {
		shown := Node{First: n.First, Len: n.Len()}
		if shown.Size, shown.Compressed = n.Sizes(); shown.Compressed == 0 {
			z := n.Ziplist()
			shown.Head, shown.Tail = show(z.Parts(ziplist.First).Value), show(z.Parts(z.Last()).Value)
		}
		v.Nodes, end = append(v.Nodes, shown), n.First+n.Len()
	}
	v.Page = page(from, end, length)
	return v
}

func (q *Quicklist) draw(d *drawing) {
	d.line("%d elements; a line for each node", q.Len)
	t := table{{">from", ">elements", ">bytes", "holds"}}
	for _, n := range q.Nodes {
		holds := either(n.Len == 1, n.Head, n.Head+" to "+n.Tail)
		t.row(n.First, n.Len, n.Size, either(n.Compressed == 0, holds, fmt.Sprintf("%d bytes of LZF", n.Compressed)))
	}
	d.table(t)
	q.Page.draw(d)
}
