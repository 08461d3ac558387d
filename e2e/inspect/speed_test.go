package inspect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// BenchmarkTenMillion times round trips for random pages of a value with that many members.
func BenchmarkTenMillion(b *testing.B) {
	const members, perWrite = 10_000_000, 1000
	for _, c := range []struct{ name, write, member, page string }{
		{"zset", "ZADD k", "%d m%[1]d", "FIND m%d"},
		{"zset-by-rank", "ZADD k", "%d m%[1]d", "FROM %d"},
		{"set", "SADD k", "m%d", "FROM %d"},
		{"hash", "HSET k", "m%d v", "FROM %d"},
		{"list", "RPUSH k", "member%d", "FROM %d"},
		{"stream", "", "XADD k %d-1 a b\r\n", "FROM %d"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := start(b, "--appendonly", "no", "--save", "")
			s.Write("CLIENT REPLY OFF\r\n")
			for first := 0; first < members; first += perWrite {
				request := []byte(c.write)
				for i := range perWrite {
					request = fmt.Appendf(request, " "+c.member, first+i)
				}
				s.Write(string(request) + "\r\n")
			}
			s.do("CLIENT REPLY ON")
			require.Regexp(b, `\d{7,}`, s.drawing("KEY k"))

			var times []time.Duration
			for b.Loop() {
				request, began := strings.Fields(fmt.Sprintf("INSPECT KEY k "+c.page, rand.IntN(members))), time.Now()
				require.Equal(b, servertest.Array, s.Do(request...).Kind)
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			for _, percentile := range []int{50, 99} {
				b.ReportMetric(times[len(times)*percentile/100].Seconds()*1000, "ms-p"+strconv.Itoa(percentile))
			}
		})
	}
}
