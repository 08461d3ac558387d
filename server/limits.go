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

	// A write may be handing over data that it has removed, so nothing stops its reply short of so many
	// times the peak of memory. Only one that repeats itself needs more, as SORT can with GET.
	wireBytesPerByte = 4

	maxUnauthenticatedInput  = 1 << 20
	maxUnauthenticatedOutput = 64 << 10
)

const errReplyTooLong command.Error = "ERR the reply would be longer than 2 GiB; ask for less at a time"

// outputWatch is what a client's limits on output are checked with.
type outputWatch struct {
	checkAt       int   // length of this turn's replies at which to look at the limits
	overSoftSince int64 // on the steady clock, or 0
	inQueuedRead  bool  // EXEC is running a command that only reads
	lastBacklog   int   // as the cron last saw it
	pushed        int   // bytes of invalidations that may be unsent
	refusal       error // the error that replaces a reply which was not admitted; with none, the client is closed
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
	d, hard := &c.server.dispatcher, int(c.outputLimit().Hard)
	switch {
	case hard > 0 && c.conn.Unsent()+size >= hard:
		c.output.refusal = nil
		return false
	case c != d.current: // a push, which no error can replace
		c.output.refusal = nil
		return c.affordBuffer(size) == nil
	case c.mayBeWriting() && size <= wireBytesPerByte*c.server.peakMemory:
		return true
	case hard == 0 && size > maxReplyLen:
		c.output.refusal = errReplyTooLong
	default:
		c.output.refusal = c.affordBuffer(size)
	}
	return c.output.refusal == nil
}

// affordBuffer never refuses a small one, so that a server that is out of memory can be put right.
func (c *client) affordBuffer(size int) error {
	const small, smallInAll = 32 << 10, 2 << 20
	mem := c.server.mem
	if size > small && size+c.server.clientMemory.total > smallInAll {
		if err := mem.Afford(size); err != nil {
			return command.OutOfMemory{Cause: err}
		}
	}
	mem.Spend(size)
	return nil
}

// admitInput ends the connection if there is no memory for more of its input, since the rest of
// the request cannot be told from the next.
func (c *client) admitInput(bytes int) bool {
	c.server.ceiling.received(bytes)
	growth := c.reader.Growth(bytes)
	if growth == 0 {
		return true
	}
	err := c.affordBuffer(growth)
	if err == nil {
		return true
	}
	c.server.dispatcher.runBatch() // its earlier requests are answered first
	c.server.Log.Warn("Closing a client: there is no memory for its input", "id", c.id, "addr", c.address(c.conn.RemoteAddr), "error", err)
	switch {
	case c.role == ourPrimary:
		c.server.replication.Failed(nil, err)
	case c.state == running:
		c.fail(err)
	default:
		c.conn.Close()
	}
	return false
}

// memoryNeeded is for the request and any transaction: as data, as effects, and on the way to replicas.
func (c *client) memoryNeeded() int {
	return 3 * (c.requestBytes + c.transaction.bytes)
}

func (c *client) mayBeWriting() bool {
	return c.server.dispatcher.flags&(command.Write|command.MayReplicate) != 0 && !c.output.inQueuedRead
}

// invokeQueued holds a read to its own limit, and fails it alone, whatever else the transaction does.
func (c *client) invokeQueued(call *command.Call) error {
	mark := c.reply.Len()
	c.output.inQueuedRead = call.Spec.Flags&command.ReadOnly != 0 && !c.reply.Overflowed()
	err := c.server.dispatcher.invoke(call, fromTransaction)
	if c.reply.Overflowed() && c.output.inQueuedRead && c.output.refusal != nil {
		c.reply.Truncate(mark)
		err = c.output.refusal
	}
	c.output.inQueuedRead = false
	return err
}

// checkOutput runs after a command that overflowed, or took the turn's replies to
// checkAt. The command's own reply starts at mark.
func (c *client) checkOutput(mark int) {
	hard := int(c.outputLimit().Hard)
	switch {
	case c.reply.Overflowed() && c.output.refusal == nil, hard > 0 && c.conn.Unsent()+c.reply.Len() >= hard:
		c.dropForOutput()
	case c.reply.Overflowed() && c.mayBeWriting(): // an error would say that nothing had changed
		c.server.stats.outputLimitDisconnections++
		c.drop("the reply to its write would be far longer than all the data, and too long to hold")
	case c.reply.Overflowed():
		c.reply.Truncate(mark)
		c.replyError(c.output.refusal)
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
