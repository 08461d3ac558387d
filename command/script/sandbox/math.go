package sandbox

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

func (m *Machine) mathLibrary() Library {
	const radiansPerDegree = math.Pi / 180
	library := m.Functions(map[string]Builtin{
		"random": random, "randomseed": randomseed,
		"min": extreme(func(a, b float64) bool { return a < b }), "max": extreme(func(a, b float64) bool { return a > b }),
		"ldexp": func(c Call) int { return c.ReturnNumber(math.Ldexp(c.Number(1), c.Int(2))) },
		"frexp": func(c Call) int {
			fraction, exponent := math.Frexp(c.Number(1))
			return c.ReturnNumber(fraction) + c.ReturnInt(exponent)
		},
		"modf": func(c Call) int {
			whole, fraction := math.Modf(c.Number(1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return c.ReturnNumber(whole) + c.ReturnNumber(fraction)
		},
	})
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / radiansPerDegree }, "rad": func(x float64) float64 { return x * radiansPerDegree },
	} {
		library[name] = m.Function(func(c Call) int { return c.ReturnNumber(f(c.Number(1))) })
	}
	for name, f := range map[string]func(x, y float64) float64{"fmod": math.Mod, "mod": math.Mod, "pow": math.Pow, "atan2": math.Atan2} {
		library[name] = m.Function(func(c Call) int { return c.ReturnNumber(f(c.Number(1), c.Number(2))) })
	}
	return library.With(Library{"pi": lua.LNumber(math.Pi), "huge": lua.LNumber(math.Inf(1))})
}

// log10 is exact for the powers of ten, as C's is. Go's is a hair short for 1e15.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); isFinite(log) && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func extreme(beats func(a, b float64) bool) Builtin {
	return func(c Call) int {
		best := c.Number(1)
		for i := 2; i <= c.GetTop(); i++ {
			if n := c.Number(i); beats(n, best) {
				best = n
			}
		}
		return c.ReturnNumber(best)
	}
}

// A rand48 is the state of POSIX's lrand48, which Redis uses so that a seed gives the same numbers
// everywhere. As there, it carries on from one script to the next.
type rand48 uint64

const firstSeed rand48 = 0x1234ABCD330E

// next returns a number from 0 up to 1.
func (r *rand48) next() float64 {
	*r = (*r*0x5DEECE66D + 0xB) & (1<<48 - 1)
	return float64(*r>>17%math.MaxInt32) / math.MaxInt32
}

func randomseed(c Call) int {
	c.M.random = rand48(uint32(c.Int(1)))<<16 | 0x330E
	return 0
}

func random(c Call) int {
	r, count, low := c.M.random.next(), c.GetTop(), 1
	switch count {
	case 0:
		return c.ReturnNumber(r)
	case 1:
	case 2:
		low = c.Int(1)
	default:
		panic(c.Failure("wrong number of arguments"))
	}
	high := c.Int(count)
	c.Require(low <= high, count, "interval is empty")
	return c.ReturnNumber(math.Floor(r*float64(high-low+1)) + float64(low))
}
