package keyspace

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/dict"
)

// A Defrag is one pass of defragmentation: it shows an arena.Mover every Ref that the keyspace
// holds. Commands may run between its steps, so it keeps only cursors and names. It is Redis's
// activeDefragCycle.
type Defrag struct {
	*arena.Mover
	Keys, MovedKeys int // so far: all, and those of which something has moved

	// MaxScanFields is how many allocations of values a step may go through. The values that
	// are then left are put off to steps of their own.
	MaxScanFields int

	ks     *Keyspace
	parts  []part // that are left; the last is under way
	cursor int
	later  []largeValue
}

// A part is something to go through. Its cursor starts at 0, and is 0 again at the end.
type part func(cursor int) (next int)

type largeValue struct {
	db     *DB
	name   []byte
	cursor int
	moved  bool // its key is among the MovedKeys
}

// NewDefrag starts a pass, unless that would free fewer than so many bytes. Then it returns nil.
func (ks *Keyspace) NewDefrag(leastGain int) *Defrag {
	m := ks.Values.Mem.NewMover(leastGain)
	if m == nil {
		return nil
	}
	ks.Values.DefragOwn(m)
	d := &Defrag{Mover: m, ks: ks, parts: []part{func(cursor int) int { return ks.Evictor.Defrag(m, cursor) }}}
	for _, db := range ks.dbs {
		d.parts = append(d.parts,
			func(cursor int) int { return db.volatile.defrag(m, cursor) },
			func(int) int { db.timedHashes().Defrag(m); return 0 },
			func(cursor int) int { return db.keys.env.Defrag(&db.keys.empty, m, cursor, nil) },
			func(cursor int) int {
				return int(db.keys.step(Cursor(cursor), func(s int, at uint32) uint32 { return uint32(d.keys(db, s, int(at))) }))
			})
	}
	return d
}

// Run goes on until timeLeft returns false, and reports whether there is more to do. If there
// is not, the pass is finished.
func (d *Defrag) Run(timeLeft func() bool) (more bool) {
	const (
		workPerCheck = 256 // a step and a Ref are each a unit of work,
		bytesPerWork = 256 // and so is copying this much
	)
	d.ks.moves++
	for steps, checkAt := 0, 0; len(d.parts) > 0; steps++ {
		if work := steps + d.Shown + d.MovedBytes/bytesPerWork; work >= checkAt {
			if steps > 0 && !timeLeft() {
				return true
			}
			checkAt = work + workPerCheck
		}
		d.step()
	}
	d.Finish()
	return false
}

func (d *Defrag) step() {
	if last := len(d.later) - 1; last >= 0 {
		if !d.value(&d.later[last]) {
			d.later = d.later[:last]
		}
		return
	}
	last := len(d.parts) - 1
	if d.cursor = d.parts[last](d.cursor); d.cursor == 0 {
		d.parts = d.parts[:last]
	}
}

// value is a step of a value that was put off.
func (d *Defrag) value(v *largeValue) (more bool) {
	k, found := v.db.Peek(v.name)
	if !found {
		return false
	}
	movedBefore := d.Moved
	v.cursor = d.ks.Values.Defrag(k.Object(), d.Mover, v.cursor)
	if !v.moved && d.Moved > movedBefore {
		v.moved = true
		d.MovedKeys++
	}
	return v.cursor != 0
}

// keys is a step of a slot's keys.
func (d *Defrag) keys(db *DB, slot, cursor int) (next int) {
	const maxBytes = 1 << 20
	values, lastShown, lastByte := d.ks.Values, d.Shown+min(d.MaxScanFields, math.MaxInt32), d.MovedBytes+maxBytes
	return values.Dicts.Defrag(&db.keys.refs[slot], d.Mover, cursor, func(e dict.Entry, moved bool) {
		k, movedBefore := Key{e}, d.Moved
		if moved && k.volatile() {
			*db.volatile.slot(k.place()) = e.Ref()
		}
		if moved && k.timed() {
			db.timedHashes().Items()[*values.Hash(k.Object()).Place()].Owner = uint32(e.Ref())
		}
		for at := 0; ; {
			if d.Shown >= lastShown || d.MovedBytes >= lastByte {
				d.later = append(d.later, largeValue{db, bytes.Clone(k.Name()), at, moved || d.Moved > movedBefore})
				break
			}
			if at = values.Defrag(k.Object(), d.Mover, at); at == 0 {
				break
			}
		}
		d.Keys++
		if moved || d.Moved > movedBefore {
			d.MovedKeys++
		}
	})
}

func (x *index) defrag(m *arena.Mover, cursor int) (next int) {
	if cursor >= len(x.blocks) {
		return 0
	}
	m.Move(&x.blocks[cursor])
	return cursor + 1
}
