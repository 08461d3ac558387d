package command

import (
	"bytes"
	"slices"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func setCommands() Family {
	const set = value.TypeSet
	members, stores := hintMembers(1), storing(keysFrom(2, reads))
	return Family{Group: "set", Categories: catSet, Specs: []*Spec{
		{Name: "sadd", Arity: -3, Flags: Grows | Fast, Keys: key(inserts), Run: sadd, Hint: members,
			Syntax: "key member...", Summary: "Add members."},
		{Name: "srem", Arity: -3, Flags: Write | Fast, Keys: key(deletes), Run: with(removeMembers, set), Hint: members,
			Syntax: "key member...", Summary: "Remove members."},
		{Name: "spop", Arity: -2, Flags: Write | Fast, Keys: key(takes), Run: spop, Hint: hintAll,
			Syntax: "key [count]", Summary: "Take members at random."},
		{Name: "smove", Arity: 4, Flags: Write | Fast, Keys: twoKeys(takes, inserts), Run: smove, Hint: hintMoved,
			Syntax: "source destination member", Summary: "Move a member from one set to another."},

		{Name: "scard", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with(cardinality, set),
			Syntax: "key", Summary: "Count the members."},
		{Name: "sismember", Arity: 3, Flags: ReadOnly | Fast, Keys: key(inspects), Run: with2(askOne, set, answerPresence), Hint: members,
			Syntax: "key member", Summary: "Say whether a string is a member."},
		{Name: "smismember", Arity: -3, Flags: ReadOnly | Fast, Keys: key(reads), Run: with2(askMany, set, answerPresence), Hint: members,
			Syntax: "key member...", Summary: "Say which of several strings are members."},
		{Name: "smembers", Arity: 2, Flags: ReadOnly, Keys: key(reads), Run: smembers, Hint: hintAll,
			Syntax: "key", Summary: "Get all the members."},
		{Name: "srandmember", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: with2(randomMembers, set, ""), Hint: hintAll,
			Syntax: "key [count]", Summary: "Get members at random."},
		{Name: "sscan", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: with(scanCollection, set), Hint: hintScan,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Go through the members, a few at a time."},

		{Name: "sunion", Arity: -2, Flags: ReadOnly, Keys: allKeys(reads), Run: with(combineSets, value.Union), Hint: hintAll,
			Syntax: "key...", Summary: "Get the members that are in any of the sets."},
		{Name: "sinter", Arity: -2, Flags: ReadOnly, Keys: allKeys(reads), Run: with(combineSets, value.Intersection), Hint: hintAll,
			Syntax: "key...", Summary: "Get the members that are in all the sets."},
		{Name: "sdiff", Arity: -2, Flags: ReadOnly, Keys: allKeys(reads), Run: with(combineSets, value.Difference), Hint: hintAll,
			Syntax: "key...", Summary: "Get the members that are only in the first set."},
		{Name: "sunionstore", Arity: -3, Flags: Grows, Keys: stores, Run: with(storeSets, value.Union), Hint: hintAll,
			Syntax: "destination key...", Summary: "Store what SUNION would give."},
		{Name: "sinterstore", Arity: -3, Flags: Grows, Keys: stores, Run: with(storeSets, value.Intersection), Hint: hintAll,
			Syntax: "destination key...", Summary: "Store what SINTER would give."},
		{Name: "sdiffstore", Arity: -3, Flags: Grows, Keys: stores, Run: with(storeSets, value.Difference), Hint: hintAll,
			Syntax: "destination key...", Summary: "Store what SDIFF would give."},
		{Name: "sintercard", Arity: -3, Flags: ReadOnly, Keys: countedKeys(reads), Run: sintercard, Hint: hintAll,
			Syntax: "numkeys key... [LIMIT limit]", Summary: "Count what SINTER would give."},
	}}
}

func sadd(c *Call) error {
	o, err := c.create(c.Args[1], value.TypeSet)
	if err == nil {
		c.Reply.Int(c.addMembers(c.Args[1], o, c.Args[2:]))
	}
	return err
}

func (c *Call) addMembers(name []byte, o value.Object, members [][]byte) (added int) {
	added = c.Values.Set(o).AddAll(members)
	if added > 0 {
		c.DB.Changed(name, "sadd")
	}
	return added
}

func spop(c *Call) error {
	if len(c.Args) > 3 {
		return ErrSyntax
	}
	count, counted, err := parsePopCount(c.Args)
	if err != nil {
		return err
	}
	s, err := c.collection(c.Args[1], keyspace.ToWrite, value.TypeSet)
	switch count = min(count, s.Len()); {
	case err != nil:
		return err
	case counted:
		c.Reply.Set(count)
	case count == 0:
		c.Reply.Null()
	}
	if count == 0 {
		return nil
	}

	const few = 8
	left, toRemove := s.Len()-count, count
	if left == 0 { // the key goes, and takes them with it
		toRemove = 0
	}
	if err := c.Need(s.BytesToSample(count) + toRemove*arena.SizeOf[scalar.Value]()); err != nil {
		return err
	}
	taken, chosen := c.replyTab(), slices.Grow(make([]scalar.Value, 0, few), toRemove)
	for member := range s.Sample(count) {
		if err := taken.replyMember(c, member); err != nil {
			return err
		}
		if left > 0 {
			chosen = append(chosen, member)
		}
	}
	if left == 0 {
		c.Effect("DEL", c.Args[1])
	} else {
		effect := c.longEffect("SREM", c.Args[1], count)
		for _, member := range chosen {
			effect.Add(member)
			s.Remove(member.Bytes(new(scalar.Digits)))
		}
	}
	c.shrunk(c.Args[1], "spop", left)
	return nil
}

func hintMoved(p *value.Prefetcher, in value.Collection, args [][]byte) { p.Member(in, args[3]) }

func smove(c *Call) error {
	source, err := c.collection(c.Args[1], keyspace.ToWrite, value.TypeSet)
	if err != nil {
		return err
	}
	var destination value.Object
	found := source.Has(scalar.Text(c.Args[3]))
	if found {
		destination, err = c.create(c.Args[2], value.TypeSet)
	} else {
		_, err = c.open(c.Args[2], keyspace.ToWrite, value.TypeSet)
	}
	if err != nil && source.Len() > 0 {
		return err
	}
	if found && !bytes.Equal(c.Args[1], c.Args[2]) {
		source.Remove(c.Args[3])
		c.shrunk(c.Args[1], "srem", source.Len())
		c.addMembers(c.Args[2], destination, c.Args[3:])
	}
	c.Reply.Bool(found)
	return nil
}

func smembers(c *Call) error {
	s, err := c.collection(c.Args[1], keyspace.ToRead, value.TypeSet)
	if err == nil {
		c.Reply.Set(s.Len())
		for member := range s.All() {
			c.Reply.Value(member)
		}
	}
	return err
}
