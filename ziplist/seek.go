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
		}
		size, short := z.sizeIfShort(p)
		encoding, content, next := byte(string6), p+shortHead, p+size
		if !short {
			encoding, content, next = z.decode(p)
		}
		if encoding >= firstIntEncoding {
			found = isInt && decodeInt(encoding, z[content:next]) == n
		} else { // elements often share a prefix, so the last byte is the quickest to differ
			found = int(next-content) == len(text) && (len(text) == 0 || z[next-1] == text[len(text)-1]) && bytes.Equal(z[content:next], text)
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
