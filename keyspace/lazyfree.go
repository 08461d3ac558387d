package keyspace

import (
	"slices"

	"github.com/redglass/redglass/dict"
	"github.com/redglass/redglass/value"
)

// To free a set of ten million members takes a tenth of a second. Freed *lazily*, its key goes
// at once, and the value waits as *garbage* for FreeSome. Redis hands it to another thread
// (lazyfree.c), but the arena has one owner, so here the loop frees it in steps.

// Lazy says which removals free lazily. They are the lazyfree-lazy settings.
type Lazy struct {
	Eviction, Expire bool
	ServerDel        bool // a value that is replaced, or a key that goes as a side effect
	UserDel          bool // DEL
	UserFlush        bool // FLUSHDB and FLUSHALL, with neither SYNC nor ASYNC
}

// garbage is a value, or else the keys of a database, and how far its freeing has come.
type garbage struct {
	object value.Object
	keys   *contents
	cursor int
}

// free frees a value, now or later.
func (ks *Keyspace) free(o value.Object, lazily bool) {
	if lazily && ks.mayPutOff() && ks.Values.SlowToFree(o) {
		ks.putOff(garbage{object: o.Detach()}, 1)
	} else {
		ks.Values.Free(o)
	}
}

// mayPutOff is false while a file is replayed, when nobody is there to call FreeSome.
func (ks *Keyspace) mayPutOff() bool { return !ks.Replaying || ks.Following }

func (ks *Keyspace) putOff(g garbage, objects int) {
	ks.garbage = append(ks.garbage, g)
	ks.unfreed += objects
	if ks.OnGarbage != nil {
		ks.OnGarbage()
	}
}

// Unfreed is the number of values, and of keys of flushed databases, that are garbage.
func (ks *Keyspace) Unfreed() int { return ks.unfreed }

// FreeSome frees a little garbage, and reports whether there was any. The newest goes first,
// so the large values of a flushed database do not pile up.
func (ks *Keyspace) FreeSome() bool {
	last := len(ks.garbage) - 1
	if last < 0 {
		return false
	}
	g := ks.garbage[last]
	if g.keys == nil {
		if g.cursor = ks.Values.FreeSome(g.object, g.cursor); g.cursor == 0 {
			ks.freed()
		}
	} else if g.cursor = ks.freeSomeKeys(&g.keys.keys, g.cursor); g.cursor == 0 {
		ks.freeContents(g.keys)
	}
	ks.garbage[last] = g
	if g.cursor == 0 {
		ks.garbage = slices.Delete(ks.garbage, last, last+1)
	}
	return true
}

func (ks *Keyspace) freeSomeKeys(ds *dicts, cursor int) (next int) {
	return int(ds.step(Cursor(cursor), func(s int, at uint32) uint32 { return uint32(ds.at(s).DeleteSome(int(at), ks.freeFlushed)) }))
}

// freeFlushed frees the value of a flushed key, unless that needs steps of its own.
func (ks *Keyspace) freeFlushed(e dict.Entry) {
	if o := (Key{e}).Object(); ks.Values.SlowToFree(o) {
		ks.garbage = append(ks.garbage, garbage{object: o.Detach()})
	} else {
		ks.Values.Free(o)
		ks.freed()
	}
}

func (ks *Keyspace) freed() {
	ks.unfreed--
	ks.Stats.LazilyFreed++
}
