package server

import (
	"math"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/resp"
)

// What one client can make the server hold is bounded here. Sizes are in bytes.
const (
	// A client yields to the others once it has this much output in a turn, or has
	// been running for this many milliseconds.
	maxOutputPerTurn = 256 << 10
	maxTimePerTurn   = 2

	// By default client-output-buffer-limit sets no limit, and in Redis a client
	// that never reads can then use up all memory. Here its requests wait, while
	// this much is unsent. Its input is still read, up to the query buffer's
	// limit, so a client that writes a whole pipeline first is not deadlocked.
	maxBacklog = 64 << 20

	// With no limit set, a read whose reply would be longer than this gets an
	// error. A short request can ask for one: MGET with one large key many times.
	maxReplyLen = 2 << 30

	maxUnauthenticatedInput  = 1 << 20
	maxUnauthenticatedOutput = 64 << 10
)

const errReplyTooLong command.Error = "ERR the reply would be longer than 2 GiB; ask for less at a time"

// outputWatch is what a client's limits on output are checked with.
type outputWatch struct {
	checkAt       int   // length of this turn's replies at which to look at the limits
	overSoftSince int64 // on the steady clock, or 0
	lastBacklog   int   // as the cron last saw it
}

// clientsThatFit leaves some descriptors over, so that one client too many can still
// be accepted and told why it must go.
func (s *Server) clientsThatFit() int {
	const reserved = 32
	return max(s.maxDescriptors-reserved, 1)
}

func (c *client) inputLimits() resp.Limits {
	if c.role == ourPrimary {
		return resp.Limits{MaxBulkLen: math.MaxInt32}
	}
	return resp.Limits{MaxBulkLen: c.server.dispatcher.call.MaxBulkLen, Unauthenticated: c.mustAuthenticate()}
}

func (c *client) overInputLimit() bool {
	if c.role == ourPrimary {
		return false
	}
	buffered := c.reader.Buffered() + c.transaction.bytes
	return int64(buffered) > c.server.config.ClientQueryBufferLimit || buffered > maxUnauthenticatedInput && c.mustAuthenticate()
}

func (c *client) dropForInput() {
	c.server.stats.inputLimitDisconnections++
	c.drop("its unread input passed client-query-buffer-limit")
}

func (c *client) outputLimit() config.OutputBufferLimit {
	if c.mustAuthenticate() {
		return config.OutputBufferLimit{Hard: maxUnauthenticatedOutput}
	}
	if c.role != ordinary {
		return config.OutputBufferLimit{}
	}
	if c.subscribed() {
		return c.server.config.OutputBufferLimits.PubSub
	}
	return c.server.config.OutputBufferLimits.Normal
}

// repliedEnough reports whether the client has had its share of output for this turn.
func (c *client) repliedEnough() bool { return c.reply.Len() >= c.output.checkAt }

// outOfTime goes by the clock that is read for each batch.
func (c *client) outOfTime() bool {
	now := c.server.now()
	if c.runningSince == 0 {
		c.runningSince = now
	}
	return now-c.runningSince >= maxTimePerTurn
}

func (c *client) outputAllowance() int {
	if hard := int(c.outputLimit().Hard); hard > 0 {
		return min(hard-c.conn.Unsent(), maxOutputPerTurn)
	}
	return maxOutputPerTurn
}

// mustCatchUp reports whether the client must read its replies before more of its requests run.
func (c *client) mustCatchUp() bool {
	limit := c.outputLimit()
	return c.role == ordinary && limit.Hard == 0 && limit.Soft == 0 && c.conn.Unsent() >= c.allowedBacklog()
}

// admitReply stops a reply that is too long before it has been built.
func (c *client) admitReply(size int) bool {
	if hard := int(c.outputLimit().Hard); hard > 0 {
		return c.conn.Unsent()+size < hard
	}
	// A write is never stopped: it may be handing over data that it has removed.
	d := &c.server.dispatcher
	return size <= maxReplyLen || c != d.current || d.flags&(command.Write|command.MayReplicate) != 0
}

// checkOutput runs after a command that overflowed, or took the turn's replies to
// checkAt. The command's own reply starts at mark.
func (c *client) checkOutput(mark int) {
	hard := int(c.outputLimit().Hard)
	switch {
	case hard > 0 && (c.reply.Overflowed() || c.conn.Unsent()+c.reply.Len() >= hard):
		c.dropForOutput()
	case c.reply.Overflowed():
		c.reply.Truncate(mark)
		c.replyError(errReplyTooLong)
	}
}

func (c *client) overOutputLimit() bool {
	limit, unsent, now := c.outputLimit(), int64(c.conn.Unsent()), c.server.now()
	if limit.Soft == 0 || unsent < limit.Soft {
		c.output.overSoftSince = 0
	} else if c.output.overSoftSince == 0 {
		c.output.overSoftSince = now
	}
	return limit.Hard > 0 && unsent >= limit.Hard ||
		c.output.overSoftSince != 0 && (now-c.output.overSoftSince)/1000 > int64(limit.SoftSeconds)
}

func (c *client) dropForOutput() {
	c.server.stats.outputLimitDisconnections++
	c.drop("its unsent replies passed client-output-buffer-limit")
}
