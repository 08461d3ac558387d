package geohash

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func Example() {
	shop, station := Point{116.397, 39.908}, Point{116.427, 39.903}
	fmt.Println(shop.Hash(), string(shop.AppendText(nil)))
	fmt.Printf("%.0f m\n", Distance(shop, station))

	area := Circle(station, 5, 1000)
	for _, cell := range area.Cells(nil) {
		start, end := cell.Range()
		fmt.Println(cell, start <= shop.Hash() && shop.Hash() < end)
	}
	// Output:
	// 4069885365095218 wx4g09j8yw0
	// 2619 m
	// {1686 1504 11} true
	// {1686 1503 11} false
}

func TestTheMapInTheComment(t *testing.T) {
	var rows []string
	for row := range uint32(4) {
		bits := func(column uint32) Hash { return Cell{Column: column, Row: 3 - row}.bits() }
		rows = append(rows, fmt.Sprintf("%04b %04b %04b %04b", bits(0), bits(1), bits(2), bits(3)))
	}
	assert.Equal(t, []string{"0101 0111 1101 1111", "0100 0110 1100 1110", "0001 0011 1001 1011", "0000 0010 1000 1010"}, rows)
}

func randomPoint(random *rand.Rand) Point {
	edgy := func(limit float64) float64 { return clamp(1.05*limit*(2*random.Float64()-1), limit) }
	return Point{edgy(MaxLon), edgy(MaxLat)}
}

func TestAHashKeepsAPlaceToHalfAMetre(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		p := randomPoint(random)
		require.Less(t, Distance(p, FromScore(float64(p.Hash())).Point()), 0.6, p)
	}
}

func TestNeighboursCrossTheDateLine(t *testing.T) {
	assert.Equal(t, Point{-179.9, 10}.Cell(8), Point{179.9, 10}.Cell(8).Neighbour(1, 0))
	assert.Equal(t, Point{179.9, 10}.Cell(8), Point{-179.9, 10}.Cell(8).Neighbour(-1, 0))
}

// The model of a distance is the angle between two vectors.
func TestDistanceAgreesWithVectors(t *testing.T) {
	vector := func(p Point) (x, y, z float64) {
		lon, lat := p.Lon*degree, p.Lat*degree
		return math.Cos(lat) * math.Cos(lon), math.Cos(lat) * math.Sin(lon), math.Sin(lat)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		from, to := randomPoint(random), randomPoint(random)
		a, b, c := vector(from)
		x, y, z := vector(to)
		cross := math.Hypot(math.Hypot(b*z-c*y, c*x-a*z), a*y-b*x)
		require.InDelta(t, earthRadius*math.Atan2(cross, a*x+b*y+c*z), Distance(from, to), 1e-4, "%v to %v", from, to)
	}
	assert.InDelta(t, math.Pi*earthRadius, Distance(Point{-90, 30}, Point{90, -30}), 0.5)
}

func TestSinesAreNearlyAlwaysTheClosestDouble(t *testing.T) {
	series := func(x float64, first int) *big.Float { // the cosine's starts at x⁰, and the sine's at x¹
		sum, term := new(big.Float).SetPrec(200), big.NewFloat(math.Pow(x, float64(first))).SetPrec(200)
		for n := first + 1; n < 50; n += 2 {
			sum.Add(sum, term)
			term.Mul(term, big.NewFloat(x)).Mul(term, big.NewFloat(-x)).Quo(term, big.NewFloat(float64(n*(n+1))))
		}
		return sum
	}
	random, misses := rand.New(rand.NewPCG(5, 6)), 0
	for range 1000 {
		x := math.Pi * math.Pow(random.Float64(), 3)
		for first, got := range []float64{cos(x), sin(x)} {
			if want, _ := series(x, first).Float64(); got != want {
				require.Equal(t, want, math.Nextafter(got, want))
				misses++
			}
		}
		sine := x / math.Pi
		off := func(angle float64) *big.Float {
			s := series(angle, 1)
			return s.Abs(s.Sub(s, big.NewFloat(sine)))
		}
		if got := asin(sine); off(got).Cmp(off(math.Nextafter(got, 0))) > 0 || off(got).Cmp(off(math.Nextafter(got, 2))) > 0 {
			misses++
		}
	}
	assert.LessOrEqual(t, misses, 3)
}

func TestTheSievesLoseNoPlace(t *testing.T) {
	random, inside := rand.New(rand.NewPCG(7, 8)), 0
	for range 4000 {
		centre, reach := randomPoint(random), math.Pow(10, 7.4*random.Float64())
		area := Circle(centre, reach, 1)
		if random.IntN(2) == 0 {
			area = Box(centre, 2*reach*random.Float64(), 2*reach*random.Float64(), 1)
		}
		cells, window, degrees := area.Cells(nil), area.Window(), reach/earthRadius/degree
		for range 50 {
			lon := centre.Lon + degrees/area.cosLat*random.NormFloat64()
			hash := Point{math.Remainder(lon, 360), clamp(centre.Lat+degrees*random.NormFloat64(), 85.05)}.Hash()
			if _, in := area.Locate(hash.Point()); !in {
				continue
			}
			inside++
			covered := slices.ContainsFunc(cells, func(c Cell) bool {
				part, overlap := window.Within(c)
				start, end := part.Range()
				return overlap && part.Contains(hash) && start <= hash && hash < end
			})
			if !window.Contains(hash) || !covered && math.Abs(centre.Lat)+degrees < 80 && math.Abs(centre.Lon) < MaxLon {
				t.Fatalf("%v is in %+v; in its cells: %v", hash.Point(), area, covered)
			}
		}
	}
	assert.Greater(t, inside, 20_000)
}

func TestNextAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		column, row := random.Uint32N(16), random.Uint32N(16)
		far := Cell{Column: column + random.Uint32N(16), Row: row + random.Uint32N(16)}
		w := Window{Cell{Column: column, Row: row}.bits(), far.bits()}
		want, exists := Hash(0), false
		for h := Hash(1024); h < 1025; h-- {
			if x, y := squeeze(h>>1), squeeze(h); column <= x && x <= far.Column && row <= y && y <= far.Row {
				want, exists = h, true
			}
			if got, found := w.Next(h); got != want || found != exists {
				t.Fatalf("after %d in %v comes %d, not %d", h, w, want, got)
			}
		}
	}
}
