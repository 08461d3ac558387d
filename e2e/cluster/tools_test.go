package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/lab/cluster/rig"
)

func TestToolsOnOurNodes(t *testing.T) {
	f := setUp(t)
	f.lifeOfACluster(ours, ours)
}

func TestToolsOnMixedNodes(t *testing.T) {
	f := setUp(t)
	f.lifeOfACluster(ours, f.theirs)
}

// lifeOfACluster has redis-cli make a cluster of two programs in turn, and move slots from each to the
// other while two clients write to those very slots.
func (f *fixture) lifeOfACluster(even, odd string) {
	create := []string{"--cluster", "create"}
	for _, program := range []string{even, odd, even, odd, even, odd} {
		create = append(create, f.start(program).Addr)
	}
	f.cli(append(create, "--cluster-replicas", "1", "--cluster-yes")...)
	first, second := f.Nodes[0], f.Nodes[1]
	assert.Contains(f.t, f.manage("check", first.Addr), "[OK] All 16384 slots covered.")
	assert.Equal(f.t, "OK", f.cli("-c", "-p", first.Port, "set", "foo", "bar"))
	assert.Equal(f.t, "bar", f.cli("-c", "-p", second.Port, "get", "foo"))

	verify := f.keepWriting()
	reshard := func(from, to *rig.Node) {
		f.manage("reshard", first.Addr, "--cluster-from", from.ID, "--cluster-to", to.ID, "--cluster-slots", strconv.Itoa(busySlots), "--cluster-pipeline", "50")
		assert.NotZero(f.t, to.Client.ClusterCountKeysInSlot(f.ctx, 0).Val())
		assert.Zero(f.t, from.Client.ClusterCountKeysInSlot(f.ctx, 0).Val())
	}
	reshard(first, second)
	reshard(second, first)

	added := f.start(even)
	f.cli("--cluster", "add-node", added.Addr, second.Addr)
	f.manage("rebalance", first.Addr, "--cluster-use-empty-masters", "--cluster-weight", added.ID+"=0.002")
	assert.NotZero(f.t, added.Client.ClusterCountKeysInSlot(f.ctx, 0).Val())
	f.manage("rebalance", first.Addr, "--cluster-weight", added.ID+"=0")
	verify()
	f.manage("del-node", first.Addr, added.ID)
	assert.Len(f.t, added.View(f.ctx), 1)
	added.Stop()
	f.Nodes = f.Nodes[:6]
	assert.Contains(f.t, f.manage("check", second.Addr, "--cluster-search-multiple-owners"), "[OK] No multiple owners found.")
}

// busySlots are those from 0 up, which redis-cli moves first.
const busySlots = 8

func tagsOfBusySlots() (tags [busySlots]string) {
	for i, found := 0, 0; found < busySlots; i++ {
		if s := slot.Of([]byte(strconv.Itoa(i))); s < busySlots && tags[s] == "" {
			tags[s] = fmt.Sprintf("{%d}", i)
			found++
		}
	}
	return tags
}

// keepWriting has go-redis and rueidis each make new keys and raise old ones. What it returns stops them,
// and requires that no write has failed, been lost or been done twice.
func (f *fixture) keepWriting() (verify func()) {
	goRedis, tags := f.Client(), tagsOfBusySlots()
	other, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{f.Nodes[0].Addr}})
	f.must(err)
	writing, stop := context.WithCancel(f.ctx)
	var writers sync.WaitGroup
	var started atomic.Int32
	f.t.Cleanup(func() { stop(); writers.Wait(); goRedis.Close(); other.Close() })
	counts := [2]map[string]int64{{}, {}}
	for w, incr := range []func(key string) (int64, error){
		func(key string) (int64, error) { return goRedis.Incr(f.ctx, key).Result() },
		func(key string) (int64, error) { return other.Do(f.ctx, other.B().Incr().Key(key).Build()).AsInt64() },
	} {
		writers.Go(func() {
			for i := 0; writing.Err() == nil; i++ {
				key := fmt.Sprint(tags[i%busySlots], w, ":", rand.IntN(i/500+20))
				count, err := incr(key)
				if counts[w][key]++; !assert.NoError(f.t, err) || !assert.Equal(f.t, counts[w][key], count, key) {
					return
				}
				if i == 100 {
					started.Add(1)
				}
			}
		})
	}
	servertest.Await(f.t, "some writes", func() bool { return started.Load() == 2 })
	return func() {
		stop()
		writers.Wait()
		for _, written := range counts {
			for key, count := range written {
				require.Equal(f.t, fmt.Sprint(count), goRedis.Get(f.ctx, key).Val(), key)
			}
		}
	}
}
