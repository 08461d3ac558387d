package command

import (
	"math"
	"slices"

	"github.com/redglass/redglass/bitmap"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A bitfieldStep is one GET, SET or INCRBY within a BITFIELD.
type bitfieldStep struct {
	field    bitmap.Field
	operand  int
	verb     bitfieldVerb
	overflow overflowMode
}

type bitfieldVerb uint8

const (
	bitfieldGet bitfieldVerb = iota
	bitfieldSet
	bitfieldIncrBy
)

// An overflowMode says what becomes of a value that its field cannot hold.
type overflowMode uint8

const (
	overflowWraps overflowMode = iota
	overflowSaturates
	overflowFails
)

func parseOverflow(arg []byte) (overflowMode, error) {
	for mode, name := range [...]string{"wrap", "sat", "fail"} {
		if Is(arg, name) {
			return overflowMode(mode), nil
		}
	}
	return 0, Error("ERR Invalid OVERFLOW type specified")
}

// parseBitfield reads a type such as i8 or u16, and an offset. "#3" is the fourth field of that type.
func (c *Call) parseBitfield(kind, offset []byte) (f bitmap.Field, err error) {
	width, ok := scalar.ParseInt(kind[min(1, len(kind)):])
	if !ok || width < 1 || (kind[0] != 'i' || width > 64) && (kind[0] != 'u' || width > 63) {
		return f, Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	f.Width, f.Signed = int(width), kind[0] == 'i'
	unit := 1
	if len(offset) > 0 && offset[0] == '#' {
		offset, unit = offset[1:], f.Width
	}
	if f.Offset, err = c.parseBitOffset(offset, unit); f.Offset+f.Width > 8*value.MaxStringLen {
		err = errBitOffset
	}
	return f, err
}

// parseBitfieldSteps appends the steps. It also returns how many bits those that write need.
func (c *Call) parseBitfieldSteps(steps []bitfieldStep) (_ []bitfieldStep, bits int, err error) {
	var step bitfieldStep
	for opts := Options(c.Args[2:]); opts.More() && err == nil; {
		switch {
		case opts.Take("get", 2):
			step.verb = bitfieldGet
		case opts.Take("set", 3):
			step.verb = bitfieldSet
		case opts.Take("incrby", 3):
			step.verb = bitfieldIncrBy
		case opts.Take("overflow", 1):
			step.overflow, err = parseOverflow(opts.Next())
			continue
		default:
			return nil, 0, ErrSyntax
		}
		if step.field, err = c.parseBitfield(opts.Next(), opts.Next()); err == nil && step.verb != bitfieldGet {
			step.operand, err = ParseInt(opts.Next())
			bits = max(bits, step.field.Offset+step.field.Width)
		}
		steps = append(steps, step)
	}
	return steps, bits, err
}

func bitfield(c *Call) error {
	var (
		b             bitmap.Bitmap
		grew, changed bool
	)
	steps, bits, err := c.parseBitfieldSteps(slices.Grow(make([]bitfieldStep, 0, 8), len(c.Args)/4))
	switch {
	case err != nil:
	case bits == 0:
		b, _, err = c.readBitmap()
	case c.Spec.Flags&Write == 0:
		err = Error("ERR BITFIELD_RO only supports the GET subcommand")
	default:
		b, grew, err = c.writableBitmap(bits)
	}
	if err != nil {
		return err
	}
	c.Reply.Array(len(steps))
	for i := range steps {
		step := &steps[i]
		old := b.Read(step.field)
		if step.verb == bitfieldGet {
			c.Reply.Int64(old)
			continue
		}
		stored, answer, fits := step.apply(old)
		if !fits && step.overflow == overflowFails {
			c.Reply.Null()
			continue
		}
		b.Write(step.field, stored)
		c.Reply.Int64(answer)
		changed = changed || grew || stored != old
	}
	if changed {
		c.DB.Changed(c.Args[1], "setbit")
	} else if grew { // every step failed, but the room for them is there to stay
		c.DB.Changed(c.Args[1], keyspace.Quietly)
	}
	return nil
}

// apply works out a SET, which answers with the old value, or an INCRBY, which answers with the new.
func (s *bitfieldStep) apply(old int64) (stored, answer int64, fits bool) {
	operand, saturate := int64(s.operand), s.overflow == overflowSaturates
	switch {
	case s.verb == bitfieldIncrBy:
		stored, fits = s.field.Add(old, operand, saturate)
		return stored, stored, fits
	case operand < 0 && !s.field.Signed && saturate: // Redis takes it for a huge unsigned number
		operand = math.MaxInt64
	}
	stored, fits = s.field.Add(0, operand, saturate)
	return stored, old, fits
}
