package eventloop

// A bufferPool keeps the buffers that have been written, for the next turn's
// replies. So a connection holds none while it is idle, and the few in use stay
// in the CPU's cache.
type bufferPool struct {
	free  [][]byte
	bytes int
}

const (
	newBufferSize  = 4 << 10
	maxPooledBytes = 32 << 20
)

// Buffer returns an empty buffer, to fill and then Send.
func (l *Loop) Buffer() []byte {
	p := &l.buffers
	if len(p.free) == 0 {
		return make([]byte, 0, newBufferSize)
	}
	last := len(p.free) - 1
	buf := p.free[last]
	p.free[last], p.free = nil, p.free[:last]
	p.bytes -= cap(buf)
	return buf
}

func (p *bufferPool) put(buf []byte) {
	if cap(buf) >= newBufferSize && p.bytes+cap(buf) <= maxPooledBytes {
		p.free = append(p.free, buf[:0])
		p.bytes += cap(buf)
	}
}

// DropBuffers empties the pool, so that a burst does not hold memory for good.
func (l *Loop) DropBuffers() { l.buffers, l.decrypted = bufferPool{}, nil }
