package bitmap_test

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/bitmap"
)

func Example() {
	b := make(bitmap.Bitmap, 1)
	for _, offset := range []int{1, 2, 5} {
		b.Flip(offset)
	}
	fmt.Printf("%s is %08b, with %d ones, the first at %d\n", b, b[0], b.Count(0, b.Len()), b.Find(true, 0, b.Len()))

	field := bitmap.Field{Offset: 1, Width: 4, Signed: true}
	fmt.Println(b.Read(field))
	fmt.Println(field.Add(b.Read(field), -5, false))
	fmt.Println(field.Add(b.Read(field), -5, true))
	// Output:
	// d is 01100100, with 3 ones, the first at 1
	// -4
	// 7 false
	// -8 false
}

// draw makes a bitmap with long stretches of ones or zeros.
func draw(t *rapid.T) (b bitmap.Bitmap) {
	for range rapid.IntRange(0, 3).Draw(t, "parts") {
		b = append(b, bytes.Repeat([]byte{rapid.SampledFrom([]byte{0, 0xff}).Draw(t, "fill")}, rapid.IntRange(0, 150).Draw(t, "length"))...)
		b = append(b, rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "bytes")...)
	}
	return b
}

// spell is the model: a string of the digits 0 and 1, padded to a length in bytes.
func spell(b bitmap.Bitmap, length int) string {
	var digits strings.Builder
	for _, c := range b {
		fmt.Fprintf(&digits, "%08b", c)
	}
	return digits.String() + strings.Repeat("00000000", length-len(b))
}

func TestCountAndFindAgreeWithDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := draw(t)
		digits := spell(b, len(b)+1)
		for range 20 {
			start := rapid.IntRange(0, b.Len()).Draw(t, "start")
			end := b.Len() - rapid.IntRange(0, b.Len()-start).Draw(t, "rest")
			require.Equal(t, digits[start] == '1', b.Get(start))
			require.Equal(t, strings.Count(digits[start:end], "1"), b.Count(start, end))
			require.Equal(t, start+strings.Index(digits[start:end]+"1", "1"), b.Find(true, start, end))
			require.Equal(t, start+strings.Index(digits[start:end]+"0", "0"), b.Find(false, start, end))
		}
	})
}

func TestOpsAgreeWithBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := draw(t), draw(t)
		length := max(len(a), len(b)) + 3
		pad := func(b bitmap.Bitmap) bitmap.Bitmap { return slices.Concat(b, make([]byte, length-len(b))) }
		check := func(op bitmap.Op, a bitmap.Bitmap, model func(x, y byte) byte) {
			want, got, inPlace := pad(a), bitmap.Bitmap(bytes.Repeat([]byte{0x55}, length)), pad(a)
			for i, y := range pad(b) {
				want[i] = model(want[i], y)
			}
			op(got, a, b)
			op(inPlace, inPlace, b)
			require.Equal(t, want, got)
			require.Equal(t, want, inPlace)
		}
		check(bitmap.And, a, func(x, y byte) byte { return x & y })
		check(bitmap.Or, a, func(x, y byte) byte { return x | y })
		check(bitmap.Xor, a, func(x, y byte) byte { return x ^ y })
		check(bitmap.Not, pad(a), func(x, _ byte) byte { return ^x })
	})
}

func TestFieldsAgreeWithBigIntegers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for width := 1; width <= 64; width++ {
			f := bitmap.Field{Offset: rapid.IntRange(0, 20).Draw(t, "offset"), Width: width, Signed: width == 64 || rapid.Bool().Draw(t, "signed")}
			length := (f.Offset + width + 7) / 8
			b := bitmap.Bitmap(rapid.SliceOfN(rapid.Byte(), length, length).Draw(t, "bytes"))
			digits, modulus := spell(b, length), new(big.Int).Lsh(big.NewInt(1), uint(width))
			lowest, highest := f.Limits()
			require.Equal(t, modulus.String(), new(big.Int).Sub(big.NewInt(highest), new(big.Int).Sub(big.NewInt(lowest), big.NewInt(1))).String())
			wrap := func(n *big.Int) int64 {
				n = new(big.Int).Sub(n, big.NewInt(lowest))
				return n.Add(n.Mod(n, modulus), big.NewInt(lowest)).Int64()
			}
			old, _ := new(big.Int).SetString(digits[f.Offset:f.Offset+width], 2)
			require.Equal(t, wrap(old), b.Read(f))

			increment := rapid.Int64().Draw(t, "increment")
			exact := new(big.Int).Add(big.NewInt(b.Read(f)), big.NewInt(increment))
			wrapped, fits := f.Add(b.Read(f), increment, false)
			require.Equal(t, wrap(exact), wrapped)
			require.Equal(t, exact.Cmp(big.NewInt(wrapped)) == 0, fits)
			saturated, _ := f.Add(b.Read(f), increment, true)
			require.Equal(t, []int64{lowest, wrapped, highest}[1+exact.Cmp(big.NewInt(wrapped))], saturated)

			b.Write(f, wrapped)
			require.Equal(t, digits[:f.Offset]+fmt.Sprintf("%0*b", width, exact.Mod(exact, modulus))+digits[f.Offset+width:], spell(b, length))
		}
	})
}

func BenchmarkCount(b *testing.B) {
	bits := make(bitmap.Bitmap, 4096)
	b.SetBytes(int64(len(bits)))
	for b.Loop() {
		bits.Count(0, bits.Len())
	}
}
