package server

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/google/btree"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
)

// blocking holds the clients whose commands wait for keys. Its counterpart is blocked.c.
//
// No goroutine sleeps. A *blocked* client is one whose next requests are not read, and whose
// command has been kept. A change to a key that someone waits for makes that key *ready*. Once
// the command, transaction or script that changed it is over, the waiters' commands run again,
// first come first served, for as long as the key has something to give.
type blocking struct {
	server  *Server
	waiting roster[dbKey]
	ready   []dbKey
	isReady shrinkingMap[dbKey, bool]

	timeouts  *btree.BTreeG[*waiter]   // soonest first
	arrivals  int                      // ever; it numbers the waiters
	clients   int                      // that are blocked now
	onRemoval shrinkingMap[dbKey, int] // how many of a key's waiters are answered if it goes
}

// acknowledgements is a key of no database. A command that waits for no key, such as WAIT, queues for it.
func acknowledgements() dbKey { return dbKey{db: -1} }

// A waiter is the command of a blocked client.
type waiter struct {
	command.Wait
	client  *client
	arrival int
	spec    *command.Spec
	keys    []dbKey
}

func (b *blocking) init(s *Server) {
	const degree = 16
	b.server = s
	b.timeouts = btree.NewG(degree, func(v, w *waiter) bool {
		return cmp.Or(cmp.Compare(v.Deadline, w.Deadline), v.arrival-w.arrival) < 0
	})
}

// block parks a client whose handler has just returned ErrWait.
func (b *blocking) block(c *client, call *command.Call) {
	if c.inputEnded {
		c.state = closing
		return
	}
	b.arrivals++
	w := &waiter{Wait: call.Wait, client: c, arrival: b.arrivals, spec: call.Spec}
	w.Deadline = b.server.onSteadyClock(w.Deadline)
	if w.Args == nil {
		w.Args = slices.Clone(call.Args)
	}
	for i, arg := range w.Args {
		w.Args[i] = bytes.Clone(arg)
	}
	for _, name := range w.Keys {
		key := dbKey{c.db.ID(), string(name)}
		if queue := b.waiting.m[key]; len(queue) == 0 || queue[len(queue)-1] != c { // it may be named twice
			b.waiting.add(key, c)
			w.keys = append(w.keys, key)
		}
	}
	if len(w.keys) == 0 {
		b.waiting.add(acknowledgements(), c)
		w.keys = []dbKey{acknowledgements()}
	}
	w.Keys, c.waiter = nil, w
	b.count(w, +1)
	if w.Deadline != 0 {
		b.timeouts.ReplaceOrInsert(w)
		b.server.cron.wakeAfter(w.Deadline)
	}
}

// count adds a waiter to the totals, or with a change of -1 takes it off.
func (b *blocking) count(w *waiter, change int) {
	b.clients += change
	for _, key := range w.keys {
		w.client.interests += change * (len(key.name) + interestOverhead)
		switch {
		case !w.OnRemoval:
		case b.onRemoval.m[key]+change == 0:
			b.onRemoval.drop(key)
		default:
			b.onRemoval.put(key, b.onRemoval.m[key]+change)
		}
	}
}

// forget takes a client off the queues, if it is on any.
func (b *blocking) forget(c *client) {
	w := c.waiter
	if w == nil {
		return
	}
	for _, key := range w.keys {
		b.waiting.remove(key, c)
	}
	b.timeouts.Delete(w)
	b.count(w, -1)
	c.waiter = nil
}

// unblock lets a client go on whose command has been answered in this turn.
func (b *blocking) unblock(c *client) {
	b.forget(c)
	c.goOn(blocked)
}

// giveUp answers a blocked client with an error, or with none, as if its time were up.
func (b *blocking) giveUp(c *client, err error) {
	c.joinTurn()
	if w := c.waiter; err == nil && w.keys[0] == acknowledgements() {
		d := &b.server.dispatcher
		outer := d.execution // CLIENT UNBLOCK may be running
		d.call = &command.Call{Env: outer.call.Env}
		d.answer(c, w.spec, w.Args, fromTimeout)
		d.execution = outer
		b.unblock(c)
		return
	}
	mark := c.reply.Len()
	if err != nil {
		c.replyError(err)
	} else {
		c.reply.NullArray()
	}
	b.server.observer.gaveUp(c.waiter.spec, err)
	c.applyModes(c.waiter.spec, mark)
	b.unblock(c)
}

func (b *blocking) timeOut() {
	for w, found := b.timeouts.Min(); found; w, found = b.timeouts.Min() {
		if w.Deadline >= b.server.now() {
			b.server.cron.wakeAfter(w.Deadline)
			return
		}
		b.giveUp(w.client, nil)
	}
}

// signal hears of a change to a key, or with no name, to all of a database's.
func (b *blocking) signal(db *keyspace.DB, name []byte) {
	if name != nil {
		if b.waiting.m[dbKey{db.ID(), string(name)}] != nil {
			b.markReady(dbKey{db.ID(), string(name)})
		}
		return
	}
	for key := range b.waiting.m {
		if key.db == db.ID() {
			b.markReady(key)
		}
	}
}

func (b *blocking) markReady(key dbKey) {
	if !b.isReady.m[key] {
		b.isReady.put(key, true)
		b.ready = append(b.ready, key)
	}
}

// serve runs the commands that wait for ready keys. One such as BLMOVE may make another ready.
func (b *blocking) serve() {
	for i := 0; i < len(b.ready); i++ { //nolint:intrange // it grows meanwhile
		b.isReady.drop(b.ready[i])
		if b.ready[i] == acknowledgements() {
			b.serveAcknowledged()
		} else {
			b.serveKey(b.ready[i])
		}
	}
	clear(b.ready)
	b.ready = b.ready[:0]
}

func (b *blocking) serveAcknowledged() {
	for _, c := range slices.Clone(b.waiting.m[acknowledgements()]) {
		if c.state != blocked {
			continue
		}
		c.joinTurn()
		switch b.server.dispatcher.answer(c, c.waiter.spec, c.waiter.Args, fromWait) {
		case answered:
			b.unblock(c)
		case noRoomYet, heldByPause:
			b.server.after(slice, func() { b.markReady(acknowledgements()) })
		case mustWait:
		}
	}
}

// serveKey runs again the commands that wait for a key, in order of arrival. Each may leave the
// queue, or take the key's last element, so both are looked up afresh each time round.
func (b *blocking) serveKey(key dbKey) {
	s := b.server
	db, _ := s.keyspace.DB(key.db)
	for lastArrival := 0; ; {
		k, found := db.Find([]byte(key.name), keyspace.ToCheck)
		if !found && b.onRemoval.m[key] == 0 {
			return
		}
		queue := b.waiting.m[key]
		next, _ := slices.BinarySearchFunc(queue, lastArrival+1, func(c *client, arrival int) int { return c.waiter.arrival - arrival })
		skipped := slices.IndexFunc(queue[next:], func(c *client) bool {
			return c.state == blocked && (c.waiter.OnRemoval || found && k.Object().Type() == c.waiter.Type)
		})
		if skipped < 0 {
			return
		}
		w := queue[next+skipped].waiter
		lastArrival = w.arrival
		w.client.joinTurn()
		switch s.dispatcher.answer(w.client, w.spec, w.Args, fromWait) {
		case answered:
			b.unblock(w.client)
		case noRoomYet, heldByPause:
			s.after(slice, func() { b.markReady(key) })
			return
		case mustWait:
		}
	}
}
