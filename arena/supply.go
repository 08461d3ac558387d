package arena

import "runtime"

// The first touch of a huge page waits while the kernel clears it, and on a virtual machine while the
// host finds it too. That can be a third of a load. A supply has another core do it a little ahead.
type supply struct {
	wanted bool
	ready  chan *mapping // nil until the first is asked for
	stop   chan struct{}
}

const chunksAhead = 3

// ExpectGrowth says that much is about to be allocated, until done is called. Meanwhile a few
// chunks may be resident that nothing counts.
func (a *Arena) ExpectGrowth() (done func()) {
	s := &a.chunks.supply
	s.wanted = a.Limit == 0 && runtime.NumCPU() > 1
	return s.end
}

// hugeChunk never waits for the other core, which may be busy.
func (s *supply) hugeChunk() *mapping {
	if s.wanted && s.ready == nil {
		s.ready, s.stop = make(chan *mapping, chunksAhead), make(chan struct{})
		go prepareChunks(s.ready, s.stop)
	}
	select {
	case m := <-s.ready:
		return m
	default:
		return newMapping(chunkSize, true)
	}
}

func prepareChunks(ready chan<- *mapping, stop <-chan struct{}) {
	defer close(ready)
	for {
		m := newMapping(chunkSize, true)
		for i := 0; i < chunkSize; i += smallPageSize {
			m.bytes[i] = 0
		}
		select {
		case ready <- m:
		case <-stop:
			m.unmap()
			return
		}
	}
}

func (s *supply) end() {
	if s.ready != nil {
		close(s.stop)
		for m := range s.ready {
			m.unmap()
		}
	}
	*s = supply{}
}
