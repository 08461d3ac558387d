package value

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: A ziplist or intset
func TestNoThresholdAllowsAZiplistOf1GiB(t *testing.T) {
	h := Hash{}
	h.store = &Store{Limits: Limits{HashZiplistValue: math.MaxInt}}
	untouched := make([]byte, 1<<30) // so it takes no memory
	assert.True(t, h.suitsZiplist(nil, nil, untouched[1:]))
	assert.False(t, h.suitsZiplist(nil, nil, untouched))
}
