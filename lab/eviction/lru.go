package eviction

import "container/list"

// An lruCache is exact LRU: its keys are in a list, and each use moves one to the front.
type lruCache struct {
	size   int
	order  list.List
	places map[uint32]*list.Element
}

func newLRUCache(s setup) cache {
	return &lruCache{size: s.size, places: map[uint32]*list.Element{}}
}

func (c *lruCache) request(key uint32) (hit bool) {
	if place, found := c.places[key]; found {
		c.order.MoveToFront(place)
		return true
	}
	c.places[key] = c.order.PushFront(key)
	if c.order.Len() > c.size {
		delete(c.places, c.order.Remove(c.order.Back()).(uint32))
	}
	return false
}

func (*lruCache) close() {}
