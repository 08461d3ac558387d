// Package bloom is a Bloom filter: a set that takes ten or so bits for an item of any
// length. The price is that it may say that it has an item which it was never given, a
// *false positive*. It never denies one that it was given, and it cannot list or remove any.
//
// # One layer
//
// A *layer* is k *slices* of bits. An item's hash picks one bit in each slice. To add
// the item, set them. If any of them is clear, the item was never added:
//
//	                 slice 0     slice 1     slice 2
//	add "cat"        .1......    ....1...    1.......
//	add "dog"        .1...1..    ....1..1    1.1.....
//	has "owl"?            ^        ^           ^          no: its second bit is clear
//	has "eel"?        ^                 ^      ^          yes, wrongly
//
// A layer works best with half its bits set. A stranger then passes each slice half of
// the time, so each slice halves the *error rate*, and costs 1.44 bits for each item.
// See layer.go.
//
// # Growing
//
// Past its *capacity* a layer would fill with ones, and it cannot be rebuilt larger, since
// the items are gone. So a full filter adds a layer, some times the size of the last. New
// items go to the newest, and a lookup asks them all.
//
// Every layer is one more chance of a false positive, so they share the error rate out.
// They get 1/2 of it, then 1/6, 1/12, 1/20 and so on, and however many there are, that adds
// up to less than the whole:
//
//	(1 - 1/2) + (1/2 - 1/3) + (1/3 - 1/4) + ...  <  1
//
// # Sources
//
// Burton Bloom, "Space/Time Trade-offs in Hash Coding with Allowable Errors" (1970), and
// Almeida, Baquero, Preguiça and Hutchison, "Scalable Bloom Filters" (2007). In that paper
// and in RedisBloom each share is a fixed fraction of the last, so the hundredth layer needs
// a hundred more slices than the first. Here it needs twelve more.
package bloom

import (
	"errors"
	"slices"

	"github.com/redglass/redglass/arena"
)

// The limits of a filter.
const (
	MinErrorRate = 1e-20
	MaxErrorRate = 0.25
	MaxCapacity  = 1 << 30 // of the first layer
	MaxExpansion = 1 << 15
	MaxLayers    = 1 << 12
	// MaxBytes is of all the layers' bits. It lets a whole filter be one argument of a command.
	MaxBytes = 2<<30 - 1<<20
)

// The errors. None of them changes the filter.
var (
	ErrSettings = errors.New("the error rate, capacity or expansion is out of range")
	ErrFull     = errors.New("the filter is full, and does not grow")
	ErrTooLarge = errors.New("the filter would be too large")
	ErrNoRoom   = errors.New("there is no memory for the filter")
)

// Settings are what a filter is made with.
type Settings struct {
	ErrorRate float64
	Capacity  int // items, in the first layer
	Expansion int // each layer has so many times the capacity of the last; with 0 there is only one
}

// A Filter is a handle on a filter. Growing may move it, so the handle points to the owner's Ref,
// and updates that.
type Filter struct {
	mem *arena.Arena
	ref *arena.Ref // to a header, and after it the layers
}

type header struct {
	errorRate         float64
	expansion, layers uint32
}

// At opens a filter.
func At(mem *arena.Arena, ref *arena.Ref) Filter { return Filter{mem, ref} }

// A Budget says whether a filter that has some bytes may take so many more. With nil it always may.
type Budget func(has, more int) bool

// New allocates an empty filter.
func New(mem *arena.Arena, s Settings, budget Budget) (arena.Ref, error) {
	if s.Capacity < 1 || s.Capacity > MaxCapacity {
		return arena.Nil, ErrSettings
	}
	ref, err := NewBare(mem, s.ErrorRate, s.Expansion)
	if err != nil {
		return arena.Nil, err
	}
	if err := At(mem, &ref).grow(s.Capacity, budget); err != nil {
		mem.Free(ref)
		return arena.Nil, err
	}
	return ref, nil
}

func (f Filter) header() *header { return arena.At[header](f.mem, *f.ref) }

func (f Filter) layers() []layer {
	return arena.Slice[layer](f.mem.Bytes(*f.ref)[arena.SizeOf[header]():])[:f.header().layers]
}

// Has reports whether an item may have been added.
func (f Filter) Has(item []byte) bool { return f.has(hashOf(item)) }

func (f Filter) has(h hash) bool {
	for _, l := range slices.Backward(f.layers()) { // the newest holds the most
		if l.has(f.mem.Bytes(l.bits), h) {
			return true
		}
	}
	return false
}

// Add adds an item, unless the filter seems to have it.
func (f Filter) Add(item []byte, budget Budget) (added bool, err error) {
	h := hashOf(item)
	if f.has(h) {
		return false, nil
	}
	if l := f.newest(); l.items == l.capacity {
		if f.Expansion() == 0 {
			return false, ErrFull
		}
		if err := f.grow(l.capacity*f.Expansion(), budget); err != nil {
			return false, err
		}
	}
	l := f.newest()
	l.add(f.mem.Bytes(l.bits), h)
	return true, nil
}

func (f Filter) newest() *layer { return &f.layers()[f.Layers()-1] }

// grow adds a layer, with its share of the error rate.
func (f Filter) grow(capacity int, budget Budget) error {
	share, n := f.ErrorRate(), f.Layers()
	if f.Expansion() > 0 {
		share /= float64((n + 1) * (n + 2)) // 1/2, 1/6, 1/12 and so on
	}
	l := planLayer(capacity, share)
	switch {
	case !f.canTake(l):
		return ErrTooLarge
	case budget != nil && !budget(f.Size(), l.size()):
		return ErrNoRoom
	}
	f.push(l)
	return nil
}

func (f Filter) canTake(l layer) bool {
	bytes := l.size()
	for _, l := range f.layers() {
		bytes += l.size()
	}
	return bytes <= MaxBytes && f.Layers() < MaxLayers
}

// push adds a layer with all its bits clear.
func (f Filter) push(l layer) {
	l.bits = f.mem.AllocZero(l.size())
	*f.ref = f.mem.Realloc(*f.ref, arena.SizeOf[header]()+(f.Layers()+1)*arena.SizeOf[layer]())
	f.header().layers++
	*f.newest() = l
}

// ErrorRate is the one that the filter was made with.
func (f Filter) ErrorRate() float64 { return f.header().errorRate }

// Expansion is the one that the filter was made with.
func (f Filter) Expansion() int { return int(f.header().expansion) }

// Layers is the number of layers.
func (f Filter) Layers() int { return int(f.header().layers) }

// Len is the number of items that Add has added. One that was a false positive is not among them.
func (f Filter) Len() (items int) {
	for _, l := range f.layers() {
		items += l.items
	}
	return items
}

// Capacity is that of all the layers.
func (f Filter) Capacity() (items int) {
	for _, l := range f.layers() {
		items += l.capacity
	}
	return items
}
