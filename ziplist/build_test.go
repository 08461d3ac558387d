package ziplist_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

func TestAppendMakesTheBytesThatAnArenaWouldHold(t *testing.T) {
	element := rapid.SampledFrom([]string{"", "a", "7", "-300", "07", "9223372036854775807", xs(63), xs(64), xs(250), xs(251), xs(16384)})
	rapid.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOfN(element, 0, 10).Draw(t, "elements")
		room := bytes.Repeat([]byte{0xAA}, rapid.SampledFrom([]int{0, 5, 30, 1000}).Draw(t, "room"))
		z := ziplist.Empty(room)
		for _, s := range elements {
			z = z.Append(scalar.Text([]byte(s)))
		}
		require.Equal(t, newList(t, elements...).View(), z)
		if len(z) <= len(room) {
			require.Same(t, &room[0], &z[0])
		}
	})
}

func TestAppendBeyondWhatZllenCanCount(t *testing.T) {
	z := ziplist.Empty(nil)
	for range 70_000 {
		z = z.Append(scalar.Int(7))
	}
	require.NoError(t, z.Check())
	require.Equal(t, 70_000, z.Len())
}
