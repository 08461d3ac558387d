package inspect

import (
	"fmt"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/stream"
)

// A Stream is the view of a stream. A position is an ID. COUNT counts blocks or, with INSIDE, the
// entries of one.
type Stream struct {
	Page
	Len        int     `json:"len"`
	LastID     string  `json:"lastID"`
	BlockCount int     `json:"blockCount"`
	Groups     int     `json:"groups"`
	Blocks     []Block `json:"blocks"`
}

// A Block is one of a stream.
type Block struct {
	Base       string `json:"base"`
	Last       string `json:"last"`
	Live       int    `json:"live"`
	Tombstones int    `json:"tombstones"`
	Used       int    `json:"used"` // bytes
	Size       int    `json:"size"`
	Names      string `json:"names"` // that its entries may share

	Entries []StreamEntry `json:"entries,omitempty"`
}

// A StreamEntry is one of a Block.
type StreamEntry struct {
	ID        string `json:"id"`
	Fields    string `json:"fields"` // only the values, if it shares the names; nothing of a tombstone
	Shares    bool   `json:"shares"`
	Tombstone bool   `json:"tombstone"`
}

func (r *request) stream(s stream.Stream) (_ view, err error) {
	var from stream.ID
	if r.from != nil {
		if from, err = command.ParseStreamID(r.from); err != nil {
			return nil, err
		}
	}
	v := &Stream{Page: Page{From: from.String()}, Len: s.Len(), LastID: s.LastID.String(), BlockCount: s.BlockCount(), Groups: s.GroupCount(), Blocks: []Block{}}
	for b := range s.BlocksFrom(from) {
		if len(v.Blocks) == r.count || r.inside && len(v.Blocks) == 1 {
			v.Next = b.Base().String()
			break
		}
		if v.Blocks = append(v.Blocks, block(b)); r.inside {
			if v.Blocks[0].Entries, v.Next = r.entries(b, from); v.Next != "" {
				break
			}
		}
	}
	return v, nil
}

func block(b stream.Block) Block {
	v := Block{Base: b.Base().String(), Last: b.Last().String()}
	var names words
	v.Live, v.Tombstones, names.left = b.Counts()
	v.Used, v.Size = b.Sizes()
	for name := range b.Names {
		if !names.add(show(name)) {
			break
		}
	}
	v.Names = names.String()
	return v
}

func (r *request) entries(b stream.Block, from stream.ID) (all []StreamEntry, next string) {
	for e, isTombstone := range b.EntriesFrom(from) {
		if len(all) == r.count {
			return all, e.ID.String()
		}
		shown := StreamEntry{ID: e.ID.String(), Shares: e.SharesNames(), Tombstone: isTombstone}
		if !isTombstone { // its bytes are still there, but no command would give them
			fields := words{left: e.Len}
			for name, v := range e.Fields {
				if !fields.add(either(shown.Shares, "", show(name)+"=") + show(v)) {
					break
				}
			}
			shown.Fields = fields.String()
		}
		all = append(all, shown)
	}
	return all, ""
}

// words is as many as fit in a cell, of so many.
type words struct {
	shown []string
	left  int
}

func (w *words) add(word string) (more bool) {
	w.shown, w.left = append(w.shown, word), w.left-1
	return columns(strings.Join(w.shown, " ")) < short
}

func (w *words) String() string {
	return strings.Join(w.shown, " ") + either(w.left > 0, fmt.Sprintf(" and %d more", w.left), "")
}

func (s *Stream) draw(d *drawing) {
	d.line("length %d, blocks %d, groups %d, last ID %s", s.Len, s.BlockCount, s.Groups, s.LastID)
	t := table{{"base", "last", ">live", ">tombstones", ">bytes", "shared names"}}
	for _, b := range s.Blocks {
		t.row(b.Base, b.Last, b.Live, b.Tombstones, b.Used, b.Names)
	}
	if d.table(t); len(s.Blocks) > 0 && s.Blocks[0].Entries != nil {
		t = table{{"ID", "names", "holds"}}
		for _, e := range s.Blocks[0].Entries {
			t.row(e.ID, either(e.Shares, "shared", "its own"), either(e.Tombstone, "(tombstone)", e.Fields))
		}
		d.table(t)
	}
	s.Page.draw(d)
}
