package cache_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/peer"
)

func TestALocalHitAllocatesNothing(t *testing.T) {
	w, _ := withClock(t)
	c := newCache(w, loadKettle, cache.Options{Local: eagerLocal})
	heat(t, c, "k")
	assert.Zero(t, testing.AllocsPerRun(1000, func() { _, _ = c.Get(t.Context(), "k") }))
}

func loadKettle(context.Context, string) (Product, error) { return Product{"kettle", 999}, nil }

// BenchmarkHit times one reader against a server in another process. It takes turns between the ways of reading, twenty
// reads each, so that they all meet the same noise, and reports the medians.
func BenchmarkHit(b *testing.B) {
	redglass := filepath.Join(b.TempDir(), "redglass")
	out, err := exec.Command("go", "build", "-buildvcs=false", "-o", redglass, "..").CombinedOutput()
	require.NoError(b, err, string(out))
	b.Run("Redglass", func(b *testing.B) { benchmarkHit(b, redglass) })
	b.Run("Redis", func(b *testing.B) { benchmarkHit(b, peer.Redis88.Need(b, "bin/redis-server")) })
}

func benchmarkHit(b *testing.B, program string) {
	server, err := peer.Start(b.TempDir(), program)
	require.NoError(b, err)
	b.Cleanup(server.Stop)
	client, ctx := connect(b, server.Addr), context.Background()
	kettle := string(must(json.Marshal(must(loadKettle(ctx, "")))))
	loadText := func(context.Context, string) (string, error) { return kettle, nil }
	text := func(name string, o cache.Options) func() {
		c := must(cache.New(client, name, loadText, o))
		b.Cleanup(func() { _ = c.Close() })
		return func() { must(c.Get(ctx, "k")) }
	}
	typed, local := must(cache.New(client, "typed", loadKettle, cache.Options{})), must(cache.New(client, "local", loadKettle, cache.Options{Local: eagerLocal}))
	defer typed.Close()
	defer local.Close()
	require.NoError(b, client.Do(ctx, client.B().Set().Key("bare").Value(kettle).Build()).Error())
	heat(b, local, "k")
	ways := []struct {
		unit  string
		read  func()
		times []time.Duration
	}{
		{unit: "GET-ns", read: func() { must(client.Do(ctx, client.B().Get().Key("bare").Build()).ToString()) }},
		{unit: "local-ns", read: func() { must(local.Get(ctx, "k")) }},
		{unit: "string/GET", read: text("text", cache.Options{})},
		{unit: "struct/GET", read: func() { must(typed.Get(ctx, "k")) }},
		{unit: "GET+JSON/GET", read: func() {
			var p Product
			must(0, client.Do(ctx, client.B().Get().Key("bare").Build()).DecodeJSON(&p))
		}},
		{unit: "DoubleWrite/GET", read: text("double", cache.Options{Strategy: cache.DoubleWrite{}})},
		{unit: "TimedRefresh/GET", read: text("timed", cache.Options{Strategy: cache.TimedRefresh{}})},
	}
	for b.Loop() {
		for i := range ways {
			start := time.Now()
			for range 20 {
				ways[i].read()
			}
			ways[i].times = append(ways[i].times, time.Since(start))
		}
	}
	median := func(i int) float64 {
		return float64(slices.Sorted(slices.Values(ways[i].times))[len(ways[i].times)/2]) / 20
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0)/median(1), "GET/local")
	for i, way := range ways {
		if i < 2 {
			b.ReportMetric(median(i), way.unit)
		} else {
			b.ReportMetric(median(i)/median(0), way.unit)
		}
	}
}
