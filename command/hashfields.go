package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// These are the commands about the deadlines of a hash's fields. See keyspace/fields.go for how
// those expire. A command that needs the values of fields first removes those that have expired,
// and after a change to a timed hash it calls reschedule.

func hashFieldCommands() Family {
	const (
		fields     = "FIELDS numfields field..."
		conditions = " [NX|XX|GT|LT] " + fields
		times      = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
	)
	hint := hintFields(1)
	return Family{Group: "hash", Categories: catHash, Specs: []*Spec{
		{Name: "hexpire", Arity: -6, Flags: Grows | Fast, Keys: key(updates), Run: with(hexpire, inSeconds), Hint: hint,
			Syntax: "key seconds" + conditions, Summary: "Make fields expire in some seconds."},
		{Name: "hpexpire", Arity: -6, Flags: Grows | Fast, Keys: key(updates), Run: with(hexpire, inMilliseconds), Hint: hint,
			Syntax: "key milliseconds" + conditions, Summary: "Make fields expire in some milliseconds."},
		{Name: "hexpireat", Arity: -6, Flags: Grows | Fast, Keys: key(updates), Run: with(hexpire, atSecond), Hint: hint,
			Syntax: "key unix-time-seconds" + conditions, Summary: "Make fields expire at a time."},
		{Name: "hpexpireat", Arity: -6, Flags: Grows | Fast, Keys: key(updates), Run: with(hexpire, atMillisecond), Hint: hint,
			Syntax: "key unix-time-milliseconds" + conditions, Summary: "Make fields expire at a time in milliseconds."},
		{Name: "hpersist", Arity: -5, Flags: Write | Fast, Keys: key(updates), Run: hpersist, Hint: hint,
			Syntax: "key " + fields, Summary: "Take away fields' deadlines."},

		{Name: "httl", Arity: -5, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(httl, inSeconds), Hint: hint,
			Syntax: "key " + fields, Summary: "Get the seconds that fields have left."},
		{Name: "hpttl", Arity: -5, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(httl, inMilliseconds), Hint: hint,
			Syntax: "key " + fields, Summary: "Get the milliseconds that fields have left."},
		{Name: "hexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(httl, atSecond), Hint: hint,
			Syntax: "key " + fields, Summary: "Get fields' deadlines."},
		{Name: "hpexpiretime", Arity: -5, Flags: ReadOnly | Fast, Keys: key(reads), Run: with(httl, atMillisecond), Hint: hint,
			Syntax: "key " + fields, Summary: "Get fields' deadlines in milliseconds."},

		{Name: "hgetdel", Arity: -5, Flags: Write | Fast, Keys: key(takes), Run: hgetdel, Hint: hint,
			Syntax: "key " + fields, Summary: "Get the values of fields, and remove them."},
		{Name: "hgetex", Arity: -5, Flags: Write | Fast, Keys: key(modifies), Run: hgetex, Hint: hint,
			Syntax: "key [" + times + "|PERSIST] " + fields, Summary: "Get the values of fields, and change their deadlines."},
		{Name: "hsetex", Arity: -6, Flags: Grows | Fast, Keys: key(updates), Run: hsetex, Hint: hintFields(2),
			Syntax: "key [FNX|FXX] [" + times + "|KEEPTTL] FIELDS numfields <field value>...", Summary: "Set fields and their deadlines."},
	}}
}

// hintFields is hintMembers for the arguments after FIELDS and its count.
func hintFields(step int) Hint {
	return func(p *value.Prefetcher, in value.Collection, args [][]byte) {
		for at := 2; at < len(args); at++ {
			if Is(args[at], "fields") {
				hintMembers(step)(p, in, args[at:])
				return
			}
		}
	}
}

// withoutExpired removes from the command's hash those of some fields that have expired. It returns
// what is left of it.
func (c *Call) withoutExpired(o value.Object, fields [][]byte, step int) value.Object {
	if c.Values.Hash(o).AnyExpired() && !c.DB.ExpireFields(c.Args[1], fields, step) {
		return c.Values.Empty(value.TypeHash)
	}
	return o
}

// reschedule follows a change to the command's collection, which may be a timed hash.
func (c *Call) reschedule(changed value.Collection) {
	if changed.Timed() {
		c.DB.Reschedule(c.Args[1])
	}
}

// What the commands answer for each field.
const (
	noSuchField   = -2
	noFieldTTL    = -1
	fieldSkipped  = 0 // since a condition does not hold
	fieldChanged  = 1
	fieldFinished = 2 // removed, since its new deadline has passed
)

const errFieldCount Error = "ERR Number of fields must be a positive integer"

// parseFields reads "FIELDS count field...", which must be all that is left.
func parseFields(opts Options, badCount error) ([][]byte, error) {
	if !opts.Take("fields", 1) {
		return nil, Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	}
	count, err := parseAtLeast(opts.Next(), 1, badCount)
	if err == nil && count != len(opts) {
		err = Error("ERR The `numfields` parameter must match the number of arguments")
	}
	return opts, err
}

// openFields opens the hash of a command that has only the key and its fields.
func (c *Call) openFields(purpose keyspace.Purpose) (h value.Hash, fields [][]byte, _ error) {
	o, err := c.open(c.Args[1], purpose, value.TypeHash)
	if err != nil {
		return h, nil, err
	}
	if fields, err = parseFields(c.Args[2:], errFieldCount); err != nil {
		return h, nil, err
	}
	if purpose == keyspace.ToWrite {
		o = c.withoutExpired(o, fields, 1)
	}
	return c.Values.Hash(o), fields, nil
}

// parseFieldDeadline is parseDeadline within the narrower range of a field's.
func (c *Call) parseFieldDeadline(arg []byte, form timeForm) (int64, error) {
	if n, _ := scalar.ParseInt(arg); n < 0 {
		return 0, Error("ERR invalid expire time, must be >= 0")
	}
	deadline, err := c.parseDeadline(arg, form)
	if deadline > value.MaxFieldDeadline && !c.Keyspace.Replaying { // Valkey's AOF may have later ones
		return 0, c.Spec.expireTimeError()
	}
	return min(deadline, value.MaxFieldDeadline), err
}

// takeOthers is for what Redis 8 and Valkey record. They allow several conditions, before the fields and
// after them, and pass them on as they were given. It returns "FIELDS count field...".
func (e *expireConditions) takeOthers(opts Options) Options {
	takeAll := func(opts Options) Options {
		for e.takeOne(&opts) {
			continue
		}
		return opts
	}
	if opts = takeAll(opts); len(opts) > 2 {
		count, _ := ParseInt(opts[1])
		if 0 < count && count < len(opts)-2 && len(takeAll(opts[2+count:])) == 0 {
			return opts[:2+count]
		}
	}
	return opts
}

// A fieldEdit gives fields of the command's hash one deadline, or takes theirs away. A deadline
// that has passed removes them.
type fieldEdit struct {
	hash     value.Hash
	deadline int64
	removes  bool
}

// usualFields is how many fields a command can change without allocating.
const usualFields = 16

func (c *Call) editFields(h value.Hash, deadline int64) fieldEdit {
	return fieldEdit{h, deadline, deadline != value.NoDeadline && c.Keyspace.TooLate(deadline)}
}

// apply is for a field that exists.
func (e fieldEdit) apply(field []byte) (outcome int) {
	if e.removes {
		e.hash.Remove(field)
		return fieldFinished
	}
	e.hash.SetDeadline(field, e.deadline)
	return fieldChanged
}

// edited records an edit, given the fields that it was applied to.
func (c *Call) edited(e fieldEdit, fields [][]byte) {
	if len(fields) == 0 {
		return
	}
	switch name := c.Args[1]; {
	case e.removes:
		c.Keyspace.Stats.ExpiredFields += int64(len(fields))
		c.fieldsRemoved(e.hash, fields)
	case e.deadline == value.NoDeadline:
		c.DB.Reschedule(name)
		c.DB.Changed(name, "hpersist")
		c.persistEffect(e.hash, fields)
	default:
		c.DB.Reschedule(name)
		c.DB.Changed(name, "hexpire")
		c.deadlineEffect(e.deadline, len(fields)).AddAll(fields)
	}
}

func (c *Call) fieldsRemoved(h value.Hash, fields [][]byte) {
	c.reschedule(h.Collection)
	c.shrunk(c.Args[1], "hdel", h.StoredLen())
	c.longEffect("HDEL", c.Args[1], len(fields)).AddAll(fields)
}

// persistEffect sets fields to the values that they have, which takes their deadlines away. HPERSIST
// would not do: if Redis 7.4 replays that after the old deadline, it ignores it, and loses the field.
func (c *Call) persistEffect(h value.Hash, fields [][]byte) {
	c.gaveEffect = true
	if !c.Keyspace.Effects.Wanted {
		return
	}
	effect := c.longEffect("HSET", c.Args[1], 2*len(fields))
	for _, field := range fields {
		v, _ := h.Get(scalar.Text(field))
		effect.Add(scalar.Text(field), v)
	}
}

// deadlineEffect starts the effect that gives so many fields a deadline.
func (c *Call) deadlineEffect(deadline int64, fields int) keyspace.Effect {
	effect := c.longEffect("HPEXPIREAT", c.Args[1], 3+fields)
	effect.Add(scalar.Int(deadline), Word("FIELDS"), scalar.Int(int64(fields)))
	return effect
}

// hsetEffect records that fields get values and a deadline, which may be NoDeadline or KeepDeadline.
// Redis 7.4 has no one command for that, so it is a transaction.
func (c *Call) hsetEffect(h value.Hash, pairs [][]byte, deadline int64) {
	c.gaveEffect = true
	if !c.Keyspace.Effects.Wanted {
		return
	}
	c.Keyspace.Effects.BeginGroup()
	c.longEffect("HSET", c.Args[1], len(pairs)).AddAll(pairs)
	switch {
	case deadline >= 0:
		effect := c.deadlineEffect(deadline, len(pairs)/2)
		for i := 0; i < len(pairs); i += 2 {
			effect.Add(scalar.Text(pairs[i]))
		}
	case deadline == value.KeepDeadline && h.Timed():
		for i := 0; i < len(pairs); i += 2 {
			if kept, _ := h.Deadline(pairs[i]); kept != value.NoDeadline {
				c.deadlineEffect(kept, 1).Add(scalar.Text(pairs[i]))
			}
		}
	}
	c.Keyspace.Effects.EndGroup()
}

func (c *Call) parseHexpire(form timeForm) (deadline int64, conditions expireConditions, fields [][]byte, err error) {
	if deadline, err = c.parseFieldDeadline(c.Args[2], form); err != nil {
		return 0, conditions, nil, err
	}
	const badCount Error = "ERR Parameter `numFields` should be greater than 0"
	opts := Options(c.Args[3:])
	conditions.takeOne(&opts)
	if c.Keyspace.Replaying {
		opts = conditions.takeOthers(opts)
	}
	fields, err = parseFields(opts, badCount)
	return deadline, conditions, fields, err
}

func hexpire(c *Call, form timeForm) error {
	o, err := c.open(c.Args[1], keyspace.ToWrite, value.TypeHash)
	if err != nil {
		return err
	}
	deadline, conditions, fields, err := c.parseHexpire(form)
	if err != nil {
		return err
	}
	edit, applied := c.editFields(c.Values.Hash(c.withoutExpired(o, fields, 1)), deadline), make([][]byte, 0, usualFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		switch old, found := edit.hash.Deadline(field); {
		case !found:
			c.Reply.Int(noSuchField)
		case !conditions.allow(old, deadline):
			c.Reply.Int(fieldSkipped)
		default:
			c.Reply.Int(edit.apply(field))
			applied = append(applied, field)
		}
	}
	c.edited(edit, applied)
	return nil
}

func hpersist(c *Call) error {
	h, fields, err := c.openFields(keyspace.ToWrite)
	if err != nil {
		return err
	}
	edit, applied := c.editFields(h, value.NoDeadline), make([][]byte, 0, usualFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		switch old, found := h.Deadline(field); {
		case !found:
			c.Reply.Int(noSuchField)
		case old == value.NoDeadline:
			c.Reply.Int(noFieldTTL)
		default:
			c.Reply.Int(edit.apply(field))
			applied = append(applied, field)
		}
	}
	c.edited(edit, applied)
	return nil
}

// httl rounds seconds up, where TTL rounds to the nearest.
func httl(c *Call, form timeForm) error {
	h, fields, err := c.openFields(keyspace.ToRead)
	if err != nil {
		return err
	}
	unit, origin := form.scale(c.Keyspace.Now())
	c.Reply.Array(len(fields))
	for _, field := range fields {
		switch deadline, found := h.Deadline(field); {
		case !found:
			c.Reply.Int(noSuchField)
		case deadline == value.NoDeadline:
			c.Reply.Int(noFieldTTL)
		default:
			c.Reply.Int64((deadline - origin + unit - 1) / unit)
		}
	}
	return nil
}
