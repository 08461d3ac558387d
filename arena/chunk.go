package arena

import "math/bits"

const (
	unitSize      = 64 << 10
	unitsPerChunk = 64 // one bit each in a uint64
	chunkSize     = unitSize * unitsPerChunk
	allUnits      = ^uint64(0)
)

// A chunk is a mapping and the state of its units, one bit each.
type chunk struct {
	memory   *mapping // nil while every unit is free and given back
	free     uint64
	resident uint64 // has been in a page since it was last given back
	idle     uint64 // was free at the last trim, and has been ever since
}

// A run is some neighbouring units of one chunk.
type run struct {
	chunk        uint32
	first, units uint8
}

func (r run) mask() uint64 { return allUnits >> (unitsPerChunk - r.units) << r.first }

// chunks finds room for pages. It takes the lowest run that is free, which
// packs the early chunks and lets the late ones drain.
type chunks struct {
	all        []chunk
	searchFrom [unitsPerChunk + 1]int // by length of run: no earlier chunk has one free
	spareUnits int                    // free, but resident
	freeUnits  int                    // free, but mapped
	supply     supply
}

func (cs *chunks) take(units int, roomy bool) (run, []byte) {
	for ; ; cs.searchFrom[units]++ {
		i := cs.searchFrom[units]
		if i == len(cs.all) {
			cs.all = append(cs.all, chunk{free: allUnits})
		}
		c := &cs.all[i]
		starts := c.free
		for range units - 1 {
			starts &= starts >> 1
		}
		if starts == 0 {
			continue
		}
		first := bits.TrailingZeros64(starts)
		r := run{uint32(i), uint8(first), uint8(units)}
		cs.spareUnits -= bits.OnesCount64(c.resident & r.mask())
		if cs.freeUnits -= units; c.memory == nil {
			cs.freeUnits += unitsPerChunk
		}
		c.free &^= r.mask()
		c.idle &^= r.mask()
		c.resident |= r.mask()
		// Huge pages spare the CPU most of its address translations, but each
		// is 2 MiB resident at the first touch. The first chunk does without,
		// to keep a nearly empty server small, and so do those near the Limit until
		// they are resident anyway.
		switch {
		case c.memory == nil && i > 0 && roomy:
			c.memory = cs.supply.hugeChunk()
		case c.memory == nil:
			c.memory = newMapping(chunkSize, false)
		case c.resident == allUnits:
			c.memory.preferHugePages(i > 0)
		}
		return r, c.memory.bytes[first*unitSize:][:units*unitSize]
	}
}

func (cs *chunks) giveBack(r run) {
	cs.all[r.chunk].free |= r.mask()
	cs.spareUnits += int(r.units)
	cs.freeUnits += int(r.units)
	for units, from := range cs.searchFrom {
		cs.searchFrom[units] = min(from, int(r.chunk))
	}
}

func (cs *chunks) trim(timeLeft func() bool) {
	for i := range cs.all {
		c := &cs.all[i]
		if c.idle&c.resident != 0 && timeLeft() {
			cs.release(c, c.idle)
		}
		c.idle = c.free
	}
}

// release gives the system some of a chunk's free units.
func (cs *chunks) release(c *chunk, which uint64) {
	cs.spareUnits -= bits.OnesCount64(c.resident & which)
	c.resident &^= which
	if which == allUnits {
		c.memory.unmap()
		c.memory = nil
		cs.freeUnits -= unitsPerChunk
		return
	}
	c.memory.preferHugePages(false) // or the kernel would fill the holes again
	for which != 0 {
		first := bits.TrailingZeros64(which)
		units := bits.TrailingZeros64(^(which >> first))
		release(c.memory.bytes[first*unitSize:][:units*unitSize])
		which &^= run{first: uint8(first), units: uint8(units)}.mask()
	}
}
