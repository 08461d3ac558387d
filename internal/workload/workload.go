// Package workload makes up the requests that a cache gets, for comparing
// eviction policies.
//
// A trace is a list of key numbers, one for each request. Its arguments alone
// decide it, so every server and every policy can be given the same one.
//
// A key's rank is its place in order of popularity. By Zipf's law, the key of
// rank r is asked for in proportion to 1/r^0.9. Ranks are dealt to the keys at
// random, so a key's number says nothing about it.
package workload

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Workload is a pattern of requests, and its name in reports.
type Workload string

const (
	// Skewed follows Zipf's law throughout. It rewards counting requests.
	Skewed Workload = "Zipf"
	// Scanning ends each period with a scan of new keys that are never asked for
	// again, and which push the popular ones out of an LRU cache. A period has a
	// quarter as many requests as there are keys, and its scan is a fifth of it.
	// The new keys are numbered upwards from where the others end.
	Scanning Workload = "Zipf with scans"
	// Shifting deals the ranks anew half way. It punishes a long memory.
	Shifting Workload = "Zipf that moves"
)

const exponent = 0.9

// All returns every workload.
func All() []Workload { return []Workload{Skewed, Scanning, Shifting} }

// Trace returns so many requests for the keys from 0 up to keys, which must be
// positive. It takes 12 bytes for each key while it runs.
func (w Workload) Trace(keys, requests int, seed uint64) []uint32 {
	z := newZipf(keys, seed)
	scan, unseen := max(keys/20, 1), uint32(keys)
	trace := make([]uint32, requests)
	for i := range trace {
		if w == Shifting && i == requests/2 {
			z.deal()
		}
		if w == Scanning && i/scan%5 == 4 {
			trace[i] = unseen
			unseen++
		} else {
			trace[i] = z.next()
		}
	}
	return trace
}

// A zipf draws keys from a table, since math/rand's Zipf needs an exponent
// above 1.
type zipf struct {
	random *rand.Rand
	keys   []uint32  // by rank
	sums   []float64 // of the weights up to each rank
}

func newZipf(keys int, seed uint64) *zipf {
	z := &zipf{rand.New(rand.NewPCG(seed, seed)), make([]uint32, keys), make([]float64, keys)}
	sum := 0.0
	for i := range keys {
		sum += math.Pow(float64(i+1), -exponent)
		z.keys[i], z.sums[i] = uint32(i), sum
	}
	z.deal()
	return z
}

func (z *zipf) deal() {
	z.random.Shuffle(len(z.keys), func(i, j int) { z.keys[i], z.keys[j] = z.keys[j], z.keys[i] })
}

func (z *zipf) next() uint32 {
	i, _ := slices.BinarySearch(z.sums, z.random.Float64()*z.sums[len(z.sums)-1])
	return z.keys[i]
}
