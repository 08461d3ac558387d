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
	e.out.Reset(&e.sink)
}

// finish ends the output with its checksum, or with 0, which means that it has none.
func (e *encoder) finish(checksum bool) error {
	if e.out.Flush() == nil && checksum {
		e.uint64(e.sink.sum)
	} else {
		e.uint64(0)
	}
	return e.out.Flush()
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

func (e *encoder) string(s []byte) {
	if len(s) < minLenToCompress || !e.compress || !e.tryLZF(s) {
		e.length(len(s))
		e.bytes(s)
	}
}

// lzfBlock is the most bytes that are compressed at once. LZF has no header, so blocks
// laid end to end are as good as one, and the room that they need has a bound.
const lzfBlock = 256 << 10

// tryLZF writes a string compressed, if that makes it shorter.
func (e *encoder) tryLZF(s []byte) (written bool) {
	const minSaving = 5 // bytes: the form and a second length
	first := s[:min(len(s), lzfBlock)]
	size, ok := e.compressor.Compress(e.packed[:len(first)-minSaving], first)
	if ok && len(first) == len(s) {
		e.lzfHead(size, len(s))
		e.bytes(e.packed[:size])
	}
	if !ok || len(first) == len(s) {
		return ok
	}
	// The length comes first, so a string of many blocks is compressed twice.
	for block := range slices.Chunk(s[lzfBlock:], lzfBlock) {
		size += len(e.packBlock(block))
	}
	if size >= len(s) {
		return false
	}
	e.lzfHead(size, len(s))
	for block := range slices.Chunk(s, lzfBlock) {
		e.bytes(e.packBlock(block))
	}
	return true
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
