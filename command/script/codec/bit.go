// Package codec is the libraries that Redis adds to Lua: cjson, cmsgpack, struct and bit. Each
// gives the results and the errors of the one in Redis 7.4, quirks included, since scripts store
// what they encode. All count their work, so they can be stopped like any other part of a script.
package codec

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/redglass/redglass/command/script/sandbox"
)

// Bit returns LuaBitOp, whose numbers are signed and have 32 bits.
func Bit(m *sandbox.Machine) sandbox.Library {
	return m.Functions(map[string]sandbox.Builtin{
		"tohex":   tohex,
		"tobit":   unary(func(a uint32) uint32 { return a }),
		"bnot":    unary(func(a uint32) uint32 { return ^a }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    folding(func(a, b uint32) uint32 { return a & b }),
		"bor":     folding(func(a, b uint32) uint32 { return a | b }),
		"bxor":    folding(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shifting(func(a uint32, n int) uint32 { return a << n }),
		"rshift":  shifting(func(a uint32, n int) uint32 { return a >> n }),
		"arshift": shifting(func(a uint32, n int) uint32 { return uint32(int32(a) >> n) }),
		"rol":     shifting(bits.RotateLeft32),
		"ror":     shifting(func(a uint32, n int) uint32 { return bits.RotateLeft32(a, -n) }),
	})
}

// word reads an argument modulo 2^32. The sum rounds it, and leaves it in the low bits.
func word(c sandbox.Call, i int) uint32 {
	return uint32(math.Float64bits(c.Number(i) + (1<<52 + 1<<51)))
}

func returnWord(c sandbox.Call, w uint32) int { return c.ReturnInt(int(int32(w))) }

func unary(f func(uint32) uint32) sandbox.Builtin {
	return func(c sandbox.Call) int { return returnWord(c, f(word(c, 1))) }
}

func folding(f func(a, b uint32) uint32) sandbox.Builtin {
	return func(c sandbox.Call) int {
		result := word(c, 1)
		for i := c.GetTop(); i > 1; i-- {
			result = f(result, word(c, i))
		}
		return returnWord(c, result)
	}
}

func shifting(f func(uint32, int) uint32) sandbox.Builtin {
	return func(c sandbox.Call) int { return returnWord(c, f(word(c, 1), int(word(c, 2)%32))) }
}

// tohex gives upper case for a negative number of digits.
func tohex(c sandbox.Call) int {
	hex := fmt.Sprintf("%08x", word(c, 1))
	count := len(hex)
	if c.GetTop() > 1 {
		count = int(int32(word(c, 2)))
	}
	if count < 0 {
		hex, count = strings.ToUpper(hex), -count
	}
	return c.ReturnText(hex[max(len(hex)-count, 0):])
}
