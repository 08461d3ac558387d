package command

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
)

// leave gives the process so many bytes more than its arena has.
func (h *harness) leave(bytes int) {
	limit := h.Values.Mem.Used() + bytes
	h.Values.Mem.Allowance = func(int) int { return limit }
	h.Values.Mem.Recheck()
}

func TestLittleDataCanAskForMuchMemory(t *testing.T) {
	for name, c := range map[string]struct{ setUp, request string }{
		"LCS, whose rows are a word at least": {"setrange a 4000000 x; set b x", "lcs a b len"},
		"SORT, with one weight for many":      {"setrange wa 100000 x; rpush l" + numbered("a", 1000), "sort l by w* alpha"},
		"SORT, storing empty columns":         {"rpush l" + numbered("1", 3000), "sort l store d" + numbered("get x", 3000)},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			h.MaxBulkLen = 512 << 20
			h.must(strings.Split(c.setUp, "; ")...)
			h.leave(20 << 20)
			_, _, err := h.run(words(c.request))
			assert.Equal(t, OutOfMemory{arena.NoAllowance}, err)
		})
	}
}

func TestAUnionNeedsMemoryOnlyForItsResult(t *testing.T) {
	h := newHarness(t)
	h.must("sadd s" + numbered("m#", 10_000))
	h.leave(20 << 20)
	for _, request := range []string{"sunion", "sunionstore d", "zunion 50", "zunionstore d 50"} {
		h.must(request + numbered("s", 50))
	}

	h.must("sadd large" + numbered("#", 300_000))
	h.leave(20 << 20)
	_, _, err := h.run(words("sunion s large"))
	require.Equal(t, OutOfMemory{arena.NoAllowance}, err)
}
