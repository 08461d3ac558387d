// Package slot says which of a cluster's 16,384 hash slots a key belongs to. Its counterparts in
// Redis are crc16.c and keyHashSlot.
//
// A slot is the low 14 bits of the key's CRC-16. If the key has a *hash tag*, only that counts, so
// keys that are used together can be kept together. A tag is what lies between the first "{" and the
// first "}" after it, unless that is nothing:
//
//	{user:7}:cart   user:7
//	a{b}{c}         b
//	a{{b}}          {b
//	a{}{b}          no tag: the whole key counts
package slot

import "bytes"

// Count is how many slots there are. A bit for each makes 2 KiB, which every heartbeat carries.
const Count = 1 << 14

// A Slot is a number below Count.
type Slot uint16

// Of returns a key's slot.
func Of(key []byte) Slot {
	if tag, _ := findTag(key); len(tag) > 0 {
		key = tag
	}
	return Slot(crc16(key) % Count)
}

// findTag also returns the offset at which the tag ends.
func findTag(key []byte) (tag []byte, end int) {
	if start := bytes.IndexByte(key, '{') + 1; start > 0 {
		if length := bytes.IndexByte(key[start:], '}'); length > 0 {
			return key[start : start+length], start + length
		}
	}
	return nil, len(key)
}

// OfPattern returns the slot of all the keys that match a glob, if they must share one.
func OfPattern(pattern []byte) (_ Slot, shared bool) {
	_, end := findTag(pattern)
	return Of(pattern), !bytes.ContainsAny(pattern[:end], `*?[\`)
}

// crcTables[k][b] is what the byte b adds to the sum when k more bytes follow it. So four bytes are
// looked up side by side, and not each after the last.
var crcTables = func() (tables [4][256]uint16) {
	const polynomial = 0x1021 // that of XMODEM
	for b := range 256 {
		sum := uint16(b) << 8
		for k := range tables {
			for range 8 {
				sum = sum<<1 ^ sum>>15*polynomial
			}
			tables[k][b] = sum
		}
	}
	return tables
}()

func crc16(b []byte) (sum uint16) {
	t, odd := &crcTables, len(b)%4
	for i, c := range b[:odd] {
		sum ^= t[odd-1-i][c]
	}
	for b = b[odd:]; len(b) >= 4; b = b[4:] {
		sum = t[3][b[0]^byte(sum>>8)] ^ t[2][b[1]^byte(sum)] ^ t[1][b[2]] ^ t[0][b[3]]
	}
	return sum
}
