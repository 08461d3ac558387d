package stream_test

import (
	"bytes"
	"fmt"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/stream"
)

func newStream(entries int) (s stream.Stream, done func()) {
	mem := arena.New()
	s = stream.NewEnv(mem).At(new(stream.Header))
	for i := range entries {
		fields := bytes.Fields(fmt.Append(nil, "job ", i+1))
		s.Add(stream.ID{Ms: uint64(i + 1)}, fields, stream.Limits{Entries: 3})
	}
	return s, mem.Close
}

func draw(s stream.Stream) {
	var blocks [][]string
	for b := range s.Blocks {
		var ids []string
		for e, deleted := range b.Entries {
			if ids = append(ids, fmt.Sprint(e.ID.Ms)); deleted {
				ids[len(ids)-1] = "†"
			}
		}
		blocks = append(blocks, ids)
	}
	fmt.Println(blocks)
}

func Example() {
	s, done := newStream(8)
	defer done()
	s.Delete(stream.ID{Ms: 4})
	draw(s)
	for e := range s.Range(stream.ID{Ms: 3}, stream.ID{Ms: 5}, false) {
		for name, value := range e.Fields {
			fmt.Println(e.ID, name, value)
		}
	}
	// Output:
	// [[1 2 3] [† 5 6] [7 8]]
	// 3-0 job 3
	// 5-0 job 5
}

func ExampleStream_Trim() {
	s, done := newStream(8)
	defer done()
	s.Trim(stream.Trim{MaxLen: 4, Approximate: true})
	draw(s)
	s.Trim(stream.Trim{MaxLen: 4})
	draw(s)
	// Output:
	// [[4 5 6] [7 8]]
	// [[† 5 6] [7 8]]
}

func ExampleGroup() {
	s, done := newStream(6)
	defer done()
	g := s.AddGroup([]byte("workers"), stream.ID{}, 0)
	ann, bob := g.AddConsumer([]byte("ann"), 0), g.AddConsumer([]byte("bob"), 0)
	for _, consumer := range []*stream.Consumer{ann, ann, bob, ann} {
		for e := range s.Unread(g, 1) {
			g.Assign(stream.Pending{ID: e.ID, Owner: consumer, Deliveries: 1})
		}
	}
	g.Ack(stream.ID{Ms: 2})
	for p := range g.PendingFrom(stream.ID{}, nil) {
		fmt.Printf("%v is with %s\n", p.ID, p.Owner.Name)
	}
	fmt.Println(s.Lag(g))
	// Output:
	// 1-0 is with ann
	// 3-0 is with bob
	// 4-0 is with ann
	// 2 true
}
