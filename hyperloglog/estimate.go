package hyperloglog

import "math"

// A histogram says how many registers hold each rank above 0. The estimate needs no more than that.
type histogram [1 << registerBits]int

// estimate is Ertl's improved estimator ("New cardinality estimation algorithms for HyperLogLog
// sketches", 2017, algorithm 6).
//
// At heart it is a harmonic mean: with m registers, it is alpha * m² over the sum of 2^-rank. That
// is biased while many registers are still 0, or when many have the highest rank. So those two
// kinds count through sigma and tau instead, and no table of corrections is needed.
func (h *histogram) estimate() uint64 {
	const m, alpha = float64(Registers), 1 / (2 * math.Ln2)
	empty := Registers
	for _, n := range h[1:] {
		empty -= n
	}
	sum := m * tau(1-float64(h[maxRank])/m)
	for rank := maxRank - 1; rank > 0; rank-- {
		sum = (sum + float64(h[rank])) / 2
	}
	sum += m * sigma(float64(empty)/m)
	return uint64(min(math.Round(alpha*m*m/sum), 1<<63)) // only made-up registers come near that
}

// sigma is x + x² + 2x⁴ + 4x⁸ + …
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, before := 1.0, -1.0; sum != before; weight *= 2 {
		x *= x
		before, sum = sum, sum+x*weight
	}
	return sum
}

// tau is (1 - x - (1-√x)²/2 - (1-√√x)²/4 - …) / 3.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, before := 0.5, -1.0; sum != before; weight /= 2 {
		x = math.Sqrt(x)
		before, sum = sum, sum-(1-x)*(1-x)*weight
	}
	return sum / 3
}
