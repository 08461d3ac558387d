package command

import (
	"math/bits"
	"slices"
)

// sortPart sorts at least the items that belong from start up to but not including end.
//
// When only a part is wanted, items that compare as equal end up where Redis's partial sort leaves
// them, since a COUNT or a LIMIT shows which came first. Redis's full sort is stable, so in its
// place compare must settle every tie by where the items were at the start.
func sortPart[T any](items []T, start, end int, compare func(a, b T) int) {
	if end-start < len(items) {
		quicksort[T]{items, compare, start, end}.sort(0, len(items), 4*bits.Len(uint(len(items))))
	} else {
		slices.SortFunc(items, compare)
	}
}

// A quicksort is Bentley and McIlroy's ("Engineering a Sort Function", 1993, program 7), but for
// skipping the parts that are not wanted.
type quicksort[T any] struct {
	items      []T
	compare    func(a, b T) int
	start, end int // what is wanted
}

// sort sorts the items from low up to high. Only input that is made to defeat it uses up its depth.
func (q quicksort[T]) sort(low, high, depth int) {
	switch part := q.items[low:high]; {
	case high <= q.start || low >= q.end:
	case len(part) < 7 || depth == 0:
		slices.SortStableFunc(part, q.compare)
	default:
		below, above := q.partition(part)
		q.sort(low, low+below, depth-1)
		q.sort(high-above, high, depth-1)
	}
}

// pivot returns the index of the middle item, or for more of them the median of three, or of nine.
func (q quicksort[T]) pivot(part []T) int {
	median := func(i, j, k int) int {
		order := q.compare(part[j], part[k])
		if q.compare(part[i], part[j]) >= 0 {
			if order > 0 {
				return j
			}
			if q.compare(part[i], part[k]) < 0 {
				return i
			}
			return k
		}
		if order < 0 {
			return j
		}
		if q.compare(part[i], part[k]) < 0 {
			return k
		}
		return i
	}
	middle, last, step := len(part)/2, len(part)-1, len(part)/8
	switch {
	case len(part) > 40:
		return median(median(0, step, 2*step), median(middle-step, middle, middle+step), median(last-2*step, last-step, last))
	case len(part) > 7:
		return median(0, middle, last)
	}
	return middle
}

// partition moves the items below a pivot to the front, and those above it to the back, and counts
// both. Items that equal it wait at the two ends, and at last change places with the others:
//
//	| equal | below |  unseen  | above | equal |
//	        ^       ^         ^       ^
//	      front    left     right    back
func (q quicksort[T]) partition(part []T) (below, above int) {
	swap := func(i, j int) { part[i], part[j] = part[j], part[i] }
	swap(0, q.pivot(part))
	front, left, right, back := 1, 1, len(part)-1, len(part)-1
	for pivot := part[0]; left <= right; {
		order := q.compare(part[left], pivot)
		if order <= 0 {
			if order == 0 {
				swap(front, left)
				front++
			}
			left++
			continue
		}
		for ; left <= right; right-- { // find one to exchange it for
			if order = q.compare(part[right], pivot); order < 0 {
				swap(left, right)
				left, right = left+1, right-1
				break
			}
			if order == 0 {
				swap(right, back)
				back--
			}
		}
	}
	below, above = left-front, back-right
	for i, n := 0, min(front, below); i < n; i++ {
		swap(i, left-n+i)
	}
	for i, n := 0, min(above, len(part)-1-back); i < n; i++ {
		swap(left+i, len(part)-n+i)
	}
	return below, above
}
