package command

import (
	"errors"

	"github.com/redglass/redglass/hyperloglog"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// Before a command runs, the server sees to it that there is memory for a few times its request. A
// handler that may need more than that asks for it here, before it changes anything.

// OutOfMemory is the error for memory that the system, and not maxmemory, denies.
type OutOfMemory struct{ Cause error }

func (e OutOfMemory) Error() string { return "OOM command not allowed: " + e.Cause.Error() + "." }

func isOutOfMemory(err error) bool {
	_, is := errors.AsType[OutOfMemory](err)
	return is
}

// Need returns OutOfMemory unless the command may take so many bytes.
func (c *Call) Need(bytes int) error { return c.needBeside(0, bytes) }

// needBeside also wants room for more bytes that are not this command's, and so does not spend those.
func (c *Call) needBeside(more, bytes int) error {
	const trifle = 16 << 10
	if more+bytes < trifle {
		return nil
	}
	ask := c.Values.Mem.Afford
	if c.Spec.Flags&DenyOOM != 0 && !c.Keyspace.Replaying {
		ask = c.Values.Mem.Room
	}
	if err := ask(more + bytes); err != nil {
		return OutOfMemory{err}
	}
	c.Values.Mem.Spend(bytes)
	return nil
}

// A tab is memory that a command takes piece by piece, with no telling how much it will come to.
type tab struct {
	bytes, askAt int
	beside       int // see needBeside
}

// add is Need for the next piece. Now and then it asks for as much again as there has been.
func (t *tab) add(c *Call, bytes int) error {
	if t.bytes += bytes; t.bytes <= t.askAt {
		return nil
	}
	t.askAt = t.bytes + t.bytes/4
	return c.needBeside(t.beside, t.bytes)
}

const (
	framing      = 16 // about what a string takes in a reply, beside its text
	bufferCopies = 3  // of what is in a buffer, while that doubles
)

// earlierReplies is the room to move what the buffer holds already, as from the earlier commands of a transaction.
func (c *Call) earlierReplies() int { return bufferCopies * c.Reply.Len() }

// replyTab opens a tab for the reply to a write.
func (c *Call) replyTab() tab { return tab{beside: c.earlierReplies()} }

// reserve is add for a part of the reply to a write. The server can put an error in place of the
// reply to a read, but not once a member has gone or an entry has been delivered. So such a write
// first reserves, and then changes. What is replayed, from a primary or an AOF, is never refused.
func (t *tab) reserve(c *Call, bytes int) error {
	if c.Keyspace.Replaying {
		return nil
	}
	return t.add(c, bufferCopies*(bytes+framing))
}

// replyMember writes a member that is about to be removed.
func (t *tab) replyMember(c *Call, member scalar.Value) error {
	err := t.reserve(c, len(member.Text()))
	if err == nil {
		c.Reply.Value(member)
	}
	return err
}

// NeedCopies is Need for so many times the size of a value.
func (c *Call) NeedCopies(o value.Object, copies int) error {
	const samples = 64 // members or nodes, which stand for a large value
	return c.Need(copies * c.Values.Size(o, samples))
}

// needToGrow is Need for a string, perhaps missing, that is to be at least so long.
func (c *Call) needToGrow(k keyspace.Key, found bool, length int) error {
	const header = 4 // bytes
	if found && length+header <= c.Values.Size(k.Object(), 0) {
		return nil
	}
	return c.Need(length + length/8) // as its size class may be
}

// What a member takes beside its text, in bytes, at most.
const (
	memberToSort  = 100 // on the Go heap, with the slices that were outgrown
	memberToStore = 48
)

// needForFormula is Need for a formula's result, at so many bytes for each member and, if it is to
// be stored, the member itself.
func (c *Call) needForFormula(f value.Formula, each int, storing bool) error {
	most, all, text := f.Operands[0].Len(), 0, 0
	for _, o := range f.Operands {
		switch all += o.Len(); f.Operation {
		case value.Union:
			most = all
		case value.Intersection:
			most = min(most, o.Len())
		}
		if storing {
			text += o.Len() * meanLength(o.Collection)
		}
	}
	if storing {
		each += memberToStore + text/max(all, 1)
	}
	switch {
	case c.Need(most*each) == nil: // if not, the result is often far smaller
		return nil
	case f.Operation == value.Union:
		return c.Need(estimateUnion(f.Operands) * each)
	}
	return c.Need(c.Values.Count(f, most) * each)
}

// estimateUnion errs on the high side. To count exactly would take the very memory that is in doubt.
func estimateUnion(operands []value.Operand) int {
	sketch := hyperloglog.New(nil) // which, being our own, is never corrupt
	for _, o := range operands {
		for member := range o.All() {
			sketch, _, _ = sketch.Add(member.Bytes(new(scalar.Digits)), 0)
		}
	}
	members, _ := sketch.Estimate()
	return int(members + members/16)
}

// meanLength is that of a few members. Those of a compact collection are short.
func meanLength(of value.Collection) int {
	const samples = 4
	if of.Compact() {
		return 0
	}
	count, sum := 0, 0
	for member := range of.All() {
		if count, sum = count+1, sum+member.Len(); count == samples {
			break
		}
	}
	return sum / max(count, 1)
}
