package servertest

import (
	"sync/atomic"
	"testing"
	"time"
)

// A Clock stands still until it is moved. The zero Clock shows the start of
// 2025 in UTC, Unix time 1735689600. It is safe for concurrent use.
type Clock struct {
	elapsed, jumped atomic.Int64 // each a time.Duration
}

// Now is the time that the clock shows.
func (c *Clock) Now() time.Time {
	wall, _ := c.Read()
	return wall
}

// Read is Now, and what the clock would show if it had never jumped.
func (c *Clock) Read() (wall, steady time.Time) {
	steady = time.Unix(1735689600, c.elapsed.Load())
	return steady.Add(time.Duration(c.jumped.Load())), steady
}

// Jump sets the clock forward or back, while no time passes.
func (c *Clock) Jump(d time.Duration) { c.jumped.Add(int64(d)) }

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// patience is how long a test waits for something that should happen at once.
// Only a failing test spends it, so it allows for a very busy machine.
const patience = 30 * time.Second

// Await polls until the server, in its own time, has made done true. Unlike
// testify's Eventually it polls on the test's goroutine, where a Client works.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll, giveUp := time.Tick(2*time.Millisecond), time.After(patience)
	for !done() {
		select {
		case <-poll:
		case <-giveUp:
			t.Fatal("gave up waiting until ", what)
		}
	}
}
