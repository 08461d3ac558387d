package evict_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/evict"
)

// A shelf holds keys whose names are letters. They are so few that a sample is all of them.
type shelf map[evict.ID]evict.Access

func (s shelf) Sample(to []evict.Key, _ int) []evict.Key {
	for id := range s {
		k, _ := s.Find(id)
		to = append(to, k)
	}
	return to
}

func (s shelf) Find(id evict.ID) (evict.Key, bool) {
	access, found := s[id]
	return evict.Key{ID: id, Access: access, Deadline: -1}, found
}

func (s shelf) Remove(id evict.ID) {
	fmt.Printf(" %c", id.Spot)
	delete(s, id)
}

func (s shelf) Expect(evict.ID) {}

// Key a is used most often, but longest ago. It is the first to go under LRU, and the last
// under LFU.
func Example() {
	mem := arena.New()
	defer mem.Close()
	for _, by := range []evict.Order{evict.LRU, evict.LFU} {
		e, keys := evict.New(mem, rand.New(rand.NewPCG(1, 2))), shelf{}
		e.Configure(evict.Settings{Policy: evict.Policy{By: by}, Samples: 5})
		for second, name := range []byte("aaabcb") {
			now := int64(second) * 1000
			e.SetClocks(now, now)
			id := evict.ID{Spot: uint64(name)}
			if access, found := keys[id]; found {
				keys[id] = e.Used(access)
			} else {
				keys[id] = e.Created(0, []byte{name})
			}
		}
		fmt.Print(e.Policy(), " evicts")
		for e.Evict(keys) {
			continue
		}
		fmt.Println()
	}
	// Output:
	// allkeys-lru evicts a c b
	// allkeys-lfu evicts c b a
}
