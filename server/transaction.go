package server

import (
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
)

// A transaction is the commands that a client has sent since MULTI. Its counterpart is multi.c.
//
// They are only checked and copied as they come. EXEC then runs them all with no other client's
// between, which needs no lock, since one goroutine runs everything. Nothing is rolled back: if
// one fails, the others still run.
//
// WATCH makes that conditional. Each change to a watched key marks its watchers as *dirty*, and
// the EXEC of a dirty client runs nothing.
type transaction struct {
	open   bool // since MULTI
	doomed bool // a command was refused, so EXEC will be too
	dirty  bool // a watched key has changed

	queue []queued
	args  [][]byte // of all the queue, end to end
	text  []byte   // the piece of memory that the latest of those were copied into
	bytes int      // that all this takes

	someHave, someLack command.Flags // among the queued commands

	watched []watch
}

type queued struct {
	spec *command.Spec
	args [][]byte
}

// A watch is how a key stood at WATCH.
type watch struct {
	key      dbKey
	existed  bool
	deadline int64
}

func (s *Server) transactionCommands() command.Family {
	const flags = always | command.NoScript
	const quick = flags | command.Fast | command.AllowBusy
	return command.Family{Group: "transactions", Categories: command.CatTransaction, Specs: []*command.Spec{
		{Name: "multi", Arity: 1, Flags: quick | command.NotQueued, Run: s.onClient((*client).multi),
			Summary: "Start to queue commands."},
		{Name: "exec", Arity: 1, Flags: flags | command.SkipSlowlog | command.NotQueued, Run: s.onClient((*client).exec),
			FlagsOf: func([][]byte) command.Flags { return s.dispatcher.current.transaction.flags() },
			Summary: "Run the queued commands, with no other client's between them."},
		{Name: "discard", Arity: 1, Flags: quick | command.NotQueued, Run: s.onClient((*client).discard),
			Summary: "Forget the queued commands."},
		{Name: "watch", Arity: -2, Flags: quick | command.NotQueued, Keys: command.WatchesKeys(), Run: s.onClient((*client).watch),
			Syntax: "key...", Summary: "Have the next EXEC run nothing if one of these keys changes."},
		{Name: "unwatch", Arity: 1, Flags: quick, Run: s.onClient((*client).unwatch),
			Summary: "Stop watching keys."},
	}}
}

// flags are those that EXEC is checked by. It writes if any queued command does, but may run
// while the data is loading or stale only if all of them may.
func (t *transaction) flags() command.Flags {
	return t.someHave&(command.Grows|command.ReadOnly|command.MayReplicate) | always&^t.someLack
}

// add copies a request into the queue.
func (t *transaction) add(spec *command.Spec, args [][]byte, flags command.Flags) {
	const pieceSize, argOverhead = 1 << 10, 24 // bytes
	if t.doomed || t.dirty {
		return // it will never run
	}
	start := len(t.args)
	for _, arg := range args {
		if len(arg) > cap(t.text)-len(t.text) { // what is there must not move
			t.text = make([]byte, 0, max(len(arg), pieceSize))
		}
		t.text = append(t.text, arg...)
		t.args = append(t.args, slices.Clip(t.text[len(t.text)-len(arg):]))
		t.bytes += len(arg) + argOverhead
	}
	t.queue = append(t.queue, queued{spec, t.args[start:]})
	t.someHave, t.someLack = t.someHave|flags, t.someLack|^flags
}

// endTransaction also ends all watching.
func (c *client) endTransaction() {
	const maxKept = 4 << 10 // bytes
	c.unwatchAll()
	if t := &c.transaction; t.bytes <= maxKept {
		*t = transaction{queue: t.queue[:0], args: t.args[:0], text: t.text[:0], watched: t.watched}
	} else {
		*t = transaction{}
	}
}

func (c *client) abortTransaction(cause error) error {
	c.endTransaction()
	return command.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(cause.Error(), "ERR "))
}

func (c *client) multi(call *command.Call) error {
	if c.transaction.open {
		return command.Error("ERR MULTI calls can not be nested")
	}
	c.transaction.open = true
	call.Reply.OK()
	return nil
}

func (c *client) discard(call *command.Call) error {
	if !c.transaction.open {
		return command.Error("ERR DISCARD without MULTI")
	}
	c.endTransaction()
	call.Reply.OK()
	return nil
}

func (c *client) exec(call *command.Call) error {
	t := &c.transaction
	if !t.open {
		return command.Error("ERR EXEC without MULTI")
	}
	defer c.endTransaction()
	switch {
	case t.doomed:
		return command.Error("EXECABORT Transaction discarded because of previous errors.")
	case t.dirty || c.watchedKeyExpired():
		call.Reply.NullArray()
		return nil
	}
	c.unwatchAll()
	c.runQueue(call)
	return nil
}

// runQueue replies with an array of the commands' replies. An error is one of those, and the rest run.
func (c *client) runQueue(exec *command.Call) {
	s, queue := c.server, c.transaction.queue
	exec.Reply.Array(len(queue))
	inner := exec.Nest()
	for _, q := range queue {
		inner.Spec, inner.Args = q.spec, q.args
		err := c.permit(q.spec, q.args, fromTransaction) // the ACL rules may have changed since it was queued
		if err == nil && s.keyspace.Following && c.role == ordinary {
			err = s.replication.Refusal(q.spec.Flags | command.Stale) // and this very transaction may have made us a replica
		}
		if err == nil {
			err = c.invokeQueued(inner)
		}
		c.db = inner.DB
		if err != nil {
			c.replyError(err)
			if c.role == ourPrimary { // it ran there, so our data has parted from our primary's
				c.failedIn = q.spec
				break
			}
		}
	}
	exec.DB = inner.DB
}

func (c *client) watch(call *command.Call) error {
	t := &c.transaction
	if t.open {
		return command.Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, name := range call.Args[1:] {
		key := dbKey{call.DB.ID(), string(name)}
		if t.dirty || len(t.watched) > 0 && slices.Contains(c.server.watchers.m[key], c) {
			continue
		}
		w := watchOf(call.DB, name)
		w.key = key
		t.watched = append(t.watched, w)
		c.interests += len(name) + interestOverhead
		c.server.watchers.add(key, c)
	}
	call.Reply.OK()
	return nil
}

// watchOf changes nothing, since WATCH is allowed in the middle of another client's script. A key
// that has expired counts as gone.
func watchOf(db *keyspace.DB, name []byte) watch {
	k, found := db.Peek(name)
	if !found || db.Expired(k) {
		return watch{deadline: keyspace.NoDeadline}
	}
	return watch{existed: true, deadline: k.Deadline()}
}

// watchedKeyExpired is for the keys whose time is up, but that nothing has removed yet.
func (c *client) watchedKeyExpired() bool {
	for _, w := range c.transaction.watched {
		if w.deadline != keyspace.NoDeadline && w.deadline < c.server.keyspace.Now() {
			return true
		}
	}
	return false
}

// touchWatched makes dirty the watchers of a key that has changed. With no name it follows a flush or
// a swap, and is for all the database's keys. A key that was missing at WATCH, and is missing now,
// has not changed. It is Redis's touchWatchedKey.
//
// A dirty client stops watching, so that later changes cost nothing.
func (s *Server) touchWatched(db *keyspace.DB, name []byte) {
	if name != nil {
		if clients := s.watchers.m[dbKey{db.ID(), string(name)}]; clients != nil {
			s.touchKey(db, name, clients)
		}
		return
	}
	for _, c := range s.clients {
		c.dirtyIf(func(w watch) bool {
			return w.key.db == db.ID() && (w.existed || watchOf(db, []byte(w.key.name)).existed)
		})
	}
}

func (s *Server) touchKey(db *keyspace.DB, name []byte, clients []*client) {
	exists := watchOf(db, name).existed
	for _, c := range slices.Clone(clients) {
		c.dirtyIf(func(w watch) bool { return exists || w.existed && w.key.db == db.ID() && w.key.name == string(name) })
	}
}

// dirtyIf makes the client dirty if any of its keys has changed.
func (c *client) dirtyIf(changed func(watch) bool) {
	if slices.ContainsFunc(c.transaction.watched, changed) {
		c.unwatchAll()
		c.transaction.dirty = true
	}
}

func (c *client) unwatch(call *command.Call) error {
	c.unwatchAll()
	call.Reply.OK()
	return nil
}

func (c *client) unwatchAll() {
	t := &c.transaction
	for _, w := range t.watched {
		c.interests -= len(w.key.name) + interestOverhead
		c.server.watchers.remove(w.key, c)
	}
	clear(t.watched)
	t.dirty, t.watched = false, t.watched[:0]
	if cap(t.watched) > maxKeptWatches {
		t.watched = nil
	}
}

const maxKeptWatches = 8
