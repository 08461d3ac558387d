package rdb

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/redglass/redglass/lzf"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A decoder reads lengths and strings. It keeps its first error, and from then on reads
// only what is buffered, and zeros. So its callers need to look only before they act on
// what they have read.
type decoder struct {
	in     *disk.Reader
	err    error
	record int64 // the offset of the one being read

	sum    uint64 // of the bytes before summed
	summed int64

	digits scalar.Digits
	plain  []byte // the last string that was in LZF
	zeros  [16]byte
}

func (d *decoder) fault(kind disk.FaultKind, problem string) {
	if d.err == nil {
		d.err = &disk.Fault{Kind: kind, Offset: d.record, Problem: problem}
	}
}

func (d *decoder) damaged(problem string) { d.fault(disk.Damaged, problem) }

// checksum is that of all that has been read.
func (d *decoder) checksum() uint64 {
	d.sum, d.summed = Checksum(d.sum, d.in.Since(d.summed)), d.in.Offset()
	return d.sum
}

// bytes returns the next n bytes, which are valid until the next read.
func (d *decoder) bytes(n int) []byte {
	if n > len(d.in.Buffered()) && !d.fill(n) {
		return d.zeros[:min(n, len(d.zeros))]
	}
	b := d.in.Buffered()[:n]
	d.in.Skip(n)
	return b
}

func (d *decoder) fill(n int) (ok bool) {
	if int64(n) > d.in.Left() {
		d.damaged("the data ends in the middle of this record")
	}
	if d.err == nil {
		d.checksum()
		d.err = d.in.Fill(n)
	}
	return d.err == nil
}

func (d *decoder) byte() byte     { return d.bytes(1)[0] }
func (d *decoder) uint64() uint64 { return binary.LittleEndian.Uint64(d.bytes(8)) }

// number reads a length that is not the length of anything in the file.
func (d *decoder) number() uint64 { return d.numberFrom(d.byte()) }

func (d *decoder) numberFrom(first byte) uint64 {
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(d.byte())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(d.bytes(4)))
	case first == length64:
		return binary.BigEndian.Uint64(d.bytes(8))
	}
	d.damaged(fmt.Sprintf("no length starts with the byte %#x", first))
	return 0
}

// length reads the number of some things that follow, each of which takes a byte at least.
func (d *decoder) length() int { return d.bounded(d.number()) }

func (d *decoder) bounded(n uint64) int {
	if n > uint64(d.in.Left()) {
		d.damaged(fmt.Sprintf("a length of %d, with only %d bytes left", n, d.in.Left()))
		return 0
	}
	return int(n)
}

// value reads a string, which is valid until the next read.
func (d *decoder) value() scalar.Value { return d.valueFrom(d.byte()) }

func (d *decoder) valueFrom(first byte) scalar.Value {
	switch first {
	case stringInt8:
		return scalar.Int(int64(int8(d.byte())))
	case stringInt16:
		return scalar.Int(int64(int16(binary.LittleEndian.Uint16(d.bytes(2)))))
	case stringInt32:
		return scalar.Int(int64(int32(binary.LittleEndian.Uint32(d.bytes(4)))))
	case stringLZF:
		return scalar.Text(d.unpack(d.plainRoom))
	default:
		return scalar.Text(d.bytes(d.stringLen(uint64(d.bounded(d.numberFrom(first))))))
	}
}

func (d *decoder) string() []byte { return d.value().Bytes(&d.digits) }

func (d *decoder) stringLen(n uint64) int {
	if n > value.MaxStringLen {
		d.fault(disk.Unsupported, "a string of more than 2 GiB")
		return 0
	}
	return int(n)
}

func (d *decoder) afford(bytes int) bool {
	if d.err == nil {
		d.err = d.in.Afford(bytes)
	}
	return d.err == nil
}

// plainRoom is for a string that will then be copied.
func (d *decoder) plainRoom(size int) []byte {
	if size > cap(d.plain) && !d.afford(2*size) {
		return nil
	}
	d.plain = slices.Grow(d.plain[:0], size)[:size]
	return d.plain
}

// unpack reads a string in LZF into what room returns.
func (d *decoder) unpack(room func(size int) []byte) []byte {
	packedSize, plainSize := d.length(), d.number()
	packed := d.bytes(packedSize)
	if d.err != nil || plainSize > uint64(packedSize)*lzf.MaxRatio {
		d.damaged(fmt.Sprintf("%d bytes of LZF cannot hold %d", packedSize, plainSize))
		return nil
	}
	plain := room(d.stringLen(plainSize))
	if err := lzf.Decompress(plain, packed); err != nil {
		d.damaged(err.Error())
		return nil
	}
	return plain
}

// textScore reads a score as it was written before version 8.
func (d *decoder) textScore() float64 {
	const notANumber, infinity, minusInfinity = 253, 254, 255
	switch size := d.byte(); size {
	case notANumber:
		return math.NaN()
	case infinity:
		return math.Inf(1)
	case minusInfinity:
		return math.Inf(-1)
	default:
		return scoreOrNaN(scalar.Text(d.bytes(int(size))))
	}
}

func scoreOrNaN(v scalar.Value) float64 {
	if score, ok := v.Float(); ok {
		return score
	}
	return math.NaN()
}
