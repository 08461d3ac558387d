package server

import (
	"maps"
	"slices"
)

// A shrinkingMap gives room back as it empties. A Go map never does, and a walk over one takes as
// long as it did when it was fullest. Read m directly; the zero value is ready for use.
type shrinkingMap[K comparable, V any] struct {
	m    map[K]V
	peak int // entries, since m was made
}

func (s *shrinkingMap[K, V]) put(key K, value V) {
	if s.m == nil {
		s.m = map[K]V{}
	}
	s.m[key] = value
	s.peak = max(s.peak, len(s.m))
}

func (s *shrinkingMap[K, V]) drop(key K) {
	const minPeak, maxSparseness = 64, 8
	delete(s.m, key)
	if s.peak > minPeak && len(s.m) < s.peak/maxSparseness {
		s.m, s.peak = maps.Collect(maps.All(s.m)), len(s.m) // maps.Clone would keep the room
	}
}

// A roster lists the clients that care about each of some keys or channels, in the order in
// which they came.
type roster[K comparable] struct{ shrinkingMap[K, []*client] }

// interestOverhead is roughly the bytes, beside the name, of a client's place in a roster.
const interestOverhead = 128

func (r *roster[K]) add(key K, c *client) { r.put(key, append(r.m[key], c)) }

func (r *roster[K]) remove(key K, c *client) {
	switch clients := r.m[key]; {
	case len(clients) == 1:
		r.drop(key)
	case clients[0] == c: // as it nearly always is, in a queue
		clients[0], r.m[key] = nil, clients[1:]
	default:
		i := slices.Index(clients, c)
		r.m[key] = slices.Delete(clients, i, i+1)
	}
}

// A dbKey names a key, whether or not it exists.
type dbKey struct {
	db   int
	name string
}
