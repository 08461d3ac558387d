// Package geohash turns places on the Earth into integers that a sorted set can search.
//
// Halve the map from west to east and from south to north, and note which half a place is in. Do
// that 26 times, and the 52 bits are its Hash. They name a cell about 60 cm wide, and a double holds
// them exactly, so they serve as a score.
//
//	+----+----+      +------+------+------+------+
//	| 01 | 11 |      | 0101 | 0111 | 1101 | 1111 |
//	+----+----+      +------+------+------+------+
//	| 00 | 10 |      | 0100 | 0110 | 1100 | 1110 |
//	+----+----+      +------+------+------+------+
//	                 | 0001 | 0011 | 1001 | 1011 |
//	 after 1 step    +------+------+------+------+
//	                 | 0000 | 0010 | 1000 | 1010 |
//	                 +------+------+------+------+  after 2
//
// The bits of the column and the row are so *interleaved*. All the hashes in a Cell start with the
// same bits, which makes the Cell one range of scores. But places on two sides of a line may be close
// and have hashes that are far apart, so a search reads a Cell's neighbours too: see Area.
//
// The map is Web Mercator's, and ends 85.05° from the equator. The Earth is taken to be a sphere,
// which puts distances out by up to 0.5%. The counterparts in Redis 7.4 are geohash.c and
// geohash_helper.c, and its numbers are the ones that we give. That is why some products here are
// wrapped in float64(): it keeps the compiler from fusing them with a sum, which rounds otherwise.
package geohash

import "math"

// The edges of the map, in degrees.
const (
	MaxLon = 180
	MaxLat = 85.05112878
)

const maxSteps = 26

// A Point is a longitude and a latitude, in degrees.
type Point struct{ Lon, Lat float64 }

// Valid reports whether p is on the map.
func (p Point) Valid() bool { return math.Abs(p.Lon) <= MaxLon && math.Abs(p.Lat) <= MaxLat }

// A Hash names a Cell of the last step. On the very edge of the map, to the north or east, the row or
// column is one too high and the Hash has more than 52 bits.
type Hash uint64

const (
	rowBits    Hash = 0x5555555555555555
	columnBits Hash = rowBits << 1
)

// Hash returns the Hash of a valid Point.
func (p Point) Hash() Hash { return p.Cell(maxSteps).bits() }

// Point returns the middle of the Hash's cell.
func (h Hash) Point() Point {
	southWest, northEast := Cell{Column: squeeze(h >> 1), Row: squeeze(h), Steps: maxSteps}.Corners()
	return Point{
		Lon: clamp((southWest.Lon+northEast.Lon)/2, MaxLon),
		Lat: clamp((southWest.Lat+northEast.Lat)/2, MaxLat),
	}
}

func clamp(degrees, limit float64) float64 {
	if math.Abs(degrees) > limit {
		return math.Copysign(limit, degrees)
	}
	return degrees
}

// FromScore reads any score as a Hash. One that is none gives what it does in Redis on x86-64.
func FromScore(score float64) Hash {
	switch {
	case score >= 1<<64:
		return 0
	case score >= 1<<63:
		return Hash(score)
	}
	return Hash(int64(max(score, math.MinInt64)))
}

// AppendText appends the Point's standard geohash, as on geohash.org. That is cut from a map that
// reaches the poles, and has five bits to a letter. The eleventh is always 0.
func (p Point) AppendText(text []byte) []byte {
	const letters = "0123456789bcdefghjkmnpqrstuvwxyz"
	bits := Cell{Column: slot(p.Lon, MaxLon, maxSteps), Row: slot(p.Lat, 90, maxSteps)}.bits()
	for shift := 2*maxSteps - 5; shift >= 0; shift -= 5 {
		text = append(text, letters[bits>>shift&31])
	}
	return append(text, letters[0])
}

// A Cell is one of the 2^Steps by 2^Steps rectangles of the map, counted from the south-west.
type Cell struct {
	Column, Row uint32
	Steps       int
}

// Cell returns the Cell that holds a valid Point.
func (p Point) Cell(steps int) Cell {
	return Cell{Column: slot(p.Lon, MaxLon, steps), Row: slot(p.Lat, MaxLat, steps), Steps: steps}
}

// slot cuts the degrees from -limit to limit into 2^steps slots, and says which holds the given ones.
func slot(degrees, limit float64, steps int) uint32 {
	return uint32((degrees + limit) / (2 * limit) * float64(int(1)<<steps))
}

// Corners returns the Cell's bounds.
func (c Cell) Corners() (southWest, northEast Point) {
	share := 1 / float64(int(1)<<c.Steps)
	edge := func(slot uint32, limit float64) float64 { return float64(float64(slot)*share*(2*limit)) - limit }
	return Point{edge(c.Column, MaxLon), edge(c.Row, MaxLat)}, Point{edge(c.Column+1, MaxLon), edge(c.Row+1, MaxLat)}
}

// Neighbour returns the Cell that is so many to the east and to the north. The map wraps round both
// ways: across the date line, as it should, and from top to bottom, which does no harm.
func (c Cell) Neighbour(east, north int) Cell {
	last := uint32(1)<<c.Steps - 1
	if east != 0 {
		c.Column = (c.Column + uint32(east)) & last
	}
	if north != 0 {
		c.Row = (c.Row + uint32(north)) & last
	}
	return c
}

// Range returns the hashes in the Cell, from start up to but not including end.
func (c Cell) Range() (start, end Hash) {
	bits, rest := c.bits(), 2*(maxSteps-c.Steps)
	return bits << rest, (bits + 1) << rest
}

func (c Cell) bits() Hash { return spread(c.Column)<<1 | spread(c.Row) }

// spread puts a 0 before each bit: abcd becomes 0a0b0c0d. It moves the halves apart, then the
// quarters, and so on.
func spread(n uint32) Hash {
	h := Hash(n)
	h = (h | h<<16) & 0x0000ffff0000ffff
	h = (h | h<<8) & 0x00ff00ff00ff00ff
	h = (h | h<<4) & 0x0f0f0f0f0f0f0f0f
	h = (h | h<<2) & 0x3333333333333333
	return (h | h<<1) & rowBits
}

// squeeze undoes spread.
func squeeze(h Hash) uint32 {
	h &= rowBits
	h = (h | h>>1) & 0x3333333333333333
	h = (h | h>>2) & 0x0f0f0f0f0f0f0f0f
	h = (h | h>>4) & 0x00ff00ff00ff00ff
	h = (h | h>>8) & 0x0000ffff0000ffff
	return uint32(h | h>>16)
}
