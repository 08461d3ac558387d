package scalar_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

func ExampleParseFloat() {
	fmt.Println(scalar.ParseFloat([]byte("0x1.8")))
	fmt.Println(scalar.ParseFloat([]byte("1e999")))
	fmt.Println(scalar.ParseBound([]byte("1e999")))
	// Output:
	// 1.5 true
	// 0 false
	// +Inf true
}

func ExampleAppendFloat() {
	for _, f := range []float64{1e18, 1e19, 0.000001, 0.0000001} {
		fmt.Printf("%s\n", scalar.AppendFloat(nil, f))
	}
	// Output:
	// 1000000000000000000
	// 1e+19
	// 0.000001
	// 1e-7
}

const refused = "refused"

// floatCorners gives a text, and how it prints once read as a score and as a
// bound. It is checked against real Redis too.
var floatCorners = []struct{ text, score, bound string }{
	{"+1.50", "1.5", "1.5"},
	{"-0", "-0", "-0"},
	{".5", "0.5", "0.5"},
	{"5.", "5", "5"},
	{"007E+01", "70", "70"},
	{"-INF", "-inf", "-inf"},
	{"+Infinity", "inf", "inf"},
	{"-0XaB", "-171", "-171"},
	{"0x.8p-1", "0.25", "0.25"},
	{"0x1e2", "482", "482"},
	{"0x0p99999", "0", "0"},
	{"0e99999999999999999999", "0", "0"},
	{"9007199254740993", "9007199254740992", "9007199254740992"},
	{"4611686018427387904", "4611686018427387904", "4611686018427387904"},
	{"-4611686018427388928", "-4611686018427389000", "-4611686018427389000"},
	{"1234567890123e7", "12345678901230000000", "12345678901230000000"},
	{"500000000001e8", "5.00000000001e+19", "5.00000000001e+19"},
	{"0.0012345", "0.0012345", "0.0012345"},
	{"0.0001234", "1.234e-4", "1.234e-4"},
	{"9999.1234567", "9999.1234567", "9999.1234567"},
	{"10000.123456", "10000.123456", "10000.123456"},
	{"10000.1234567", "1.00001234567e+4", "1.00001234567e+4"},
	{"1.7976931348623157e308", "1.7976931348623157e+308", "1.7976931348623157e+308"},
	{"3e-324", "5e-324", "5e-324"},
	{"1" + strings.Repeat("0", 1000) + "e-1000", "1", "1"},
	{"0." + strings.Repeat("0", 200_000) + "25e200001", "2.5", "2.5"},
	{"9007199254740993." + strings.Repeat("0", 1000) + "1", "9007199254740994", "9007199254740994"},
	{"1.8e308", refused, "inf"},
	{"-0x1p1024", refused, "-inf"},
	{"1e18446744073709551617", refused, "inf"},
	{"2e-324", refused, "0"},
	{"0x1p-1075", refused, "0"},
	{"", refused, "0"},
	{"\x00x", refused, "0"},
	{"2\x00x", refused, "2"},
	{" \t\n\v\f\r2", refused, "2"},
	{" ", refused, refused},
	{"2 ", refused, refused},
	{"- 2", refused, refused},
	{"+-2", refused, refused},
	{"-", refused, refused},
	{".", refused, refused},
	{"1.2.3", refused, refused},
	{"1e", refused, refused},
	{"1e+", refused, refused},
	{"1p1", refused, refused},
	{"1_0", refused, refused},
	{"0x", refused, refused},
	{"0x.", refused, refused},
	{"0x1_0p0", refused, refused},
	{"nan", refused, refused},
	{"infin", refused, refused},
}

func printed(f float64, ok bool) string {
	if !ok {
		return refused
	}
	return string(scalar.AppendFloat(nil, f))
}

func TestFloatCorners(t *testing.T) {
	for _, c := range floatCorners {
		assert.Equal(t, c.score, printed(scalar.ParseFloat([]byte(c.text))), "score %.30q", c.text)
		assert.Equal(t, c.bound, printed(scalar.ParseBound([]byte(c.text))), "bound %.30q", c.text)
	}
	assert.Equal(t, "nan", printed(-math.NaN(), true))
}

func TestPrintedFloatsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "f")
		got, ok := scalar.ParseFloat(scalar.AppendFloat([]byte("x"), want)[1:])
		require.True(t, ok)
		require.Equal(t, math.Float64bits(want), math.Float64bits(got))
	})
}

func TestDecimalsAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[-+]?[0-9]{1,17}(\.[0-9]{0,17})?`).Draw(t, "text")
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		got, ok := scalar.ParseFloat([]byte(text))
		require.True(t, ok)
		require.Equal(t, math.Float64bits(want), math.Float64bits(got))
	})
}

func TestFloatsDoNotAllocate(t *testing.T) {
	room := make([]byte, 0, 32)
	for _, s := range []string{"12", "-3.25", "-inf", "-1.2345678901234567e-300", "0x1.8", "junk"} {
		text := []byte(s)
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			f, _ := scalar.ParseFloat(text)
			g, _ := scalar.ParseBound(text)
			scalar.AppendFloat(room, f+g)
		}), s)
	}
}

// FuzzParse checks that the two laxer readers take every score.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "0x.8p-1", "infinity", " 1\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		bound, isBound := scalar.ParseBound(text)
		long, isLong := scalar.ParseLongDouble(text)
		if score, ok := scalar.ParseFloat(text); ok {
			require.True(t, isBound)
			require.Equal(t, score, bound)
			require.Equal(t, len(text) < 5120, isLong)
		}
		if isLong {
			again, ok := scalar.ParseBound(long.Append(nil))
			require.True(t, ok)
			require.True(t, again == bound || math.Abs(again-bound) <= 1e-17+math.Abs(bound)*1e-15)
		}
	})
}

func BenchmarkFloat(b *testing.B) {
	for _, s := range []string{"42", "1700000000123", "1234.56", "0.8414709848078965"} {
		text, room := []byte(s), make([]byte, 0, 32)
		f, _ := scalar.ParseFloat(text)
		b.Run("ParseFloat/"+s, func(b *testing.B) {
			for b.Loop() {
				scalar.ParseFloat(text)
			}
		})
		b.Run("strconv/"+s, func(b *testing.B) {
			for b.Loop() {
				_, _ = strconv.ParseFloat(string(text), 64)
			}
		})
		b.Run("AppendFloat/"+s, func(b *testing.B) {
			for b.Loop() {
				scalar.AppendFloat(room, f)
			}
		})
	}
}
