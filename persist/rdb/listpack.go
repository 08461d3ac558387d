package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/redglass/redglass/scalar"
)

const listpackHeaderSize = 6

// A listpackWriter makes a listpack (see fromListpack) in a fixed amount of room. What does not fit
// is *spilled*: sent on, or if there is nowhere to send it, only counted.
type listpackWriter struct {
	held    []byte
	to      *encoder
	spilled int // bytes
	count   int // entries
}

// start writes the header, which a first pass has nothing to put in.
func (l *listpackWriter) start(size, count int) {
	l.held, l.spilled, l.count = l.held[:listpackHeaderSize], 0, 0
	l.setHeader(size, count)
}

func (l *listpackWriter) setHeader(size, count int) {
	binary.LittleEndian.PutUint32(l.held, uint32(size))
	binary.LittleEndian.PutUint16(l.held[4:], uint16(min(count, math.MaxUint16)))
}

func (l *listpackWriter) finish() (size int) {
	l.held = append(l.held, endMarker)
	return l.spilled + len(l.held)
}

// reserve makes room for an entry, and reports whether there is enough for its text too.
func (l *listpackWriter) reserve(textLen int) bool {
	const frame = 9 + 5 + 1 // the longest encoding and backlen, and the end marker
	if len(l.held)+textLen+frame > cap(l.held) {
		l.flush()
	}
	l.count++
	return textLen+frame <= cap(l.held)
}

func (l *listpackWriter) flush() {
	l.spill(l.held)
	l.held = l.held[:0]
}

func (l *listpackWriter) spill(b []byte) {
	l.spilled += len(b)
	if l.to != nil {
		l.to.bytes(b)
	}
}

func (l *listpackWriter) value(v scalar.Value) {
	if v.IsText() {
		l.text(v.Text())
		return
	}
	n, _ := v.Int()
	l.int(n)
}

func (l *listpackWriter) int(n int64) {
	l.reserve(0)
	switch width := bits.Len64(uint64(n^n>>63)) + 1; {
	case uint64(n) < 1<<7:
		l.held = append(l.held, byte(n), 1)
	case width <= 13:
		l.held = append(l.held, 0xC0|byte(n>>8)&0x1F, byte(n), 2)
	case width <= 32:
		size := (width + 7) / 8 // 2, 3 or 4
		l.held = binary.LittleEndian.AppendUint32(append(l.held, 0xF1+byte(size-2)), uint32(n))
		l.held = append(l.held[:len(l.held)-4+size], byte(1+size))
	default:
		l.held = append(binary.LittleEndian.AppendUint64(append(l.held, 0xF4), uint64(n)), 9)
	}
}

func (l *listpackWriter) text(b []byte) {
	fits, start := l.reserve(len(b)), len(l.held)
	switch {
	case len(b) < 1<<6:
		l.held = append(l.held, 0x80|byte(len(b)))
	case len(b) < 1<<12:
		l.held = append(l.held, 0xE0|byte(len(b)>>8), byte(len(b)))
	default:
		l.held = binary.LittleEndian.AppendUint32(append(l.held, 0xF0), uint32(len(b)))
	}
	size := len(l.held) - start + len(b)
	if fits {
		l.held = append(l.held, b...)
	} else {
		l.flush()
		l.spill(b)
	}
	l.backlen(size)
}

// backlen ends an entry with its size. Redis takes one byte more than it needs for a size of all
// ones, such as 16383, and works out from the size how many bytes there are. So must we.
func (l *listpackWriter) backlen(size int) {
	shift := 0
	if size >= 1<<7 {
		shift = (bits.Len(uint(size+1)) - 1) / 7 * 7
	}
	for l.held = append(l.held, byte(size>>shift)); shift > 0; {
		shift -= 7
		l.held = append(l.held, byte(size>>shift)|0x80)
	}
}

// A listpackReader gives the entries of a listpack one by one. Once it has met a fault it is no
// longer ok, and gives zeros.
type listpackReader struct {
	rest  []byte
	count int // so far
	ok    bool
}

func readListpack(packed []byte) listpackReader {
	if len(packed) <= listpackHeaderSize || int(binary.LittleEndian.Uint32(packed)) != len(packed) || packed[len(packed)-1] != endMarker {
		return listpackReader{}
	}
	return listpackReader{rest: packed[listpackHeaderSize : len(packed)-1], ok: true}
}

func (l *listpackReader) expect(condition bool) {
	if !condition {
		l.rest, l.ok = nil, false
	}
}

func (l *listpackReader) value() scalar.Value {
	v, size := listpackEntry(l.rest)
	l.rest, l.count = l.rest[size:], l.count+1
	l.expect(size > 0)
	return v
}

func (l *listpackReader) int() int64 {
	n, isInt := l.value().Int()
	l.expect(isInt)
	return n
}

// length reads the number of some entries that follow.
func (l *listpackReader) length() int {
	n := l.int()
	l.expect(0 <= n && n <= int64(len(l.rest)))
	if !l.ok {
		return 0
	}
	return int(n)
}

// values appends so many entries.
func (l *listpackReader) values(all []scalar.Value, count int) []scalar.Value {
	for ; count > 0 && l.ok; count-- {
		all = append(all, l.value())
	}
	return all
}

// finish expects the end of the listpack that it was made for.
func (l *listpackReader) finish(packed []byte) {
	l.expect(len(l.rest) == 0)
	if l.ok {
		stated := int(binary.LittleEndian.Uint16(packed[4:]))
		l.expect(stated == l.count || stated == math.MaxUint16)
	}
}
