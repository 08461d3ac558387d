package hyperloglog

import (
	"encoding/binary"
	"math"
)

// A census is all that the estimate needs to know of the registers: how many are not 0, and over
// those, the sum of 2^-rank. The zero value is that of an empty Sketch.
type census struct {
	usual  weight  // a rank above 32 is counted here, but adds nothing to the sum
	rare   float64 // the sum for those above, short of maxRank
	rarest int     // registers at maxRank
}

// census goes through the registers, and reports whether the Sketch is sound.
func (s Sketch) census() (c census, sound bool) {
	if s.Sparse() {
		sound = s.eachSet(func(_ int, r run) { c.usual += weigh(r.rank) * weight(r.length) })
		return c, sound
	}
	return (*dense)(s).census(), true
}

// A weight is a count and a sum in one word, so that one addition serves both.
//
//	+----------------+----------------------------------+
//	| registers 16   | sum of 2^-rank, times 2^32: 48   |
//	+----------------+----------------------------------+
type weight uint64

const (
	sumBits      = 48
	maxUsualRank = 32
)

// weigh is the weight of one register: a count of 1, and 2^-rank.
func weigh(rank uint8) weight {
	if rank == 0 {
		return 0
	}
	return 1<<sumBits + (1<<maxUsualRank)>>(rank&registerMask)
}

// pairWeights gives the weight of two registers that lie side by side. It never changes.
var pairWeights = func() (table [1 << (2 * registerBits)]weight) {
	for pair := range table {
		table[pair] = weigh(group(pair).rank(0)) + weigh(group(pair).rank(1))
	}
	return table
}()

// census looks up two registers at a time. Redis counts how many hold each rank, but there each
// register must wait for the last that had the same counter.
func (d *dense) census() (c census) {
	const pair = group(len(pairWeights) - 1)
	var (
		usual weight
		seen  group
	)
	for at := headerLen; at <= DenseLen-2*groupBytes; at += 2 * groupBytes {
		b := (*[2 * groupBytes]byte)(d[at : at+2*groupBytes])
		g, h := group(binary.LittleEndian.Uint64(b[:])), group(binary.LittleEndian.Uint64(b[4:])>>16) // g's top 16 bits go unused
		usual += pairWeights[g&pair] + pairWeights[g>>12&pair] + pairWeights[g>>24&pair] + pairWeights[g>>36&pair]
		usual += pairWeights[h&pair] + pairWeights[h>>12&pair] + pairWeights[h>>24&pair] + pairWeights[h>>36&pair]
		seen |= g | h
	}
	if seen&topBits != 0 { // it takes billions of elements
		for index := range Registers {
			switch rank := d.rank(index); {
			case rank == maxRank:
				c.rarest++
			case rank > maxUsualRank && rank < maxRank:
				c.rare += math.Ldexp(1, -int(rank))
			}
		}
	}
	c.usual = usual
	return c
}

// estimate is Ertl's improved estimator ("New cardinality estimation algorithms for HyperLogLog
// sketches", 2017).
//
// At heart it is a harmonic mean: with m registers, it is alpha * m² over the sum of 2^-rank. That
// is biased while many registers are still 0, or when many have the highest rank. So those two
// kinds count through sigma and tau instead, and no table of corrections is needed.
func (c census) estimate() uint64 {
	const m, alpha = float64(Registers), 1 / (2 * math.Ln2)
	empty := m - float64(c.usual>>sumBits)
	usual := float64(c.usual%(1<<sumBits)) / (1 << maxUsualRank)
	sum := m*tau(1-float64(c.rarest)/m)/(1<<(maxRank-1)) + c.rare + usual + m*sigma(empty/m)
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
