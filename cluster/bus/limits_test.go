package bus

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Within and past the limit: A packet
func TestTheLongestPacket(t *testing.T) {
	for length, fits := range map[uint32]bool{8 << 20: true, 8<<20 + 1: false} {
		for _, kind := range []Type{Ping, Publish} {
			start := (&Packet{Type: kind}).Append(nil)
			binary.BigEndian.PutUint32(start[len(signature):], length)
			_, err := Len(start)
			assert.Equal(t, fits || kind == Publish, err == nil, "%v of %d bytes", kind, length)
		}
	}
}
