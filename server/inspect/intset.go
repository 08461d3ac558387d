package inspect

import (
	"fmt"

	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/scalar"
)

// An Intset is the view of an intset. A position is the number of smaller members.
type Intset struct {
	Page
	Width   int      `json:"width"`
	Len     int      `json:"len"`
	Size    int      `json:"size"`
	Members []Member `json:"members"`
}

// A Member is one of an intset.
type Member struct {
	Index int    `json:"index"`
	Hex   string `json:"hex"`
	Value string `json:"value"`
	Found bool   `json:"found,omitempty"`
}

func (r *request) intset(set intset.Intset) (view, error) {
	at, found := 0, false
	if n, isInt := scalar.ParseInt(r.find); isInt {
		at, found = set.Search(n)
	}
	from, err := r.start(set.Len(), r.pageOf(min(at, set.Len()-1)))
	end := min(from+r.count, set.Len())
	v := &Intset{Page: page(from, end, set.Len()), Width: set.Width(), Len: set.Len(), Size: len(set)}
	for i := from; i < end; i++ {
		v.Members = append(v.Members, Member{i, hex(set.Bytes(i)), fmt.Sprint(set.At(i)), found && i == at})
	}
	return v, err
}

func (s *Intset) draw(d *drawing) {
	d.line("width %d, length %d, %d bytes", s.Width, s.Len, s.Size)
	t := table{{">index", "bytes", ">member", ""}}
	for _, m := range s.Members {
		t.row(m.Index, m.Hex, m.Value, either(m.Found, foundMark, ""))
	}
	d.table(t)
	s.Page.draw(d)
}
