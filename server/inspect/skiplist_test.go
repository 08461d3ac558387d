package inspect

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/value"
)

// heights is a source of chance that makes nodes so high.
type heights []int

func (h *heights) Uint64() uint64 {
	height := (*h)[0]
	*h = (*h)[1:]
	return 1 << (32 + 2*(height-1))
}

// A transcript cannot show a skip list, since a server draws its heights by chance.
func TestTheSkipListInTheDocs(t *testing.T) {
	mem := arena.New()
	defer mem.Close()
	store := value.NewStore(mem, rand.New(&heights{1, 2, 1, 3, 1, 2, 1, 1}), value.Limits{})
	z := store.ZSet(store.NewEmpty(value.TypeZSet).Detach())
	for i, name := range strings.Fields("ada bob cat dan eve fay gus hal") {
		z.Insert([]byte(name), float64(10+10*i))
	}
	v, err := (&request{count: defaultCount, find: []byte("hal")}).skiplist(z)
	require.NoError(t, err)
	var d drawing
	v.draw(&d)
	want := ""
	for i, line := range d {
		want += fmt.Sprintf("%2d) %s\n", i+2, line)
	}
	page, err := os.ReadFile("../../docs/inspect.md")
	require.NoError(t, err)
	require.Contains(t, strings.ReplaceAll(string(page), "\r\n", "\n"), want)
}
