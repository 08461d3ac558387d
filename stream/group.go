package stream

import (
	"bytes"
	"iter"

	"github.com/redglass/redglass/arena"
)

// A Group is consumers that share a stream's entries, so that each goes to only one of them.
// Reading removes nothing: a group is only a place in the log, and a list.
//
// The list is of the entries that are *pending*: delivered, but not yet acknowledged. Each has an
// owner. If that dies, another consumer can claim the entry. The group has the whole list, and each
// consumer the IDs of its own part:
//
//	stream    1  2  3  4  5  6
//	                   ^ LastID
//	pending   1: ann   3: bob   4: ann          2 has been acknowledged
//	ann       1  4
//	bob       3
//
// An entry that is deleted or trimmed stays pending until somebody tries to claim it.
type Group struct {
	Name   []byte
	LastID ID    // that was delivered
	Read   int64 // how many of the stream's Added entries that makes, or Unknown; see lag.go

	pending   tree[Pending]
	consumers tree[named[Consumer]]
	account   account
	shapes    *shapes
}

// A Consumer is a member of a group. Times are Unix milliseconds.
type Consumer struct {
	Name   []byte
	Seen   int64 // when it last asked for entries
	Active int64 // when it last got any, or Never

	owned tree[ID]
}

// Never is the Active time of a new consumer.
const Never = -1

// A Pending is an item of a group's list.
type Pending struct {
	ID         ID
	Owner      *Consumer // nil only while a group is being loaded
	Time       int64     // of the last delivery
	Deliveries int64
}

// Group returns the group of that name, or nil.
func (s Stream) Group(name []byte) *Group {
	a := s.findAnnex()
	if a == nil {
		return nil
	}
	item, _ := a.groups.Get(named[Group]{name: name})
	return item.thing
}

// GroupCount is the number of groups.
func (s Stream) GroupCount() int {
	if a := s.findAnnex(); a != nil {
		return a.groups.Len()
	}
	return 0
}

// Groups yields the groups in the order of their names.
func (s Stream) Groups(yield func(*Group) bool) {
	if a := s.findAnnex(); a != nil {
		a.groups.Ascend(func(item named[Group]) bool { return yield(item.thing) })
	}
}

// AddGroup adds a group whose name is not in use.
func (s Stream) AddGroup(name []byte, lastID ID, read int64) *Group {
	a := s.needAnnex()
	g := &Group{Name: bytes.Clone(name), LastID: lastID, Read: read, account: account{whole: &a.account}, shapes: &s.env.shapes}
	g.pending, g.consumers = g.shapes.pending.newTree(&g.account), g.shapes.consumers.newTree(&g.account)
	g.account.charge(arena.SizeOf[Group]() + cap(g.Name))
	a.groups.put(named[Group]{g.Name, g})
	return g
}

// RemoveGroup removes a group, with all that it has.
func (s Stream) RemoveGroup(g *Group) {
	s.findAnnex().groups.remove(named[Group]{name: g.Name})
	g.account.close()
}

// Consumer returns the consumer of that name, or nil.
func (g *Group) Consumer(name []byte) *Consumer {
	item, _ := g.consumers.Get(named[Consumer]{name: name})
	return item.thing
}

// ConsumerCount is the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.Len() }

// Consumers yields the consumers in the order of their names.
func (g *Group) Consumers(yield func(*Consumer) bool) {
	g.consumers.Ascend(func(item named[Consumer]) bool { return yield(item.thing) })
}

// AddConsumer adds a consumer whose name is not in use.
func (g *Group) AddConsumer(name []byte, now int64) *Consumer {
	c := &Consumer{Name: bytes.Clone(name), Seen: now, Active: Never, owned: g.shapes.owned.newTree(&g.account)}
	g.account.charge(c.size())
	g.consumers.put(named[Consumer]{c.Name, c})
	return c
}

func (c *Consumer) size() int { return arena.SizeOf[Consumer]() + cap(c.Name) }

// RemoveConsumer removes a consumer. Its entries are no longer pending.
func (g *Group) RemoveConsumer(c *Consumer) {
	for id := range c.Owned {
		g.pending.remove(Pending{ID: id})
	}
	g.consumers.remove(named[Consumer]{name: c.Name})
	g.account.charge(-c.size() - c.owned.size())
}

// Assign makes an entry pending, in place of whatever the list had for it.
func (g *Group) Assign(p Pending) {
	old, _ := g.pending.put(p)
	if old.Owner == p.Owner {
		return
	}
	if old.Owner != nil {
		old.Owner.owned.remove(p.ID)
	}
	p.Owner.owned.put(p.ID)
}

// Ack takes an entry off the list, and reports whether it was there.
func (g *Group) Ack(id ID) bool {
	p, found := g.pending.remove(Pending{ID: id})
	if found {
		p.Owner.owned.remove(id)
	}
	return found
}

// Pending returns the list's item for an ID, if it has one.
func (g *Group) Pending(id ID) (Pending, bool) { return g.pending.Get(Pending{ID: id}) }

// PendingCount is the length of the list.
func (g *Group) PendingCount() int { return g.pending.Len() }

// PendingBounds returns the lowest and the highest ID of a list that is not empty.
func (g *Group) PendingBounds() (low, high ID) {
	first, _ := g.pending.Min()
	last, _ := g.pending.Max()
	return first.ID, last.ID
}

// PendingFrom yields the list from an ID on, or unless owner is nil, that consumer's part of it.
// Meanwhile the list may not change, but for the times and counts of such a part.
func (g *Group) PendingFrom(id ID, owner *Consumer) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { g.walk(id, owner, yield) }
}

func (g *Group) walk(from ID, owner *Consumer, yield func(Pending) bool) {
	if owner == nil {
		g.pending.AscendGreaterOrEqual(Pending{ID: from}, yield)
		return
	}
	owner.owned.AscendGreaterOrEqual(from, func(id ID) bool {
		p, _ := g.Pending(id)
		return yield(p)
	})
}

// PendingCount is the number of entries that the consumer owns.
func (c *Consumer) PendingCount() int { return c.owned.Len() }

// Owned yields their IDs.
func (c *Consumer) Owned(yield func(ID) bool) { c.owned.Ascend(yield) }
