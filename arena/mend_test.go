package arena

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// oneStep lets a Mender deal with one huge page.
func oneStep() func() bool {
	steps := 0
	return func() bool {
		steps++
		return steps == 1
	}
}

func TestMendVisitsEachHugePageOnceAndChangesNoByte(t *testing.T) {
	a := newArena(t)
	assert.False(t, a.NewMender().Mend(func() bool { return false }), "there is nothing to do")

	// The first chunk has small pages, and so has a mapping that would not fill huge ones.
	refs := append(allocMany(a, 2*chunkSize/fullPageSize, fullPageSize), a.Alloc(2*hugePageSize), a.Alloc(maxClassSize*9/8))
	for _, r := range refs {
		stamp(a.Bytes(r), 7)
	}
	calls := 1
	for m := a.NewMender(); m.Mend(oneStep()); {
		calls++
	}
	assert.Equal(t, chunkSize/hugePageSize+2, calls)
	for _, r := range refs {
		assert.True(t, stamped(a.Bytes(r), 7))
	}
}

func TestTheArenaMayChangeWhileItIsMended(t *testing.T) {
	for steps := range 5 {
		a := newArena(t)
		refs := append(allocMany(a, 2*chunkSize/fullPageSize, fullPageSize), a.Alloc(4*hugePageSize))
		m := a.NewMender()
		for range steps + 1 {
			assert.True(t, m.Mend(oneStep()))
		}
		for _, r := range refs {
			a.Free(r)
		}
		trimFully(a)
		a.Alloc(2 * hugePageSize) // shorter than the one that the Mender may be in
		assert.False(t, m.Mend(always))
		assert.NoError(t, a.check())
	}
}
