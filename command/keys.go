package command

import (
	"bytes"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
)

func keyCommands() Family {
	return Family{Group: "generic", Categories: CatKeyspace, Specs: []*Spec{
		{Name: "del", Arity: -2, Flags: Write, Keys: allKeys(removes), Run: func(c *Call) error { return del(c, c.Keyspace.Lazy.UserDel) }, Hint: hintAll,
			Syntax: "key...", Summary: "Remove keys."},
		{Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: allKeys(removes), Run: with(del, true), Hint: hintAll,
			Syntax: "key...", Summary: "Remove keys, and free their memory in the background."},
		{Name: "exists", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys(inspects), Run: with(countKeys, keyspace.ToInspect),
			Syntax: "key...", Summary: "Count the keys that exist."},
		{Name: "touch", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys(inspects), Run: with(countKeys, keyspace.ToRead),
			Syntax: "key...", Summary: "Mark keys as just used, and count them."},
		{Name: "type", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: typeOf,
			Syntax: "key", Summary: "Get the type of a key's value."},

		{Name: "rename", Arity: 3, Flags: Write, Keys: twoKeys(takes, overwrites), Run: rename,
			Syntax: "key newkey", Summary: "Give a key another name."},
		{Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: twoKeys(takes, creates), Run: renamenx,
			Syntax: "key newkey", Summary: "Give a key a name that is not in use."},
		{Name: "move", Arity: 3, Flags: Write | Fast, Keys: key(modifies), Run: move,
			Syntax: "key db", Summary: "Move a key to another database."},
		{Name: "copy", Arity: -3, Flags: Grows, Keys: twoKeys(reads, overwrites), Run: copyKey,
			Syntax: "source destination [DB db] [REPLACE]", Summary: "Copy a key's value and deadline."},

		{Name: "keys", Arity: 2, Flags: ReadOnly, Categories: CatDangerous, Run: keys,
			Syntax: "pattern", Summary: "Get all the keys that match a pattern."},
		{Name: "scan", Arity: -2, Flags: ReadOnly, Run: scanKeys,
			Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Go through the keys, a few at a time."},
		{Name: "randomkey", Arity: 1, Flags: ReadOnly, Run: randomkey,
			Summary: "Get a key at random."},

		{Name: "object", Arity: -2, Summary: "Look at how a value is kept.", Subcommands: []*Spec{
			{Name: "encoding", Arity: 3, Flags: ReadOnly, Keys: Inspected(), Run: with(object, objectEncoding),
				Syntax: "key", Summary: "Get the name of a value's encoding."},
			{Name: "idletime", Arity: 3, Flags: ReadOnly, Keys: Inspected(), Run: with(object, objectIdleTime),
				Syntax: "key", Summary: "Get the seconds since a key was last used."},
			{Name: "refcount", Arity: 3, Flags: ReadOnly, Keys: Inspected(), Run: with(object, objectRefCount),
				Syntax: "key", Summary: "Count the keys that share a value: always 1."},
			{Name: "freq", Arity: 3, Flags: ReadOnly, Keys: Inspected(), Run: with(object, objectFreq),
				Syntax: "key", Summary: "Get how often a key is used, as an LFU policy counts it."},
		}},
	}}
}

func del(c *Call, lazily bool) error {
	removed := 0
	for _, name := range c.Args[1:] {
		if c.remove(name, lazily) {
			removed++
		}
	}
	c.Reply.Int(removed)
	return nil
}

func countKeys(c *Call, purpose keyspace.Purpose) error {
	n := 0
	for _, name := range c.Args[1:] {
		if _, found := c.DB.Find(name, purpose); found {
			n++
		}
	}
	c.Reply.Int(n)
	return nil
}

func typeOf(c *Call) error {
	if k, found := c.DB.Find(c.Args[1], keyspace.ToInspect); found {
		c.Reply.Status(k.Object().Type().String())
	} else {
		c.Reply.Status("none")
	}
	return nil
}

func exists(db *keyspace.DB, name []byte) bool {
	_, found := db.Find(name, keyspace.ToWrite)
	return found
}

func (c *Call) renameKey(overwrite bool) (renamed bool, err error) {
	from, to := c.Args[1], c.Args[2]
	k, found := c.DB.Find(from, keyspace.ToWrite)
	if !found {
		return false, errNoSuchKey
	}
	if bytes.Equal(from, to) {
		return false, nil
	}
	if old, taken := c.DB.Find(to, keyspace.ToWrite); taken {
		if !overwrite {
			return false, nil
		}
		c.DB.Remove(old, c.Keyspace.Lazy.ServerDel) // so it counts as a new key, as with COPY
	}
	c.DB.Move(k, c.DB, to)
	c.DB.Changed(from, "rename_from")
	c.DB.Changed(to, "rename_to")
	return true, nil
}

func rename(c *Call) error {
	_, err := c.renameKey(true)
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func renamenx(c *Call) error {
	renamed, err := c.renameKey(false)
	if err == nil {
		c.Reply.Bool(renamed)
	}
	return err
}

const errSameObject Error = "ERR source and destination objects are the same"

func move(c *Call) error {
	if c.InCluster {
		return errInCluster("MOVE")
	}
	name := c.Args[1]
	to, err := c.parseDB(c.Args[2])
	if err != nil {
		return err
	}
	if to == c.DB {
		return errSameObject
	}
	k, found := c.DB.Find(name, keyspace.ToWrite)
	moves := found && !exists(to, name)
	if moves {
		c.DB.Move(k, to, name)
		c.DB.Changed(name, "move_from")
		to.Changed(name, "move_to")
	}
	c.Reply.Bool(moves)
	return nil
}

func copyKey(c *Call) (err error) {
	source, destination, to, replace := c.Args[1], c.Args[2], c.DB, false
	for opts := Options(c.Args[3:]); opts.More(); {
		switch {
		case opts.Take("replace", 0):
			replace = true
		case opts.Take("db", 1):
			if to, err = c.parseDB(opts.Next()); err != nil {
				return err
			}
		default:
			return ErrSyntax
		}
	}
	if to == c.DB && bytes.Equal(source, destination) {
		return errSameObject
	}
	k, found := c.DB.Find(source, keyspace.ToRead)
	if !found {
		c.Reply.Bool(false)
		return nil
	}
	old, taken := to.Find(destination, keyspace.ToWrite)
	if err := c.NeedCopies(k.Object(), 1); err != nil && (replace || !taken) {
		return err
	}
	if taken && replace { // so the copy takes over none of its history
		to.Remove(old, c.Keyspace.Lazy.ServerDel)
	}
	copies := replace || !taken
	if copies {
		to.Set(destination, c.Values.Clone(k.Object()), k.Deadline())
		to.Changed(destination, "copy_to")
	}
	c.Reply.Bool(copies)
	return nil
}

func keys(c *Call) error {
	match, candidates := pattern(c.Args[1]), c.DB.All()
	if in, only := match.slot(c); only {
		candidates = c.DB.AllIn(in)
	}
	c.Reply.Counted((*resp.Writer).Array, func() (n int) {
		for k := range candidates {
			if match.matches(k.Name()) && !c.DB.Expired(k) {
				c.Reply.Bulk(k.Name())
				n++
			}
		}
		return n
	})
	return nil
}

func randomkey(c *Call) error {
	if k, found := c.DB.Random(); found {
		c.Reply.Bulk(k.Name())
	} else {
		c.Reply.Null()
	}
	return nil
}

func object(c *Call, describe func(*Call, keyspace.Key) error) error {
	k, found := c.DB.Find(c.Args[2], keyspace.ToInspect)
	if !found {
		c.Reply.Null()
		return nil
	}
	return describe(c, k)
}

func objectEncoding(c *Call, k keyspace.Key) error {
	c.Reply.BulkString(k.Object().Encoding().String())
	return nil
}

const afterPolicySwitch = "Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func objectIdleTime(c *Call, k keyspace.Key) error {
	if c.Keyspace.Evictor.Policy().Counts() {
		return Error("ERR An LFU maxmemory policy is selected, idle time not tracked. " + afterPolicySwitch)
	}
	c.Reply.Int(c.Keyspace.IdleSeconds(k))
	return nil
}

// Redis shares small integers between keys. Here an integer is inside its key's
// entry, where it takes less room than a reference to a shared one would.
func objectRefCount(c *Call, _ keyspace.Key) error {
	c.Reply.Int(1)
	return nil
}

func objectFreq(c *Call, k keyspace.Key) error {
	frequency := c.Keyspace.History(k).Frequency
	if frequency == evict.Unknown {
		return Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked. " + afterPolicySwitch)
	}
	c.Reply.Int(frequency)
	return nil
}
