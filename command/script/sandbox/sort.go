package sandbox

import lua "github.com/yuin/gopher-lua"

// A sorter is table.sort: a quicksort round the median of three. It is not stable, and a script
// must see equal items in the same order as on Redis, so Go's own sort will not do.
type sorter struct {
	Call
	items []lua.LValue // from index 1, with a nil at either end for an order that is not one
	order lua.LValue   // nil for the operator <
}

func sortItems(c Call) int {
	table, s := c.writable(1), sorter{Call: c, items: []lua.LValue{lua.LNil}}
	if c.Has(2) {
		s.order = c.function(2)
	}
	n := Len(table)
	for i := 1; i <= n+1; i++ {
		c.M.Spend(1)
		s.items = append(s.items, Item(table, i))
	}
	s.sort(1, n)
	for i := 1; i <= n; i++ {
		table.RawSetInt(i, s.items[i])
	}
	return 0
}

func (s *sorter) less(a, b lua.LValue) bool {
	if s.order != nil {
		return lua.LVAsBool(s.apply(s.order, a, b))
	}
	s.M.Spend(1)
	return s.LessThan(a, b)
}

// putInOrder swaps two items if the second is less, and reports whether it was.
func (s *sorter) putInOrder(i, j int) bool {
	if !s.less(s.items[j], s.items[i]) {
		return false
	}
	s.swap(i, j)
	return true
}

func (s *sorter) swap(i, j int) { s.items[i], s.items[j] = s.items[j], s.items[i] }

func (s *sorter) sort(low, high int) {
	for low < high {
		s.putInOrder(low, high)
		if high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !s.putInOrder(low, middle) {
			s.putInOrder(middle, high)
		}
		if high-low == 2 {
			return
		}
		// The smaller side is sorted by recursion, so the stack stays shallow.
		if pivot := s.partition(low, middle, high); pivot-low < high-pivot {
			s.sort(low, pivot-1)
			low = pivot + 1
		} else {
			s.sort(pivot+1, high)
			high = pivot - 1
		}
	}
}

// partition returns where the item from the middle belongs, with no greater one before it and no less after.
func (s *sorter) partition(low, middle, high int) int {
	pivot := s.items[middle]
	s.swap(middle, high-1)
	up, down := low, high-1
	for {
		for up++; s.less(s.items[up], pivot); up++ {
			s.stayWithin(up <= high)
		}
		for down--; s.less(pivot, s.items[down]); down-- {
			s.stayWithin(down >= low)
		}
		if down < up {
			s.swap(high-1, up)
			return up
		}
		s.swap(up, down)
	}
}

func (s *sorter) stayWithin(ok bool) {
	if !ok {
		panic(s.Failure("invalid order function for sorting"))
	}
}
