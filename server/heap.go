package server

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/eventloop"
)

// A heapWatch gives back the Go memory that a huge request or reply has left behind.
// Go collects when more is allocated, and ordinary commands allocate nothing, so it
// would otherwise stay resident for minutes.
type heapWatch struct {
	collecting bool
	least      int // the lowest that the slack has been since the last collection

	scriptRuns int    // since the last tick
	ballast    []byte // see pace
}

// How far the Go heap may outgrow the clients' buffers, in bytes. A busy server is allowed the most,
// unless that would show beside its maxmemory.
const minHeapSlack, maxHeapSlack = 1 << 20, 48 << 20

// tidy is told how many bytes the clients' buffers hold, and how much slack is allowed.
func (h *heapWatch) tidy(loop *eventloop.Loop, buffers, allowed int) {
	slack := max(goResident()-buffers, 0)
	h.least = min(h.least, slack)
	if h.collecting || slack-h.least < min(max(allowed, minHeapSlack), maxHeapSlack) {
		return
	}
	h.collecting = true
	go func() {
		debug.FreeOSMemory()
		left := max(goResident()-buffers, 0)
		loop.Post(func() { h.collecting, h.least = false, left })
	}()
}

// debugRuntime shows the leaks that used_memory does not.
func (s *Server) debugRuntime(call *command.Call) error {
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	call.Reply.Verbatim(fmt.Sprintf("heap:%d\r\nheap_data:%d\r\ngoroutines:%d\r\n", live[0].Value.Uint64(), s.mem.Charged(), runtime.NumGoroutine()))
	return nil
}

// pace has the collector run less often while scripts run all the time. Lua makes garbage at every
// step, and Go collects whenever the heap has doubled, which with our data in the arena is after 2 MB.
// That is a third of a script's time. A *ballast* that nobody uses makes the heap larger.
func (h *heapWatch) pace(allowed int) {
	const manyRuns = 100
	if size := min(allowed, maxHeapSlack) / 4; h.scriptRuns >= manyRuns && len(h.ballast) != size {
		h.ballast = make([]byte, size)
	}
	h.scriptRuns = 0
}

// goResident is the bytes that the Go runtime has from the system.
func goResident() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
