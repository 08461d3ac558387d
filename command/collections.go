package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// These handlers are the same for a hash, a set and a sorted set, and are told
// which type their command is for.

func (c *Call) collection(name []byte, purpose keyspace.Purpose, t value.Type) (value.Collection, error) {
	o, err := c.open(name, purpose, t)
	return c.Values.Collection(o), err
}

// asked opens the command's collection, of which the other arguments name members to read.
func (c *Call) asked(t value.Type) (value.Collection, error) {
	o, err := c.open(c.Args[1], keyspace.ToRead, t)
	if o.Timed() {
		o = c.withoutExpired(o, c.Args[2:], 1)
	}
	return c.Values.Collection(o), err
}

// replyValue writes the second half of a pair: a hash's value, or a score.
func (c *Call) replyValue(t value.Type, v scalar.Value) {
	if t == value.TypeZSet {
		c.Reply.Double(v)
	} else {
		c.Reply.Value(v)
	}
}

// cardinality is HLEN, SCARD and ZCARD. Like DBSIZE, it counts what has expired unnoticed.
func cardinality(c *Call, t value.Type) error {
	from, err := c.collection(c.Args[1], keyspace.ToRead, t)
	if err == nil {
		c.Reply.Int(from.StoredLen())
	}
	return err
}

// An answer is how a command that asks about members replies for one of them.
type answer func(c *Call, from value.Collection, member []byte)

func answerPresence(c *Call, from value.Collection, member []byte) {
	c.Reply.Bool(from.Has(scalar.Text(member)))
}

func answerValue(c *Call, from value.Collection, member []byte) {
	if v, found := from.Get(scalar.Text(member)); found {
		c.replyValue(from.Type(), v)
	} else {
		c.Reply.Null()
	}
}

// askOne is HGET, HEXISTS, SISMEMBER, ZSCORE and the like.
func askOne(c *Call, t value.Type, answer answer) error {
	from, err := c.asked(t)
	if err == nil {
		answer(c, from, c.Args[2])
	}
	return err
}

// askMany is HMGET, SMISMEMBER and ZMSCORE.
func askMany(c *Call, t value.Type, answer answer) error {
	from, err := c.asked(t)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		answer(c, from, member)
	}
	return nil
}

// removeMembers is HDEL, SREM and ZREM. As in Redis, a field that has expired unnoticed counts.
func removeMembers(c *Call, t value.Type) error {
	from, err := c.collection(c.Args[1], keyspace.ToWrite, t)
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range c.Args[2:] {
		if from.Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		c.reschedule(from)
		c.shrunk(c.Args[1], keyspace.Event(c.Spec.Name), from.StoredLen())
	}
	c.Reply.Int(removed)
	return nil
}

// randomMembers is HRANDFIELD, SRANDMEMBER and ZRANDMEMBER. withWord is the option
// that asks for whole pairs, if the command has one.
func randomMembers(c *Call, t value.Type, withWord string) error {
	count, pairs, err := parseRandomOptions(c.Args[2:], withWord)
	if err != nil {
		return err
	}
	from, err := c.collection(c.Args[1], keyspace.ToRead, t)
	// A draw is quick only if nothing is hidden. But a flood of expired fields is for the cron.
	const fewFields = 1024
	if from.Timed() && !c.DB.ExpireSoonestFields(c.Args[1], fewFields) {
		from = c.Values.Collection(c.Values.Empty(t))
	}
	switch {
	case err != nil:
		return err
	case len(c.Args) > 2:
		return c.replyRandom(from, count, pairs)
	case from.Len() == 0:
		c.Reply.Null()
	default:
		member, _ := from.Random()
		c.Reply.Value(member)
	}
	return nil
}

func parseRandomOptions(opts Options, withWord string) (count int, pairs bool, err error) {
	if withWord == "" && len(opts) > 1 {
		return 0, false, ErrSyntax
	}
	if opts.More() {
		count, err = parseSignedCount(opts.Next())
	}
	pairs = opts.Take(withWord, 0)
	switch {
	case err != nil:
	case opts.More():
		err = ErrSyntax
	case pairs && max(count, -count) > math.MaxInt/2:
		err = Error("ERR value is out of range")
	}
	return count, pairs, err
}

// replyRandom replies with up to count different members, or if count is
// negative, with -count that may repeat.
func (c *Call) replyRandom(from value.Collection, count int, pairs bool) error {
	if count >= 0 || from.Len() == 0 {
		count = min(max(count, 0), from.Len())
		if err := c.Need(from.BytesToSample(count)); err != nil {
			return err
		}
		c.announce(count, pairs)
		for member, v := range from.Sample(count) {
			if c.replyMember(from.Type(), member, v, pairs); c.Reply.Overflowed() {
				break
			}
		}
		return nil
	}
	if err := c.Need(from.BytesToDraw(-count)); err != nil {
		return err
	}
	// The data sets no bound on this reply, so see at once if it is too long.
	const shortest = len("$0\r\n\r\n")
	if !c.Reply.Reserve(min(-count, math.MaxInt32) * shortest) {
		return nil
	}
	c.announce(-count, pairs)
	for member, v := range from.Draw(-count) {
		if c.replyMember(from.Type(), member, v, pairs); c.Reply.Overflowed() {
			break
		}
	}
	return nil
}

// announce starts a reply of n members, alone or as pairs.
func (c *Call) announce(n int, pairs bool) {
	if pairs {
		c.Reply.Pairs(n)
	} else {
		c.Reply.Array(n)
	}
}

// replyMember writes one of the members that were announced.
func (c *Call) replyMember(t value.Type, member, v scalar.Value, pairs bool) {
	if !pairs {
		c.Reply.Value(member)
		return
	}
	c.Reply.Pair()
	c.Reply.Value(member)
	c.replyValue(t, v)
}
