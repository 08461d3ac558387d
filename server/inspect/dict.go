package inspect

import (
	"fmt"
	"slices"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/dict"
)

// A Dict is the view of a dict. A position is the number of a bucket, in both tables.
type Dict struct {
	Page
	RehashIdx int     `json:"rehashidx"`
	Tables    []Table `json:"tables"`

	follows bool // nobody asked for this page, but the rehash is there
}

// A Table is ht[0] or ht[1].
type Table struct {
	Size    int      `json:"size"`
	Used    int      `json:"used"`
	Buckets []Bucket `json:"buckets"`
}

// A Bucket is one of a Table.
type Bucket struct {
	Index  int      `json:"index"`
	Chain  []string `json:"chain"`            // its keys, up to maxNamed
	More   int      `json:"more,omitempty"`   // how many follow those
	Sought bool     `json:"sought,omitempty"` // FIND's key is in it, or would go there
}

// maxNamed is far more keys than chance puts in a chain, even at the load factor that a child allows.
const maxNamed = 64

func (r *request) dict(d dict.Dict, name func([]byte) string) (*Dict, error) {
	shape := d.Shape()
	soughtTable, sought, usual := -1, 0, r.pageOf(shape.RehashIdx)
	if r.find != nil {
		soughtTable, sought = d.BucketOf(r.find)
		usual = r.pageOf(sought)
	}
	all := max(shape.Buckets[0], shape.Buckets[1])
	from, err := r.start(all, usual)
	v := &Dict{Page: page(from, from+r.count, all), RehashIdx: shape.RehashIdx, follows: from > 0 && r.from == nil && r.find == nil}
	for n, size := range shape.Buckets {
		if size == 0 {
			break
		}
		t := Table{Size: size, Used: shape.Used[n], Buckets: []Bucket{}}
		for i := from; i < min(from+r.count, size); i++ {
			b := Bucket{Index: i, Chain: []string{}, Sought: n == soughtTable && i == sought}
			for e := range d.Chain(n, i) {
				if len(b.Chain) < maxNamed {
					b.Chain = append(b.Chain, name(e.Key()))
				} else {
					b.More++
				}
			}
			t.Buckets = append(t.Buckets, b)
		}
		v.Tables = append(v.Tables, t)
	}
	return v, err
}

func (v *Dict) draw(d *drawing) {
	d.line("rehashidx %d%s%s", v.RehashIdx, either(v.RehashIdx < 0, ": no rehash is under way", ""),
		either(v.follows, ": this page is where it has got to, and the first is FROM 0", ""))
	digits := len(fmt.Sprint(max(v.Tables[0].Size, v.Tables[len(v.Tables)-1].Size) - 1))
	for n, t := range v.Tables {
		d.line("ht[%d]: size %d, used %d", n, t.Size, t.Used)
		for _, b := range t.Buckets {
			marks := either(n == 0 && b.Index == v.RehashIdx, "  <- rehashidx", "") + either(b.Sought, "  <- its bucket", "")
			lines := b.lines()
			d.line("  [%*d]%s%s", digits, b.Index, lines[0], marks)
			for _, line := range lines[1:] {
				d.line("   %*s %s", digits, "", line)
			}
		}
	}
	v.Page.draw(d)
}

// lines draws the chain, on as many as it needs.
func (b Bucket) lines() []string {
	const room = 72 // columns
	keys := b.Chain
	if b.More > 0 {
		keys = append(slices.Clone(keys), fmt.Sprint(b.More, " more"))
	}
	lines, used := []string{""}, 0
	for _, key := range keys {
		link := " -> " + key
		if used += columns(link); used > room {
			lines, used = append(lines, ""), columns(link)
		}
		lines[len(lines)-1] += link
	}
	return lines
}

// A Keyspace is the view of a database's dict.
type Keyspace struct {
	DB   int   `json:"db"`
	Keys int   `json:"keys"`
	Slot *int  `json:"slot,omitempty"` // in a cluster, where each has a dict
	Dict *Dict `json:"dict"`
}

func showKeyspace(r *request) (_ view, err error) {
	v := &Keyspace{DB: r.DB.ID(), Keys: r.DB.Len()}
	var s slot.Slot
	switch {
	case r.find != nil && !r.caller.MayRead(r.find, false):
		return nil, command.Error("NOPERM No permissions to access a key")
	case !r.InCluster && r.slot >= 0:
		return nil, command.Errorf("SLOT is for cluster mode; here all keys are in one dict")
	case !r.InCluster:
	case r.find != nil && r.slot >= 0:
		return nil, command.Errorf("give SLOT or FIND, not both: a key has a slot of its own")
	case r.find != nil:
		s = slot.Of(r.find)
	case r.slot >= 0:
		s = slot.Slot(r.slot)
	case v.Keys > 0:
		s, _ = r.DB.NextInUse(0)
	}
	if r.InCluster {
		v.Slot = new(int(s))
	}
	v.Dict, err = r.dict(r.DB.DictIn(s), func(key []byte) string { return r.name(v.DB, key, len(key)) })
	return v, err
}

func (k *Keyspace) draw(d *drawing) {
	if k.Slot == nil {
		d.line("database %d: keys %d", k.DB, k.Keys)
	} else {
		d.line("slot %d; in all this node's slots, keys %d", *k.Slot, k.Keys)
	}
	k.Dict.draw(d)
}
