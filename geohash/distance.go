package geohash

import "math"

const (
	earthRadius = 6372797.560856 // metres
	degree      = math.Pi / 180  // radians
)

func radians(degrees float64) float64 { return float64(degrees * degree) }

// Distance is the length in metres of the shortest way between two valid Points, over the surface.
func Distance(from, to Point) float64 { return distance(from, to, cos(radians(from.Lat))) }

// distance is the haversine formula, for a caller who knows the cosine of the first latitude.
func distance(from, to Point, cosFrom float64) float64 {
	across := sin((radians(to.Lon) - radians(from.Lon)) / 2)
	if across == 0 {
		return northward(from, to)
	}
	up := sin((radians(to.Lat) - radians(from.Lat)) / 2)
	haversine := float64(up*up) + float64(cosFrom*cos(radians(to.Lat))*across*across)
	return 2 * earthRadius * asin(math.Sqrt(haversine))
}

// northward is the distance between two latitudes.
func northward(from, to Point) float64 {
	return earthRadius * math.Abs(radians(to.Lat)-radians(from.Lat))
}
