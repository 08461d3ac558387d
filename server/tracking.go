package server

import (
	"maps"
	"slices"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/resp"
)

// tracking tells clients that keep copies of values when to drop them. Its counterpart is
// tracking.c. There are two ways:
//
//   - By default the server remembers who has read each key. The first change is pushed to those
//     readers, who are then forgotten until they read it again.
//   - With BCAST it remembers nothing. A client names prefixes, and at the end of each turn hears
//     of all the keys under them that have changed.
//
// As in Redis a key is known by its name alone, whatever its database.
type tracking struct {
	server  *Server
	clients int

	readers shrinkingMap[string, []int] // the ids of clients, in order; some may have gone
	items   int                         // in all of those

	prefixes    shrinkingMap[string, *prefix]
	prefixLens  []prefixLen // shortest first, so a change looks up one prefix of each length
	withChanges []*prefix
}

// A prefix is one that clients with BCAST have asked for.
type prefix struct {
	clients []*client
	changed map[string]*client // in this turn, and by whom, if by only one
}

// A prefixLen counts the prefixes of one length.
type prefixLen struct{ bytes, prefixes int }

// caching is a client's settings for tracking.
type caching struct {
	on, broadcast, noLoop bool
	optIn, optOut         bool
	said                  bool // CLIENT CACHING, for the next command or transaction

	redirect       int // the id of the client that gets the pushes, or 0
	brokenRedirect bool
	prefixes       []string // in order
}

// remember follows a command that reads. A script's keys are those of the commands that it runs.
func (t *tracking) remember(c *client, call *command.Call) {
	own := &c.caching
	if own.broadcast || own.optIn && !own.said || own.optOut && own.said || call.Spec.Categories&command.CatScripting != 0 {
		return
	}
	for name := range call.Spec.KeysIn(call.Args) {
		ids := t.readers.m[string(name)]
		if _, again := slices.BinarySearch(ids, c.id); again {
			continue
		}
		if len(ids) == cap(ids) {
			ids = t.withoutTheGone(ids)
		}
		i, _ := slices.BinarySearch(ids, c.id)
		t.readers.put(string(name), slices.Insert(ids, i, c.id))
		t.items++
		t.trim(2) // more than was added, so that a table over its limit shrinks
	}
}

// withoutTheGone keeps a key that never changes from gathering the id of every client there has been.
// It leaves room for as many again, so that its cost is spread over them.
func (t *tracking) withoutTheGone(ids []int) []int {
	left := slices.DeleteFunc(ids, func(id int) bool { return t.server.clients[id] == nil })
	t.items -= len(ids) - len(left)
	return slices.Grow(left, len(left))
}

// trim invalidates up to so many keys that have not changed, to keep to tracking-table-max-keys.
func (t *tracking) trim(most int) {
	limit := t.server.config.TrackingTableMaxKeys
	if limit == 0 || len(t.readers.m) <= limit {
		return
	}
	for name := range t.readers.m { // which Go starts at random
		t.tellReaders([]byte(name), nil)
		if most--; most == 0 || len(t.readers.m) <= limit {
			return
		}
	}
}

// invalidate hears of a change to a key. With asked, it is the current client's doing, and not expiry
// or eviction; under NOLOOP, that client is not told.
func (t *tracking) invalidate(name []byte, asked bool) {
	var by *client
	if asked {
		by = t.server.dispatcher.current
	}
	t.tellReaders(name, by)
	for _, n := range t.prefixLens {
		if n.bytes > len(name) {
			break
		}
		if p := t.prefixes.m[string(name[:n.bytes])]; p != nil {
			t.note(p, name, by)
		}
	}
}

func (t *tracking) tellReaders(name []byte, by *client) {
	ids := t.readers.m[string(name)]
	if ids == nil {
		return
	}
	t.readers.drop(string(name))
	t.items -= len(ids)
	for _, id := range ids {
		if c := t.server.clients[id]; c != nil && c.caching.on && !c.caching.broadcast && (c != by || !c.caching.noLoop) {
			c.tellToDrop([]string{string(name)})
		}
	}
}

func (t *tracking) note(p *prefix, name []byte, by *client) {
	if p.changed == nil {
		p.changed, t.withChanges = map[string]*client{}, append(t.withChanges, p)
	}
	if earlier, again := p.changed[string(name)]; again && earlier != by {
		by = nil
	}
	p.changed[string(name)] = by
}

// broadcast tells the clients with BCAST of the turn's changes.
func (t *tracking) broadcast() {
	for _, p := range t.withChanges {
		all := slices.Sorted(maps.Keys(p.changed))
		for _, c := range p.clients {
			names := all
			if c.caching.noLoop {
				names = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return p.changed[name] == c })
			}
			if len(names) > 0 {
				c.tellToDrop(names)
			}
		}
		p.changed = nil
	}
	t.withChanges = nil
}

func (t *tracking) invalidateAll() {
	t.readers, t.items = shrinkingMap[string, []int]{}, 0
	if t.clients == 0 {
		return
	}
	for _, c := range t.server.clients {
		if c.caching.on {
			c.tellToDrop(nil)
		}
	}
}

// tellToDrop pushes the names of keys, or with none, that all have changed.
func (c *client) tellToDrop(names []string) {
	w := c.startInvalidation()
	switch {
	case w == nil:
	case names == nil:
		w.Null()
	default:
		w.Array(len(names))
		for _, name := range names {
			w.BulkString(name)
		}
	}
}

// startInvalidation writes the head of the push, or returns nil if there is no way to send it. RESP2 has
// no pushes, so there it must be a message to another connection, which has subscribed.
func (c *client) startInvalidation() (w *resp.Writer) {
	to := c
	if c.caching.redirect != 0 {
		to = c.server.clients[c.caching.redirect]
	}
	switch {
	case to == nil:
		c.caching.brokenRedirect = true
		if c.reply.RESP3 {
			w := c.pushes()
			w.Push(2)
			w.BulkString("tracking-redir-broken")
			w.Int(c.caching.redirect)
		}
	case to.reply.RESP3:
		w = to.pushes()
		w.Push(2)
		w.BulkString("invalidate")
	case c.caching.redirect != 0 && to.subscribed():
		w = to.pushes()
		w.Push(3)
		w.BulkString("message")
		w.BulkString("__redis__:invalidate")
	}
	return w
}

// enable turns tracking on for a client, or changes its settings. Prefixes add to those it has.
func (t *tracking) enable(c *client, settings caching) {
	if !c.caching.on {
		t.clients++
	}
	for _, text := range settings.prefixes {
		if _, has := slices.BinarySearch(c.caching.prefixes, text); has {
			continue
		}
		p := t.prefixes.m[text]
		if p == nil {
			p = new(prefix)
			t.prefixes.put(text, p)
			t.countPrefix(len(text), +1)
		}
		p.clients = append(p.clients, c)
		c.interests += len(text) + interestOverhead
	}
	settings.prefixes = slices.Compact(slices.Sorted(slices.Values(append(settings.prefixes, c.caching.prefixes...))))
	c.caching = settings
}

func (t *tracking) forget(c *client) {
	if !c.caching.on {
		return
	}
	for _, text := range c.caching.prefixes {
		p := t.prefixes.m[text]
		if p.clients = slices.DeleteFunc(p.clients, func(other *client) bool { return other == c }); len(p.clients) == 0 {
			t.prefixes.drop(text)
			t.countPrefix(len(text), -1)
		}
		c.interests -= len(text) + interestOverhead
	}
	c.caching = caching{}
	t.clients--
}

func (t *tracking) countPrefix(bytes, change int) {
	i, has := slices.BinarySearchFunc(t.prefixLens, bytes, func(n prefixLen, bytes int) int { return n.bytes - bytes })
	if !has {
		t.prefixLens = slices.Insert(t.prefixLens, i, prefixLen{bytes: bytes})
	}
	if t.prefixLens[i].prefixes += change; t.prefixLens[i].prefixes == 0 {
		t.prefixLens = slices.Delete(t.prefixLens, i, i+1)
	}
}
