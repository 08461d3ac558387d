package command

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: An entry of a stream
func TestTheLargestEntryOfAStream(t *testing.T) {
	fields := slices.Repeat([][]byte{make([]byte, 1<<20)}, 1024)
	assert.False(t, (&addition{fields: fields}).tooLarge())

	h := newHarness(t)
	_, _, err := h.run(slices.Concat(words("xadd s * f"), [][]byte{nil}, fields))
	assert.EqualError(t, err, "ERR Elements are too large to be stored")
	assert.Zero(t, h.DB.Len())
}
