package lzf

import (
	"encoding/binary"
	"hash/crc64"
	"math/rand/v2"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
)

// The DUMP of a compressed string is this header, the compressed and the full
// length, the data, two bytes of RDB version and eight of checksum.
const (
	dumpHeader  = "\x00\xc3"
	dumpTrailer = 10
	length32    = 0x80 // says that four bytes of length follow
)

func toDump(packed []byte, size int) string {
	b := binary.BigEndian.AppendUint32(append([]byte(dumpHeader), length32), uint32(len(packed)))
	b = binary.BigEndian.AppendUint32(append(b, length32), uint32(size))
	b = append(append(b, packed...), 11, 0)
	// Go inverts the checksum before and after; Redis does not.
	sum := ^crc64.Update(^uint64(0), crc64.MakeTable(0x95ac9329ac4bc9b5), b)
	return string(binary.LittleEndian.AppendUint64(b, sum))
}

func fromDump(t *testing.T, dump []byte) (packed []byte) {
	require.Equal(t, dumpHeader, string(dump[:2]))
	packed = dump[2 : len(dump)-dumpTrailer]
	for range 2 {
		packed = packed[[]int{1, 2, 5}[packed[0]>>6]:] // a length's top bits give its size
	}
	return packed
}

func TestRedisReadsOursAndWeReadItsOwn(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: peer.Redis74.Serve(t)})
	defer client.Close()
	c, r := new(Compressor), rand.New(rand.NewPCG(1, 2))
	for _, generate := range []func(*rand.Rand, int) []byte{repetitive, records} {
		var ours, theirs int
		for range 100 {
			text := generate(r, 1000+r.IntN(40_000))
			packed := compress(t, c, text)
			require.NoError(t, client.RestoreReplace(t.Context(), "k", 0, toDump(packed, len(text))).Err())
			restored, err := client.Get(t.Context(), "k").Bytes()
			require.NoError(t, err)
			require.Equal(t, text, restored)

			dump, err := client.Dump(t.Context(), "k").Bytes()
			require.NoError(t, err)
			requireExpandsTo(t, text, fromDump(t, dump))
			ours, theirs = ours+len(packed), theirs+len(fromDump(t, dump))
		}
		t.Logf("%d bytes, to Redis's %d", ours, theirs)
		require.Less(t, ours, theirs*102/100, "we should compress about as well")
	}
}
