package minheap_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/minheap"
)

func Example() {
	mem := arena.New()
	defer mem.Close()
	places := map[uint32]int{}
	h := minheap.At(mem, new(minheap.Header), func(owner uint32, place int) { places[owner] = place })

	h.Set(minheap.NoPlace, 30, 'a')
	h.Set(minheap.NoPlace, 10, 'b')
	h.Set(minheap.NoPlace, 20, 'c')
	h.Set(places['b'], 40, 'b') // put off
	for ; h.Len() > 0; h.Remove(0) {
		fmt.Printf("%c at %d\n", h.Items()[0].Owner, h.Items()[0].Deadline())
	}
	// Output:
	// c at 20
	// a at 30
	// b at 40
}

func TestActsAsAMapThatKnowsItsSoonest(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	rapid.Check(t, func(t *rapid.T) {
		deadlines, places := map[uint32]int64{}, map[uint32]int{}
		h := minheap.At(mem, new(minheap.Header), func(owner uint32, place int) { places[owner] = place })
		for range rapid.IntRange(0, 200).Draw(t, "steps") {
			owner, deadline := rapid.Uint32Range(0, 80).Draw(t, "owner"), rapid.Int64Range(-10, 50).Draw(t, "deadline")
			switch _, has := deadlines[owner]; {
			case !has:
				h.Set(minheap.NoPlace, deadline, owner)
				deadlines[owner] = deadline
			case deadline > 0:
				h.Set(places[owner], deadline, owner)
				deadlines[owner] = deadline
			default:
				h.Remove(places[owner])
				delete(deadlines, owner)
			}
			before, items := 0, h.Items()
			for place, item := range items {
				if places[item.Owner] != place || deadlines[item.Owner] != item.Deadline() || item.Deadline() < items[(place-1)/4].Deadline() {
					t.Fatalf("the item at %d is out of place", place)
				}
				if item.Deadline() < deadline {
					before++
				}
			}
			require.Equal(t, [3]int{len(deadlines), min(before, 9), mem.Used()}, [3]int{h.Len(), h.CountBefore(deadline, 9), h.Size()})
		}
		h.Free()
		require.Zero(t, mem.Used())
	})
}
