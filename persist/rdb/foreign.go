package rdb

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/ziplist"
)

// Redis has packed small values in three ways over the years. A *zipmap* held small
// hashes until 2.6. The *listpack* replaced the ziplist in 7.0. Here each is turned into
// a ziplist, so that the rest of the reader knows only that.

// An unpacker returns a ziplist that has passed its Check, in room if it needs any.
type unpacker func(packed, room []byte) (ziplist.Ziplist, error)

func fromZiplist(packed, _ []byte) (ziplist.Ziplist, error) {
	if err := ziplist.Ziplist(packed).Check(); err != nil {
		return nil, errors.New("a malformed ziplist: " + err.Error())
	}
	return packed, nil
}

const endMarker = 0xFF // of all three

// fromListpack reads a listpack:
//
//	+--------+---------+-------+-----+-------+----+      +----------+---------+---------+
//	| size 4 | count 2 | entry | ... | entry | FF |      | encoding | content | backlen |
//	+--------+---------+-------+-----+-------+----+      +----------+---------+---------+
//
// An entry ends in its own size, where a ziplist's starts with its neighbour's. So no
// change cascades. The list "hi", "7" is
//
//	0D 00 00 00   02 00   82 68 69 03   07 01   FF
func fromListpack(packed, room []byte) (ziplist.Ziplist, error) {
	const headerSize = 6
	if len(packed) <= headerSize || int(binary.LittleEndian.Uint32(packed)) != len(packed) || packed[len(packed)-1] != endMarker {
		return nil, errors.New("a malformed listpack: its size does not lead to the end marker")
	}
	z, count := ziplist.Empty(room), 0
	for rest := packed[headerSize : len(packed)-1]; len(rest) > 0; count++ {
		v, size := listpackEntry(rest)
		if size == 0 || len(z) > maxUnpackedSize {
			return nil, errors.New("a malformed listpack: an entry is not whole")
		}
		z, rest = z.Append(v), rest[size:]
	}
	if stated := int(binary.LittleEndian.Uint16(packed[4:])); stated != count && stated != math.MaxUint16 {
		return nil, errors.New("a malformed listpack: its count is not that of its entries")
	}
	return z, nil
}

// maxUnpackedSize, in bytes, keeps a ziplist's size within its 32 bits. Redis packs at
// most 1 GiB.
const maxUnpackedSize = 2<<30 - 1<<10

// listpackEntry reads the entry at the start of b. Its size is 0 if it is malformed.
func listpackEntry(b []byte) (v scalar.Value, size int) {
	var head [9]byte
	copy(head[:], b)
	textAt, textLen := 0, 0
	switch encoding := head[0]; {
	case encoding < 0x80: // 0xxxxxxx: an integer from 0 to 127
		v, size = scalar.Int(int64(encoding)), 1
	case encoding < 0xC0: // 10llllll
		textAt, textLen = 1, int(encoding&0x3F)
	case encoding < 0xE0: // 110xxxxx xxxxxxxx
		v, size = signed(uint64(binary.BigEndian.Uint16(head[:])), 13), 2
	case encoding < 0xF0: // 1110llll llllllll
		textAt, textLen = 2, int(binary.BigEndian.Uint16(head[:])&0xFFF)
	case encoding == 0xF0:
		textAt, textLen = 5, int(binary.LittleEndian.Uint32(head[1:]))
	case encoding <= 0xF4:
		width := [...]int{2, 3, 4, 8}[encoding-0xF1]
		v, size = signed(binary.LittleEndian.Uint64(head[1:]), 8*width), 1+width
	default:
		return v, 0
	}
	size += textAt + textLen
	end, backlen := size, 0
	for ; end < len(b) && backlen < size; end++ {
		backlen = backlen<<7 | int(b[end]&0x7F) // seven bits to a byte, the highest first
	}
	if backlen != size {
		return v, 0
	}
	if textAt > 0 {
		v = scalar.Text(b[textAt:size])
	}
	return v, end
}

// signed is the integer in the low bits of n.
func signed(n uint64, bits int) scalar.Value { return scalar.Int(int64(n<<(64-bits)) >> (64 - bits)) }

// fromZipmap reads a zipmap: a count, then pairs, then FF. A length is one byte, or FE
// and four. A value may have unused bytes after it.
//
//	+--------+-------+--------+----------+-------+--------+
//	| length | field | length | unused 1 | value | unused |
//	+--------+-------+--------+----------+-------+--------+
func fromZipmap(packed, room []byte) (ziplist.Ziplist, error) {
	const longLength, manyPairs = 0xFE, 0xFE
	malformed := errors.New("a malformed zipmap")
	if len(packed) < 2 || packed[len(packed)-1] != endMarker {
		return nil, malformed
	}
	z, count := ziplist.Empty(room), 0
	for rest := packed[1 : len(packed)-1]; len(rest) > 0; count++ {
		var head [6]byte
		copy(head[:], rest)
		start, length, unused := 1, int(head[0]), 0
		if length == longLength {
			start, length = 5, int(binary.LittleEndian.Uint32(head[1:]))
		}
		if count%2 == 1 {
			start, unused = start+1, int(head[start])
		}
		if head[0] == endMarker || start+length+unused > len(rest) || len(z) > maxUnpackedSize {
			return nil, malformed
		}
		z, rest = z.Append(scalar.Text(rest[start:start+length])), rest[start+length+unused:]
	}
	if packed[0] < manyPairs && 2*int(packed[0]) != count {
		return nil, malformed
	}
	return z, nil
}
