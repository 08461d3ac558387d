package rdb

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/stream"
	"github.com/redglass/redglass/value"
)

func rawID(ms, seq uint64) string { return big(ms, 8) + big(seq, 8) }

// streamBlock makes a block from its entries, of which those that start with a digit are integers.
func streamBlock(baseMs uint64, words string) string {
	var entries []string
	for word := range strings.FieldsSeq(words) {
		if word[0] <= '9' {
			entries = append(entries, string(rune(word[0]-'0')))
		} else {
			entries = append(entries, textEntries(word, 0x80)...)
		}
	}
	return strs(rawID(baseMs, 0), listpack(entries...))
}

// The parts of a stream that has 1-0 with a=b, a tombstone at 2-0, and 3-0 with c=d.
var (
	someBlocks   = "\x01" + streamBlock(1, "2 1 1 a 0  2 0 0 b 4  3 1 0 x 4  0 2 0 1 c d 6")
	oldCounters  = "\x02\x03\x00"
	someCounters = oldCounters + "\x01\x00" + "\x02\x00" + "\x03"
	somePending  = "\x01" + rawID(1, 0) + little(77, 8) + "\x05"
	someOwned    = "\x01" + rawID(1, 0)
	someConsumer = strs("c") + little(88, 8) + little(66, 8) + someOwned
	groupHead    = "\x01" + strs("g") + "\x01\x00\x01"
	someGroups   = groupHead + somePending + "\x01" + someConsumer
	someStream   = "\x15" + someBlocks + someCounters + someGroups
	noProducers  = "\x40\x64\x40\x64\x00\x00\x00"
)

// reloaded restores a stream, checks it, and dumps it again with no version and checksum.
func (s *store) reloaded(typed string) (string, error) {
	o, _, err := new(Restorer).Restore(s.Values, []byte(payload(typed)))
	if err != nil {
		return "", err
	}
	defer s.Values.Free(o)
	if o.Type() == value.TypeStream {
		require.NoError(s.t, s.Values.Stream(o).Check())
	}
	s.writer.Compress = false
	dump := s.dump(o)
	return dump[:len(dump)-payloadTailSize], nil
}

// streamParts is describe for a stream.
func (s *store) streamParts(x stream.Stream) []string {
	require.NoError(s.t, x.Check())
	parts := []string{fmt.Sprint(x.LastID, x.MaxDeleted, x.Added)}
	for e := range x.All {
		parts = append(parts, e.ID.String())
		for name, v := range e.Fields {
			parts = append(parts, name.String()+"="+v.String())
		}
	}
	for g := range x.Groups {
		parts = append(parts, fmt.Sprintf("group %q %v %d", g.Name, g.LastID, g.Read))
		for c := range g.Consumers {
			parts = append(parts, fmt.Sprintf("consumer %q %d %d", c.Name, c.Seen, c.Active))
		}
		for p := range g.PendingFrom(stream.ID{}, nil) {
			parts = append(parts, fmt.Sprintf("pending %v %q %d %d", p.ID, p.Owner.Name, p.Time, p.Deliveries))
		}
	}
	return parts
}

// editStream is edit for a stream.
func editStream(x stream.Stream) {
	if id, ok := x.LastID.Next(); ok && x.Added < math.MaxInt64 {
		x.Add(id, [][]byte{[]byte("a"), []byte("-77")}, stream.Limits{})
		x.Delete(x.First().ID)
	}
}

func TestTheStreamIsAsDrawn(t *testing.T) {
	s := newStore(t, usual)
	o := s.Values.NewStream()
	defer s.Values.Free(o)
	s.Values.Stream(o).Add(stream.ID{Ms: 1, Seq: 1}, [][]byte{[]byte("a"), []byte("b")}, stream.Limits{})
	assert.Equal(t, payload("\x15"+unhex(t, `
		01   10 00000000 00000001 00000000 00000001
		     1D 1D000000 0A00   0101 0001 0101 816102 0001   0201 0001 0001 816202 0401   FF
		01   01 01   01 01   00 00   01
		00`)), s.dump(o))
}

func TestEveryTypeOfStream(t *testing.T) {
	s := newStore(t, usual)
	oldConsumer := "\x01" + strs("c") + little(88, 8) + someOwned
	asActive := "\x01" + strs("c") + little(88, 8) + little(88, 8) + someOwned
	oneEntry := "\x01\x05\x00" + "\x01\x00" + "\x00\x00" + "\x03\x00"
	for typed, want := range map[string]string{
		someStream: someStream,
		"\x1A" + someBlocks + someCounters + someGroups + noProducers:          someStream,
		"\x1B" + someBlocks + someCounters + someGroups + "\x00" + noProducers: someStream,

		"\x13" + someBlocks + someCounters + groupHead + somePending + oldConsumer: "\x15" + someBlocks + someCounters + groupHead + somePending + asActive,
		"\x0F" + someBlocks + oldCounters + groupHead[:5] + somePending + oldConsumer: "\x15" + someBlocks + oldCounters + "\x01\x00\x00\x00\x02" +
			groupHead + somePending + asActive,

		// The last ID was set back to below a tombstone, whose place a later entry took.
		"\x15\x01" + streamBlock(1, "1 2 1 a 0  3 3 0 x 4  3 1 0 y 4  2 0 0 b 4") + oneEntry: "\x15\x01" + streamBlock(1, "1 0 1 a 0  2 0 0 b 4") + oneEntry,
	} {
		got, err := s.reloaded(typed)
		require.NoError(t, err, "%q", typed)
		assert.Equal(t, fmt.Sprintf("% x", want), fmt.Sprintf("% x", got))
	}
}

func TestStreamsThatAreRefused(t *testing.T) {
	s := newStore(t, usual)
	withBlock := func(words string) string {
		return "\x15\x01" + streamBlock(1, words) + "\x01\x09\x00\x01\x00\x00\x00\x09\x00"
	}
	withGroups := func(groups string) string { return "\x15" + someBlocks + someCounters + groups }
	_, err := s.reloaded(withBlock("1 0 1 a 0  2 0 0 b 4"))
	require.NoError(t, err)
	for problem, all := range map[string][]string{
		"malformed block": {
			withBlock(""), withBlock("0 0 1 a 0"), withBlock("1 0 0 0  2 0 0 3"), withBlock("1 0 1 a 1  2 0 0 b 4"), withBlock("1 0 1 a 0  2 0 0 b 5"),
			withBlock("1 0 1 a 0  6 0 0 b 4"), withBlock("1 0 1 a 0  3 0 0 b 4"), withBlock("1 0 1 a 0  2 x 0 b 4"), withBlock("1 0 1 a 0  0 0 0 0 4"),
			withBlock("1 0 1 a 0  2 0 0 b 4 more"), withBlock("2 0 1 a 0  2 0 0 b 4  2 0 0 b 4"), withBlock("9 9 9 a 0"),
			"\x15\x02" + streamBlock(2, "1 0 1 a 0  2 0 0 b 4") + streamBlock(1, "1 0 1 a 0  2 0 0 b 4") + someCounters + "\x00",
		},
		"is not an ID":           {"\x15\x01" + strs("short", "")},
		"not that of its blocks": {"\x15" + someBlocks + "\x03" + someCounters[1:] + "\x00"},
		"below an entry":         {"\x15" + someBlocks + "\x02\x02" + someCounters[2:] + "\x00"},
		"ever added":             {"\x15" + someBlocks + someCounters[:7] + "\x01\x00"},
		"a group twice":          {withGroups("\x02" + someGroups[1:] + someGroups[1:])},
		"a consumer twice":       {withGroups(groupHead + somePending + "\x02" + someConsumer + someConsumer)},
		"pending twice":          {withGroups(groupHead + "\x02" + somePending[1:] + somePending[1:] + "\x00")},
		"has no consumer":        {withGroups(groupHead + somePending + "\x00")},
		"or is another's": {
			withGroups(groupHead + "\x00\x01" + someConsumer),
			withGroups(groupHead + somePending + "\x02" + someConsumer + strs("d") + someConsumer[2:]),
		},
	} {
		for _, typed := range all {
			_, err := s.reloaded(typed)
			assertFault(t, err, disk.Damaged, problem)
		}
	}
	_, err = s.reloaded("\x1B" + someBlocks + someCounters + groupHead + somePending + "\x00" + someOwned + noProducers)
	assertFault(t, err, disk.Unsupported, "XNACK")
	_, err = s.reloaded("\x1A" + someBlocks + someCounters + "\x00" + "\x01\x01\x01" + strs("producer"))
	assertFault(t, err, disk.Unsupported, "IDMP")
}

func TestAMutatedStreamIsRefusedOrSound(t *testing.T) {
	s, accepted := newStore(t, usual), 0
	mutations(someStream, func(mutant string) {
		if once, err := s.reloaded(mutant); err == nil {
			twice, err := s.reloaded(once)
			require.NoError(t, err)
			require.Equal(t, once, twice)
			accepted++
		}
	})
	assert.InDelta(t, 150, accepted, 100)
}

func TestLongSharedNamesAreLoadedOnce(t *testing.T) {
	s := newStore(t, usual)
	entries := []string{"\x7F", "\x00", "\x01", "\xEF\xFF" + xs(4095), "\x00", "\x00", "\x00", "\x00", "\x01", "\x01", "\x01", "\x06"}
	for i := range 126 {
		entries = append(entries, "\x02", string(rune(i+1)), "\x00", "\x01", "\x04")
	}
	o, _, err := new(Restorer).Restore(s.Values, []byte(payload("\x0F\x01"+strs(rawID(1, 0), listpack(entries...))+"\x40\x7F\x40\x7F\x00\x00")))
	require.NoError(t, err)
	defer s.Values.Free(o)
	assert.Less(t, s.Values.Size(o, 0), 2*4095)
}
