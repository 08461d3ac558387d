package eventloop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyABusyLoopWithItsOwnProcessorBlocksInARawWait(t *testing.T) {
	for _, c := range []struct {
		busy, keepsProcessor bool
		timeout, raw         time.Duration
	}{
		{true, true, time.Second, 10 * time.Millisecond},
		{true, true, time.Millisecond, time.Millisecond},
		{true, true, 0, 0},
		{false, true, time.Second, 0},
		{true, false, time.Second, 0},
	} {
		e := &epoll{busy: c.busy, loop: &Loop{keepsProcessor: c.keepsProcessor}}
		assert.Equal(t, c.raw, e.rawPart(c.timeout), "%+v", c)
	}
}
