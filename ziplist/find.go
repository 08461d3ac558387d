package ziplist

import (
	"bytes"

	"github.com/redglass/redglass/scalar"
)

// FindKey treats the ziplist as pairs, as a hash or a sorted set does, and returns the position
// of the first pair whose first entry is key. The number of entries must be even.
func (z Ziplist) FindKey(key []byte) (Pos, bool) {
	if n, isInt := scalar.ParseInt(key); isInt {
		return z.findInt(n)
	}
	for p := z.skipUnlike(First, key); p != z.End(); {
		encoding, content, next := z.decode(p)
		if encoding < firstIntEncoding && bytes.Equal(z[content:next], key) {
			return p, true
		}
		p = z.skipUnlike(z.Next(next), key)
	}
	return 0, false
}

// skipUnlike goes on from p for as long as one look shows that a pair is not key's. FindKey would
// give the same results without it, but every HGET of a small hash spends its time here, and a loop
// that calls nothing keeps all it needs in registers.
func (z Ziplist) skipUnlike(p Pos, key []byte) Pos {
	if len(key) == 0 {
		return p
	}
	// Keys often share a prefix, so the last two bytes are the quickest to differ.
	keySize, last, lastButOne := shortHead+Pos(len(key)), key[len(key)-1], key[max(len(key)-2, 0)]
	for uint(p)+1 < uint(len(z)) && z[p] < wideMarker && z[p+1] < string14 {
		value := p + keySize // a guess, with which the CPU can go on before the size has arrived
		if size := shortHead + Pos(z[p+1]); size != keySize {
			value = p + size
		} else if z[value-1] == last && (len(key) == 1 || z[value-2] == lastButOne) {
			return p
		}
		encoding := z[value+1]
		switch {
		case z[value] == wideMarker:
			return p
		case encoding < string14:
			p = value + shortHead + Pos(encoding)
		case encoding >= firstIntEncoding:
			p = value + shortHead + Pos(intWidth(encoding))
		default:
			return p
		}
	}
	return p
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
