package bloom

import (
	"errors"

	"github.com/redglass/redglass/arena"
)

// A filter is saved as its ErrorRate, its Expansion and each Layer. It comes back by NewBare
// and then Append.

// A Layer is one as it is saved.
type Layer struct {
	Capacity, Items, Slices int
	Bits                    []byte
}

// Layer returns a layer, counting from the oldest. Its Bits are the filter's own.
func (f Filter) Layer(i int) Layer {
	l := &f.layers()[i]
	return Layer{l.capacity, l.items, int(l.slices), f.mem.Bytes(l.bits)[:l.size()]}
}

// NewBare allocates a filter that has no layers. It needs one before items are added.
func NewBare(mem *arena.Arena, errorRate float64, expansion int) (arena.Ref, error) {
	if inRange := MinErrorRate <= errorRate && errorRate <= MaxErrorRate; !inRange || expansion < 0 || expansion > MaxExpansion {
		return arena.Nil, ErrSettings
	}
	ref, h := arena.Make[header](mem)
	*h = header{errorRate: errorRate, expansion: uint32(expansion)}
	return ref, nil
}

// maxSlices is more than the last layer needs at the lowest error rate.
const maxSlices = 128

// Append adds a copy of a layer, which need not be trusted.
func (f Filter) Append(saved Layer) error {
	switch size := len(saved.Bits); {
	case saved.Slices < 1 || saved.Slices > maxSlices || size%saved.Slices != 0:
		return errors.New("a layer's bits do not make its slices")
	case saved.Capacity < 1 || saved.Capacity > 8*size || saved.Items < 0 || saved.Items > saved.Capacity:
		return errors.New("a layer's items do not fit in it")
	}
	l := layer{capacity: saved.Capacity, items: saved.Items, slices: uint32(saved.Slices), sliceSize: len(saved.Bits) / saved.Slices}
	if !f.canTake(l) {
		return ErrTooLarge
	}
	f.push(l)
	copy(f.mem.Bytes(f.newest().bits), saved.Bits)
	return nil
}

// Size is the bytes that the filter takes.
func (f Filter) Size() int {
	bytes := len(f.mem.Bytes(*f.ref))
	for _, l := range f.layers() {
		bytes += len(f.mem.Bytes(l.bits))
	}
	return bytes
}

// Clone allocates a copy.
func (f Filter) Clone() arena.Ref {
	ref := f.mem.Clone(*f.ref)
	for i, layers := 0, At(f.mem, &ref).layers(); i < len(layers); i++ {
		layers[i].bits = f.mem.Clone(layers[i].bits)
	}
	return ref
}

// Defrag shows a Mover one layer. The cursor starts at 0, and is 0 again at the end.
func (f Filter) Defrag(m *arena.Mover, cursor int) (next int) {
	if cursor == 0 {
		m.Move(f.ref)
	}
	if cursor >= f.Layers() {
		return 0
	}
	m.Move(&f.layers()[cursor].bits)
	return (cursor + 1) % f.Layers()
}

// Free frees the filter.
func (f Filter) Free() {
	for _, l := range f.layers() {
		f.mem.Free(l.bits)
	}
	f.mem.Free(*f.ref)
}
