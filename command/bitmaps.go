package command

import (
	"github.com/redglass/redglass/bitmap"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A bitmap is a string. These commands read any string as bits, and make it raw to write to it.
func bitmapCommands() Family {
	return Family{Group: "bitmap", Categories: catBitmap, Specs: []*Spec{
		{Name: "setbit", Arity: 4, Flags: Grows, Keys: key(modifies), Run: setbit, Place: placeAt(2, 1),
			Syntax: "key offset value", Summary: "Set or clear a bit, and get what it was."},
		{Name: "getbit", Arity: 3, Flags: ReadOnly | Fast, Keys: key(reads), Run: getbit, Place: placeAt(2, 1),
			Syntax: "key offset", Summary: "Get a bit."},
		{Name: "bitcount", Arity: -2, Flags: ReadOnly, Keys: key(reads), Run: bitcount, Place: placeAt(2, 8),
			Syntax: "key [start end [BYTE|BIT]]", Summary: "Count the bits that are set."},
		{Name: "bitpos", Arity: -3, Flags: ReadOnly, Keys: key(reads), Run: bitpos,
			Syntax: "key bit [start [end [BYTE|BIT]]]", Summary: "Find the first bit that is set, or clear."},
		{Name: "bitop", Arity: -4, Flags: Grows, Keys: []KeySpec{keyAt(2, overwrites), keysFrom(3, reads)}, Run: bitop,
			Syntax: "<AND|OR|XOR|NOT> destination key...", Summary: "Combine strings bit by bit, and store the result."},
		{Name: "bitfield", Arity: -2, Flags: Grows, Keys: key(modifies | useVariable), Run: bitfield, Place: placeAt(4, 1),
			Syntax:  "key [GET encoding offset|[OVERFLOW <WRAP|SAT|FAIL>] <SET encoding offset value|INCRBY encoding offset increment>]...",
			Summary: "Get, set and add to integers of any width within a string."},
		{Name: "bitfield_ro", Arity: -2, Flags: ReadOnly | Fast, Keys: key(reads), Run: bitfield, Place: placeAt(4, 1),
			Syntax: "key [GET encoding offset]...", Summary: "Get integers of any width within a string."},
	}}
}

const errBitOffset Error = "ERR bit offset is not an integer or out of range"

// parseBitOffset reads an offset that counts in units of so many bits.
func (c *Call) parseBitOffset(arg []byte, unit int) (int, error) {
	n, ok := scalar.ParseInt(arg)
	if limit := 8 * uint64(c.longestString()); !ok || uint64(n) >= limit || uint64(n)*uint64(unit) >= limit {
		return 0, errBitOffset
	}
	return int(n) * unit, nil
}

// readBitmap returns the string in the command's key, which is empty if that is missing.
func (c *Call) readBitmap() (_ bitmap.Bitmap, found bool, err error) {
	k, found, err := c.find(c.Args[1], keyspace.ToRead, value.TypeString)
	if !found {
		return nil, false, err
	}
	return c.stringOf(k).Bytes((*scalar.Digits)(c.scratch[:])), true, nil
}

// writableBitmap returns the string in the command's key, having created or lengthened it if it had
// fewer bits. The arena's size classes grow by an eighth, so few such steps move it.
func (c *Call) writableBitmap(bits int) (_ bitmap.Bitmap, grew bool, err error) {
	k, found, err := c.find(c.Args[1], keyspace.ToWrite, value.TypeString)
	if err == nil {
		err = c.needToGrow(k, found, (bits+7)>>3)
	}
	if err != nil {
		return nil, false, err
	}
	if !found {
		k = c.DB.Set(c.Args[1], c.Values.NewRawString(nil), keyspace.NoDeadline)
	}
	s, length := c.rawString(k), (bits+7)>>3
	if b := s.Bytes(); len(b) >= length {
		return b, false, nil
	}
	s.WriteAt(length, nil)
	return s.Bytes(), true, nil
}

func setbit(c *Call) error {
	offset, err := c.parseBitOffset(c.Args[2], 1)
	if err != nil {
		return err
	}
	bit := string(c.Args[3]) == "1"
	if !bit && string(c.Args[3]) != "0" {
		return Error("ERR bit is not an integer or out of range")
	}
	b, grew, err := c.writableBitmap(offset + 1)
	if err != nil {
		return err
	}
	old := b.Get(offset)
	if old != bit {
		b.Flip(offset)
	}
	if old != bit || grew {
		c.DB.Changed(c.Args[1], "setbit")
	}
	c.Reply.Bool(old)
	return nil
}

func getbit(c *Call) error {
	offset, err := c.parseBitOffset(c.Args[2], 1)
	if err != nil {
		return err
	}
	b, _, err := c.readBitmap()
	if err == nil {
		c.Reply.Bool(b.Get(offset))
	}
	return err
}

// A bitRange is a range as BITCOUNT and BITPOS are given it.
type bitRange struct {
	first, last int
	inBits      bool // or else in bytes
}

func (r *bitRange) parseUnit(arg []byte) error {
	if r.inBits = Is(arg, "bit"); !r.inBits && !Is(arg, "byte") {
		return ErrSyntax
	}
	return nil
}

// in returns the range as offsets of bits, from start up to but not including end. As for GETRANGE,
// a last index from before the string means its first byte or bit.
func (r bitRange) in(b bitmap.Bitmap) (start, end int) {
	if r.inBits {
		return span(r.first, max(r.last, -b.Len()), b.Len())
	}
	start, end = span(r.first, max(r.last, -len(b)), len(b))
	return 8 * start, 8 * end
}

func bitcount(c *Call) (err error) {
	r := bitRange{last: -1}
	switch len(c.Args) {
	case 2:
	case 4, 5:
		if r.first, r.last, err = parseTwoInts(c.Args[2], c.Args[3]); err == nil && len(c.Args) == 5 {
			err = r.parseUnit(c.Args[4])
		}
	default:
		err = ErrSyntax
	}
	if err != nil {
		return err
	}
	b, _, err := c.readBitmap()
	switch {
	case err != nil:
		return err
	case r.last < r.first && r.first < 0:
		c.Reply.Int(0)
	default:
		c.Reply.Int(b.Count(r.in(b)))
	}
	return nil
}

func parseBitpos(args [][]byte) (bit bool, r bitRange, err error) {
	n, err := ParseInt(args[2])
	r.last = -1
	switch {
	case err != nil:
	case n != 0 && n != 1:
		err = Error("ERR The bit argument must be 1 or 0.")
	case len(args) > 6:
		err = ErrSyntax
	case len(args) > 3:
		r.first, err = ParseInt(args[3])
	}
	if err == nil && len(args) > 5 {
		err = r.parseUnit(args[5])
	}
	if err == nil && len(args) > 4 {
		r.last, err = ParseInt(args[4])
	}
	return n == 1, r, err
}

func bitpos(c *Call) error {
	bit, r, err := parseBitpos(c.Args)
	if err != nil {
		return err
	}
	b, found, err := c.readBitmap()
	if err != nil {
		return err
	}
	start, end := r.in(b)
	at := b.Find(bit, start, end)
	// A missing key is zeros without end. So is what follows a string, unless the range has an end.
	zerosFollow := !found || start < end && len(c.Args) < 5
	if at == end && (bit || !zerosFollow) {
		at = -1
	}
	c.Reply.Int(at)
	return nil
}

func parseBitOp(name []byte, sources int) (bitmap.Op, error) {
	switch {
	case Is(name, "not") && sources == 1:
		return bitmap.Not, nil
	case Is(name, "not"):
		return nil, Error("ERR BITOP NOT must be called with a single source key.")
	case Is(name, "or"), sources == 1 && Is(name, "and"): // one string alone is copied
		return bitmap.Or, nil
	case Is(name, "and"):
		return bitmap.And, nil
	case Is(name, "xor"):
		return bitmap.Xor, nil
	}
	return nil, ErrSyntax
}

func bitop(c *Call) error {
	name, sources, length := c.Args[2], make([]bitmap.Bitmap, 0, 8), 0
	op, err := parseBitOp(c.Args[1], len(c.Args[3:]))
	if err != nil {
		return err
	}
	for _, source := range c.Args[3:] {
		s, err := c.readString(source)
		if err != nil {
			return err
		}
		if !s.IsText() {
			s = scalar.Text([]byte(s.String()))
		}
		sources, length = append(sources, s.Text()), max(length, s.Len())
	}
	if len(sources) == 1 {
		sources = append(sources, nil)
	}
	if length == 0 {
		c.storeNothing(name)
		return nil
	}
	if err := c.Need(length + length/8); err != nil {
		return err
	}
	draft, result := c.Values.NewBlankString(length)
	op(result, sources[0], sources[1])
	for _, source := range sources[2:] {
		op(result, result, source)
	}
	c.DB.Set(name, draft, keyspace.NoDeadline)
	c.DB.Changed(name, "set")
	c.Reply.Int(length)
	return nil
}
