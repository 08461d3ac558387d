package inspect

import (
	"math"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/quicklist"
	"github.com/redglass/redglass/ziplist"
)

// These are for DEBUG, which has no pages.

// WholeZiplist replies with the drawing of all a ziplist.
func WholeZiplist(call *command.Call, z ziplist.Ziplist) error {
	r := &request{Call: call, count: math.MaxInt}
	return r.reply(r.ziplist(z, ziplist.First, 0, -1))
}

// WholeList replies with the drawing of all a list's nodes and, with inside, of their ziplists.
func WholeList(call *command.Call, list quicklist.List, inside bool) error {
	r := &request{Call: call, count: math.MaxInt}
	all := views{r.nodes(list.NodeOf(0), list.Len())}
	for n, more := list.NodeOf(0), inside; more; n, more = n.Next() {
		all = append(all, r.ziplist(n.Ziplist(), ziplist.First, n.First, -1))
	}
	return r.reply(all)
}

type views []view

func (all views) draw(d *drawing) {
	for _, v := range all {
		v.draw(d)
	}
}
