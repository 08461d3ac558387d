package ziplist

import (
	"bytes"

	"github.com/redglass/redglass/scalar"
)

// Seek finds the nearest entry that is text, among those from p on, or going backward among those
// before p. It also counts the entries that it has passed over.
func (z Ziplist) Seek(p Pos, text []byte, backward bool) (at Pos, passed int, found bool) {
	n, isInt := scalar.ParseInt(text)
	stop := z.End()
	if backward {
		stop = First
	}
	for ; p != stop; passed++ {
		if backward {
			p = z.Prev(p)
		} else if p, passed = z.passUnlike(p, passed, text); p == stop {
			break
		}
		encoding, content, next := z.decode(p)
		if encoding >= firstIntEncoding {
			found = isInt && decodeInt(encoding, z[content:next]) == n
		} else {
			found = bytes.Equal(z[content:next], text)
		}
		if found {
			break
		}
		if !backward {
			p = next
		}
	}
	return p, passed, found
}

// passUnlike is for single entries what skipUnlike is for pairs. It adds them to a count.
func (z Ziplist) passUnlike(p Pos, passed int, text []byte) (Pos, int) {
	if len(text) == 0 {
		return p, passed
	}
	textSize, last, lastButOne := shortHead+Pos(len(text)), text[len(text)-1], text[max(len(text)-2, 0)]
	for ; uint(p)+1 < uint(len(z)) && z[p] < wideMarker && z[p+1] < string14; passed++ {
		next := p + textSize
		if size := shortHead + Pos(z[p+1]); size != textSize {
			next = p + size
		} else if z[next-1] == last && (len(text) == 1 || z[next-2] == lastButOne) {
			break
		}
		p = next
	}
	return p, passed
}
