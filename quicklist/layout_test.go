package quicklist

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/scalar"
)

func TestNodeOfFindsEveryElementAndChangesNothing(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	l, _ := longList(mem, 900)
	for range 2 {
		before := *l.Header
		for i := range l.Len() {
			n := l.NodeOf(i)
			require.True(t, n.First <= i && i < n.First+n.Len(), i)
			z := n.Ziplist()
			element, _ := z.Read(z.Index(i - n.First))
			require.Equal(t, scalar.Int(int64(i)), element)
		}
		require.Equal(t, before, *l.Header)
		l.putUpSignposts()
	}
}
