package cluster

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

var namespaces = flag.Bool("namespaces", false, "make network namespaces, which takes root and the program ip")

// One primary is in a namespace of its own, and five nodes are in another, with a cable between. No packet leaves them.
func TestPartition(t *testing.T) {
	if !*namespaces {
		t.Skip("needs -namespaces")
	}
	f := setUp(t)
	ip := func(format string, args ...any) {
		out, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	sides := []string{fmt.Sprint("redglass-few-", os.Getpid()), fmt.Sprint("redglass-many-", os.Getpid())}
	for _, side := range sides {
		ip("netns add %s", side)
		t.Cleanup(func() { ip("netns delete %s", side) })
	}
	ip("-n %s link add cable type veth peer name cable netns %s", sides[0], sides[1])
	host := func(node int) string { return fmt.Sprint("192.0.2.", 1+min(node, 1)) }
	port := func(node int) string { return fmt.Sprint(7000 + node) }
	for i, side := range sides {
		ip("-n %s address add %s/24 dev cable", side, host(i))
		ip("-n %s link set cable up", side)
		ip("-n %s link set lo up", side)
	}
	beside := func(node int, argv ...string) *exec.Cmd {
		return exec.CommandContext(f.ctx, "ip", append([]string{"netns", "exec", sides[min(node, 1)]}, argv...)...)
	}
	ask := func(node int, args ...string) string {
		out, _ := beside(node, append([]string{peer.Redis74.Need(t, "bin/redis-cli"), "-p", port(node)}, args...)...).CombinedOutput()
		return strings.TrimSpace(string(out))
	}
	await := func(node int, text string, args ...string) {
		f.await(fmt.Sprint(text, " from node ", node), func() bool { return strings.Contains(ask(node, args...), text) })
	}
	for node := range 6 {
		server := beside(node, ours, "--dir", t.TempDir(), "--port", port(node), "--bind", "127.0.0.1", host(node), "--cluster-enabled", "yes", "--cluster-node-timeout", "2000")
		f.must(server.Start())
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
		await(node, "0", "dbsize")
	}

	ask(1, "cluster", "meet", host(0), port(0))
	await(1, "cluster_known_nodes:1", "cluster", "info")
	require.Contains(t, ask(0, "cluster", "info"), "cluster_stats_messages_received:0", "protected mode keeps the bus closed")

	for node := range 6 {
		ask(node, "config", "set", "protected-mode", "no")
	}
	for node, slots := range [][]string{{"0", "5460"}, {"5461", "10922"}, {"10923", "16383"}, nil, nil, nil} {
		if ask(node, "cluster", "meet", host(1), port(1)); slots != nil {
			ask(node, "cluster", "addslotsrange", slots[0], slots[1])
		}
	}
	for node := range 3 {
		await(node+3, "OK", "cluster", "replicate", ask(node, "cluster", "myid"))
		await(node+3, "master_link_status:up", "info")
		await(node, "cluster_state:ok", "cluster", "info")
	}
	for node := range 3 {
		await(node, ask(3, "cluster", "myid"), "cluster", "replicas", ask(0, "cluster", "myid"))
	}
	await(0, "OK", "set", "b", "before")
	await(3, "1", "dbsize")

	ip("-n %s link set cable down", sides[0])
	cutAt := time.Now()
	await(0, "CLUSTERDOWN", "set", "b", "doomed")
	t.Logf("the minority stopped taking writes after %v", time.Since(cutAt))
	await(3, "before", "get", "b")
	t.Logf("the replica had taken over after %v", time.Since(cutAt))
	assert.Equal(t, "OK", ask(3, "set", "b", "after"))

	ip("-n %s link set cable up", sides[0])
	await(0, "master_link_status:up", "info")
	await(0, "MOVED 3300 "+host(3)+":"+port(3), "get", "b")
	assert.Equal(t, "after", ask(0, "-c", "get", "b"))
}
