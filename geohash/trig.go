package geohash

import (
	"math"
	"math/big"
)

// STOREDIST shows every digit of a distance. The C library's sine, which Redis uses, is nearly always
// the double closest to the true one. Go's is often the next, so here are our own.
//
// An angle is split into a *mark*, which is a multiple of 1/64, and a small rest r. Then
//
//	sin(mark + r) = sin(mark) cos(r) + cos(mark) sin(r)
//
// with the first factors from a table, and the second from a few terms of their series.

const marksPerRadian = 64

// A precise number is the sum of two doubles, of which low holds what high had to round off.
type precise struct{ high, low float64 }

type mark struct{ sin, cos precise }

// marks go from 0 to π. They never change.
var marks = makeMarks()

func makeMarks() (table [202]mark) {
	number := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(192) }
	split := func(x *big.Float) precise {
		high, _ := x.Float64()
		low, _ := number(0).Sub(x, number(high)).Float64()
		return precise{high, low}
	}
	times := func(x, y *big.Float) *big.Float { return number(0).Mul(x, y) }

	// The terms 1, x, -x²/2!, -x³/3!, x⁴/4! … belong to the cosine and the sine in turn.
	step, term := [2]*big.Float{number(0), number(0)}, number(1)
	for n := range 20 {
		step[n%2].Add(step[n%2], term)
		term.Quo(term, number(float64((n+1)*marksPerRadian*(1-n%2*2))))
	}
	c, s := number(1), number(0)
	for i := range table {
		table[i] = mark{split(s), split(c)}
		c, s = number(0).Sub(times(c, step[0]), times(s, step[1])), number(0).Add(times(s, step[0]), times(c, step[1]))
	}
	return table
}

// nearestMark takes an angle from 0 to π.
func nearestMark(angle float64) (m *mark, rest float64) {
	i := int(angle*marksPerRadian + 0.5)
	return &marks[i], angle - float64(i)/marksPerRadian
}

// rotate is a cos(r) + b sin(r). Its two large terms, a and b r, are added without loss.
func rotate(a, b precise, r float64) precise {
	product := float64(b.high * r)
	sum := a.high + product
	taken := sum - a.high
	lost := (a.high - (sum - taken)) + (product - taken) + math.FMA(b.high, r, -product)
	return precise{sum, lost + a.low + b.low*r + a.high*cosTail(r) + b.high*sinTail(r)}
}

// sinTail is sin(r) - r, and cosTail is cos(r) - 1, for r up to 1/128.
func sinTail(r float64) float64 { return r * r * r * (-1./6 + r*r*(1./120-r*r*(1./5040))) }
func cosTail(r float64) float64 { return r * r * (-1./2 + r*r*(1./24-r*r*(1./720))) }

// sin takes an angle from -π to π.
func sin(angle float64) float64 {
	if math.Abs(angle) < 0.5/marksPerRadian {
		return angle + sinTail(angle)
	}
	m, r := nearestMark(math.Abs(angle))
	sine := rotate(m.sin, m.cos, r)
	return math.Copysign(sine.high+sine.low, angle)
}

// cos takes an angle from -π to π.
func cos(angle float64) float64 {
	m, r := nearestMark(math.Abs(angle))
	cosine := rotate(m.cos, m.sin, -r)
	return cosine.high + cosine.low
}

// asin takes a sine that is not negative. For all but the smallest, it improves Go's answer by one
// step of Newton's method.
func asin(x float64) float64 {
	switch square := x * x; {
	case x < 1./128:
		return x + x*square*(1./6+square*(3./40+square*(15./336+square*(105./3456))))
	case x >= 1:
		return math.Pi / 2
	}
	angle := math.Asin(x)
	m, r := nearestMark(angle)
	sine := rotate(m.sin, m.cos, r)
	return angle - (sine.high-x+sine.low)/math.Sqrt((1-x)*(1+x))
}
