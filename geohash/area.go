package geohash

import (
	"math"
	"math/bits"
	"slices"
)

// An Area is a circle or a box. A search for the places in one goes through three sieves, each
// finer and more costly than the last:
//
//	+-------+-------+    Cells: a few ranges of hashes, to be read from the sorted set.
//	|    +--|--+    |
//	|    | /|\ |    |    Window: the rectangle round the Area. A Hash is checked against it
//	+----|(-+-)|----+    without being decoded, and it tells how far a reader may skip.
//	|    | \|/ |    |
//	|    +--|--+    |    Locate: the true distance.
//	+-------+-------+
type Area struct {
	centre     Point
	cosLat     float64 // of the centre
	round      bool
	east, up   float64 // how far it reaches from the centre, in metres
	diagonally float64
}

// Circle returns the Area within a radius of a valid Point. unit is the radius's, in metres.
func Circle(centre Point, radius, unit float64) Area {
	radius *= unit
	return Area{centre: centre, cosLat: cos(radians(centre.Lat)), round: true, east: radius, up: radius, diagonally: radius}
}

// Box returns an Area between two latitudes, which is as wide at each latitude between.
func Box(centre Point, width, height, unit float64) Area {
	east, up := width/2, height/2
	diagonally := math.Sqrt(float64(east*east) + float64(up*up))
	return Area{centre: centre, cosLat: cos(radians(centre.Lat)), east: east * unit, up: up * unit, diagonally: diagonally * unit}
}

// Locate reports whether a Point is in the Area, and if so how many metres from its centre.
func (a *Area) Locate(p Point) (metres float64, inside bool) {
	if !a.round && (northward(a.centre, p) > a.up || Distance(p, Point{a.centre.Lon, p.Lat}) > a.east) {
		return 0, false
	}
	metres = distance(a.centre, p, a.cosLat)
	return metres, !a.round || metres <= a.diagonally
}

// MaxCells is the most that an Area has.
const MaxCells = 9

// Cells appends the Cell of the centre, and those of its neighbours that the Area reaches. They are
// Redis's, in its order, since that decides the order of results that are not sorted.
//
// Like Redis's, they may miss the far side of an Area that comes close to a pole, where a degree of
// longitude shrinks fast.
func (a *Area) Cells(cells []Cell) []Cell {
	up := a.up / earthRadius / degree
	east := a.east / earthRadius / math.Cos(radians(math.Abs(a.centre.Lat)+up)) / degree // where it is widest
	southWest, northEast := Point{a.centre.Lon - east, a.centre.Lat - up}, Point{a.centre.Lon + east, a.centre.Lat + up}

	middle := a.centre.Cell(a.steps())
	lowest, _ := middle.Neighbour(-1, -1).Corners()
	_, highest := middle.Neighbour(1, 1).Corners()
	if middle.Steps > 1 && (lowest.Lon > southWest.Lon || lowest.Lat > southWest.Lat || highest.Lon < northEast.Lon || highest.Lat < northEast.Lat) {
		middle = a.centre.Cell(middle.Steps - 1)
	}

	lowest, highest = middle.Corners()
	for _, to := range [MaxCells]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		needless := to.east < 0 && lowest.Lon < southWest.Lon || to.east > 0 && highest.Lon > northEast.Lon ||
			to.north < 0 && lowest.Lat < southWest.Lat || to.north > 0 && highest.Lat > northEast.Lat
		// After one step the map is two cells wide, so the neighbours on both sides are the same.
		if cell := middle.Neighbour(to.east, to.north); middle.Steps == 1 && !slices.Contains(cells, cell) || middle.Steps > 1 && !needless {
			cells = append(cells, cell)
		}
	}
	return cells
}

// steps chooses cells that are two to four times as wide as the Area reaches, at the equator. Far
// from there cells are narrower, so it takes larger ones.
func (a *Area) steps() int {
	const halfEquator = 20037726.37 // metres
	if a.diagonally == 0 {
		return maxSteps
	}
	steps := -1
	for reach := a.diagonally; reach < halfEquator; reach *= 2 {
		steps++
	}
	for _, latitude := range [...]float64{66, 80} {
		if math.Abs(a.centre.Lat) > latitude {
			steps--
		}
	}
	return min(max(steps, 1), maxSteps)
}

// A Window is a rectangle of hashes, given by two corners.
type Window struct{ southWest, northEast Hash }

// Window returns a rectangle that holds the whole Area. If that crosses the date line, it goes right
// round the world.
func (a *Area) Window() Window {
	const (
		margin = 1e-5                // degrees: more than a Hash's cell, or any rounding
		beyond = 1<<(maxSteps+1) - 1 // a row or column past any that a Hash has
	)
	bounds := func(middle, reach, limit float64) (low, high uint32) {
		high = beyond
		if middle+reach < limit {
			high = slot(middle+reach, limit, maxSteps)
		}
		return slot(max(middle-reach, -limit), limit, maxSteps), high
	}
	low, high := Cell{}, Cell{Column: beyond}
	up := a.up/earthRadius/degree + margin
	low.Row, high.Row = bounds(a.centre.Lat, up, MaxLat)

	// By the haversine formula, sin(longitudes/2) cos(latitude) is at most sin(distance/2), and so at
	// most distance/2, at the Area's highest latitude.
	if sine := a.east / earthRadius / 2 / cos(radians(min(math.Abs(a.centre.Lat)+up, MaxLat))); sine < 0.99 {
		if east := 2*asin(sine)/degree + margin; math.Abs(a.centre.Lon)+east < MaxLon {
			low.Column, high.Column = bounds(a.centre.Lon, east, MaxLon)
		}
	}
	return Window{low.bits(), high.bits()}
}

// Contains reports whether a Hash is in the Window. A row's bits compare as well spread out as together.
func (w Window) Contains(h Hash) bool {
	within := func(axis Hash) bool { return h&axis-w.southWest&axis <= w.northEast&axis-w.southWest&axis }
	return within(rowBits) && within(columnBits)
}

// Within returns the part of the Window that lies in a Cell, if any does.
func (w Window) Within(c Cell) (part Window, overlap bool) {
	start, end := c.Range()
	for _, axis := range [...]Hash{rowBits, columnBits} {
		low, high := max(w.southWest&axis, start&axis), min(w.northEast&axis, (end-1)&axis)
		if low > high {
			return part, false
		}
		part.southWest, part.northEast = part.southWest|low, part.northEast|high
	}
	return part, true
}

// Range returns bounds on the Window's hashes, from start up to but not including end. Not all
// between are in it.
func (w Window) Range() (start, end Hash) { return w.southWest, w.northEast + 1 }

// Next returns the lowest Hash in the Window that is not below h, if there is one. It is Tropf and
// Herzog's BIGMIN (1981).
//
// Where the corners first differ, a line of the map cuts the Window in two, and all the hashes of
// one half are below all those of the other. Go into the half on h's side of the line, and if that
// is the lower, keep the other's corner in case it has nothing to give.
func (w Window) Next(h Hash) (next Hash, found bool) {
	for !w.Contains(h) {
		if h < w.southWest {
			return w.southWest, true
		}
		if h > w.northEast {
			return next, found
		}
		line := Hash(1) << (bits.Len64(uint64(w.southWest^w.northEast)) - 1)
		finer := (line - 1) & rowBits // the bits after it, on the same axis
		if line&columnBits != 0 {
			finer = (line - 1) & columnBits
		}
		if upper := w.southWest&^finer | line; h&line != 0 {
			w.southWest = upper
		} else {
			w.northEast, next, found = w.northEast&^line|finer, upper, true
		}
	}
	return h, true
}
