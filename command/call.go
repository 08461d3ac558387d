// Package command is the command table, and the commands that work on data.
//
// A command is declared once, as a Spec beside its handler. Dispatch, COMMAND,
// the HELP subcommands, prefetching and the manual's list all work from that.
// There is a file for each family: strings.go, hashes.go, lists.go and so on.
//
// # Writing a handler
//
// A handler is given a Call. It either writes one reply and returns nil, or
// writes nothing, changes nothing and returns an error. So it parses all its
// arguments and checks its keys' types before it writes. When several things
// are wrong at once, it reports the one that Redis 7.4 reports.
//
// A missing key acts as an empty collection, and an empty collection is removed.
// After a change the handler calls DB.Changed, or Call.shrunk. The request is then
// recorded as its own effect (see keyspace.Effects). If that would not do the same
// again, or Redis 6.2 would not know it, the handler gives another with Call.Effect.
//
// Arguments are slices of the client's input: a handler copies what it keeps.
package command

import (
	"slices"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// An Env is what all Calls work with.
type Env struct {
	Keyspace *keyspace.Keyspace
	Values   *value.Store

	MaxBulkLen        int // proto-max-bulk-len: no command makes a longer string
	HLLSparseMaxBytes int
	InCluster         bool // so there is one database, and a command must keep to one slot

	// These are optional.
	OnFlush     func(all, awaited bool) // follows FLUSHDB and SWAPDB, or FLUSHALL; the reply may await the freeing
	MayReadKeys func() bool             // whether the client may read every key, as SORT's patterns do
}

// A Call is one run of a command.
type Call struct {
	Env
	Spec  *Spec
	Args  [][]byte // from the command's name on
	Reply *resp.Writer
	DB    *keyspace.DB // the client's database, which SELECT changes

	InScript bool
	MayWait  bool
	Again    bool // it has waited
	Wait     Wait // with ErrWait

	edits      uint64 // the Keyspace's, at the start
	gaveEffect bool
	nested     bool
	inner      *Call
	scratch    [256]byte // for a short-lived copy, to spare an allocation
}

// Run runs the handler, and sees to it that any change has its effect recorded.
func (c *Call) Run() error {
	c.edits, c.gaveEffect = c.Keyspace.Edits(), false
	start := c.Reply.Len()
	err := c.Spec.Run(c)
	if err != nil && isOutOfMemory(err) { // perhaps part of the way through its reply
		c.Reply.TakeBack(start)
	}
	switch {
	case c.nested:
		c.nested, c.inner.Args, c.inner.Reply = false, nil, nil
		c.Keyspace.Effects.EndGroup()
	case c.changed() && !c.gaveEffect:
		c.recordRequest()
	}
	return err
}

func (c *Call) recordRequest() {
	c.gaveEffect = true
	c.DB.Effect(c.Spec.upper, len(c.Args)-1).AddAll(c.Args[1:])
}

// longestString is the most bytes that the handler may make one. A primary has gone by its own setting.
func (c *Call) longestString() int {
	if c.Keyspace.Replaying {
		return value.MaxStringLen
	}
	return c.MaxBulkLen
}

// changed reports whether the handler has changed anything so far.
func (c *Call) changed() bool { return c.Keyspace.Edits() != c.edits }

// Nest returns a Call for the commands that this one runs, as EXEC and scripts do. It starts with
// the same Reply and DB. Their effects are recorded as one transaction, in place of this one's.
func (c *Call) Nest() *Call {
	if c.inner == nil {
		c.inner = new(Call)
	}
	if !c.nested {
		c.nested = true
		c.Keyspace.Effects.BeginGroup()
	}
	c.inner.Env, c.inner.Reply, c.inner.DB, c.inner.InScript = c.Env, c.Reply, c.DB, false
	return c.inner
}

// Effect records a command on a key in place of the request. The handler must have
// looked up all its keys, so that the DEL of any that had expired comes first.
func (c *Call) Effect(command string, key []byte, args ...scalar.Value) {
	c.longEffect(command, key, len(args)).Add(args...)
}

// longEffect is Effect for a handler that adds the arguments after the key one by one.
func (c *Call) longEffect(command string, key []byte, args int) keyspace.Effect {
	c.gaveEffect = true
	effect := c.DB.Effect(command, 1+args)
	effect.Add(scalar.Text(key))
	return effect
}

// inDecimal respells every step-th of some valid numbers, if it is in hexadecimal.
// Redis reads that and Valkey does not, and the request may be about to be its own effect.
func inDecimal(numbers [][]byte, step int) {
	for i := 0; i < len(numbers); i += step {
		if slices.ContainsFunc(numbers[i], func(b byte) bool { return b == 'x' || b == 'X' }) {
			f, _ := scalar.ParseFloat(numbers[i])
			numbers[i] = scalar.AppendFloat(nil, f)
		}
	}
}

// Word is a keyword among the arguments of an effect.
func Word(keyword string) scalar.Value { return scalar.Text([]byte(keyword)) }

// find returns the key of that name, which must be missing or of type t.
func (c *Call) find(name []byte, purpose keyspace.Purpose, t value.Type) (k keyspace.Key, found bool, err error) {
	k, found = c.DB.Find(name, purpose)
	if found && k.Object().Type() != t {
		return k, false, errWrongType
	}
	return k, found, nil
}

// open returns a key's collection. For a missing key, or with an error, it is an
// empty one that must not be added to.
func (c *Call) open(name []byte, purpose keyspace.Purpose, t value.Type) (value.Object, error) {
	k, found, err := c.find(name, purpose, t)
	if !found {
		return c.Values.Empty(t), err
	}
	return k.Object(), nil
}

// create is open for a command that is sure to add something. It creates the key
// if it is missing.
func (c *Call) create(name []byte, t value.Type) (value.Object, error) {
	k, found, err := c.find(name, keyspace.ToWrite, t)
	if err != nil {
		return c.Values.Empty(t), err
	}
	if !found {
		k = c.DB.Set(name, c.Values.NewEmpty(t), keyspace.NoDeadline)
	}
	return k.Object(), nil
}

// shrunk records that a collection has lost elements, and removes its key if
// none are left.
func (c *Call) shrunk(name []byte, event keyspace.Event, left int) {
	c.DB.Changed(name, event)
	if left == 0 {
		c.remove(name, false)
	}
}

// remove removes a key, and reports whether it was there. See keyspace.Lazy.
func (c *Call) remove(name []byte, lazily bool) bool {
	k, found := c.DB.Find(name, keyspace.ToWrite)
	if found {
		c.removeFound(name, k, lazily)
	}
	return found
}

// removeFound is remove for a key that has been found.
func (c *Call) removeFound(name []byte, k keyspace.Key, lazily bool) {
	c.DB.Remove(k, lazily)
	c.DB.Changed(name, "del")
}

// storeResult ends a command such as SINTERSTORE: it makes the first argument
// hold a new set or sorted set, and replies with its size.
func (c *Call) storeResult(result value.Object) {
	name, size := c.Args[1], c.Values.Collection(result).Len()
	if size == 0 {
		c.Values.Free(result)
		c.storeNothing(name)
		return
	}
	c.DB.Set(name, result, keyspace.NoDeadline)
	c.DB.Changed(name, keyspace.Event(c.Spec.Name))
	c.Reply.Int(size)
}

// storeNothing ends a command that was to store a result, which has turned out empty.
func (c *Call) storeNothing(name []byte) {
	if c.remove(name, c.Keyspace.Lazy.ServerDel) {
		c.Effect("DEL", name)
	}
	c.Reply.Int(0)
}
