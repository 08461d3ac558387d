package rdb

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Within and past the limit: A string in an RDB file or an AOF
func TestTheLongestString(t *testing.T) {
	var d decoder
	assert.Equal(t, 2<<30, d.stringLen(2<<30))
	require.NoError(t, d.err)
	d.stringLen(2<<30 + 1)
	assert.ErrorContains(t, d.err, "a string of more than 2 GiB")
}
