package hyperloglog

import (
	"encoding/binary"
	"slices"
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

// fourGroups is group four times over, with one check of the bounds.
func (d *dense) fourGroups(i int) (first, second, third, fourth group) {
	b, le := (*[2 + 4*groupBytes]byte)(d[headerLen-2+i*groupBytes:]), binary.LittleEndian
	return group(le.Uint64(b[:]) >> 16), group(le.Uint64(b[6:]) >> 16), group(le.Uint64(b[12:]) >> 16), group(le.Uint64(b[18:]) >> 16)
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

// highest takes the higher of each of the eight pairs of registers, all at once.
//
// Set the top bit of each of g's registers, clear it in other's, and subtract. No borrow crosses
// from one register to the next, and the top bit survives where g's low five bits are no smaller.
// That decides, unless the top bits themselves differed.
func (g group) highest(other group) group {
	differ, lowWins := g^other, (g|topBits)-(other&^topBits)
	wins := (lowWins ^ ((lowWins ^ g) & differ)) & topBits // g's bit where the two differ, and elsewhere lowWins's
	takeG := (wins << 1) - (wins >> (registerBits - 1))    // 100000 becomes 111111
	return other ^ (differ & takeG)
}

// Rank returns a register of a dense Sketch.
func (s Sketch) Rank(index int) uint8 { return (*dense)(s).group(index / groupSize).rank(index) }

// DensePlace is the byte of a dense Sketch at which an element's register begins.
func DensePlace(element []byte) int { return headerLen + int(murmur(element)%Registers)*registerBits/8 }

// raiseDense makes a register hold rank, if that is higher than what it has.
func (s Sketch) raiseDense(index int, rank uint8) (raised bool) {
	g := (*dense)(s).group(index / groupSize)
	if raised = rank > g.rank(index); raised {
		(*dense)(s).setGroup(index/groupSize, g.with(index, rank))
	}
	return raised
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
	s = slices.Grow(s[:headerLen], DenseLen-headerLen)[:DenseLen]
	s[encodingAt] = denseEncoding
	for i, g := range &u.groups {
		(*dense)(s).setGroup(i, g)
	}
	return s
}
