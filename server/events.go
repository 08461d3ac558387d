package server

import (
	"strconv"
	"strings"

	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
)

// changed hears of every change to data. Most of the time nobody cares.
func (s *Server) changed(db *keyspace.DB, name []byte, event keyspace.Event) {
	if s.keyspace.Following && !s.keyspace.Replaying && name != nil && event != "expired" {
		s.noteLocalDeadline(db, name)
	}
	if len(s.watchers.m) > 0 {
		s.touchWatched(db, name)
	}
	if len(s.blocking.waiting.m) > 0 {
		s.blocking.signal(db, name)
	}
	if name != nil && len(s.tracking.readers.m)+len(s.tracking.prefixLens) > 0 {
		s.tracking.invalidate(name, event != "expired" && event != "hexpired" && event != "evicted")
	}
}

// A notifier publishes keyspace events, as Redis's notify.c does. If the key "cat" of database 0
// expires, that is
//
//	the message "expired"   on the channel __keyspace@0__:cat
//	the message "cat"       on the channel __keyevent@0__:expired
type notifier struct {
	server  *Server
	wanted  [128]bool // by the letters of notify-keyspace-events
	channel []byte
}

func (n *notifier) configure(letters string) {
	n.wanted, n.server.keyspace.OnEvent = [128]bool{}, nil
	for _, letter := range strings.ReplaceAll(letters, "A", config.AllEventClasses) {
		n.wanted[letter] = true
	}
	if n.wanted['K'] || n.wanted['E'] {
		n.server.keyspace.OnEvent = n.notify
	}
}

func (n *notifier) notify(db *keyspace.DB, name []byte, event keyspace.Event) {
	p := &n.server.pubsub
	if len(p.subscribers[toChannel].m)+len(p.subscribers[toPattern].m) == 0 || !n.wanted[classOf(event)] {
		return
	}
	publish := func(prefix string, subject, message []byte) {
		n.channel = append(strconv.AppendInt(append(n.channel[:0], prefix...), int64(db.ID()), 10), "__:"...)
		n.channel = append(n.channel, subject...)
		p.publish(n.channel, message)
	}
	if n.wanted['K'] {
		publish("__keyspace@", name, []byte(event))
	}
	if n.wanted['E'] {
		publish("__keyevent@", []byte(event), name)
	}
}

// classOf is the letter that asks for an event.
func classOf(event keyspace.Event) byte {
	switch event {
	case "del", "expire", "persist", "restore", "rename_from", "rename_to", "move_from", "move_to", "copy_to":
		return 'g'
	case "set", "setrange", "setbit", "append", "incrby", "incrbyfloat", "pfadd":
		return '$'
	case "rpush", "rpop", "sortstore":
		return 'l'
	case "georadiusstore", "geosearchstore":
		return 'z'
	case "expired":
		return 'x'
	case "keymiss":
		return 'm'
	}
	switch event[0] {
	case 'x':
		return 't'
	case 'b': // Bloom filters, which in Redis are a module's
		return 'd'
	}
	return event[0] // of lists, sets, hashes and sorted sets; evicted; new
}
