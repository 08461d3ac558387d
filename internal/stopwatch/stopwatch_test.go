package stopwatch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// The thread may be held up anywhere, so the reading is bracketed by two of the monotonic clock.
func TestItAgreesWithTheMonotonicClock(t *testing.T) {
	for _, w := range []Stopwatch{New(), {origin: time.Now()}} {
		outer, first, inner := time.Now(), w.Read(), time.Now()
		for time.Since(inner) < 10*time.Millisecond {
			continue
		}
		least, got, most := time.Since(inner), w.Read()-first, time.Since(outer)
		assert.Greater(t, got, least*99/100, w.Source())
		assert.Less(t, got, most*101/100, w.Source())
	}
}
