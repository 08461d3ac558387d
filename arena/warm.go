package arena

// A new hash table is written all over at once. If it is fresh from the system, one batch of requests
// then waits for the first touch of every huge page in it: 40 ms for 16 MiB on a virtual machine.
// So its memory is *warmed* beforehand, a page at a time.
type warming struct {
	memory *mapping // nil unless some is being warmed
	calls  int      // of Warm
	idle   int      // trims since the last of them
}

const (
	callsPerTouch = 4096
	maxIdleTrims  = 100
)

// Warm reports whether AllocZero(size) is ready to be used all over. If not, it takes a step towards
// that, if there is Room and no other size has to go first.
func (a *Arena) Warm(size int) bool {
	if size <= maxClassSize || size%hugePageSize != 0 {
		return true
	}
	w := &a.warming
	if w.memory == nil {
		if a.Room(size) != nil {
			return false
		}
		w.memory = newMapping(size, true)
	}
	switch {
	case len(w.memory.bytes) != size:
		return false
	case w.touched() == size:
		return true
	}
	w.calls, w.idle = w.calls+1, 0
	if w.calls%callsPerTouch == 0 {
		w.memory.bytes[w.touched()-1] = 0
		a.Spend(hugePageSize)
	}
	return false
}

// touched is in bytes.
func (w *warming) touched() int { return w.calls / callsPerTouch * hugePageSize }

// take returns zeroed memory of that size, or nil.
func (w *warming) take(size int) (m *mapping) {
	if w.memory != nil && len(w.memory.bytes) == size {
		m, *w = w.memory, warming{}
	}
	return m
}

func (w *warming) trim() {
	w.idle++
	if w.idle > maxIdleTrims {
		w.drop()
	}
}

func (w *warming) drop() {
	w.memory.unmap()
	*w = warming{}
}
