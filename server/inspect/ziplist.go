package inspect

import (
	"bytes"
	"fmt"
	"math"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/scalar"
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
	_, _, length := z.Header()
	at := -1
	if r.find != nil || length == math.MaxUint16 { // which stands for any greater number too
		length = 0
		for v := range z.All() {
			if r.find != nil && at < 0 && length%2 == 0 && bytes.Equal(v.Bytes(new(scalar.Digits)), r.find) {
				at = length
			}
			if length++; length > maxWalk {
				break
			}
		}
	}
	from, err := r.start(length, r.pageOf(at))
	if err == nil && length > maxWalk && (from >= maxWalk || bytes.HasPrefix(r.from, []byte("-")) || r.find != nil && at < 0) {
		err = command.Errorf("only the first %d entries of a ziplist can be shown", maxWalk)
	}
	if err != nil {
		return nil, err
	}
	v, end := r.ziplist(z, z.Index(from), from, at)
	if v.Page = page(from, end, math.MaxInt); v.Ends {
		v.Next = ""
	}
	return v, nil
}

// ziplist shows the entries from one on, whose number is given, and returns the number after the last.
func (r *request) ziplist(z ziplist.Ziplist, p ziplist.Pos, index, found int) (_ *Ziplist, end int) {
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
	return v, index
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

func (r *request) nodeAtStart(list quicklist.List) (n quicklist.Node, from int, err error) {
	if from, err = r.start(list.Len(), 0); err != nil {
		return n, 0, err
	}
	n, found := list.NodeOf(from, maxWalk)
	if !found {
		err = command.Errorf("that element is more than %d nodes from either end; a few LINDEX of it put up signposts that lead there", maxWalk)
	}
	return n, from, err
}

func (r *request) quicklist(list quicklist.List) (view, error) {
	n, _, err := r.nodeAtStart(list)
	if err != nil {
		return nil, err
	}
	v, end := &Quicklist{Len: list.Len()}, 0
	for more := true; more && len(v.Nodes) < r.count; n, more = n.Next() {
		shown := Node{First: n.First, Len: n.Len()}
		if shown.Size, shown.Compressed = n.Sizes(); shown.Compressed == 0 {
			z := n.Ziplist()
			shown.Head, shown.Tail = show(z.Parts(ziplist.First).Value), show(z.Parts(z.Last()).Value)
		}
		v.Nodes, end = append(v.Nodes, shown), n.First+n.Len()
	}
	v.Page = page(v.Nodes[0].First, end, list.Len())
	return v, nil
}

// quicklistNode shows the ziplist of one node.
func (r *request) quicklistNode(list quicklist.List) (view, error) {
	n, from, err := r.nodeAtStart(list)
	if err != nil {
		return nil, err
	}
	z := n.Ziplist()
	v, end := r.ziplist(z, z.Index(from-n.First), from, -1)
	v.Page = page(from, end, list.Len())
	return v, nil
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
