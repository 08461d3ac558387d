package limits

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const listFunctions = `
local names = {}
for name, v in pairs(_G) do
	if type(v) == 'function' then names[#names+1] = name end
	if type(v) == 'table' and name ~= '_G' then
		for inner, f in pairs(v) do
			if type(f) == 'function' then names[#names+1] = name .. '.' .. inner end
		end
	end
end
return names`

// Each function that a script can call gets one to four of these.
var luaValues = strings.Fields(`2^63 -2^63 2^53 2^32 2^31 -2^31 2^31-1 -2^31-1 0/0 1/0 -1/0 0 1 -1 0.5 nil true
	'' 'abc' 'abc' '\0' '%' '%99999999999d' '%.99f' '%c%q%x' '%b' '%f[' '(()' '%9' 'i17' 'c0' 'c4294967296' 'c9223372036854775807' '!0' '#'
	'\221\255\255\255\255' '[1e999]' '"\\ud800' {} {1,2,3} {1,2,3} {[2^31]=1} {[2^26-1]=1} {0/0} tostring`)

func TestEveryLuaFunction(t *testing.T) {
	eachRound(t, standalone, func(s *sweep) {
		names := slices.Sorted(slices.Values(s.watcher.Do("EVAL", listFunctions, "0").Texts()))
		require.Subset(s.t, names, []string{"unpack", "string.rep", "struct.pack", "redis.call"})
		for _, name := range names {
			for range 8 * *depth {
				var args []string
				for range 1 + s.IntN(4) {
					args = append(args, pick(s.grammar, luaValues))
				}
				request := []string{"EVAL", "return {" + name + "(" + strings.Join(args, ", ") + ")}", "0"}
				announce(request)
				before := allocated()
				reply := s.watcher.Do(request...)
				require.NotContains(s.t, reply.Text, "runtime error", "a panic of Go's in %q", request)
				require.Less(s.t, allocated()-before, uint64(maxAllocated), "%q", request)
			}
		}
	})
}
