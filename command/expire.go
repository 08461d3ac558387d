package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
)

func expireCommands() Family {
	const conditions = " [NX|XX|GT|LT]"
	return Family{Group: "generic", Categories: CatKeyspace, Specs: []*Spec{
		{Name: "expire", Arity: -3, Flags: Write | Fast, Keys: key(updates), Run: with(expire, inSeconds),
			Syntax: "key seconds" + conditions, Summary: "Make a key expire in some seconds."},
		{Name: "pexpire", Arity: -3, Flags: Write | Fast, Keys: key(updates), Run: with(expire, inMilliseconds),
			Syntax: "key milliseconds" + conditions, Summary: "Make a key expire in some milliseconds."},
		{Name: "expireat", Arity: -3, Flags: Write | Fast, Keys: key(updates), Run: with(expire, atSecond),
			Syntax: "key unix-time-seconds" + conditions, Summary: "Make a key expire at a time."},
		{Name: "pexpireat", Arity: -3, Flags: Write | Fast, Keys: key(updates), Run: with(expire, atMillisecond),
			Syntax: "key unix-time-milliseconds" + conditions, Summary: "Make a key expire at a time in milliseconds."},
		{Name: "persist", Arity: 2, Flags: Write | Fast, Keys: key(updates), Run: persist,
			Syntax: "key", Summary: "Take away a key's deadline."},

		{Name: "ttl", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(ttl, inSeconds),
			Syntax: "key", Summary: "Get the seconds that a key has left."},
		{Name: "pttl", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(ttl, inMilliseconds),
			Syntax: "key", Summary: "Get the milliseconds that a key has left."},
		{Name: "expiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(ttl, atSecond),
			Syntax: "key", Summary: "Get a key's deadline."},
		{Name: "pexpiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(ttl, atMillisecond),
			Syntax: "key", Summary: "Get a key's deadline in milliseconds."},
	}}
}

// A timeForm is one of the four ways to say when a key expires.
type timeForm int

const (
	inSeconds timeForm = iota
	inMilliseconds
	atSecond
	atMillisecond
)

// scale returns the milliseconds in the form's unit, and the time it counts from.
func (f timeForm) scale(now int64) (unit, origin int64) {
	unit = 1
	if f == inSeconds || f == atSecond {
		unit = 1000
	}
	if f == inSeconds || f == inMilliseconds {
		origin = now
	}
	return unit, origin
}

// parseDeadline reads a time, as Unix milliseconds.
func (c *Call) parseDeadline(arg []byte, form timeForm) (int64, error) {
	n, err := ParseInt(arg)
	if err != nil {
		return 0, err
	}
	unit, origin := form.scale(c.Keyspace.Now())
	if unit > 1 && (n < math.MinInt64/1000 || n > math.MaxInt64/1000) || int64(n)*unit > math.MaxInt64-origin {
		return 0, c.Spec.expireTimeError()
	}
	return origin + int64(n)*unit, nil
}

// expireAt gives the command's key a deadline, or removes the key if that has
// passed.
func (c *Call) expireAt(k keyspace.Key, deadline int64) {
	if c.Keyspace.TooLate(deadline) {
		c.removeFound(c.Args[1], k, c.Keyspace.Lazy.Expire)
		c.Effect("DEL", c.Args[1])
	} else {
		c.DB.SetDeadline(k, deadline)
		c.DB.Changed(c.Args[1], "expire")
		c.Effect("PEXPIREAT", c.Args[1], scalar.Int(deadline))
	}
}

// persist takes away the deadline of the command's key, if it has one.
func (c *Call) persist(k keyspace.Key) (had bool) {
	had = k.Deadline() != keyspace.NoDeadline
	if had {
		c.DB.SetDeadline(k, keyspace.NoDeadline)
		c.DB.Changed(c.Args[1], "persist")
		c.Effect("PERSIST", c.Args[1])
	}
	return had
}

type expireConditions struct{ ifNone, ifAny, ifLater, ifSooner bool }

func (e *expireConditions) takeOne(opts *Options) (took bool) {
	switch {
	case opts.Take("nx", 0):
		e.ifNone = true
	case opts.Take("xx", 0):
		e.ifAny = true
	case opts.Take("gt", 0):
		e.ifLater = true
	case opts.Take("lt", 0):
		e.ifSooner = true
	default:
		return false
	}
	return true
}

func parseExpireConditions(opts Options) (e expireConditions, err error) {
	for opts.More() {
		if !e.takeOne(&opts) {
			return e, Errorf("Unsupported option %s", Quote(opts.Next()))
		}
	}
	switch {
	case e.ifNone && (e.ifAny || e.ifLater || e.ifSooner):
		err = Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case e.ifLater && e.ifSooner:
		err = Error("ERR GT and LT options at the same time are not compatible")
	}
	return e, err
}

// allow takes no deadline to be later than any.
func (e expireConditions) allow(old, deadline int64) bool {
	if old == keyspace.NoDeadline {
		return !e.ifAny && !e.ifLater
	}
	return !e.ifNone && (!e.ifLater || deadline > old) && (!e.ifSooner || deadline < old)
}

func expire(c *Call, form timeForm) error {
	conditions, err := parseExpireConditions(c.Args[3:])
	if err != nil {
		return err
	}
	deadline, err := c.parseDeadline(c.Args[2], form)
	if err != nil {
		return err
	}
	k, found := c.DB.Find(c.Args[1], keyspace.ToWrite)
	allowed := found && conditions.allow(k.Deadline(), deadline)
	if allowed {
		c.expireAt(k, deadline)
	}
	c.Reply.Bool(allowed)
	return nil
}

func persist(c *Call) error {
	k, found := c.DB.Find(c.Args[1], keyspace.ToWrite)
	c.Reply.Bool(found && c.persist(k))
	return nil
}

func ttl(c *Call, form timeForm) error {
	switch k, found := c.DB.Find(c.Args[1], keyspace.ToInspect); {
	case !found:
		c.Reply.Int(-2)
	case k.Deadline() == keyspace.NoDeadline:
		c.Reply.Int(-1)
	default:
		unit, origin := form.scale(c.Keyspace.Now())
		c.Reply.Int64(int64((uint64(k.Deadline()-origin) + uint64(unit/2)) / uint64(unit)))
	}
	return nil
}
