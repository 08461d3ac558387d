package hyperloglog

import (
	"encoding/binary"
	"math/bits"
)

// The dense encoding packs the registers in 6 bits each, from the lowest bit of the first byte on:
//
//	byte 0     byte 1     byte 2
//	11000000   22221111   33333322     each digit is a bit of that register
//
// So six bytes, read as a little-endian integer, are eight registers side by side: a group.
const (
	registerBits = 6
	registerMask = 1<<registerBits - 1

	// DenseLen is the length of a dense Sketch.
	DenseLen = headerLen + Registers*registerBits/8

	groupSize  = 8
	groupBytes = groupSize * registerBits / 8
	groups     = Registers / groupSize
)

// A group is eight registers in the low 48 bits of a word. The other bits are 0.
type group uint64

// topBits has the highest bit of each register. Two octal digits are six bits.
const topBits group = 0o4040404040404040

type dense [DenseLen]byte

// group reads eight bytes and drops the first two, since there are always bytes before a group.
func (d *dense) group(i int) group {
	at := headerLen - 2 + i*groupBytes
	return group(binary.LittleEndian.Uint64(d[at:at+8:at+8]) >> 16)
}

func (d *dense) setGroup(i int, g group) {
	b := (*[groupBytes]byte)(d[headerLen+i*groupBytes:])
	binary.LittleEndian.PutUint32(b[:], uint32(g))
	binary.LittleEndian.PutUint16(b[4:], uint16(g>>32))
}

// rank returns a register, given its index in the whole Sketch.
func (g group) rank(index int) uint8 { return uint8(g>>shiftOf(index)) & registerMask }

func (g group) with(index int, rank uint8) group {
	return g&^(registerMask<<shiftOf(index)) | group(rank)<<shiftOf(index)
}

func shiftOf(index int) uint { return uint(index) % groupSize * registerBits }

// A block is 32 registers: 24 bytes, read as one little-endian integer.
type block struct{ low, middle, high uint64 }

const blockSize, blockBytes = 32, 24

func thirtyTwos() block { return block{0x0820820820820820, 0x2082082082082082, 0x8208208208208208} }

func (d *dense) block(at int) block {
	b, le := (*[blockBytes]byte)(d[at:at+blockBytes]), binary.LittleEndian
	return block{le.Uint64(b[:]), le.Uint64(b[8:]), le.Uint64(b[16:])}
}

func (d *dense) setBlock(at int, x block) {
	b, le := (*[blockBytes]byte)(d[at:at+blockBytes]), binary.LittleEndian
	le.PutUint64(b[:], x.low)
	le.PutUint64(b[8:], x.middle)
	le.PutUint64(b[16:], x.high)
}

func (x block) isZero() bool      { return x.low|x.middle|x.high == 0 }
func (x block) not() block        { return block{^x.low, ^x.middle, ^x.high} }
func (x block) and(y block) block { return block{x.low & y.low, x.middle & y.middle, x.high & y.high} }
func (x block) or(y block) block  { return block{x.low | y.low, x.middle | y.middle, x.high | y.high} }

func (x block) shiftDown(n int) block {
	return block{x.low>>n | x.middle<<(64-n), x.middle>>n | x.high<<(64-n), x.high >> n}
}

func (x block) plus(y block) block {
	low, carry := bits.Add64(x.low, y.low, 0)
	middle, carry := bits.Add64(x.middle, y.middle, carry)
	high, _ := bits.Add64(x.high, y.high, carry)
	return block{low, middle, high}
}

func (x block) minus(y block) block {
	low, borrow := bits.Sub64(x.low, y.low, 0)
	middle, borrow := bits.Sub64(x.middle, y.middle, borrow)
	high, _ := bits.Sub64(x.high, y.high, borrow)
	return block{low, middle, high}
}

// merge raises each register to other's, a block at once.
//
// Add 32 to each of our registers, and subtract theirs. No borrow crosses from one to the next.
// Where the 32 survives, ours was no lower, and the bits below it are by how much:
//
//	ours + 32        100111   100010
//	theirs           000011   000101
//	difference       100100   011101
//	add to theirs    000100   000000
//
// That needs both to be below 32. It takes billions of elements to have one that is not.
func (d *dense) merge(other *dense) {
	for at := headerLen; at <= DenseLen-blockBytes; at += blockBytes {
		ours, theirs := d.block(at), other.block(at)
		if !ours.or(theirs).and(thirtyTwos()).isZero() {
			d.mergeOneByOne(other, (at-headerLen)/blockBytes*blockSize)
			continue
		}
		difference := ours.or(thirtyTwos()).minus(theirs)
		wins := difference.and(thirtyTwos())
		below := wins.minus(wins.shiftDown(registerBits - 1)) // 100000 becomes 011111
		d.setBlock(at, theirs.plus(difference.and(below)))
	}
}

// covers is the first half of merge. If it is true there is nothing to raise, as when a Sketch is
// merged again into a running total. If not, it soon knows.
func (d *dense) covers(other *dense) bool {
	for at := headerLen; at <= DenseLen-blockBytes; at += blockBytes {
		theirs := other.block(at)
		difference := d.block(at).or(thirtyTwos()).minus(theirs)
		if !difference.not().or(theirs).and(thirtyTwos()).isZero() {
			return false
		}
	}
	return true
}

func (d *dense) mergeOneByOne(other *dense, first int) {
	for index := first; index < first+blockSize; index++ {
		d.raise(index, other.rank(index))
	}
}

func (d *dense) rank(index int) uint8 { return d.group(index / groupSize).rank(index) }

// raise makes a register hold rank, if that is higher than what it had.
func (d *dense) raise(index int, rank uint8) (had uint8) {
	g := d.group(index / groupSize)
	if had = g.rank(index); rank > had {
		d.setGroup(index/groupSize, g.with(index, rank))
	}
	return had
}

// Rank returns a register of a dense Sketch.
func (s Sketch) Rank(index int) uint8 { return (*dense)(s).rank(index) }

// DensePlace is the byte of a dense Sketch at which an element's register begins.
func DensePlace(element []byte) int { return headerLen + int(murmur(element)%Registers)*registerBits/8 }

func (s Sketch) raiseDense(index int, rank uint8) (raised bool) {
	return rank > (*dense)(s).raise(index, rank)
}

// ToDense converts a Sketch, unless it is dense already.
func (s Sketch) ToDense() (Sketch, error) {
	if !s.Sparse() {
		return s, nil
	}
	var u Union
	if err := u.Add(s); err != nil {
		return s, err
	}
	return u.writeDense(s), nil
}

// writeDense keeps the header of s, and gives it the Union's registers.
func (u *Union) writeDense(s Sketch) Sketch {
	if from := u.registers(); &from[0] != &s[0] {
		s = append(s[:headerLen], from[headerLen:]...)
	}
	s[encodingAt] = denseEncoding
	return s
}
