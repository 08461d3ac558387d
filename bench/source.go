package main

import "hash/crc32"

const (
	// connections is how many clients each server has while it is timed.
	connections = 50
	// fewLanes is how many of them keep a server busy. More would add their
	// buffers to its RSS.
	fewLanes = 2
)

// A source fills in the next request of a connection, or reports that it has
// no more for that connection.
type source func(conn int, r *request) bool

// only leaves out the requests whose {k} fails a test.
func (src source) only(keep func(key uint32) bool) source {
	return func(conn int, r *request) bool {
		for src(conn, r) {
			if keep(r.draw[varKey]) {
				return true
			}
		}
		return false
	}
}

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
	conns, step := fewLanes, uint64(stride)
	if ordered {
		conns, step = 1, 1
	}
	done, total := uint64(0), uint64(to-from)
	return func(conn int, r *request) bool {
		if conn >= conns || done == total {
			return false
		}
		r.draw.setItem(from+uint32(done*step%total), to)
		done++
		return true
	}
}

// transcript plays a list of exchanges on one connection, with a draw for
// each lane.
func transcript(list []*exchange, keys uint32) source {
	done := 0
	return func(conn int, r *request) bool {
		if conn > 0 || done == lanes*len(list) {
			return false
		}
		r.exchange = list[done%len(list)]
		r.draw.set(0, uint64(done/len(list)), keys)
		done++
		return true
	}
}

// A feed produces the requests of a row for one server.
//
// Undoing an addition at once would find it still in the CPU's cache. So on each
// connection the undos trail a fixed number of draws behind, which holds the
// data at 5% more items than were loaded. One connection keeps its order, so an
// undo never overtakes its do.
type feed struct {
	do, undo     *exchange
	seed         uint64
	keys         uint32
	lag          uint64
	done, undone [connections]uint64
}

func newFeed(r row, keys uint32) *feed {
	f := &feed{do: parseExchange(r.do), seed: uint64(crc32.ChecksumIEEE([]byte(r.do))), keys: keys}
	if r.undo != "" {
		f.undo, f.lag = parseExchange(r.undo), uint64(keys/20/connections)
	}
	return f
}

// lead is the source that runs ahead with do until the lag is reached.
func (f *feed) lead(conn int, r *request) bool {
	return f.done[conn] < f.lag && f.steady(conn, r)
}

// steady is the source that is timed. It never ends.
func (f *feed) steady(conn int, r *request) bool {
	conn %= connections // a row with an undo has no more than these
	if f.done[conn]-f.undone[conn] > f.lag && f.catchUp(conn, r) {
		return true
	}
	f.take(r, f.do, conn, &f.done[conn])
	return true
}

// catchUp is the source that undoes all that is left.
func (f *feed) catchUp(conn int, r *request) bool {
	if f.undo == nil || f.undone[conn] == f.done[conn] {
		return false
	}
	f.take(r, f.undo, conn, &f.undone[conn])
	return true
}

func (f *feed) take(r *request, e *exchange, conn int, count *uint64) {
	r.exchange = e
	r.draw.set(f.seed, lanes+*count*connections+uint64(conn), f.keys) // after those of a transcript
	*count++
}
