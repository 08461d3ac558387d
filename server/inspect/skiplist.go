package inspect

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/skiplist"
	"github.com/redglass/redglass/value"
)

// A Skiplist is the view of a skip list. A position is a rank.
//
// Its Towers are the head, the nodes of the page, and the nodes before those whose links pass
// into it or over it. With FIND, they are also all the nodes on the way to the member.
type Skiplist struct {
	Page
	Len    int     `json:"len"`
	Height int     `json:"height"`
	Towers []Tower `json:"towers"` // in order
	Search *Search `json:"search,omitempty"`
}

// A Tower is a node. Its link at some level leads to the node of rank Rank+Spans[level]. The
// exceptions are the top Ends links, which lead nowhere and span the nodes that remain.
type Tower struct {
	Rank   int    `json:"rank"` // -1 for the head
	Member string `json:"member"`
	Score  string `json:"score"`
	Spans  []int  `json:"spans"` // from level 0 up
	Ends   int    `json:"ends"`
}

// A Search is the way that ZRANK goes. It stops just before the member, so the spans add up to its rank.
type Search struct {
	Member string `json:"member"`
	Rank   int    `json:"rank"` // -1 if there is no such member
	Hops   []Hop  `json:"hops"`
}

// A Hop is a link that is followed.
type Hop struct {
	Level int    `json:"level"`
	Span  int    `json:"span"`
	Sum   int    `json:"sum"` // of the spans so far
	To    string `json:"to"`
}

// maxHops is far more than chance would ever ask for, but the tall nodes can be removed on purpose.
const maxHops = 1000

const errLongWay command.Error = "ERR the way there is longer than 1000 links"

func (r *request) skiplist(z value.ZSet) (view, error) {
	list := z.Skiplist()
	v, usual := &Skiplist{Len: list.Len(), Height: list.Height()}, 0
	nodes := map[int]skiplist.Node{-1: list.Head()} // by rank
	if r.find != nil {
		v.Search = &Search{Member: quote(r.find, short), Rank: -1, Hops: []Hop{}}
		if e, found := z.Dict().Peek(r.find); found {
			if err := v.Search.follow(list, skiplist.Node{Entry: e}, nodes); err != nil {
				return nil, err
			}
			usual = min(v.Search.Rank-r.count/2, v.Len-r.count)
		}
	}
	from, err := r.start(v.Len, usual)
	if err != nil {
		return nil, err
	}
	hops, ok := list.Hops(skiplist.BeforeRank(from), maxHops)
	if !ok {
		return nil, errLongWay
	}
	n, rank := list.Head(), -1
	for i, hop := range hops {
		if n, rank = hop.To, rank+hop.Span; i+1 == len(hops) || hops[i+1].Level < hop.Level {
			nodes[rank] = n
		}
	}
	end := min(from+r.count, v.Len)
	for rank := from; rank < end; rank++ {
		n = list.Next(n)
		nodes[rank] = n
	}
	for rank, n := range nodes {
		v.Towers = append(v.Towers, tower(n, rank, v.Height))
	}
	slices.SortFunc(v.Towers, func(a, b Tower) int { return a.Rank - b.Rank })
	v.Page = page(from, end, v.Len)
	return v, nil
}

// follow searches for a node, and adds those that it comes by.
func (s *Search) follow(list skiplist.List, sought skiplist.Node, nodes map[int]skiplist.Node) error {
	hops, ok := list.Hops(skiplist.Before(sought), maxHops)
	if !ok {
		return errLongWay
	}
	s.Rank = 0
	for _, hop := range hops {
		s.Rank += hop.Span
		s.Hops, nodes[s.Rank-1] = append(s.Hops, Hop{hop.Level, hop.Span, s.Rank, quote(hop.To.Member(), short)}), hop.To
	}
	nodes[s.Rank] = sought
	return nil
}

func tower(n skiplist.Node, rank, height int) Tower {
	t := Tower{Rank: rank, Member: "head"}
	if rank >= 0 {
		t.Member, t.Score = quote(n.Member(), short), scalar.Double(n.Score()).String()
	}
	for level := range min(n.Height(), height) {
		span, leads := n.Link(level)
		if t.Spans = append(t.Spans, span); !leads {
			t.Ends++
		}
	}
	return t
}

// draw runs the list down the page, with a column for each level.
func (v *Skiplist) draw(d *drawing) {
	d.line("length %d, levels %d; each number is the span of a link that leads down the page", v.Len, v.Height)
	heading := []string{">rank", "member", ">score"}
	for level := range v.Height {
		heading = append(heading, ">L"+strconv.Itoa(level))
	}
	t := table{append(heading, "")}
	passing := slices.Repeat([]string{"|"}, v.Height)
	for i, tower := range v.Towers {
		if i > 0 && tower.Rank > v.Towers[i-1].Rank+1 {
			t = append(t, append([]string{"", fmt.Sprintf("(%d more)", tower.Rank-v.Towers[i-1].Rank-1), ""}, slices.Repeat([]string{":"}, v.Height)...))
		}
		row := []string{either(tower.Rank < 0, "", strconv.Itoa(tower.Rank)), tower.Member, tower.Score}
		for level, span := range tower.Spans {
			row = append(row, either(v.Search.takes(tower.Rank+span, level, span), "*", "")+strconv.Itoa(span))
		}
		row = append(row, passing[len(tower.Spans):]...)
		t = append(t, append(row, either(v.Search != nil && tower.Rank >= 0 && tower.Rank == v.Search.Rank, foundMark, "")))
	}
	d.table(t)
	v.Page.draw(d)
	if v.Search != nil {
		v.Search.draw(d)
	}
}

// takes reports whether the search follows the link that leads to a rank.
func (s *Search) takes(to, level, span int) bool {
	return s != nil && slices.ContainsFunc(s.Hops, func(h Hop) bool { return h.Sum-1 == to && h.Level == level && h.Span == span })
}

func (s *Search) draw(d *drawing) {
	if s.Rank < 0 {
		d.line("%s is not in the dict, so ZRANK does not search", s.Member)
		return
	}
	d.line("ZRANK %s follows the links marked *, and stops just before it: rank %d", s.Member, s.Rank)
	t := table{{">level", ">span", ">sum", "to"}}
	for _, h := range s.Hops {
		t.row(h.Level, h.Span, h.Sum, h.To)
	}
	if len(s.Hops) > 0 {
		d.table(t)
	}
}
