package bus

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/cluster/slot"
)

func id(digit string) ID { return ID(strings.Repeat(digit, idLen)) }

// documented is the packet of the package's comment.
func documented() *Packet {
	return &Packet{
		Type: Ping, Sender: id("a"), Address: Address{Port: 7000, BusPort: 17000}, Flags: Myself | Primary,
		CurrentEpoch: 9, Claim: Claim{4, Slots{{0, 2}, {8, 8}}}, Shard: id("5"),
		Gossip: []Rumour{{id("b"), Address{"10.0.0.2", 7001, 7002, 17001}, Replica | Suspected, 5, 6}},
	}
}

func samples() []*Packet {
	full := documented()
	full.Type, full.Primary, full.Address.IP, full.Down, full.Marks, full.Offset = Pong, id("c"), "::1", true, Paused, 1<<40
	full.Hostname, full.Name, full.Bans = "eight.ch", "n", []Ban{{id("d"), 60}, {id("e"), 0}}
	return []*Packet{
		documented(), full,
		{Type: Fail, Sender: id("a"), About: id("b")},
		{Type: Update, Sender: id("a"), About: id("b"), Updated: Claim{7, Slots{{63, 64}, {100, slot.Count - 1}}}},
		{Type: PublishShard, Sender: id("a"), Channel: []byte("news"), Message: []byte("\x00\r\n")},
		{Type: VoteRequest, Sender: id("a"), Marks: Forced},
	}
}

func TestTheDocumentedBytes(t *testing.T) {
	b := documented().Append(nil)
	for offset, want := range map[int]string{
		0: "RCmb\x00\x00\x09\x68\x00\x01\x1b\x58\x00\x00\x00\x01", 23: "\x09", 31: "\x04", 40: string(id("a")), 80: "\x07\x01\x00",
		2214: "\x00\x01", 2248: "\x42\x68\x00\x11\x00\x04\x00\x00",
		2256: string(id("b")) + "\x00\x00\x00\x05\x00\x00\x00\x0610.0.0.2\x00", 2350: "\x1b\x59\x42\x69\x00\x06\x1b\x5a\x00\x00",
		2360: "\x00\x00\x00\x30\x00\x03\x00\x00" + string(id("5")),
	} {
		assert.Equal(t, want, string(b[offset:offset+len(want)]), "at %d", offset)
	}
}

func TestRoundTrip(t *testing.T) {
	for _, p := range samples() {
		got, err := Decode(p.Append([]byte("before"))[len("before"):])
		require.NoError(t, err)
		assert.Equal(t, p, got)
	}
}

func withLength(b []byte) []byte {
	binary.BigEndian.PutUint32(b[4:], uint32(len(b)))
	return b
}

func TestOnlyTheExactLengthWillDo(t *testing.T) {
	for _, p := range samples() {
		b := p.Append(nil)
		for length := 8; length <= len(b)+16; length++ {
			_, err := Decode(withLength(append(slices.Clone(b), make([]byte, 16)...)[:length]))
			require.Equal(t, length == len(b), err == nil, "a %v of %d bytes, made %d", p.Type, len(b), length)
		}
	}
}

func TestMalformed(t *testing.T) {
	for want, damage := range map[string]struct {
		offset int
		bytes  string
	}{
		"it is not of the cluster bus":        {0, "PING"},
		"a ping cannot have 2130708840 bytes": {4, "\x7f"},
		"it is of version 2":                  {9, "\x02"},
		"it has a malformed ID":               {2256, "\n"},
		"it has a malformed address":          {2168, "1 2"},
		"its length does not fit its content": {2363, "\x00"}, // an extension of no bytes
	} {
		b := documented().Append(nil)
		copy(b[damage.offset:], damage.bytes)
		_, err := Decode(b)
		assert.EqualError(t, err, want)
	}
}

func TestWhatIsUnknownIsPassedOver(t *testing.T) {
	b := documented().Append(nil)
	b[2215]++
	p, err := Decode(withLength(append(b, "\x00\x00\x00\x10\x00\x63\x00\x00whatever"...)))
	require.NoError(t, err)
	assert.Equal(t, documented(), p)

	b[13] = 99
	p, err = Decode(withLength(b))
	require.NoError(t, err)
	assert.Equal(t, Type(99), p.Type)

	spaced := documented()
	spaced.Name = "two words"
	p, err = Decode(spaced.Append(nil))
	require.NoError(t, err)
	assert.Empty(t, p.Name)
}

func TestSlotsMatchABitmap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bitmap := make([]byte, bitmapLen)
		some := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.Just[byte](0xff)), 0, 40).Draw(t, "bytes")
		copy(bitmap[rapid.SampledFrom([]int{0, 5, bitmapLen - len(some)}).Draw(t, "at"):], some)
		s, count := slotsOf(bitmap), 0
		for i := range slot.Slot(slot.Count) {
			set := bitmap[i/8]>>(i%8)&1 == 1
			if set {
				count++
			}
			if s.Has(i) != set {
				t.Fatalf("slot %d of %v", i, s)
			}
		}
		require.Equal(t, count, s.Len())
		require.Equal(t, bitmap, s.appendBitmap(nil))
		require.Equal(t, s, Slots{{0, slot.Count - 1}}.Where(s.Has))
	})
}

// FuzzDecode requires that nothing panics, and that whatever is accepted survives being sent again.
func FuzzDecode(f *testing.F) {
	for _, p := range samples() {
		b := p.Append(nil)
		f.Add(b[8:80], b[80+bitmapLen:])
	}
	// The bitmap is most of a packet and cannot be malformed, so the fuzzer is kept out of it.
	f.Fuzz(func(t *testing.T, before, after []byte) {
		_, _ = Decode(before)
		p, err := Decode(withLength(slices.Concat([]byte("RCmb...."), before, bytes.Repeat([]byte{0xff}, bitmapLen), after)))
		if err != nil {
			return
		}
		again, err := Decode(p.Append(nil))
		require.NoError(t, err)
		require.Equal(t, p, again)
	})
}
