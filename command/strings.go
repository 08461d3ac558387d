package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func stringCommands() Family {
	pairs := func(use KeyUse) []KeySpec { return []KeySpec{{Use: use, First: 1, Last: -1, Step: 2}} }
	const expiry = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
	const comparisons = "IFEQ value|IFNE value|IFDEQ digest|IFDNE digest"
	return Family{Group: "string", Categories: catString, Specs: []*Spec{
		{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: get,
			Syntax: "key", Summary: "Get a string."},
		{Name: "set", Arity: -3, Flags: Grows, Keys: key(modifies | useVariable), Run: set,
			Syntax: "key value [NX|XX|" + comparisons + "] [GET] [" + expiry + "|KEEPTTL]", Summary: "Make a key hold a string, whatever it held."},
		{Name: "setnx", Arity: 3, Flags: Grows | Fast, Keys: key(creates), Run: msetnx,
			Syntax: "key value", Summary: "Set a key that does not exist."},
		{Name: "setex", Arity: 4, Flags: Grows, Keys: key(overwrites), Run: with(setex, inSeconds),
			Syntax: "key seconds value", Summary: "Set a key, to expire in some seconds."},
		{Name: "psetex", Arity: 4, Flags: Grows, Keys: key(overwrites), Run: with(setex, inMilliseconds),
			Syntax: "key milliseconds value", Summary: "Set a key, to expire in some milliseconds."},
		{Name: "getset", Arity: 3, Flags: Grows | Fast, Keys: key(modifies), Run: getset,
			Syntax: "key value", Summary: "Set a key, and get its old string."},
		{Name: "getdel", Arity: 2, Flags: Write | Fast, Keys: key(takes), Run: getdel,
			Syntax: "key", Summary: "Get a string, and remove its key."},
		{Name: "getex", Arity: -2, Flags: Write | Fast, Keys: key(modifies), Run: getex,
			Syntax: "key [" + expiry + "|PERSIST]", Summary: "Get a string, and change its deadline."},
		{Name: "mget", Arity: -2, Flags: ReadOnly | Fast, Keys: allKeys(reads), Run: mget,
			Syntax: "key...", Summary: "Get several strings."},
		{Name: "mset", Arity: -3, Flags: Grows, Keys: pairs(overwrites), Run: mset,
			Syntax: "<key value>...", Summary: "Set several keys at once."},
		{Name: "msetnx", Arity: -3, Flags: Grows, Keys: pairs(creates), Run: msetnx,
			Syntax: "<key value>...", Summary: "Set several keys, if none of them exists."},
		{Name: "msetex", Arity: -4, Flags: Grows, Keys: []KeySpec{{Use: overwrites, First: 1, Step: 2, Counted: true}}, Run: msetex,
			Syntax: "numkeys <key value>... [NX|XX] [" + expiry + "|KEEPTTL]", Summary: "Set several keys at once, with one deadline."},
		{Name: "delex", Arity: -2, Flags: Write | Fast, Keys: key(deletes | useVariable), Run: delex,
			Syntax: "key [" + comparisons + "]", Summary: "Remove a key, if its string is what was expected."},
		{Name: "digest", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: digestString,
			Syntax: "key", Summary: "Get a hash of a string, for IFDEQ and IFDNE."},

		{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: strlen,
			Syntax: "key", Summary: "Get the length of a string."},
		{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: key(reads), Run: getrange, Place: placeAt(2, 8),
			Syntax: "key start end", Summary: "Get part of a string."},
		{Name: "substr", Arity: 4, Flags: ReadOnly, Keys: key(reads), Run: getrange, Place: placeAt(2, 8),
			Syntax: "key start end", Summary: "The old name of GETRANGE."},
		{Name: "setrange", Arity: 4, Flags: Grows, Keys: key(updates), Run: setrange, Place: placeAt(2, 8),
			Syntax: "key offset value", Summary: "Overwrite part of a string."},
		{Name: "append", Arity: 3, Flags: Grows | Fast, Keys: key(inserts), Run: appendString,
			Syntax: "key value", Summary: "Add to the end of a string."},
		{Name: "lcs", Arity: -3, Flags: ReadOnly, Keys: []KeySpec{{Use: reads, First: 1, Last: 2, Step: 1}}, Run: lcs,
			Syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]", Summary: "Find the longest common subsequence of two strings."},
	}}
}

func (c *Call) stringOf(k keyspace.Key) scalar.Value { return c.Values.String(k.Object()).Value() }

// readString returns a key's string, or the empty string if it is missing.
func (c *Call) readString(name []byte) (scalar.Value, error) {
	k, found, err := c.find(name, keyspace.ToRead, value.TypeString)
	if !found {
		return scalar.Text(nil), err
	}
	return c.stringOf(k), nil
}

// replyString replies with the string in the command's key, or with null.
func (c *Call) replyString() (k keyspace.Key, found bool, err error) {
	k, found, err = c.find(c.Args[1], keyspace.ToRead, value.TypeString)
	if found {
		err = c.handOver(k)
	} else if err == nil {
		c.Reply.Null()
	}
	return k, found && err == nil, err
}

// handOver replies with a string. Nothing can refuse the reply to a write later, so that asks for the memory first.
func (c *Call) handOver(k keyspace.Key) error {
	v := c.stringOf(k)
	if c.Spec.Flags&Write != 0 && v.IsText() {
		if err := c.needBeside(c.earlierReplies(), len(v.Text())); err != nil {
			return err
		}
	}
	c.Reply.Sole(v)
	return nil
}

func (c *Call) setString(name, text []byte, deadline int64) {
	c.DB.Set(name, c.Values.NewString(scalar.Compact(text)), deadline)
	c.wasSet(name, deadline)
}

func (c *Call) wasSet(name []byte, deadline int64) {
	c.DB.Changed(name, "set")
	if deadline >= 0 {
		c.DB.Changed(name, "expire")
	}
}

// setKey is setString for the command's one key. Its effect is a SET with no condition.
func (c *Call) setKey(text []byte, deadline int64) {
	c.setString(c.Args[1], text, deadline)
	c.setEffect(c.Args[1], text, deadline)
}

func (c *Call) setEffect(name, text []byte, deadline int64) {
	switch deadline {
	case keyspace.NoDeadline:
		c.Effect("SET", name, scalar.Text(text))
	case keyspace.KeepDeadline:
		c.Effect("SET", name, scalar.Text(text), Word("KEEPTTL"))
	default:
		c.Effect("SET", name, scalar.Text(text), Word("PXAT"), scalar.Int(deadline))
	}
}

func get(c *Call) error {
	_, _, err := c.replyString()
	return err
}

// setOptions are those of SET and of MSETEX.
type setOptions struct {
	ifMissing, ifPresent, get bool
	comparison                comparison
	operand                   int // the comparison's, among the arguments
	deadline                  int64
}

// parseSetOptions reads the arguments from first on. GET and comparisons are for one key only.
func (c *Call) parseSetOptions(o *setOptions, first int, oneKey bool) (err error) {
	var expiry expiryOption
	for opts := Options(c.Args[first:]); opts.More(); {
		switch {
		case !o.ifPresent && opts.Take("nx", 0):
			o.ifMissing = true
		case !o.ifMissing && opts.Take("xx", 0):
			o.ifPresent = true
		case oneKey && opts.Take("get", 0):
			o.get = true
		case expiry.take(&opts, "keepttl"):
		default:
			how := parseComparison(opts[0])
			if !oneKey || how == 0 || len(opts) < 2 || o.ifMissing || o.ifPresent || o.comparison != 0 && o.comparison != how {
				return ErrSyntax
			}
			o.comparison, o.operand, opts = how, len(c.Args)-len(opts)+1, opts[2:]
		}
	}
	o.deadline, err = expiry.deadline(c)
	return err
}

// refuses reports whether NX or XX stands in the way.
func (o *setOptions) refuses(found bool) bool { return o.ifMissing && found || o.ifPresent && !found }

func set(c *Call) error {
	o := setOptions{deadline: keyspace.NoDeadline}
	if len(c.Args) > 3 {
		if err := c.parseSetOptions(&o, 3, true); err != nil {
			return err
		}
		if o.get || o.ifMissing || o.ifPresent || o.comparison != 0 {
			return c.setAfterLooking(&o)
		}
	}
	c.setKey(c.Args[2], o.deadline)
	c.Reply.OK()
	return nil
}

// setAfterLooking is a SET that needs to know what the key holds.
func (c *Call) setAfterLooking(o *setOptions) (err error) {
	purpose := keyspace.ToWrite
	if o.get {
		purpose = keyspace.ToRead
	}
	k, found := c.DB.Find(c.Args[1], purpose)
	compares := found && o.comparison != 0 && !o.ifMissing
	if (compares || found && o.get) && k.Object().Type() != value.TypeString {
		return errWrongType
	}
	holds := !o.comparison.wantsEqual()
	if compares {
		if holds, err = o.comparison.holds(c.stringOf(k), c.Args[o.operand]); err != nil {
			return err
		}
	}
	refused := o.refuses(found) || !holds
	switch {
	case o.get && found:
		if err := c.handOver(k); err != nil {
			return err
		}
	case o.get || refused:
		c.Reply.Null()
	default:
		c.Reply.OK()
	}
	switch {
	case refused:
	case found && !o.get: // setKey would count a second use
		c.DB.Replace(k, c.Values.NewString(scalar.Compact(c.Args[2])), o.deadline)
		c.wasSet(c.Args[1], o.deadline)
		c.setEffect(c.Args[1], c.Args[2], o.deadline)
	default:
		c.setKey(c.Args[2], o.deadline)
	}
	return nil
}

func setex(c *Call, form timeForm) error {
	deadline, err := c.parseExpiry(c.Args[2], form)
	if err != nil {
		return err
	}
	c.setKey(c.Args[3], deadline)
	c.Reply.OK()
	return nil
}

func getset(c *Call) error {
	_, _, err := c.replyString()
	if err == nil {
		c.setKey(c.Args[2], keyspace.NoDeadline)
	}
	return err
}

func getdel(c *Call) error {
	k, found, err := c.replyString()
	if found {
		c.removeFound(c.Args[1], k, false)
		c.Effect("DEL", c.Args[1])
	}
	return err
}

func getex(c *Call) error {
	var expiry expiryOption
	for opts := Options(c.Args[2:]); opts.More(); {
		if !expiry.take(&opts, "persist") {
			return ErrSyntax
		}
	}
	k, found, err := c.find(c.Args[1], keyspace.ToRead, value.TypeString)
	switch {
	case err != nil:
		return err
	case !found:
		c.Reply.Null()
	case expiry.time != nil:
		deadline, err := c.parseExpiry(expiry.time, expiry.form)
		if err == nil {
			err = c.handOver(k)
		}
		if err != nil {
			return err
		}
		c.expireAt(k, deadline)
	default:
		if err = c.handOver(k); err == nil && expiry.keyword != "" {
			c.persist(k)
		}
	}
	return err
}

func mget(c *Call) error {
	c.Reply.Array(len(c.Args) - 1)
	for _, name := range c.Args[1:] {
		if k, found, _ := c.find(name, keyspace.ToRead, value.TypeString); found {
			c.Reply.Value(c.stringOf(k))
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

func mset(c *Call) error {
	if len(c.Args)%2 == 0 {
		return c.Spec.ArityError()
	}
	c.setStrings()
	c.Reply.OK()
	return nil
}

func msetnx(c *Call) error {
	if len(c.Args)%2 == 0 {
		return c.Spec.ArityError()
	}
	found := false
	for i := 1; i < len(c.Args) && !found; i += 2 {
		found = exists(c.DB, c.Args[i])
	}
	if !found {
		c.setStrings()
	}
	c.Reply.Bool(!found)
	return nil
}

// msetex sets all its keys or none. Its effect is a SET for each, as one transaction.
func msetex(c *Call) error {
	count, err := ParseInt(c.Args[1])
	if err != nil || count < 1 || count > math.MaxInt32 {
		return Error("ERR invalid numkeys value")
	}
	end := 2 + 2*count
	if end > len(c.Args) {
		return Error("ERR wrong number of key-value pairs")
	}
	var o setOptions
	if err := c.parseSetOptions(&o, end, false); err != nil {
		return err
	}
	for i := 2; i < end && (o.ifMissing || o.ifPresent); i += 2 {
		if o.refuses(exists(c.DB, c.Args[i])) {
			c.Reply.Int(0)
			return nil
		}
	}
	c.Keyspace.Effects.BeginGroup()
	for i := 2; i < end; i += 2 {
		c.setString(c.Args[i], c.Args[i+1], o.deadline)
		c.setEffect(c.Args[i], c.Args[i+1], o.deadline)
	}
	c.Keyspace.Effects.EndGroup()
	c.Reply.Int(1)
	return nil
}

func (c *Call) setStrings() {
	for i := 1; i < len(c.Args); i += 2 {
		c.setString(c.Args[i], c.Args[i+1], keyspace.NoDeadline)
	}
}
