package persist

import (
	"bytes"
	"errors"
	"math"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func (p *Persister) dump(c *command.Call) error {
	k, found := c.DB.Find(c.Args[1], keyspace.ToRead)
	if !found {
		c.Reply.Null()
		return nil
	}
	err := c.NeedCopies(k.Object(), payloadCopies)
	if err == nil {
		c.Reply.Bulk(p.payload(k.Object()))
	}
	return err
}

// payloadCopies of a value exist at once, as its payload outgrows one buffer after another.
const payloadCopies = 3

// payload is valid until the next.
func (p *Persister) payload(o value.Object) []byte {
	const maxKept = 64 << 10 // bytes
	p.dumped.Reset()
	_ = p.rdbWriter().Dump(&p.dumped, o) // a Buffer has no errors
	payload := p.dumped.Bytes()
	if p.dumped.Cap() > maxKept {
		p.dumped = bytes.Buffer{}
	}
	return payload
}

type restoreOptions struct {
	replace, absolute bool
	evict.History
}

func parseRestoreOptions(opts command.Options) (o restoreOptions, err error) {
	o.Idle, o.Frequency = evict.Unknown, evict.Unknown
	for opts.More() && err == nil {
		switch {
		case opts.Take("replace", 0):
			o.replace = true
		case opts.Take("absttl", 0):
			o.absolute = true
		case o.Frequency < 0 && opts.Take("idletime", 1):
			if o.Idle, err = command.ParseInt(opts.Next()); o.Idle < 0 {
				err = command.Error("ERR Invalid IDLETIME value, must be >= 0")
			}
		case o.Idle < 0 && opts.Take("freq", 1):
			if o.Frequency, err = command.ParseInt(opts.Next()); o.Frequency < 0 || o.Frequency > math.MaxUint8 {
				err = command.Error("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		default:
			err = command.ErrSyntax
		}
	}
	return o, err
}

// restoreDeadline reads RESTORE's time to live, where 0 means for ever.
func restoreDeadline(c *command.Call, absolute bool) (int64, error) {
	ttl, err := command.ParseInt(c.Args[2])
	switch {
	case ttl < 0:
		return 0, command.Error("ERR Invalid TTL value, must be >= 0")
	case ttl == 0:
		return keyspace.NoDeadline, err
	case absolute:
		return int64(ttl), nil
	}
	return c.Keyspace.Now() + min(int64(ttl), math.MaxInt64-c.Keyspace.Now()), nil
}

// An unsupportedValue is the error for a payload that we cannot hold, and names what it is.
type unsupportedValue string

func (v unsupportedValue) Error() string {
	return "ERR Bad data format: Redglass cannot hold " + string(v)
}

func restoreError(err error) error {
	switch fault, isFault := errors.AsType[*disk.Fault](err); {
	case !isFault:
		return command.Errorf("%v", err)
	case fault.Kind == disk.NoMemory:
		return command.OutOfMemory{Cause: errors.New(fault.Problem)}
	case fault.Kind == disk.Unsupported:
		return unsupportedValue(fault.Problem)
	}
	return command.Error("ERR Bad data format")
}

func (p *Persister) restore(c *command.Call) error {
	name, payload := c.Args[1], c.Args[3]
	options, err := parseRestoreOptions(c.Args[4:])
	if err != nil {
		return err
	}
	old, found := c.DB.Find(name, keyspace.ToWrite)
	if found && !options.replace {
		return command.Error("BUSYKEY Target key name already exists.")
	}
	deadline, err := restoreDeadline(c, options.absolute)
	if err != nil {
		return err
	}
	draft, ourVersion, err := p.restorer.Restore(c.Values, payload)
	if err != nil {
		return restoreError(err)
	}
	c.Reply.OK()

	if found { // so the new key takes over none of its history
		c.DB.Remove(old, c.Keyspace.Lazy.ServerDel)
	}
	if deadline != keyspace.NoDeadline && c.Keyspace.TooLate(deadline) {
		c.Values.Free(draft)
		if found {
			c.DB.Changed(name, "del")
			c.Effect("DEL", name)
		}
		return nil
	}
	k := c.DB.Set(name, draft, deadline)
	c.Keyspace.SetHistory(k, options.History)
	c.DB.Changed(name, "restore")
	switch { // the effect must be one that every peer can apply, from our stream or our AOF
	case !c.Keyspace.Effects.Wanted:
	case k.Object().Timed():
		p.restoredTimedHash(c, name, deadline, c.Values.Hash(k.Object()))
	case ourVersion:
		restored(c, name, deadline, payload)
	default:
		restored(c, name, deadline, p.payload(k.Object()))
	}
	return nil
}

func restored(c *command.Call, name []byte, deadline int64, payload []byte) {
	c.Effect("RESTORE", name, scalar.Int(max(deadline, 0)), scalar.Text(payload), command.Word("REPLACE"), command.Word("ABSTTL"))
}

// restoredTimedHash gives the fields' deadlines apart, since Redis and Valkey each refuse the other's
// payload for them.
func (p *Persister) restoredTimedHash(c *command.Call, name []byte, deadline int64, h value.Hash) {
	c.Keyspace.Effects.BeginGroup()
	defer c.Keyspace.Effects.EndGroup()
	var payload bytes.Buffer
	_ = p.rdbWriter().DumpWithoutDeadlines(&payload, h) // a Buffer has no errors
	restored(c, name, deadline, payload.Bytes())
	for f := range h.Fields {
		if f.Deadline != value.NoDeadline {
			c.Effect("HPEXPIREAT", name, scalar.Int(f.Deadline), command.Word("FIELDS"), scalar.Int(1), f.Name)
		}
	}
}
