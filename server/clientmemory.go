package server

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// clientMemory holds the buffers of all clients together to maxmemory-clients. They do not count
// toward maxmemory, so a client that is slow to read evicts no key. It is closed instead.
//
// With a size or a percentage this is Redis's evictClients: past the limit, the clients with the
// most are closed. A limit so low as to protect maxmemory would close a client for one large
// value or one long pipeline. So the default, *auto*, is gentler. It gives clients a *share*
// beside maxmemory, or with none, of the limit on the process, and
//
//   - a client with that much unsent has its requests wait until it has read it;
//   - past the share, only clients that have stalled are closed;
//   - so is one that goes on sending while it waits, once that is more than maxmemory itself,
//     and one that has let very many invalidations pile up, since those cannot be made to wait.
type clientMemory struct {
	server   *Server
	total    int // bytes, as of each client's last recount
	checking bool
}

const (
	minClientsLimit = 128 << 10 // bytes; so that a mistake in the setting can still be put right
	minClientsShare = 1 << 20

	// A client has stalled if it neither reads nor sends for so many seconds. It may only have
	// paused, so there is more patience while all clients together hold few shares.
	patience, patienceWhenShort = 10, 2
	fewShares                   = 8
)

// limit is in bytes. Under auto it is the share.
func (m *clientMemory) limit() int {
	switch setting, maxMemory := m.server.config.MaxMemoryClients, int(m.server.config.MaxMemory); {
	case setting.Bytes > 0:
		return max(int(setting.Bytes), minClientsLimit)
	case maxMemory > 0 && setting.Percent > 0:
		return max(maxMemory/100*setting.Percent, minClientsLimit)
	case maxMemory > 0 && setting.Auto:
		return max(maxMemory/64, minClientsShare)
	case setting.Auto && m.server.ceiling.short != nil:
		return max(m.server.ceiling.limit()/64, minClientsShare)
	case setting.Auto:
		return max(m.server.ceiling.limit()/8, minClientsShare)
	}
	return math.MaxInt
}

func (m *clientMemory) auto() bool { return m.server.config.MaxMemoryClients.Auto }

// memory is the bytes that the server holds for the client.
func (c *client) memory() int {
	if c.state == closed {
		return 0
	}
	return c.reader.Capacity() + c.transaction.bytes + c.interests + c.reply.Len() + c.conn.Unsent()
}

func (c *client) recount() {
	bytes := c.memory()
	c.server.clientMemory.total += bytes - c.counted
	c.counted = bytes
}

// checkSoon checks once the turn's replies have been written, since most will then be gone.
// Under auto it is for the cron to notice a stall.
func (m *clientMemory) checkSoon() {
	if !m.auto() && !m.checking && m.total > m.limit() {
		m.checking = true
		m.server.after(0, func() {
			m.checking = false
			m.check()
		})
	}
}

// recount returns the bytes of the clients that may be closed.
func (m *clientMemory) recount() (counted int) {
	for _, c := range m.server.clients {
		c.recount()
		if c.evictable() {
			counted += c.counted
		}
	}
	return counted
}

// check closes clients until the rest fit.
func (m *clientMemory) check() {
	if m.recount() <= m.limit() {
		return
	}
	for _, c := range m.server.clients {
		c.shrinkInput() // none is closed for room that we keep only for reuse
	}
	counted := m.recount()
	seconds := patience
	if counted/fewShares > m.limit() {
		seconds = patienceWhenShort
	}
	mostFirst := func(a, b *client) int { return cmp.Compare(b.counted, a.counted) }
	for _, c := range slices.SortedFunc(maps.Values(m.server.clients), mostFirst) {
		if counted > m.limit() && c.evictable() && (!m.auto() || c.stalled(seconds)) {
			counted -= c.counted
			c.evict()
		}
	}
}

func (c *client) evictable() bool { return !c.noEvict && c.role == ordinary }

// stalled is about a client with replies that it has not read, or part of a large request.
func (c *client) stalled(seconds int) bool {
	return (c.conn.Unsent() > 0 || c.state == running && c.reader.Buffered() > minClientsLimit) && c.idleSeconds() >= seconds
}

func (c *client) floods() bool {
	m := &c.server.clientMemory
	return c.state == backlogged && m.auto() && c.evictable() &&
		c.reader.Buffered() > max(c.server.limiter.limit, 2*maxBacklog)
}

func (c *client) ignoresPushes() bool {
	const most = 256 << 20 // bytes
	m := &c.server.clientMemory
	return c.output.pushed > 0 && m.auto() && c.evictable() && min(c.output.pushed, c.conn.Unsent()) > min(most, m.server.ceiling.limit()/8)
}

// allowedBacklog is how many bytes may be unsent before the client's requests wait. Waiting
// saves nothing once the requests take more room than that.
func (c *client) allowedBacklog() int {
	switch m := &c.server.clientMemory; {
	case m.auto():
		return min(max(m.limit(), c.reader.Buffered()), maxBacklog)
	case m.limit() < math.MaxInt && c.evictable():
		return math.MaxInt // it is closed instead
	}
	return maxBacklog
}

func (c *client) evict() {
	c.server.stats.evictedClients++
	c.drop("its buffers passed maxmemory-clients")
}
