package command

import (
	"github.com/redglass/redglass/hyperloglog"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/value"
)

// A HyperLogLog is a raw string with the bytes of a hyperloglog.Sketch.
func hyperLogLogCommands() Family {
	desk := new(sketchDesk)
	return Family{Group: "hyperloglog", Categories: catHyperLogLog, Specs: []*Spec{
		{Name: "pfadd", Arity: -2, Flags: Grows | Fast, Keys: key(inserts), Run: desk.pfadd,
			Place:  func(args [][]byte) int { return hyperloglog.DensePlace(args[len(args)-1]) },
			Syntax: "key [element...]", Summary: "Add elements to a HyperLogLog."},
		{Name: "pfcount", Arity: -2, Flags: ReadOnly | MayReplicate, Keys: allKeys(useRW | useAccess), Run: pfcount,
			Syntax: "key...", Summary: "Estimate how many different elements were added to any of the keys."},
		{Name: "pfmerge", Arity: -2, Flags: Grows, Keys: []KeySpec{keyAt(1, inserts|useAccess), keysFrom(2, reads)}, Run: desk.pfmerge,
			Syntax: "destination [source...]", Summary: "Add the elements of some HyperLogLogs to another."},
		{Name: "pfdebug", Arity: 3, Flags: Grows | Admin, Keys: []KeySpec{keyAt(2, useRW|useAccess)}, Run: desk.pfdebug,
			Syntax: "<GETREG|DECODE|ENCODING|TODENSE> key", Summary: "Look inside a HyperLogLog."},
		{Name: "pfselftest", Arity: 1, Flags: Admin, Run: pfselftest,
			Summary: "Check the HyperLogLog code."},
	}}
}

const (
	errNotSketch     Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorruptSketch Error = "INVALIDOBJ Corrupted HLL object detected"
)

// A sketchDesk is where a sparse sketch is worked on, as it changes length. It is stored back only
// if all goes well. A dense one is changed where it lies.
type sketchDesk [hyperloglog.DenseLen]byte

// take returns a stored sketch to work on, or for nil a new one.
func (d *sketchDesk) take(stored hyperloglog.Sketch) hyperloglog.Sketch {
	switch {
	case stored == nil:
		return hyperloglog.New(d[:])
	case stored.Sparse():
		return append(d[:0], stored...)
	}
	return stored
}

// storeSketch ends the work that began with take.
func (c *Call) storeSketch(name []byte, k keyspace.Key, stored, s hyperloglog.Sketch, event keyspace.Event) {
	switch {
	case stored == nil:
		c.DB.Set(name, c.Values.NewRawString(s), keyspace.NoDeadline)
	case stored.Sparse():
		c.rawString(k).Assign(s)
	}
	c.DB.Changed(name, event)
}

// findSketch returns a key's own bytes, or nil if it is missing.
func (c *Call) findSketch(name []byte, purpose keyspace.Purpose) (keyspace.Key, hyperloglog.Sketch, error) {
	k, found, err := c.find(name, purpose, value.TypeString)
	if !found {
		return k, nil, err
	}
	if v := c.stringOf(k); v.IsText() && hyperloglog.Sketch(v.Text()).Valid() {
		return k, v.Text(), nil
	}
	return k, nil, errNotSketch
}

func (d *sketchDesk) pfadd(c *Call) error {
	k, stored, err := c.findSketch(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	s, changed := d.take(stored), stored == nil
	for _, element := range c.Args[2:] {
		var raised bool
		if s, raised, err = s.Add(element, c.HLLSparseMaxBytes); err != nil {
			return errCorruptSketch
		}
		changed = changed || raised
	}
	if changed {
		s.MarkStale()
		c.storeSketch(c.Args[1], k, stored, s, "pfadd")
	}
	c.Reply.Bool(changed)
	return nil
}

// pfcount keeps a single key's estimate in its string. That is a change, which replicas must make too.
func pfcount(c *Call) error {
	if len(c.Args) > 2 {
		return c.countUnion()
	}
	_, s, err := c.findSketch(c.Args[1], keyspace.ToRead)
	if s == nil {
		if err == nil {
			c.Reply.Int(0)
		}
		return err
	}
	// On a replica, only the primary's PFCOUNT may change the key.
	changes, estimate := s.Stale() && (!c.Keyspace.Following || c.Keyspace.Replaying), hyperloglog.Sketch.Estimate
	if changes {
		estimate = hyperloglog.Sketch.Count
	}
	count, err := estimate(s)
	if err != nil {
		return errCorruptSketch
	}
	if changes {
		c.DB.Changed(c.Args[1], keyspace.Quietly)
	}
	c.Reply.Int64(int64(count))
	return nil
}

func (c *Call) countUnion() error {
	var union hyperloglog.Union
	err := c.gatherSketches(&union)
	if err == nil {
		c.Reply.Int64(int64(union.Count()))
	}
	return err
}

// gatherSketches adds all the command's keys to a union.
func (c *Call) gatherSketches(union *hyperloglog.Union) error {
	for _, name := range c.Args[1:] {
		_, s, err := c.findSketch(name, keyspace.ToRead)
		if err != nil {
			return err
		}
		if s != nil && union.Add(s) != nil {
			return errCorruptSketch
		}
	}
	return nil
}

func (d *sketchDesk) pfmerge(c *Call) error {
	var union hyperloglog.Union
	if err := c.gatherSketches(&union); err != nil {
		return err
	}
	k, stored, err := c.findSketch(c.Args[1], keyspace.ToWrite)
	if err != nil {
		return err
	}
	c.storeSketch(c.Args[1], k, stored, union.Store(d.take(stored), c.HLLSparseMaxBytes), "pfadd")
	c.Reply.OK()
	return nil
}

func (d *sketchDesk) pfdebug(c *Call) error {
	action, name := c.Args[1], c.Args[2]
	k, s, err := c.findSketch(name, keyspace.ToWrite)
	switch {
	case err != nil:
		return err
	case s == nil:
		return Error("ERR The specified key does not exist")
	case Is(action, "encoding") && s.Sparse():
		c.Reply.Status("sparse")
	case Is(action, "encoding"):
		c.Reply.Status("dense")
	case Is(action, "decode") && s.Sparse():
		c.Reply.BulkString(s.Runs())
	case Is(action, "decode"):
		return Error("ERR HLL encoding is not sparse")
	case Is(action, "todense"), Is(action, "getreg"):
		return d.debugDense(c, k, s)
	default:
		return Errorf("Unknown PFDEBUG subcommand '%s'", Quote(action))
	}
	return nil
}

// debugDense is PFDEBUG TODENSE and GETREG, which both convert the sketch.
func (d *sketchDesk) debugDense(c *Call, k keyspace.Key, stored hyperloglog.Sketch) error {
	wasSparse := stored.Sparse()
	s, err := d.take(stored).ToDense()
	if err != nil {
		return errCorruptSketch
	}
	if wasSparse {
		c.storeSketch(c.Args[2], k, stored, s, keyspace.Quietly)
	}
	if Is(c.Args[1], "todense") {
		c.Reply.Bool(wasSparse)
		return nil
	}
	c.Reply.Array(hyperloglog.Registers)
	for index := range hyperloglog.Registers {
		c.Reply.Int(int(s.Rank(index)))
	}
	return nil
}

func pfselftest(c *Call) error {
	if err := hyperloglog.SelfTest(c.HLLSparseMaxBytes); err != nil {
		return Error("TESTFAILED " + err.Error())
	}
	c.Reply.OK()
	return nil
}
