package scalar_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

// A whole score is held as an integer; any other is printed only when asked.
func ExampleDouble() {
	for _, f := range []float64{3, 1.5, math.Copysign(0, -1), 1e30, math.Inf(1)} {
		v := scalar.Double(f)
		fmt.Println(v, v.IsInt())
	}
	// Output:
	// 3 true
	// 1.5 false
	// -0 false
	// 1e+30 false
	// inf false
}

var doubles = rapid.OneOf(
	rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), 1, -1, 1.5, 1 << 53, 1 << 62, 1<<62 + 1024, -1 << 62, 5e18, 1 << 63, -1 << 63,
		math.SmallestNonzeroFloat64, -math.MaxFloat64, math.Inf(1), math.Inf(-1),
	}),
	rapid.Float64(),
)

func TestDoubleActsAsItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := doubles.Draw(t, "f")
		v, text := scalar.Double(f), scalar.AppendFloat(nil, f)
		require.False(t, v.IsText())
		require.Equal(t, text, v.Bytes(new(scalar.Digits)))
		require.Len(t, text, v.Len())

		back, ok := v.Float()
		require.True(t, ok)
		require.Equal(t, math.Float64bits(f), math.Float64bits(back))

		want, wantInt := scalar.ParseInt(text)
		n, isInt := v.Int()
		require.Equal(t, wantInt, isInt)
		require.True(t, !isInt || n == want)
	})
}

func TestTextIsHeldAsItsBytes(t *testing.T) {
	for _, s := range []string{"", "12", "1.5", "word"} {
		v := scalar.Text([]byte(s))
		require.True(t, v.IsText())
		require.Equal(t, s, string(v.Text()))
	}
	require.True(t, scalar.Text(nil).IsText())
	require.False(t, scalar.Int(0).IsText())
	require.False(t, scalar.Compact([]byte("12")).IsText())
}

func TestEqualComparesStringsInAnyForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := []scalar.Value{scalar.Text(nil), scalar.Text([]byte("01")), scalar.Text([]byte("1.50"))}
		for _, f := range rapid.SliceOfN(doubles, 2, 2).Draw(t, "doubles") {
			text := scalar.AppendFloat(nil, f)
			values = append(values, scalar.Double(f), scalar.Text(text), scalar.Compact(text), scalar.Int(int64(math.Float64bits(f))))
		}
		for _, v := range values {
			for _, w := range values {
				require.Equal(t, v.String() == w.String(), v.Equal(w), "%#v and %#v", v, w)
			}
		}
	})
}
