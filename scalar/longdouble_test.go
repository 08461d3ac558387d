package scalar_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

func ExampleLongDouble() {
	tenth, _ := scalar.ParseLongDouble([]byte("0.1"))
	for _, text := range []string{"0.2", "1000"} {
		x, _ := scalar.ParseLongDouble([]byte(text))
		sum, _ := x.Add(tenth)
		fmt.Printf("%s\n", sum.Append(nil))
	}
	// Output:
	// 0.3
	// 1000.09999999999999998
}

const notFinite = "not finite"

// incrByFloat does what the command does with a stored value and an increment.
func incrByFloat(value, increment string) string {
	x, xOK := scalar.ParseLongDouble([]byte(value))
	y, yOK := scalar.ParseLongDouble([]byte(increment))
	if !xOK || !yOK {
		return refused
	}
	sum, finite := x.Add(y)
	if !finite {
		return notFinite
	}
	return string(sum.Append(nil))
}

// sumCorners is checked against real Redis too.
var sumCorners = []struct{ x, y, want string }{
	{"10.5", "0.1", "10.6"},
	{"5.0e3", "2.0e2", "5200"},
	{"1.5", "-1.5", "0"},
	{"-0", "-0", "0"},
	{"0", "-1e-18", "0"},
	{"0", "-6e-18", "-0.00000000000000001"},
	{"0", "0.999999999999999999", "1"},
	{"0", "0x1p-18", "0.00000381469726562"}, // halfway: down to even
	{"0", "0x3p-18", "0.00001144409179688"}, // and up to even
	{"18446744073709551615", "0.5", "18446744073709551616"},
	{"18446744073709551614", "0.5", "18446744073709551614"},
	{"18446744073709551616", "-0.5", "18446744073709551616"},
	{"18446744073709551616", "-0.50001", "18446744073709551615"},
	{"0", "1e30", "1000000000000000000024696061952"},
	{"1e4932", "-1e4932", "0"},
	{"1e4932", "1e4932", notFinite},
	{"0xffffffffffffffffp16320", "0x1p16319", notFinite},
	{"inf", "-inf", notFinite},
	{"1", "-Infinity", notFinite},
	{"1", "1.2e4932", refused},
	{"1", "0x1p16384", refused},
	{"1", "2e-4951", "1"},
	{"1", "1e-4951", refused},
	{"1", "0x1p-16446", refused},
	{"1", "0x1.00000000000000001p-16446", "1"},
	{"1", "1e999999999999", refused},
	{"1", "1e-999999999999", refused},
	{"1", "0e999999999999", "1"},
	{"1", strings.Repeat("0", 5118) + "1", "2"},
	{"1", strings.Repeat("0", 5119) + "1", refused},
	{"1", "", refused},
	{"1", " 1", refused},
	{"1", "1\x00", refused},
	{"1", "nan", refused},
}

func TestSumCorners(t *testing.T) {
	for _, c := range sumCorners {
		assert.Equal(t, c.want, incrByFloat(c.x, c.y), "%.30q + %.30q", c.x, c.y)
	}
}

func TestZeroAndInfinity(t *testing.T) {
	assert.Equal(t, "0", string(scalar.LongDouble{}.Append(nil)))
	assert.False(t, mustParse(t, "0xffffffffffffffffp16320").IsInf())
	for _, text := range []string{"inf", "-inf"} {
		assert.True(t, mustParse(t, text).IsInf())
		assert.Equal(t, text, string(mustParse(t, text).Append(nil)))
	}
}

// TestAgreesWithBigFloat compares every bit, since printing hides the last ones.
func TestAgreesWithBigFloat(t *testing.T) {
	texts := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{1,20}\.[0-9]{0,20}`),
		rapid.StringMatching(`-?0\.0{0,18}[0-9]{1,3}`),
		rapid.StringMatching(`-?0x[018f]{1,17}p-?[0-9]{1,2}`),
	)
	draw := func(t *rapid.T) (scalar.LongDouble, *big.Float) {
		text := texts.Draw(t, "text")
		exact, ok := new(big.Rat).SetString(text)
		require.True(t, ok)
		return mustParse(t, text), new(big.Float).SetPrec(64).SetRat(exact)
	}
	rapid.Check(t, func(t *rapid.T) {
		x, bigX := draw(t)
		y, bigY := draw(t)
		require.Equal(t, mustParse(t, bigX.Text('p', 0)), x)

		sum, finite := x.Add(y)
		bigSum := new(big.Float).Add(bigX, bigY)
		require.True(t, finite)
		require.Equal(t, mustParse(t, bigSum.Text('p', 0)), sum)

		want := strings.TrimSuffix(strings.TrimRight(bigSum.Text('f', 17), "0"), ".")
		if want == "-0" {
			want = "0"
		}
		require.Equal(t, "10"+want, string(sum.Append([]byte("10"))))
	})
}

func mustParse(t require.TestingT, text string) scalar.LongDouble {
	x, ok := scalar.ParseLongDouble([]byte(text))
	require.True(t, ok, text)
	return x
}

func addTexts(dst, value, increment []byte) []byte {
	x, _ := scalar.ParseLongDouble(value)
	y, _ := scalar.ParseLongDouble(increment)
	sum, _ := x.Add(y)
	return sum.Append(dst)
}

func TestEverydaySumsDoNotAllocate(t *testing.T) {
	room, value, increment := make([]byte, 0, 64), []byte("1000.09999999999999998"), []byte("-0.1")
	assert.Zero(t, testing.AllocsPerRun(10, func() { room = addTexts(room[:0], value, increment) }))
	assert.Equal(t, "1000", string(room))
}

func BenchmarkLongDoubleSum(b *testing.B) {
	for _, s := range []string{"10.5", "1000.09999999999999998", "1.5e-5", "1e4900"} {
		room, value, increment := make([]byte, 0, 5120), []byte(s), []byte("0.1")
		b.Run(s, func(b *testing.B) {
			for b.Loop() {
				addTexts(room, value, increment)
			}
		})
	}
}
