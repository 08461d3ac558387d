package codec

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
)

// MessagePack starts each value with a tag. A small integer or length is in the tag itself, and a
// larger one follows it, big-endian, in the fewest of 1, 2, 4 or 8 bytes that its kind allows:
//
//	{1, -2, 300, "ok", true, 0.5}
//
//	96        01  fe   cd 01 2c   a2 6f 6b   c3     ca 3f 00 00 00
//	6 items   1   -2   300        "ok"       true   0.5, in 32 bits
//
// As in Redis, there are no binary strings and no extensions.
const (
	tagSmallMap    = 0x80 // to 0x8f
	tagSmallArray  = 0x90 // to 0x9f
	tagSmallString = 0xa0 // to 0xbf
	tagNil         = 0xc0
	tagFalse       = 0xc2
	tagTrue        = 0xc3
	tagFloat32     = 0xca
	tagFloat64     = 0xcb
	tagUint8       = 0xcc // and the next three, for the wider ones
	tagInt8        = 0xd0 // the same
	tagString8     = 0xd9 // and the next two
	tagArray16     = 0xdc // and the next
	tagMap16       = 0xde // the same
	tagNegative    = 0xe0 // to 0xff

	// maxPackDepth tables within one another are packed. The next becomes nil, so a cycle ends.
	maxPackDepth = 16
)

// MessagePack returns lua-cmsgpack.
func MessagePack(m *sandbox.Machine) sandbox.Library {
	return m.Functions(map[string]sandbox.Builtin{
		"pack":         pack,
		"unpack":       func(c sandbox.Call) int { return unpack(c, 0, 0) },
		"unpack_one":   func(c sandbox.Call) int { return unpack(c, 1, c.IntOr(2, 0)) },
		"unpack_limit": func(c sandbox.Call) int { return unpack(c, c.Int(2), c.IntOr(3, 0)) },
	}).With(sandbox.Library{"_NAME": lua.LString("cmsgpack"), "_VERSION": lua.LString("lua-cmsgpack 0.4.0")})
}

type packer struct {
	m   *sandbox.Machine
	out sandbox.Buffer
}

func pack(c sandbox.Call) int {
	c.Require(c.GetTop() > 0, 0, "MessagePack pack needs input.")
	p := packer{c.M, c.M.Buffer()}
	for i := 1; i <= c.GetTop(); i++ {
		p.value(c.Get(i), 0)
	}
	return c.Return(p.out.Value())
}

func (p *packer) value(value lua.LValue, depth int) {
	switch v := value.(type) {
	case lua.LNumber:
		p.number(float64(v))
	case lua.LString:
		p.unsigned(uint64(len(v)), tagSmallString, 32, tagString8, 1)
		p.out.Add(string(v))
	case lua.LBool:
		if v {
			p.out.AddBytes(tagTrue)
		} else {
			p.out.AddBytes(tagFalse)
		}
	case *lua.LTable:
		p.table(v, depth)
	default:
		p.out.AddBytes(tagNil)
	}
}

func (p *packer) table(table *lua.LTable, depth int) {
	if depth == maxPackDepth {
		p.out.AddBytes(tagNil)
		return
	}
	if count, last, isList := shape(p.m, table); isList && count == last {
		p.unsigned(uint64(count), tagSmallArray, 16, tagArray16, 2)
		for i := 1; i <= count; i++ {
			p.value(sandbox.Item(table, i), depth+1)
		}
		return
	}
	count := uint64(0)
	for range p.m.Pairs(table) {
		count++
	}
	p.unsigned(count, tagSmallMap, 16, tagMap16, 2)
	for key, value := range p.m.Pairs(table) {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}

func (p *packer) number(f float64) {
	switch n := sandbox.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.tagged(tagFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.tagged(tagFloat64, math.Float64bits(f), 8)
	case n >= 0:
		p.unsigned(uint64(n), 0, tagSmallMap, tagUint8, 1)
	case n >= tagNegative-256:
		p.out.AddBytes(byte(n))
	default:
		tag, width := byte(tagInt8), 1
		for n>>(8*width-1) != -1 {
			tag, width = tag+1, width*2
		}
		p.tagged(tag, uint64(n), width)
	}
}

// unsigned writes n in smallTag if it is under smallLimit, or else after tag, which is for width bytes, or a later one.
func (p *packer) unsigned(n uint64, smallTag byte, smallLimit uint64, tag byte, width int) {
	if n < smallLimit {
		p.out.AddBytes(smallTag + byte(n))
		return
	}
	for n>>(8*width) != 0 {
		tag, width = tag+1, width*2
	}
	p.tagged(tag, n, width)
}

func (p *packer) tagged(tag byte, n uint64, width int) {
	p.out.AddBytes(tag)
	addInteger(&p.out, n, width, bigEndian)
}

type unpacker struct {
	c    sandbox.Call
	rest string
}

// unpack returns every value. With a limit or an offset, it first returns where the rest starts, or -1.
func unpack(c sandbox.Call, limit, offset int) int {
	input, all := c.Text(1), limit == 0 && offset == 0
	switch {
	case limit < 0 || offset < 0:
		panic(c.Failure("Invalid request to unpack with offset of %d and limit of %d.", offset, len(input)))
	case offset > len(input):
		panic(c.Failure("Start offset %d greater than input length %d.", offset, len(input)))
	}
	c.SetTop(0)
	for u := (unpacker{c, input[offset:]}); ; limit-- {
		switch {
		case u.rest == "" && all:
			return c.GetTop()
		case u.rest == "":
			c.Insert(lua.LNumber(-1), 1)
			return c.GetTop()
		case limit == 0 && !all:
			c.Insert(lua.LNumber(len(input)-len(u.rest)), 1)
			return c.GetTop()
		case c.GetTop() == sandbox.MaxResults:
			panic(u.overflow())
		}
		c.Push(u.value(0))
	}
}

func (u *unpacker) overflow() *sandbox.Error {
	return u.c.Failure("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
}

func (u *unpacker) take(n uint64) string {
	if n > uint64(len(u.rest)) {
		panic(u.c.Failure("Missing bytes in input."))
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *unpacker) integer(width int) uint64 { return integerOf(u.take(uint64(width)), bigEndian) }

func (u *unpacker) value(depth int) lua.LValue {
	u.c.M.Spend(2)
	if depth > maxDepth {
		panic(u.overflow())
	}
	tag := u.take(1)[0]
	among := func(first byte, count byte) bool { return tag-first < count }
	switch {
	case tag < tagSmallMap || tag >= tagNegative:
		return u.c.M.Int(int(int8(tag)))
	case among(tagSmallString, 32):
		return lua.LString(u.take(uint64(tag - tagSmallString)))
	case among(tagString8, 3):
		return lua.LString(u.take(u.integer(1 << (tag - tagString8))))
	case among(tagSmallArray, 16):
		return u.array(uint64(tag-tagSmallArray), depth)
	case among(tagArray16, 2):
		return u.array(u.integer(2<<(tag-tagArray16)), depth)
	case among(tagSmallMap, 16):
		return u.fields(uint64(tag-tagSmallMap), depth)
	case among(tagMap16, 2):
		return u.fields(u.integer(2<<(tag-tagMap16)), depth)
	case among(tagUint8, 4):
		return lua.LNumber(int64(u.integer(1 << (tag - tagUint8)))) // Redis, too, takes the 64th bit for a sign
	case among(tagInt8, 4):
		width := 1 << (tag - tagInt8)
		return lua.LNumber(signed(u.integer(width), width))
	case tag == tagFloat32:
		return lua.LNumber(math.Float32frombits(uint32(u.integer(4))))
	case tag == tagFloat64:
		return lua.LNumber(math.Float64frombits(u.integer(8)))
	case among(tagFalse, 2):
		return lua.LBool(tag == tagTrue)
	case tag == tagNil:
		return lua.LNil
	}
	panic(u.c.Failure("Bad data format in input."))
}

// mostReserved is how far a length is trusted before its items have been seen.
const mostReserved = 16

func (u *unpacker) array(length uint64, depth int) lua.LValue {
	table := sandbox.NewTable(int(min(length, mostReserved)), 0)
	for i := range length {
		table.RawSetInt(int(i+1), u.value(depth+1))
	}
	return table
}

func (u *unpacker) fields(length uint64, depth int) lua.LValue {
	table := sandbox.NewTable(0, int(min(length, mostReserved)))
	for range length {
		sandbox.Store(table, u.value(depth+1), u.value(depth+1))
	}
	return table
}
