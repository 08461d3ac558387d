package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/server/eventloop"
)

// A client is the server's side of one connection.
type client struct {
	server *Server
	conn   *eventloop.Conn
	reader resp.Reader
	reply  resp.Writer // has a buffer only while the client is in a turn

	state      clientState
	inTurn     bool
	heard      bool // it has sent something in this turn
	resuming   bool // the loop has been asked to resume it
	inputEnded bool
	output     outputWatch
	unlogged   []unloggedReply // replies to this turn's writes, to be taken back if the AOF fails
	counted    int             // bytes, in the server's clientMemory
	interests  int             // bytes that record its subscriptions, prefixes, and the keys that it watches or waits for
	noEvict    bool

	requestBytes int // of its latest request

	runningSince int64 // on the steady clock: when its first command of this turn ran

	db          *keyspace.DB
	login       login
	lastCommand *command.Spec
	replies     replyMode
	noTouch     bool // CLIENT NO-TOUCH
	monitoring  bool
	asking      bool // ASKING holds for the next request, or transaction
	readOnly    bool // READONLY

	// For replication.
	role     role
	wrote    bool          // it has changed data since written was set
	written  int64         // the offset in the replication stream after its latest write
	failure  error         // of a command of the primary's
	failedIn *command.Spec // if that was in a transaction

	transaction   transaction
	waiter        *waiter // nil unless it is blocked
	wait          wait
	subscriptions subscriptions
	caching       caching
	heldPushes    resp.Writer // until the reply that is being written is whole
	flushing      bool        // see flush.go
	withheld      []byte      // replies, while it is flushing

	id                    int
	name, libName, libVer string
	created, lastActive   int64 // on the steady clock
}

// A clientState says whether a client's requests may run.
//
//	           its share of the turn is used up           too much is unsent
//	running  ----------------------------------->  yielding  ------------>  backlogged
//	   |     <-----------------------------------            <------------
//	   |               the next turn                          all is sent
//	   |
//	   |<--> blocked: its command waits for a key
//	   |<--> postponed: its next waits for the end of a CLIENT PAUSE, or of its own FLUSHALL
//	   v
//	closing: after QUIT, a protocol error or the end of its input
//	   |
//	   v
//	closed: once its replies are sent; or from any state, past a limit
type clientState uint8

const (
	running clientState = iota
	yielding
	backlogged
	blocked
	postponed
	closing
	closed
)

// reset puts the client as it was when it connected.
func (c *client) reset() {
	c.detach()
	c.db, _ = c.server.keyspace.DB(0)
	c.reply.RESP3, c.name, c.replies, c.noEvict, c.noTouch = false, "", replyOn, false, false
	c.asking, c.readOnly = false, false
	c.logOut()
}

// detach takes the client off every list of those who wait to hear of something.
func (c *client) detach() {
	s := c.server
	c.unwatchAll()
	s.blocking.forget(c)
	s.pause.forget(c)
	s.pubsub.forget(c)
	s.tracking.forget(c)
	s.observer.forget(c)
}

// joinTurn makes sure that the client has a buffer for replies, and that endTurn
// will be called.
func (c *client) joinTurn() {
	if !c.inTurn {
		c.inTurn, c.runningSince = true, 0
		c.reply.Swap(c.server.loop.Buffer())
		c.output.checkAt = c.outputAllowance()
		c.server.dispatcher.inTurn = append(c.server.dispatcher.inTurn, c)
	}
}

// pushes is where to write what the client has not asked for. If its own command is running, that is
// held back, so as not to land inside the reply. The limits on output apply at the end of the turn, so
// no client is closed while a list of them is being walked.
func (c *client) pushes() *resp.Writer {
	if d := &c.server.dispatcher; c == d.current || c == d.busy {
		c.heldPushes.RESP3 = c.reply.RESP3
		return &c.heldPushes
	}
	c.joinTurn()
	return &c.reply
}

func (c *client) releasePushes() {
	if c.heldPushes.Len() > 0 {
		c.appendPushes() // apart, so that the check is inlined
	}
}

func (c *client) appendPushes() {
	c.reply.Raw(c.heldPushes.Swap(nil))
	c.server.observer.restart()
}

// Received takes in more of the client's requests.
func (c *client) Received(data []byte) {
	if c.role != ourPrimary {
		c.server.stats.inputBytes += int64(len(data))
	}
	c.server.stats.reads++
	c.server.stats.turns.begin(&c.server.observer.watch)
	if c.state < closing {
		c.joinTurn()
		c.heard = true
		if c.role == ourPrimary {
			c.server.replication.Received(data)
		}
		if !c.admitInput(len(data)) {
			return
		}
		c.reader.Feed(data)
		if c.overInputLimit() {
			c.dropForInput()
		}
		c.readRequests()
	}
}

// readRequests adds the whole requests that have arrived to the batch, which runs
// whenever it is full.
func (c *client) readRequests() {
	d := &c.server.dispatcher
	for c.state == running {
		more, err := d.readRequest(c)
		switch {
		case err != nil && len(d.batch) > 0:
			// Answer what came before the error, and look again: an AUTH among it
			// may have raised the limits.
			d.runBatch()
		case err != nil:
			c.server.Log.Debug("Closing a client", "id", c.id, "error", err)
			c.fail(command.Errorf("%v", err))
			if c.role == ourPrimary {
				c.server.replication.Failed(nil, err)
			}
		case !more:
			return
		}
	}
}

// fail gives the client a last error.
func (c *client) fail(err error) {
	if c.role == ordinary {
		c.replyError(err)
	}
	c.state = closing
}

func (c *client) replyError(err error) {
	c.server.observer.errorReplied(err.Error())
	c.reply.Error(err.Error())
	if c.role == ourPrimary && c.failure == nil {
		c.failure = err
	}
}

// sendNow sends replies before the turn's end, which spares a long one a copy. It does so only if they are
// sure to stand: no limit or mode can drop them, and no change that they may tell of has yet to be logged.
func (c *client) sendNow(replies []byte) (sent int) {
	s := c.server
	if s.dispatcher.call.Spec.Flags&command.ReadOnly == 0 || s.keyspace.Effects.Uncommitted() ||
		c.hasModes() || c.outputLimit().Hard > 0 || c.role != ordinary || c.withheld != nil || len(c.unlogged) > 0 {
		return 0
	}
	sent = c.conn.SendNow(replies)
	s.stats.outputBytes += int64(sent)
	c.output.checkAt -= sent
	s.observer.endStreakSoon()
	return sent
}

// endTurn sends the turn's replies, and decides what becomes of the client.
func (c *client) endTurn() {
	s := c.server
	if c.heard || c.conn.Unsent() == 0 && c.role == ordinary { // pushes that pile up are no sign of life
		c.lastActive = s.now()
	}
	c.inTurn, c.heard, c.unlogged = false, false, c.unlogged[:0]
	if c.wrote {
		c.wrote, c.written = false, s.replication.Offset()
	}
	c.reader.Keep()                                // the loop takes its read buffer back
	if c.reply.Overflowed() && c.state != closed { // with pushes
		c.dropForOutput()
	}
	s.stats.outputBytes += int64(c.reply.Len())
	s.stats.writes += int64(min(c.reply.Len(), 1))
	if c.caching.on && c.runningSince == 0 { // it has had only pushes
		c.output.pushed = min(c.output.pushed, c.conn.Unsent()) + c.reply.Len()
	}
	c.send(c.reply.Swap(nil))
	c.conn.Pause(false)
	c.conn.ReadInto(c.reader.Room())
	c.recount()

	switch {
	case c.state == closed:
	case c.overInputLimit():
		c.dropForInput()
	case c.overOutputLimit() || c.lagsAsMonitor():
		c.dropForOutput()
	case c.floods() || c.ignoresPushes():
		c.evict()
	case c.state == closing || c.inputEnded && (c.state == running || c.state == postponed && !c.flushing):
		s.pause.forget(c)
		c.state = closing
		c.conn.CloseWhenSent()
	case c.state == running || c.state == blocked || c.state == postponed: // it waits for input, or to be woken
	case c.mustCatchUp(): // from here on, it has requests left over
		c.state = backlogged
	default:
		c.state = yielding
		c.conn.Pause(true)
		c.resumeSoon()
	}
}

// goOn lets a client's requests run again, if it is still in the state that held them up. It must be
// in this turn.
func (c *client) goOn(from clientState) {
	if from == blocked {
		c.server.observer.waitEnded(c)
	}
	switch {
	case c.state != from:
	case c.reader.Buffered() == 0:
		c.state = running
	default:
		c.state = yielding
	}
}

func (c *client) resumeSoon() {
	if c.resuming {
		return
	}
	c.resuming = true
	c.server.loop.Post(func() {
		c.resuming = false
		if c.state == yielding && c != c.server.dispatcher.busy {
			c.state = running
			c.joinTurn()
			c.readRequests()
			c.server.dispatcher.runBatch() // the next letter may change data
		}
	})
}

// Drained lets a backlogged client go on.
func (c *client) Drained() {
	c.recount()
	if c.role == ourReplica {
		c.server.replication.Drained(peer{c})
	}
	if c.state == backlogged {
		c.state = yielding
		c.resumeSoon()
	}
}

// InputEnded lets the client have the replies to all that it sent before it goes. If it is blocked
// or postponed it goes at once, or it might take an element that it will never read, or write long
// after it has given up.
func (c *client) InputEnded() {
	c.inputEnded = true
	if c.state == blocked {
		c.server.blocking.forget(c)
		c.state = closing
	}
	c.joinTurn()
}

// Closed forgets the client.
func (c *client) Closed() {
	c.state = closed
	c.detach()
	c.recount()
	delete(c.server.clients, c.id)
	c.server.replication.Closed(peer{c})
}

// disconnect closes the connection: at once, or after its reply if its own command asks for that.
func (c *client) disconnect() {
	if d := &c.server.dispatcher; c == d.current || c == d.busy {
		c.state = closing
	} else {
		c.conn.Close()
	}
}

// drop closes the connection at once, and logs why.
func (c *client) drop(reason string) {
	c.server.Log.Warn("Closing a client: "+reason, "id", c.id, "addr", c.address(c.conn.RemoteAddr), "name", c.name)
	c.conn.Close()
}
