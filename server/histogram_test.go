package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
)

func TestATimeIsKnownToOnePartIn16(t *testing.T) {
	for took := time.Duration(0); took < 1<<maxTimeBits; took += 1 + took/37 {
		var h histogram
		h.add(took, 1)
		require.GreaterOrEqual(t, h.percentile(50), took)
		require.LessOrEqual(t, h.percentile(50), took+took/16)
	}
}

func TestBucketsAndPercentiles(t *testing.T) {
	var h histogram
	h.add(31, 50)
	h.add(35, 49)
	h.add(68, 1)
	assert.Equal(t, []int64{50, 49, 1}, []int64{h[31], h[33], h[49]})
	for p, want := range map[float64]time.Duration{0: 31, 50: 31, 51: 35, 99: 35, 99.9: 71, 100: 71} {
		assert.Equal(t, want, h.percentile(p), p)
	}
	h.add(time.Hour, 1)
	assert.EqualValues(t, 1, h[len(h)-1])
}

func TestTheLastOfASlowStreakGetsTheExcess(t *testing.T) {
	o := observer{server: &Server{config: config.Default()}, tallies: []tally{{bounded: true}}}
	get, tally := &command.Spec{}, &o.tallies[0]
	assert.EqualValues(t, 100, o.count(get, 10, 1000))
	assert.True(t, tally.quick)
	assert.Equal(t, time.Second, o.count(get, 10, time.Second+900))
	assert.False(t, tally.quick)
	assert.Equal(t, time.Second+1900, tally.total)
	assert.EqualValues(t, 20, tally.histogram.total())
	assert.EqualValues(t, 103, tally.histogram.percentile(95))
}
