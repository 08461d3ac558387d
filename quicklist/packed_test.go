package quicklist_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

func TestAListGoesAndComesBackNodeByNode(t *testing.T) {
	_, from := newList(t, 3, 1, 20, xs(100))
	_, to := newList(t, 128, 1, 0, "")
	compressed := 0
	for held, plainSize := range from.Nodes {
		z := slices.Clone(held)
		if len(held) < plainSize {
			z, compressed = make([]byte, plainSize), compressed+1
			require.NoError(t, lzf.Decompress(z, held))
		}
		to.AppendZiplist(z)
		require.NoError(t, to.Check())
	}
	assert.Equal(t, []int{7, 5}, []int{from.NodeCount(), compressed})
	assert.Equal(t, from.Shape(), to.Shape())
	assert.Equal(t, xs(100), to.Get(10).String())
}

func TestAnEmptyOrOutsizeZiplistIsNoNode(t *testing.T) {
	for _, c := range []struct {
		element      string
		count, nodes int
	}{{"", 0, 0}, {xs(1000), 100, 1}, {xs(1000), 200, 25}, {"7", 65_535, 17}} {
		z := ziplist.Empty(nil)
		for range c.count {
			z = z.Append(scalar.Text([]byte(c.element)))
		}
		_, l := newList(t, -2, 0, 0, "")
		l.AppendZiplist(z)
		require.NoError(t, l.Check())
		assert.Equal(t, []int{c.count, c.nodes}, []int{l.Len(), l.NodeCount()})
	}
}
