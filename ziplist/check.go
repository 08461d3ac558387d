package ziplist

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Check walks the whole ziplist, and returns the first broken invariant. It is
// safe on any bytes, and the other methods are safe on bytes that pass.
func (z Ziplist) Check() error {
	if len(z) < EmptySize || int(binary.LittleEndian.Uint32(z[zlbytesAt:])) != len(z) || z[z.End()] != endMarker {
		return errors.New("zlbytes does not lead to the end marker")
	}
	last, count := First, 0
	for p := First; p != z.End(); count++ {
		head := z[p:]
		if len(head) < MaxOverhead { // decoding a padded copy cannot run off the end
			var padded [MaxOverhead]byte
			copy(padded[:], head)
			head = padded[:]
		}
		encoding, _, size := head.decode(0)
		switch {
		case z[p] == endMarker || !validEncoding(encoding):
			return fmt.Errorf("the entry at %d has no valid encoding", p)
		case size > z.End()-p:
			return fmt.Errorf("the entry at %d runs past the end", p)
		case z.prevlen(p) != int(p-last):
			return fmt.Errorf("the entry at %d has prevlen %d after one of %d bytes", p, z.prevlen(p), p-last)
		}
		last, p = p, p+size
	}
	if z.Last() != last {
		return fmt.Errorf("zltail is %d, but the last entry is at %d", z.Last(), last)
	}
	if z.Len() != count {
		return fmt.Errorf("zllen is %d, but there are %d entries", z.Len(), count)
	}
	return nil
}

func validEncoding(encoding byte) bool {
	return encoding <= string32 || intWidth(encoding) > 0 ||
		immediateZero <= encoding && encoding <= immediateZero+maxImmediate
}
