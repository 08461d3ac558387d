package ziplist

import (
	"bytes"

	"github.com/redglass/redglass/scalar"
)

// FindKey treats the ziplist as pairs, as a hash or a sorted set does, and returns the position
// of the first pair whose first entry is key. The number of entries must be even.
//
// It reads a key, compares it, and skips a value, over and over. Every HGET of a small hash spends
// its time here, so the loop tries sizeIfShort itself rather than call Read and Next.
func (z Ziplist) FindKey(key []byte) (Pos, bool) {
	if n, isInt := scalar.ParseInt(key); isInt {
		return z.findInt(n)
	}
	for p := First; p != z.End(); {
		size, short := z.sizeIfShort(p)
		encoding, content, next := byte(string6), p+shortHead, p+size
		if !short {
			encoding, content, next = z.decode(p)
		}
		// Keys often share a prefix, so the last byte is the quickest to differ.
		if int(next-content) == len(key) && encoding < firstIntEncoding &&
			(len(key) == 0 || z[next-1] == key[len(key)-1]) && bytes.Equal(z[content:next], key) {
			return p, true
		}
		size, short = z.sizeIfShort(next) // the pair's value
		if short {
			p = next + size
		} else {
			_, _, p = z.decode(next)
		}
	}
	return 0, false
}

// findInt is FindKey for a key that spells an integer, and so is stored as one.
func (z Ziplist) findInt(key int64) (Pos, bool) {
	for p := First; p != z.End(); {
		encoding, content, next := z.decode(p)
		if encoding >= firstIntEncoding && decodeInt(encoding, z[content:next]) == key {
			return p, true
		}
		p = z.Next(next)
	}
	return 0, false
}
