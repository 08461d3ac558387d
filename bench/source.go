package main

import "hash/crc32"

// connections is how many clients each server has while it is timed.
const connections = 50

// A source fills in the next request of a connection, or reports that it has
// no more for that connection.
type source func(conn int, r *request) bool

// loader adds the items from..to of a dataset, each once.
func loader(d dataset, from, to uint32) source {
	add, items := parseExchange(d.load), itemDraws(from, to, d.ordered)
	return func(conn int, r *request) bool {
		r.exchange = add
		return items(conn, r)
	}
}

// itemDraws draws the items from..to, each once, and leaves the exchange to its
// caller.
func itemDraws(from, to uint32, ordered bool) source {
	// Two connections keep a server busy. More would add their buffers to its RSS.
	lanes, step := 2, uint64(stride)
	if ordered {
		lanes, step = 1, 1
	}
	done, total := uint64(0), uint64(to-from)
	return func(conn int, r *request) bool {
		if conn >= lanes || done == total {
			return false
		}
		r.draw.setItem(from+uint32(done*step%total), to)
		done++
		return true
	}
}

// transcript plays a list of exchanges on one connection, for each of a hundred
// draws.
func transcript(list []*exchange, keys uint32) source {
	const draws = 100
	done := 0
	return func(conn int, r *request) bool {
		if conn > 0 || done == draws*len(list) {
			return false
		}
		r.exchange = list[done%len(list)]
		r.draw.set(0, uint64(done/len(list)), keys)
		done++
		return true
	}
}

// A workload produces the requests of a row for one server.
//
// Undoing an addition at once would find it still in the CPU's cache. So on each
// connection the undos trail a fixed number of draws behind, which holds the
// data at 5% more items than were loaded. One connection keeps its order, so an
// undo never overtakes its do.
type workload struct {
	do, undo     *exchange
	seed         uint64
	keys         uint32
	lag          uint64
	done, undone [connections]uint64
}

func newWorkload(r row, keys uint32) *workload {
	w := &workload{do: parseExchange(r.do), seed: uint64(crc32.ChecksumIEEE([]byte(r.do))), keys: keys}
	if r.undo != "" {
		w.undo, w.lag = parseExchange(r.undo), uint64(keys/20/connections)
	}
	return w
}

// lead is the source that runs ahead with do until the lag is reached.
func (w *workload) lead(conn int, r *request) bool {
	return w.done[conn] < w.lag && w.steady(conn, r)
}

// steady is the source that is timed. It never ends.
func (w *workload) steady(conn int, r *request) bool {
	if w.done[conn]-w.undone[conn] > w.lag && w.catchUp(conn, r) {
		return true
	}
	w.take(r, w.do, conn, &w.done[conn])
	return true
}

// catchUp is the source that undoes all that is left.
func (w *workload) catchUp(conn int, r *request) bool {
	if w.undo == nil || w.undone[conn] == w.done[conn] {
		return false
	}
	w.take(r, w.undo, conn, &w.undone[conn])
	return true
}

func (w *workload) take(r *request, e *exchange, conn int, count *uint64) {
	r.exchange = e
	r.draw.set(w.seed, *count*connections+uint64(conn), w.keys)
	*count++
}
