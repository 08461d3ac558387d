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

	readers map[string][]int // the ids of clients, in order; some may have gone
	items   int              // in all of those

	prefixes    map[string]*prefix
	prefixLens  []int // that those have, in order
	withChanges []*prefix
}

// A prefix is one that clients with BCAST have asked for.
type prefix struct {
	clients []*client
	changed map[string]*client // in this turn, and by whom, if by only one
}

// caching is a client's settings for tracking.
type caching struct {
	on, broadcast, noLoop bool
	optIn, optOut         bool
	said                  bool // CLIENT CACHING, for the next command or transaction

	redirect       int // the id of the client that gets the pushes, or 0
	brokenRedirect bool
	prefixes       []string // in order
}

func (t *tracking) init(s *Server) {
	t.server, t.readers, t.prefixes = s, map[string][]int{}, map[string]*prefix{}
}

// remember follows a command that reads. A script's keys are those of the commands that it runs.
func (t *tracking) remember(c *client, call *command.Call) {
	own := &c.caching
	if own.broadcast || own.optIn && !own.said || own.optOut && own.said || call.Spec.Categories&command.CatScripting != 0 {
		return
	}
	for name := range call.Spec.KeysIn(call.Args) {
		ids := t.readers[string(name)]
		if i, again := slices.BinarySearch(ids, c.id); !again {
			t.readers[string(name)] = slices.Insert(ids, i, c.id)
			t.items++
			t.trim(2)
		}
	}
}

// trim invalidates up to so many keys that have not changed, to keep to tracking-table-max-keys.
func (t *tracking) trim(most int) {
	limit := t.server.config.TrackingTableMaxKeys
	if limit == 0 || len(t.readers) <= limit {
		return
	}
	for name := range t.readers { // which Go starts at random
		t.tellReaders([]byte(name), nil)
		if most--; most == 0 || len(t.readers) <= limit {
			return
		}
	}
}

// invalidate hears of a change to a key, which the current client may have asked for.
func (t *tracking) invalidate(name []byte, asked bool) {
	var by *client
	if asked {
		by = t.server.dispatcher.current
	}
	t.tellReaders(name, by)
	for _, n := range t.prefixLens {
		if n > len(name) {
			break
		}
		if p := t.prefixes[string(name[:n])]; p != nil {
			t.note(p, name, by)
		}
	}
}

func (t *tracking) tellReaders(name []byte, by *client) {
	ids := t.readers[string(name)]
	if ids == nil {
		return
	}
	delete(t.readers, string(name))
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

// broadcast ends a turn.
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
	t.readers, t.items = map[string][]int{}, 0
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

// startInvalidation returns nil if there is no way to send one. RESP2 has no pushes, so there it
// must be a message to another connection, which has subscribed.
func (c *client) startInvalidation() (w *resp.Writer) {
	to := c
	if c.caching.redirect != 0 {
		to = c.server.clients[c.caching.redirect]
	}
	switch {
	case to == nil:
		if c.caching.brokenRedirect = true; c.reply.RESP3 {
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
		if t.prefixes[text] == nil {
			t.prefixes[text] = new(prefix)
		}
		if _, has := slices.BinarySearch(c.caching.prefixes, text); !has {
			t.prefixes[text].clients = append(t.prefixes[text].clients, c)
		}
	}
	settings.prefixes = slices.Compact(slices.Sorted(slices.Values(append(settings.prefixes, c.caching.prefixes...))))
	c.caching = settings
	t.measurePrefixes()
}

func (t *tracking) forget(c *client) {
	if !c.caching.on {
		return
	}
	for _, text := range c.caching.prefixes {
		p := t.prefixes[text]
		if p.clients = slices.DeleteFunc(p.clients, func(other *client) bool { return other == c }); len(p.clients) == 0 {
			delete(t.prefixes, text)
		}
	}
	c.caching = caching{}
	t.clients--
	t.measurePrefixes()
}

// measurePrefixes lets a change look up one prefix of each length, however many there are.
func (t *tracking) measurePrefixes() {
	t.prefixLens = nil
	for text := range t.prefixes {
		if i, has := slices.BinarySearch(t.prefixLens, len(text)); !has {
			t.prefixLens = slices.Insert(t.prefixLens, i, len(text))
		}
	}
}
