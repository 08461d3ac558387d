package cluster_test

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/simcluster"
)

type node = simcluster.Node

const (
	timeout = 1000
	minute  = 60_000
)

// A world is a simulated cluster. Its first nodes begin as the primaries, and the rest as their replicas, in turn.
type world struct{ *simcluster.Net }

func form(t testing.TB, seed uint64, primaries, replicas int) world {
	w := world{simcluster.New(seed)}
	if w.Settings.NodeTimeout = timeout; *oneSeed != 0 {
		w.showLog()
	}
	for i := range primaries + replicas {
		n := w.Add("")
		if i < primaries {
			require.Equal(t, "+OK", n.Do("addslotsrange %d %d", i*slot.Count/primaries, (i+1)*slot.Count/primaries-1))
		}
		if i > 0 {
			require.Equal(t, "+OK", n.Do("meet %s %d", simcluster.IP(w.Random.IntN(i)), simcluster.Port))
		}
	}
	w.Run(2 * timeout)
	w.mustAgree(t)
	for i, n := range w.Nodes[primaries:] {
		require.Equal(t, "+OK", n.Do("replicate %s", w.Nodes[i%primaries].ID()))
	}
	w.Run(timeout)
	w.mustAgree(t)
	return w
}

// view is CLUSTER NODES, less what differs from one node to the next.
func view(n *node) (lines []string) {
	for _, line := range strings.Split(n.Do("nodes"), "\n")[1:] {
		words := strings.Fields(strings.Replace(line, "myself,", "", 1))
		lines = append(lines, strings.Join(slices.Delete(words, 4, 6), " "))
	}
	return lines
}

// disagreement is "" if all living nodes are up, have one view, and follow whom it says, and no two primaries share an epoch.
func (w world) disagreement() string {
	var first []string
	for _, n := range w.Nodes {
		if n.Alive() && !n.Up() {
			return fmt.Sprintf("%s is down:\n%s", n.IP, n.Do("nodes"))
		}
	}
	for _, n := range w.Nodes {
		if !n.Alive() {
			continue
		}
		own := view(n)
		if first == nil {
			first = own
		}
		if !slices.Equal(first, own) || len(own) != len(w.Nodes) || n.Primary != n.PrimaryAddress() {
			return fmt.Sprintf("%s has\n%s\nand another has\n%s", n.IP, strings.Join(own, "\n"), strings.Join(first, "\n"))
		}
	}
	epochs := map[string]bool{}
	for _, line := range first {
		if words := strings.Fields(line); words[2] == "master" && epochs[words[4]] {
			return "two primaries have epoch " + words[4]
		} else if words[2] == "master" {
			epochs[words[4]] = true
		}
	}
	return ""
}

func (w world) agrees() bool {
	for range minute / 500 {
		if w.disagreement() == "" {
			return true
		}
		w.Run(500)
	}
	return false
}

func (w world) mustAgree(t testing.TB) {
	t.Helper()
	if !w.agrees() {
		require.Fail(t, w.disagreement())
	}
}

func (w world) cutOff(nodes ...*node) {
	w.Parted = func(from, to *node) bool { return slices.Contains(nodes, from) != slices.Contains(nodes, to) }
}

func isPrimary(n *node) bool { return n.Alive() && n.Primary.IsZero() }

func (w world) showLog() {
	start := w.Now
	w.Log = slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Int64("ms", int64(w.Now-start))
		}
		return a
	}}))
}
