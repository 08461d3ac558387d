package cluster_test

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/internal/simcluster"
)

// FuzzNodesConf starts a simulated node from any file that loads. It must run, and start again from
// what it stores with the same view. X, Y and Z stand for IDs, which a fuzzer would seldom hit on.
func FuzzNodesConf(f *testing.F) {
	const vars = "\nvars currentEpoch 3 lastVoteEpoch 2\n"
	f.Add("X :7000@17000 myself,master - 0 0 5 connected 0-9 12 [1->-Y] [20-<-Y]\r\nY 10.0.0.2:1@2 master,fail - 0 0 2 connected 20" + vars)
	f.Add("# Ours\nX ::1:1,h,tls-port=9,nodename=n,shard-id=Z myself,slave,nofailover Y 1 1 5 connected\nY h:0,,tcp-port=3 master,noaddr - 0 0 0 x 0-16383" + vars)
	f.Add("X :1 myself - 0 0 0 x\nY a:1 slave Z 0 0 0 x\nZ b:1 slave,fail? X 0 0 0 x" + vars)
	ids := strings.NewReplacer("X", strings.Repeat("a", 40), "Y", strings.Repeat("b", 40), "Z", strings.Repeat("c", 40))
	f.Fuzz(func(t *testing.T, file string) {
		file = ids.Replace(file)
		w := simcluster.New(1)
		if _, err := cluster.New(stopped{}, rand.New(rand.NewPCG(1, 1)), slog.New(slog.DiscardHandler), cluster.Settings{}, file); err != nil {
			return
		}
		n := w.Add(file)
		n.Restart() // which drops the ports of a node with no address
		stored, seen := n.Disk, n.Do("shards")
		n.Restart()
		require.Equal(t, stored, n.Disk)
		require.Equal(t, seen, n.Do("shards"))

		w.Run(2 * cluster.TickEvery)
		for _, query := range []string{"slots", "info", "saveconfig"} {
			require.NotEqual(t, "-", n.Do("%s", query)[:1])
		}
		n.Restart()
	})
}

// stopped is all the World that it takes to read a file.
type stopped struct{ cluster.World }

func (stopped) Now() cluster.Millis { return 1 }
