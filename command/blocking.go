package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A blocking command is its plain twin, but for what it does when there is nothing to take: it
// says what it would wait for, and returns ErrWait. The server then parks the client, and runs
// the same handler again when one of the keys has changed. See server/blocking.go.

// A Wait is what a blocked command waits for.
type Wait struct {
	Keys     [][]byte // with none, it waits for acknowledgements, and runs once more when its time is up
	Args     [][]byte // for the next run, if not those of the request
	Type     value.Type
	Deadline int64 // Unix milliseconds, or 0 for none

	// OnRemoval has the command run again also if a key goes, or comes to be of another type.
	OnRemoval bool
}

// ErrWait is never sent. The handler has taken nothing, and has set Call.Wait.
const ErrWait Error = "nothing to take yet"

// wait ends a handler that has nothing to take. In a transaction or a script nothing else can
// run, so there the time is up at once.
func (c *Call) wait(w Wait) error {
	if !c.MayWait {
		c.Reply.NullArray()
		return nil
	}
	c.Wait = w
	return ErrWait
}

const (
	errTimeoutRange    Error = "ERR timeout is out of range"
	errTimeoutNegative Error = "ERR timeout is negative"
)

// deadlineInSeconds reads a timeout that may have a fraction.
func (c *Call) deadlineInSeconds(arg []byte) (int64, error) {
	seconds, ok := scalar.ParseFloat(arg)
	if !ok { // Redis reads a long double, which may be too large or too small for a double
		_, ok = scalar.ParseLongDouble(arg)
		seconds, _ = scalar.ParseBound(arg)
		seconds += math.Copysign(math.SmallestNonzeroFloat64, seconds) // 0 would be no timeout
	}
	switch millis := math.Ceil(seconds * 1000); {
	case !ok:
		return 0, Error("ERR timeout is not a float or out of range")
	case millis < 0:
		return 0, errTimeoutNegative
	case millis >= math.MaxInt64:
		return 0, errTimeoutRange
	default:
		return c.deadlineAfter(int64(millis))
	}
}

// DeadlineInMillis reads a timeout. It returns Unix milliseconds, or 0 for a timeout of 0.
func (c *Call) DeadlineInMillis(arg []byte) (int64, error) {
	millis, ok := scalar.ParseInt(arg)
	switch {
	case !ok:
		return 0, Error("ERR timeout is not an integer or out of range")
	case millis < 0:
		return 0, errTimeoutNegative
	}
	return c.deadlineAfter(millis)
}

func (c *Call) deadlineAfter(millis int64) (int64, error) {
	switch now := c.Keyspace.Now(); {
	case millis == 0:
		return 0, nil
	case millis > math.MaxInt64-now:
		return 0, errTimeoutRange
	default:
		return now + millis, nil
	}
}

func blockingCommands() Family {
	const waits = Write | Blocking
	keysThenTimeout := []KeySpec{{Use: takes, First: 1, Last: -2, Step: 1}}
	timeoutThenKeys := []KeySpec{countAt(2, takes)}
	return Family{Group: "list", Specs: []*Spec{
		{Name: "blpop", Arity: -3, Flags: waits, Categories: catList, Keys: keysThenTimeout, Run: with(bpop, front),
			Syntax: "key... timeout", Summary: "Take the head of the first list that has one, or wait for it."},
		{Name: "brpop", Arity: -3, Flags: waits, Categories: catList, Keys: keysThenTimeout, Run: with(bpop, back),
			Syntax: "key... timeout", Summary: "Take the tail of the first list that has one, or wait for it."},
		{Name: "blmpop", Arity: -5, Flags: waits, Categories: catList, Keys: timeoutThenKeys, Run: with(bmpop, listPops),
			Syntax: "timeout numkeys key... <LEFT|RIGHT> [COUNT count]", Summary: "LMPOP, or wait until it can be done."},
		{Name: "blmove", Arity: 6, Flags: waits | DenyOOM, Categories: catList, Keys: twoKeys(takes, inserts), Run: blmove,
			Syntax: "source destination <LEFT|RIGHT> <LEFT|RIGHT> timeout", Summary: "LMOVE, or wait until it can be done."},
		{Name: "brpoplpush", Arity: 4, Flags: waits | DenyOOM, Categories: catList, Keys: twoKeys(takes, inserts),
			Run:    with2((*Call).moveOrWait, back, front),
			Syntax: "source destination timeout", Summary: "RPOPLPUSH, or wait until it can be done."},

		{Name: "bzpopmin", Arity: -3, Flags: waits | Fast, Group: "sorted-set", Categories: catSortedSet, Keys: keysThenTimeout,
			Run:    with(bzpop, front),
			Syntax: "key... timeout", Summary: "Take the lowest member of the first sorted set that has one, or wait for it."},
		{Name: "bzpopmax", Arity: -3, Flags: waits | Fast, Group: "sorted-set", Categories: catSortedSet, Keys: keysThenTimeout,
			Run:    with(bzpop, back),
			Syntax: "key... timeout", Summary: "Take the highest member of the first sorted set that has one, or wait for it."},
		{Name: "bzmpop", Arity: -5, Flags: waits, Group: "sorted-set", Categories: catSortedSet, Keys: timeoutThenKeys,
			Run:    with(bmpop, zsetPops),
			Syntax: "timeout numkeys key... <MIN|MAX> [COUNT count]", Summary: "ZMPOP, or wait until it can be done."},
	}}
}

// firstOrWait returns the first of the keys that exists. If none does it returns no object, and
// what the handler is to return.
func (c *Call) firstOrWait(keys [][]byte, t value.Type, timeout []byte) (name []byte, o value.Object, err error) {
	deadline, err := c.deadlineInSeconds(timeout)
	if err == nil {
		name, o, err = c.first(keys, t)
	}
	if err == nil && o == nil {
		err = c.wait(Wait{Keys: keys, Type: t, Deadline: deadline})
	}
	return name, o, err
}

func bpop(c *Call, from end) error {
	last := len(c.Args) - 1
	name, o, err := c.firstOrWait(c.Args[1:last], value.TypeList, c.Args[last])
	if o != nil {
		c.Reply.Array(2)
		c.Reply.Bulk(name)
		if err = c.popElements(name, c.Values.List(o), from, 1); err == nil {
			c.Effect(string(from.choose("LPOP", "RPOP")), name)
		}
	}
	return err
}

func bzpop(c *Call, from end) error {
	last := len(c.Args) - 1
	name, o, err := c.firstOrWait(c.Args[1:last], value.TypeZSet, c.Args[last])
	if o != nil {
		c.Reply.Array(3)
		c.Reply.Bulk(name)
		if err = c.popMembers(name, c.Values.ZSet(o), from, 1, false); err == nil {
			c.Effect(string(from.choose("ZPOPMIN", "ZPOPMAX")), name)
		}
	}
	return err
}

func bmpop(c *Call, kind func() popKind) error {
	p, err := parseMultiPop(c.Args[2:], kind())
	if err != nil {
		return err
	}
	name, o, err := c.firstOrWait(p.keys, p.holds, c.Args[1])
	if o != nil {
		return p.run(c, name, o)
	}
	return err
}

func blmove(c *Call) error {
	takeFrom, addTo, err := parseListEnds(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return c.moveOrWait(takeFrom, addTo)
}

func (c *Call) moveOrWait(takeFrom, addTo end) error {
	deadline, err := c.deadlineInSeconds(c.Args[len(c.Args)-1])
	if err != nil {
		return err
	}
	source, err := c.list(c.Args[1], keyspace.ToWrite)
	switch {
	case err != nil:
		return err
	case source.Len() == 0 && c.MayWait:
		return c.wait(Wait{Keys: c.Args[1:2], Type: value.TypeList, Deadline: deadline})
	}
	if err = c.moveFrom(source, takeFrom, addTo); err == nil && c.changed() {
		c.Effect("LMOVE", c.Args[1], scalar.Text(c.Args[2]), takeFrom.word(), addTo.word())
	}
	return err
}

func (e end) word() scalar.Value { return Word(string(e.choose("LEFT", "RIGHT"))) }
