package arena

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tableSize = 4 * hugePageSize

func warmed(t *testing.T) *Arena {
	a := newArena(t)
	for calls := 0; !a.Warm(tableSize); calls++ {
		require.Less(t, calls, 4*callsPerTouch)
	}
	require.Equal(t, tableSize, a.Resident())
	return a
}

func TestWarmMemoryIsZeroAndUsedOnce(t *testing.T) {
	a := warmed(t)
	assert.True(t, stamped(a.Bytes(a.AllocZero(tableSize)), 0))
	assert.Equal(t, tableSize, a.Resident())
	assert.False(t, a.Warm(tableSize))
	assert.True(t, a.Warm(maxClassSize), "which needs none")
}

func TestWarmMemoryThatNobodyTakesGoesBack(t *testing.T) {
	a := warmed(t)
	for range maxIdleTrims {
		a.Trim(always)
	}
	assert.Equal(t, tableSize, a.Resident())
	a.Trim(always)
	assert.Zero(t, a.Resident())

	a = warmed(t)
	a.TrimTo(0)
	assert.Zero(t, a.Resident())
}
