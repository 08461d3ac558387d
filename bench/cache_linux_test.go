package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"
)

func TestReplayCountsEachServersMisses(t *testing.T) {
	// Two passes over keys that one server has nearly room for, and one far too little.
	const keys = 4096
	pass := make([]uint32, keys)
	for i := range pass {
		pass[i] = uint32(i)
	}
	f := fleet{
		startRedis(t, t.TempDir(), cacheSettings(5<<20, lfu)...),
		startRedis(t, t.TempDir(), cacheSettings(3<<20, lfu)...),
	}
	result := missResult{size: 1000}
	require.NoError(t, f.replay(t.Context(), slices.Concat(pass, pass), &result))
	assert.Equal(t, quarter{keys / 2, []int{keys / 2, keys / 2}}, result.quarters[1])
	assert.Greater(t, result.held[0], result.held[1])
	percents := result.percents(lastQuarter)
	assert.Less(t, percents[0], percents[1])
}

func TestPeakOutlastsTheMemoryUntilItIsRead(t *testing.T) {
	const size = 64 << 20
	s := startRedis(t, t.TempDir())
	// The string is filled with zeros as it grows, so its pages are resident.
	for _, e := range parseExchanges("SET big x => +OK; SETRANGE big 67108863 x => :67108864; DEL big => :1; MEMORY PURGE => +OK") {
		_, err := s.control.ask(t.Context(), e, idle)
		require.NoError(t, err)
	}
	first, err := s.peakRSS()
	require.NoError(t, err)
	second, err := s.peakRSS()
	require.NoError(t, err)
	assert.InEpsilon(t, size, first-second, 0.2)
}

func TestDeletingLeavesATenthOfTheMixedKeys(t *testing.T) {
	ctx, m, s := t.Context(), newMixed(minKeys), startRedis(t, t.TempDir())
	require.NoError(t, s.fillMixed(ctx, m))
	require.NoError(t, s.load.finish(ctx, m.removes().only(func(key uint32) bool { return !survives(key) })))
	c, err := s.census(ctx)
	require.NoError(t, err)
	assert.InEpsilon(t, minKeys/10, c.held, 0.1)
	assert.NoError(t, s.load.finish(ctx, m.reads().only(survives)))
}

func TestAServerThatDoesNotEvictFailsTheRun(t *testing.T) {
	ctx := t.Context()
	_, err := startRedis(t, t.TempDir()).changeSizes(ctx, newPhases(100_000))
	assert.ErrorContains(t, err, "0 were evicted")
	_, err = startRedis(t, t.TempDir()).turnOver(ctx, newKeys(cached(32, "").add), 100)
	assert.ErrorContains(t, err, "0 were evicted")
}

func TestOOMIsCountedOnlyWhereAllowed(t *testing.T) {
	g := mock(t, func(c redcon.Conn, _ redcon.Command) { c.WriteError("OOM no room") })
	g.allowOOM = true
	require.NoError(t, g.runFor(t.Context(), echoes(), 4, 0))
	assert.GreaterOrEqual(t, g.ooms, 4*connections)
	assert.Equal(t, g.answered, g.ooms)
	g.allowOOM = false
	assert.ErrorContains(t, g.runFor(t.Context(), echoes(), 4, 0), `got "-OOM`)
}
