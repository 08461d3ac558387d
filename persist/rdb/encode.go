package rdb

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/scalar"
)

// An encoder writes lengths and strings. After an error it writes nothing.
type encoder struct {
	out      *bufio.Writer // to sink
	sink     summingWriter
	compress bool

	texts, packedValues tally

	digits     scalar.Digits
	compressor lzf.Compressor
	packed     [lzfBlock + lzfBlock/16]byte
}

// A summingWriter keeps the checksum of what passes through it.
type summingWriter struct {
	to  io.Writer
	sum uint64
	err error
}

func (s *summingWriter) Write(b []byte) (n int, _ error) {
	s.sum = Checksum(s.sum, b)
	n, s.err = s.to.Write(b)
	return n, s.err
}

func (e *encoder) start(to io.Writer, compress bool) {
	e.sink, e.compress = summingWriter{to: to}, compress
	e.texts, e.packedValues = tally{}, tally{}
	e.out.Reset(&e.sink)
}

// finish ends the output with its checksum, or with 0, which means that it has none.
func (e *encoder) finish(checksum bool) error {
	if e.out.Flush() == nil && checksum {
		e.uint64(e.sink.sum)
	} else {
		e.uint64(0)
	}
	err := e.out.Flush()
	e.sink.to = nil // it may hold a huge payload
	return err
}

// A bufio.Writer remembers its error, for finish to return.
func (e *encoder) byte(b byte)    { _ = e.out.WriteByte(b) }
func (e *encoder) bytes(b []byte) { _, _ = e.out.Write(b) }

func (e *encoder) uint64(n uint64) { e.bytes(binary.LittleEndian.AppendUint64(e.digits[:0], n)) }

func (e *encoder) length(n int) {
	switch {
	case n < 1<<6:
		e.byte(byte(n))
	case n < 1<<14:
		e.byte(length14 | byte(n>>8))
		e.byte(byte(n))
	case n <= math.MaxUint32:
		e.bytes(binary.BigEndian.AppendUint32(append(e.digits[:0], length32), uint32(n)))
	default:
		e.bytes(binary.BigEndian.AppendUint64(append(e.digits[:0], length64), uint64(n)))
	}
}

// value writes a string, in the form of an integer if it is held as one that fits.
func (e *encoder) value(v scalar.Value) {
	if v.IsText() {
		e.string(v.Text())
		return
	}
	var form, size byte
	switch n, _ := v.Int(); {
	case n == int64(int8(n)):
		form, size = stringInt8, 1
	case n == int64(int16(n)):
		form, size = stringInt16, 2
	case n == int64(int32(n)):
		form, size = stringInt32, 4
	default:
		e.string(v.Bytes(&e.digits))
		return
	}
	n, _ := v.Int()
	e.bytes(binary.LittleEndian.AppendUint64(append(e.digits[:0], form), uint64(n))[:1+size])
}

// minLenToCompress is in bytes. Redis starts at 21, but so short a string rarely repeats
// itself, and finding that out would be much of the time that a save takes.
const minLenToCompress = 64

func (e *encoder) string(s []byte) { e.compressible(s, &e.texts) }

// packedValue writes a ziplist or an intset.
func (e *encoder) packedValue(b []byte) { e.compressible(b, &e.packedValues) }

func (e *encoder) compressible(s []byte, kind *tally) {
	size := len(s)
	if size >= minLenToCompress && e.compress && kind.worthTrying(size) {
		size = e.tryLZF(s)
		kind.count(len(s), size)
	}
	if size == len(s) {
		e.length(len(s))
		e.bytes(s)
	}
}

// A tally is how much LZF has lately saved on short strings of one kind. It is the slowest
// part of a save, so while that is next to nothing, only a sample of them is tried.
type tally struct{ before, after, passed int }

const (
	tallyWindow = 128 << 10 // bytes
	shortString = 1 << 10   // bytes
)

func (t *tally) worthTrying(size int) bool {
	t.passed++
	return size >= shortString || t.before < tallyWindow/2 || t.after < t.before-t.before/16 || t.passed%16 == 0
}

func (t *tally) count(before, after int) {
	if before >= shortString {
		return
	}
	if t.before, t.after = t.before+before, t.after+after; t.before > tallyWindow {
		t.before, t.after = t.before/2, t.after/2
	}
}

// lzfBlock is the most bytes that are compressed at once. LZF has no header, so blocks
// laid end to end are as good as one, and the room that they need has a bound.
const lzfBlock = 256 << 10

// tryLZF writes a string compressed, if that makes it shorter, and returns its size so. If
// not, it writes nothing and returns the string's length.
func (e *encoder) tryLZF(s []byte) (size int) {
	const minSaving = 5 // bytes: the form and a second length
	first := s[:min(len(s), lzfBlock)]
	size, ok := e.compressor.Compress(e.packed[:len(first)-minSaving], first)
	if !ok {
		return len(s)
	}
	if len(first) == len(s) {
		e.lzfHead(size, len(s))
		e.bytes(e.packed[:size])
		return size
	}
	// The length comes first, so a string of many blocks is compressed twice.
	for block := range slices.Chunk(s[lzfBlock:], lzfBlock) {
		size += len(e.packBlock(block))
	}
	if size >= len(s) {
		return len(s)
	}
	e.lzfHead(size, len(s))
	for block := range slices.Chunk(s, lzfBlock) {
		e.bytes(e.packBlock(block))
	}
	return size
}

func (e *encoder) packBlock(block []byte) []byte {
	size, _ := e.compressor.Compress(e.packed[:], block) // there is room for the worst case
	return e.packed[:size]
}

func (e *encoder) lzfHead(packedSize, plainSize int) {
	e.byte(stringLZF)
	e.length(packedSize)
	e.length(plainSize)
}
