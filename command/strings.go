package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func stringCommands() Family {
	pairs := func(use KeyUse) []KeySpec { return []KeySpec{{Use: use, First: 1, Last: -1, Step: 2}} }
	const expiry = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
	return Family{Group: "string", Categories: catString, Specs: []*Spec{
		{Name: "get", Arity: 2, Flags: ReadOnly | Fast, Keys: key(reads), Run: get,
			Syntax: "key", Summary: "Get a string."},
		{Name: "set", Arity: -3, Flags: Grows, Keys: key(modifies | useVariable), Run: set,
			Syntax: "key value [NX|XX] [GET] [" + expiry + "|KEEPTTL]", Summary: "Make a key hold a string, whatever it held."},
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

		{Name: "strlen", Arity: 2, Flags: ReadOnly | Fast, Keys: key(inspects), Run: strlen,
			Syntax: "key", Summary: "Get the length of a string."},
		{Name: "getrange", Arity: 4, Flags: ReadOnly, Keys: key(reads), Run: getrange,
			Syntax: "key start end", Summary: "Get part of a string."},
		{Name: "substr", Arity: 4, Flags: ReadOnly, Keys: key(reads), Run: getrange,
			Syntax: "key start end", Summary: "The old name of GETRANGE."},
		{Name: "setrange", Arity: 4, Flags: Grows, Keys: key(updates), Run: setrange,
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
		c.Reply.Value(c.stringOf(k))
	} else if err == nil {
		c.Reply.Null()
	}
	return k, found, err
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
	c.setEffect(text, deadline)
}

func (c *Call) setEffect(text []byte, deadline int64) {
	switch deadline {
	case keyspace.NoDeadline:
		c.Effect("SET", c.Args[1], scalar.Text(text))
	case keyspace.KeepDeadline:
		c.Effect("SET", c.Args[1], scalar.Text(text), Word("KEEPTTL"))
	default:
		c.Effect("SET", c.Args[1], scalar.Text(text), Word("PXAT"), scalar.Int(deadline))
	}
}

func get(c *Call) error {
	_, _, err := c.replyString()
	return err
}

// An expiryOption is the one of EX, PX, EXAT, PXAT and KEEPTTL or PERSIST that
// SET or GETEX was given.
type expiryOption struct {
	keyword string // "" if none was
	form    timeForm
	time    []byte // nil for KEEPTTL and PERSIST
}

// take takes the next option, which must be about expiry and not clash with an
// earlier one. bare is the keyword that has no time after it.
func (e *expiryOption) take(opts *Options, bare string) error {
	keyword, form := "", inSeconds
	switch {
	case opts.Take("ex", 1):
		keyword = "ex"
	case opts.Take("px", 1):
		keyword, form = "px", inMilliseconds
	case opts.Take("exat", 1):
		keyword, form = "exat", atSecond
	case opts.Take("pxat", 1):
		keyword, form = "pxat", atMillisecond
	case opts.Take(bare, 0):
		keyword = bare
	}
	if keyword == "" || e.keyword != "" && e.keyword != keyword {
		return ErrSyntax
	}
	e.keyword, e.form = keyword, form
	if keyword != bare {
		e.time = opts.Next()
	}
	return nil
}

// parseExpiry is parseDeadline for SET and its kin, which take only a positive
// time.
func (c *Call) parseExpiry(arg []byte, form timeForm) (int64, error) {
	deadline, err := c.parseDeadline(arg, form)
	if _, origin := form.scale(c.Keyspace.Now()); err == nil && deadline <= origin {
		err = c.Spec.expireTimeError()
	}
	return deadline, err
}

type setOptions struct {
	ifMissing, ifPresent, get bool
	deadline                  int64
}

func (c *Call) parseSetOptions() (o setOptions, err error) {
	var expiry expiryOption
	for opts := Options(c.Args[3:]); opts.More(); {
		switch {
		case !o.ifPresent && opts.Take("nx", 0):
			o.ifMissing = true
		case !o.ifMissing && opts.Take("xx", 0):
			o.ifPresent = true
		case opts.Take("get", 0):
			o.get = true
		default:
			if err := expiry.take(&opts, "keepttl"); err != nil {
				return o, err
			}
		}
	}
	switch {
	case expiry.keyword == "":
		o.deadline = keyspace.NoDeadline
	case expiry.time == nil:
		o.deadline = keyspace.KeepDeadline
	default:
		o.deadline, err = c.parseExpiry(expiry.time, expiry.form)
	}
	return o, err
}

func set(c *Call) error {
	o, err := c.parseSetOptions()
	if err != nil {
		return err
	}
	var (
		k     keyspace.Key
		found bool
	)
	if o.get {
		if _, found, err = c.replyString(); err != nil {
			return err
		}
	} else if o.ifMissing || o.ifPresent {
		k, found = c.DB.Find(c.Args[1], keyspace.ToWrite)
	}

	refused := o.ifMissing && found || o.ifPresent && !found
	switch {
	case refused:
	case found && !o.get: // setKey would count a second use
		c.DB.Replace(k, c.Values.NewString(scalar.Compact(c.Args[2])), o.deadline)
		c.wasSet(c.Args[1], o.deadline)
		c.setEffect(c.Args[2], o.deadline)
	default:
		c.setKey(c.Args[2], o.deadline)
	}
	switch {
	case o.get:
	case refused:
		c.Reply.Null()
	default:
		c.Reply.OK()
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
		if err := expiry.take(&opts, "persist"); err != nil {
			return err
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
		if err != nil {
			return err
		}
		c.Reply.Value(c.stringOf(k))
		c.expireAt(k, deadline)
	default:
		c.Reply.Value(c.stringOf(k))
		if expiry.keyword != "" {
			c.persist(k)
		}
	}
	return nil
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

func (c *Call) setStrings() {
	for i := 1; i < len(c.Args); i += 2 {
		c.setString(c.Args[i], c.Args[i+1], keyspace.NoDeadline)
	}
}

func strlen(c *Call) error {
	s, err := c.readString(c.Args[1])
	if err == nil {
		c.Reply.Int(s.Len())
	}
	return err
}

func getrange(c *Call) error {
	first, last, err := parseTwoInts(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	s, err := c.readString(c.Args[1])
	if err != nil {
		return err
	}
	text := s.Bytes(new(scalar.Digits))
	if first >= 0 || first <= last {
		last = max(last, -len(text)) // unlike LRANGE, an end before the start means the first byte
	}
	start, end := span(first, last, len(text))
	c.Reply.Bulk(text[start:end])
	return nil
}

const errStringTooLong Error = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"

func setrange(c *Call) error {
	name, text := c.Args[1], c.Args[3]
	offset, err := ParseInt(c.Args[2])
	if err != nil {
		return err
	}
	if offset < 0 {
		return Error("ERR offset is out of range")
	}
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeString)
	switch {
	case err != nil:
		return err
	case len(text) == 0 && found:
		c.Reply.Int(c.stringOf(k).Len())
		return nil
	case len(text) == 0:
		c.Reply.Int(0)
		return nil
	case offset > c.MaxBulkLen-len(text):
		return errStringTooLong
	case !found:
		k = c.DB.Set(name, c.Values.NewRawString(nil), keyspace.NoDeadline)
	}
	c.Reply.Int(c.rawString(k).WriteAt(offset, text))
	c.DB.Changed(name, "setrange")
	return nil
}

func appendString(c *Call) error {
	name, text := c.Args[1], c.Args[2]
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeString)
	switch {
	case err != nil:
		return err
	case !found:
		c.DB.Set(name, c.Values.NewString(scalar.Compact(text)), keyspace.NoDeadline)
		c.Reply.Int(len(text))
	default:
		length := c.stringOf(k).Len()
		if length > c.MaxBulkLen-len(text) {
			return errStringTooLong
		}
		c.Reply.Int(c.rawString(k).WriteAt(length, text))
	}
	c.DB.Changed(name, "append")
	return nil
}

// rawString converts a key's string to the one encoding that can grow in place.
func (c *Call) rawString(k keyspace.Key) value.String {
	if k.Object().Encoding() != value.Raw {
		raw := c.Values.NewRawString(c.stringOf(k).Bytes(new(scalar.Digits)))
		k = c.DB.Replace(k, raw, keyspace.KeepDeadline)
	}
	return c.Values.String(k.Object())
}
