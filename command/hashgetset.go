package command

import (
	"math"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// HGETDEL, HGETEX and HSETEX are from Redis 8, and follow 8.8. Their effects are commands of 7.4.

// replyField replies with a field's value, and reports whether it has one.
func (c *Call) replyField(h value.Hash, field []byte) bool {
	v, found := h.Get(scalar.Text(field))
	if found {
		c.Reply.Value(v)
	} else {
		c.Reply.Null()
	}
	return found
}

func hgetdel(c *Call) error {
	h, fields, err := c.openFields(keyspace.ToWrite)
	if err != nil {
		return err
	}
	removed := make([][]byte, 0, usualFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		if c.replyField(h, field) {
			h.Remove(field)
			removed = append(removed, field)
		}
	}
	if len(removed) > 0 {
		c.fieldsRemoved(h, removed)
	}
	return nil
}

// fieldOptions are the arguments of HGETEX or HSETEX, which may come in any order.
type fieldOptions struct {
	items         [][]byte // fields, or fields and values
	deadline      int64    // may be NoDeadline or KeepDeadline
	timeGiven     bool
	ifNone, ifAll bool // of the fields exist
}

// parseFieldOptions is told whether the command sets values. Either command has one option for doing
// what it does not do by default: HGETEX keeps deadlines, and HSETEX takes them away.
func (c *Call) parseFieldOptions(sets bool) (o fieldOptions, err error) {
	width, otherWord, otherDeadline, twoTimes := 1, "persist", value.NoDeadline, Error("ERR Only one of EX, PX, EXAT, PXAT or PERSIST arguments can be specified")
	o.deadline = value.KeepDeadline
	if sets {
		width, otherWord, otherDeadline, twoTimes = 2, "keepttl", value.KeepDeadline, "ERR Only one of EX, PX, EXAT, PXAT or KEEPTTL arguments can be specified"
		o.deadline = value.NoDeadline
	}
	for opts := Options(c.Args[2:]); opts.More() && err == nil; {
		form, isTime := takeTimeForm(&opts, 0)
		isOther := !isTime && opts.Take(otherWord, 0)
		switch {
		case (isTime || isOther) && o.timeGiven && !c.Keyspace.Replaying: // Valkey lets an option repeat
			err = twoTimes
		case isOther:
			o.deadline, o.timeGiven = otherDeadline, true
		case isTime && !opts.More():
			err = Error("ERR missing expire time")
		case isTime:
			o.deadline, err = c.parseFieldDeadline(opts.Next(), form)
			o.timeGiven = true
		case opts.Take("fields", 0):
			err = c.takeItems(&o, &opts, width)
		case sets && (Is(opts[0], "fnx") || Is(opts[0], "fxx")):
			if o.ifNone || o.ifAll {
				err = Error("ERR Only one of FXX or FNX arguments can be specified")
			}
			o.ifNone = Is(opts.Next(), "fnx")
			o.ifAll = !o.ifNone
		default:
			err = Errorf("unknown argument: %s", Quote(opts.Next()))
		}
	}
	return o, err // the arity leaves no way round FIELDS
}

func (c *Call) takeItems(o *fieldOptions, opts *Options, width int) error {
	switch {
	case o.items != nil:
		return Error("ERR FIELDS keyword specified multiple times")
	case !opts.More():
		return c.Spec.ArityError()
	}
	count, isInt := scalar.ParseInt(opts.Next())
	switch {
	case !isInt || count < 1 || count > math.MaxInt32:
		return Error("ERR invalid number of fields")
	case int(count)*width > len(*opts):
		return Error("ERR wrong number of arguments")
	}
	o.items, *opts = (*opts)[:int(count)*width], (*opts)[int(count)*width:]
	return nil
}

func hgetex(c *Call) error {
	o, err := c.open(c.Args[1], keyspace.ToWrite, value.TypeHash)
	if err != nil {
		return err
	}
	options, err := c.parseFieldOptions(false)
	if err != nil {
		return err
	}
	h := c.Values.Hash(c.withoutExpired(o, options.items, 1))
	edit, applied := c.editFields(h, options.deadline), make([][]byte, 0, usualFields)
	c.Reply.Array(len(options.items))
	for _, field := range options.items {
		applies := c.replyField(h, field) && options.timeGiven
		if applies && options.deadline == value.NoDeadline {
			old, _ := h.Deadline(field)
			applies = old != value.NoDeadline
		}
		if applies {
			edit.apply(field)
			applied = append(applied, field)
		}
	}
	c.edited(edit, applied)
	return nil
}

// allows checks FNX or FXX.
func (o *fieldOptions) allows(h value.Hash) bool {
	for i := 0; i < len(o.items) && (o.ifNone || o.ifAll); i += 2 {
		if h.Has(scalar.Text(o.items[i])) != o.ifAll {
			return false
		}
	}
	return true
}

func hsetex(c *Call) error {
	options, err := c.parseFieldOptions(true)
	if err != nil {
		return err
	}
	name, pairs := c.Args[1], options.items
	k, found, err := c.find(name, keyspace.ToWrite, value.TypeHash)
	if err != nil {
		return err
	}
	o := c.Values.Empty(value.TypeHash)
	if found {
		o = c.withoutExpired(k.Object(), pairs, 2)
	}
	h := c.Values.Hash(o)
	allowed := options.allows(h)
	c.Reply.Bool(allowed)
	if !allowed {
		return nil
	}
	if h.StoredLen() == 0 {
		h = c.Values.Hash(c.DB.Set(name, c.Values.NewEmpty(value.TypeHash), keyspace.NoDeadline).Object())
	}
	if options.deadline >= 0 && c.Keyspace.TooLate(options.deadline) {
		c.setAndExpire(h, pairs)
		return nil
	}
	for i := 0; i < len(pairs); i += 2 {
		h.Put(pairs[i], pairs[i+1], options.deadline)
	}
	c.reschedule(h.Collection)
	c.DB.Changed(name, "hset")
	if options.deadline >= 0 {
		c.DB.Notify(name, "hexpire")
	}
	c.hsetEffect(h, pairs, options.deadline)
	return nil
}

// setAndExpire is HSETEX with a deadline that has passed.
func (c *Call) setAndExpire(h value.Hash, pairs [][]byte) {
	edit, fields := fieldEdit{hash: h, removes: true}, make([][]byte, 0, usualFields)
	for i := 0; i < len(pairs); i += 2 {
		edit.apply(pairs[i])
		fields = append(fields, pairs[i])
	}
	c.DB.Notify(c.Args[1], "hset")
	c.edited(edit, fields)
}
