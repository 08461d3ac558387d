package server

import "slices"

// A roster lists the clients that care about each of some keys or channels, in the order in
// which they came.
type roster[K comparable] map[K][]*client

func (r roster[K]) add(key K, c *client) { r[key] = append(r[key], c) }

func (r roster[K]) remove(key K, c *client) {
	switch clients := r[key]; {
	case len(clients) == 1:
		delete(r, key)
	case clients[0] == c: // as it nearly always is, in a queue
		clients[0], r[key] = nil, clients[1:]
	default:
		i := slices.Index(clients, c)
		r[key] = slices.Delete(clients, i, i+1)
	}
}

// A dbKey names a key, whether or not it exists.
type dbKey struct {
	db   int
	name string
}
