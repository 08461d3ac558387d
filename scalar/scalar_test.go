package scalar_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
)

func ExampleCompact() {
	for _, text := range []string{"12", "012"} {
		v := scalar.Compact([]byte(text))
		fmt.Println(v, v.IsInt())
	}
	// Output:
	// 12 true
	// 012 false
}

var integerCorners = []string{
	"", "-", "0", "-0", "00", "+1", "01", "-01", " 1", "1 ", "1\x00", "1.0", "1e3", "0x1", "1_0", "--1", "/", ":",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	"9999999999999999999", "-9999999999999999999", "18446744073709551617",
}

// requireActsAsItsText checks a Value in both forms against the definition of
// canonical: printing the integer gives the text back.
func requireActsAsItsText(t require.TestingT, text string) {
	want, err := strconv.ParseInt(text, 10, 64)
	canonical := err == nil && strconv.FormatInt(want, 10) == text
	require.Equal(t, canonical, scalar.Compact([]byte(text)).IsInt(), "%q", text)
	require.False(t, scalar.Text([]byte(text)).IsInt())

	wantScore, isScore := scalar.ParseFloat([]byte(text))
	for _, v := range []scalar.Value{scalar.Compact([]byte(text)), scalar.Text([]byte(text))} {
		require.Equal(t, text, v.String())
		require.Equal(t, len(text), v.Len())
		n, ok := v.Int()
		require.Equal(t, canonical, ok, "%q", text)
		if ok {
			require.Equal(t, want, n)
		}
		score, ok := v.Float()
		require.Equal(t, isScore, ok)
		require.Equal(t, wantScore, score)
	}
}

func TestValueActsAsItsText(t *testing.T) {
	for _, text := range integerCorners {
		requireActsAsItsText(t, text)
	}
	rapid.Check(t, func(t *rapid.T) {
		requireActsAsItsText(t, strconv.FormatInt(rapid.Int64().Draw(t, "n"), 10))
		requireActsAsItsText(t, rapid.StringMatching(`[-+]?[0-9]{0,21}[ .a]?`).Draw(t, "text"))
	})
}

func TestNilTextIsTheEmptyString(t *testing.T) {
	assert.Empty(t, scalar.Text(nil).String())
	assert.Empty(t, scalar.Compact(nil).String())
}

func TestValueDoesNotAllocate(t *testing.T) {
	length := 0
	assert.Zero(t, testing.AllocsPerRun(10, func() { length = scalar.Int(math.MinInt64).Len() }))
	assert.Equal(t, scalar.MaxIntLen, length)
}

func TestIntegersArePrintedAsByStrconv(t *testing.T) {
	check := func(n int64) {
		if got := scalar.Int(n).String(); got != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is printed as %s", n, got)
		}
	}
	for n := range int64(10_000) { // every value of each half of the eight digits
		check(n)
		check(n*10_000 + 9_999 - n)
	}
	for n := int64(1); n <= 1e18 && n > 0; n *= 10 {
		check(n - 1)
		check(n)
		check(-n)
		check(9*n + 1)
	}
	check(math.MinInt64)
	check(math.MaxInt64)
	require.Equal(t, "id 18446744073709551615", string(scalar.AppendUint([]byte("id "), math.MaxUint64)))
}
