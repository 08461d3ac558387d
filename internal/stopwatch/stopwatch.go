// Package stopwatch measures short times more cheaply than package time does.
//
// Processors count ticks at a steady rate, and one instruction reads that counter: RDTSC on amd64,
// and a read of CNTVCT on arm64. It takes less than half as long as time.Since, which waits for
// all earlier instructions first. The rate is found by watching the counter beside the monotonic
// clock for a moment.
//
// Not every machine's counter is steady, or the same on all cores. Linux tests that, so the counter
// is used only where Linux itself tells the time by it.
package stopwatch

import (
	"math"
	"math/bits"
	"os"
	"strings"
	"time"
)

// A Stopwatch runs for ever. Only the difference between two readings has a meaning.
type Stopwatch struct {
	scale  uint64 // nanoseconds in 2^32 ticks, or 0 if the counter is not used
	origin time.Time
}

// New returns a Stopwatch. It may take half a millisecond.
func New() Stopwatch {
	w := Stopwatch{origin: time.Now()}
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource") // none but on Linux
	if len(source) > 0 && strings.TrimSpace(string(source)) == counterName {
		w.scale = w.calibrate()
	}
	return w
}

// calibrate is right to about one part in ten thousand.
func (w *Stopwatch) calibrate() (scale uint64) {
	const span = 500 * time.Microsecond
	firstTicks, first := w.both()
	for w.Read()-first < span {
		continue
	}
	lastTicks, last := w.both()
	return uint64(float64(last-first) / float64(lastTicks-firstTicks) * (1 << 32))
}

// both reads the counter and the monotonic clock at the same moment. The thread may be interrupted
// between them, so it takes the closest of several tries.
func (w *Stopwatch) both() (ticks uint64, at time.Duration) {
	closest := uint64(math.MaxUint64)
	for range 16 {
		before, now, after := counter(), w.Read(), counter()
		if after-before < closest {
			closest, ticks, at = after-before, before+(after-before)/2, now
		}
	}
	return ticks, at
}

// Read reads the Stopwatch.
func (w *Stopwatch) Read() time.Duration {
	if w.scale == 0 {
		return time.Since(w.origin)
	}
	high, low := bits.Mul64(counter(), w.scale)
	return time.Duration(high<<32 | low>>32)
}

// Source names what the Stopwatch reads.
func (w *Stopwatch) Source() string {
	if w.scale == 0 {
		return "Go's monotonic clock"
	}
	return counterName
}
