package eviction

import (
	"container/heap"
	"slices"
)

// An optimalCache evicts the key whose next request is furthest off (Belady, 1966). No policy can
// miss less, and no server can do it, as it takes the whole trace in advance.
//
// The key that goes may be the one just set. It has to be allowed, or a policy that turns new keys
// away, as noeviction does, could do better. With room for two:
//
//	time       0   1    2    3    4    5    6
//	request    a   b    c    a    b    c    a
//	next at    3   4    5    6    never ...
//	                    ^ a, b and c are wanted at 3, 4 and 5, so c goes, and a and b are hits
//
// Names are not needed. A key is known by the time of its next request, and holding the key is a
// *promise* that this request will be a hit. To evict is to break the latest promise.
type optimalCache struct {
	size, held int
	now        int
	next       []int  // for each request, the time of the next for the same key, or never
	promised   []bool // for each request
	promises   latestFirst
}

const never = 0 // which is no request's next

func newOptimalCache(s setup) cache {
	next, soonest := make([]int, len(s.trace)), map[uint32]int{}
	for time, key := range slices.Backward(s.trace) {
		next[time], soonest[key] = soonest[key], time
	}
	return &optimalCache{size: s.size, next: next, promised: make([]bool, len(s.trace))}
}

func (c *optimalCache) request(uint32) (hit bool) {
	hit, next := c.promised[c.now], c.next[c.now]
	c.now++
	if hit {
		c.held-- // its promise stays in the heap, but is past, and so never again the latest
	}
	if next != never {
		heap.Push(&c.promises, next)
		c.promised[next] = true
		c.held++
	}
	if c.held > c.size {
		c.promised[heap.Pop(&c.promises).(int)] = false
		c.held--
	}
	return hit
}

func (*optimalCache) close() {}

// latestFirst is a heap of times.
type latestFirst []int

func (h latestFirst) Len() int           { return len(h) }
func (h latestFirst) Less(i, j int) bool { return h[i] > h[j] }
func (h latestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *latestFirst) Push(time any)     { *h = append(*h, time.(int)) }

func (h *latestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
