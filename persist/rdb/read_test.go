package rdb

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
)

const (
	cat      = "\x00\x03cat\x03tom"
	moduleID = "\x81\xBD\xE7\x2D\xA2\xBB\x1E\xB4\x00" // "vectorset", and a version
)

func assertFault(t *testing.T, err error, kind disk.FaultKind, problem string) (offset int64) {
	t.Helper()
	fault, ok := errors.AsType[*disk.Fault](err)
	require.True(t, ok, "expected %q, not %v", problem, err)
	assert.Equal(t, kind, fault.Kind, fault.Problem)
	assert.Contains(t, fault.Problem, problem)
	return fault.Offset
}

func TestEveryVersion(t *testing.T) {
	s := newStore(t, usual)
	files := []string{summed("VALKEY080" + cat + "\xFF")}
	for version := 1; version <= 14; version++ {
		if f := fmt.Sprintf("REDIS%04d%s\xFF", version, cat); version < 5 {
			files = append(files, f)
		} else {
			files = append(files, summed(f))
			assertFault(t, s.load(f, LoadOptions{}), disk.Damaged, "ends in the middle")
		}
	}
	for _, f := range files {
		require.NoError(t, s.load(f, LoadOptions{}), f[:9])
		assert.Equal(t, map[string]string{"0/cat": "string tom"}, s.data(), f[:9])
	}
	for _, header := range []string{"REDIS0015", "REDIS0080", "VALKEY011", "VALKEY081"} {
		assertFault(t, s.load(summed(header+"\xFF"), LoadOptions{}), disk.Unsupported, "RDB version")
	}
	for _, header := range []string{"REDIS0000", "REDIS+011", "REDIS 011", "redis0011", "000000011", "*1\r\n$4\r\nP"} {
		assertFault(t, s.load(summed(header+"\xFF"), LoadOptions{}), disk.Damaged, "not the start")
	}
}

// soundRecords are files, less their two ends, and their data.
func soundRecords() map[string]map[string]string {
	just := func(described string) map[string]string { return map[string]string{"0/cat": described} }
	return map[string]map[string]string{
		"":                                      {},
		"\xFD" + little(2_000_000_000, 4) + cat: just("string tom until 2000000000000"),
		"\xFD" + little(now/1000-1, 4) + cat:    {},
		"\xFC" + little(1<<63+5, 8) + cat:       {},
		"\xFC" + little(now+1, 8) + "\xF9\xFF" + cat:    just("string tom until 1700000000001"),
		"\xF8\x41\x00" + cat:                            just("string tom"),
		"\xF4\x7F\xFF\x01\x00" + cat:                    just("string tom"),
		cat + "\xFA" + strs("lua", "return 1"):          just("string tom"),
		"\x00\xC1\x2C\x01\x01v":                         {"0/300": "string v"},
		cat + "\xFE\x0F" + cat + "\xFE\x00\xFB\x09\x00": {"0/cat": "string tom", "15/cat": "string tom"},
		// A hint that cannot be true.
		"\xFB\x81" + big(1<<60, 8) + "\x00" + cat: just("string tom"),
		// The deadline of a key that is left out is not the next one's.
		"\xFC" + little(now-1, 8) + keyed("old", "\x02\x01\x01a") + cat: just("string tom"),
		"\xFC" + little(now+1, 8) + keyed("empty", "\x02\x00") + cat:    just("string tom"),
	}
}

func TestRecords(t *testing.T) {
	s := newStore(t, usual)
	for records, want := range soundRecords() {
		require.NoError(t, s.load(file(records), LoadOptions{}), "%q", records)
		assert.Equal(t, want, s.data(), "%q", records)
	}
}

func TestIdleTimeGoesWithOneKey(t *testing.T) {
	s := newStore(t, usual)
	require.NoError(t, s.load(file("\xF8\x41\x00", cat, "\x00\x03dog\x00"), LoadOptions{}))
	for name, want := range map[string]int{"cat": 256, "dog": 0} {
		k, _ := s.DBs()[0].Find([]byte(name), keyspace.ToInspect)
		assert.Equal(t, want, s.IdleSeconds(k), name)
	}
}

func TestAPreambleKeepsExpiredKeys(t *testing.T) {
	s := newStore(t, usual)
	s.Replaying = true
	require.NoError(t, s.load(file("\xFC", little(5, 8), cat), LoadOptions{}))
	assert.Equal(t, map[string]string{"0/cat": "string tom until 5"}, s.data())
}

func TestFactsAndWhatFollowsTheSnapshot(t *testing.T) {
	const before, after = "before", "*1\r\n"
	f := before + file("\xFA", strs("redis-ver", "7.4.0"), "\xFA", strs("redis-bits"), "\xC0\x40", cat) + after
	in := disk.NewReader(strings.NewReader(f), int64(len(before)), int64(len(f)))
	r, err := NewReader(in)
	require.NoError(t, err)
	assert.Equal(t, []Fact{{"redis-ver", "7.4.0"}, {"redis-bits", "64"}}, r.Facts)
	require.NoError(t, r.Load(newStore(t, usual).Keyspace, LoadOptions{}))
	assert.EqualValues(t, len(after), in.Left())
}

func TestChecksumOfAFile(t *testing.T) {
	s, unsummed := newStore(t, usual), "REDIS0011"+cat+"\xFF"
	assert.NoError(t, s.load(unsummed+little(0, 8), LoadOptions{}), "0 means that there is none")
	assert.NoError(t, s.load(unsummed+little(1, 8), LoadOptions{SkipChecksum: true}))
	assertFault(t, s.load(unsummed+little(1, 8), LoadOptions{}), disk.Damaged, "checksum")
}

func TestRecordsThatAreRefused(t *testing.T) {
	s := newStore(t, usual)
	for _, c := range []struct {
		record  string
		kind    disk.FaultKind
		problem string
	}{
		{"\xF6" + strs("lib"), disk.Unsupported, "a library of functions"},
		{"\xF7" + moduleID + "\x02\x01\x09", disk.Damaged, "no part of a module's data has the tag 9"},
		{"\xF3\x01", disk.Unsupported, "metadata on a key"},
		{"\xFE\x10", disk.NoSuchDB, "database 16"},
		{"\xFE\x81" + big(1<<63, 8), disk.NoSuchDB, "database 9223372036854775808"},
		{keyed("k", "\x1C"), disk.Unsupported, `an array, in the key "k"`},
		{keyed("k", "\x08"), disk.Damaged, `no value has the type 8, in the key "k"`},
		{cat, disk.Damaged, `the key "cat" comes twice`},
		{keyed("cat", "\x02\x01\x01a"), disk.Damaged, `the key "cat" comes twice`},
	} {
		offset := assertFault(t, s.load(file(cat, c.record), LoadOptions{}), c.kind, c.problem)
		assert.EqualValues(t, headerSize+len(cat), offset, c.problem)
	}
}

func TestErrorsFromOutsideAreNotFaults(t *testing.T) {
	s, calls := newStore(t, usual), 0
	err := s.load(file(cat, "\x00\x03dog\x00"), LoadOptions{KeyDone: func() error {
		calls++
		return io.ErrClosedPipe
	}})
	assert.Equal(t, io.ErrClosedPipe, err)
	assert.Equal(t, 1, calls)

	shrunk := file(keyed("k", "\x00"+strs(xs(200_000))))
	r, err := NewReader(disk.NewReader(strings.NewReader(shrunk[:150_000]), 0, int64(len(shrunk))))
	require.NoError(t, err)
	assert.ErrorIs(t, r.Load(s.Keyspace, LoadOptions{}), io.ErrUnexpectedEOF)
}

func TestThePayloadsTail(t *testing.T) {
	s := newStore(t, usual)
	for version, want := range map[uint64]bool{6: true, 11: true, 12: false, 14: false, 80: false} {
		_, ours, err := new(Restorer).Restore(s.Values, []byte(summed("\x00\x01v"+little(version, 2))))
		require.NoError(t, err)
		assert.Equal(t, want, ours, version)
	}
	for _, bad := range []string{"", summed("\x0B"), summed("\x00\x01v\x0F\x00"), summed("\x00\x01v\x0B\x01"), "\x00\x01v\x0B\x00" + little(0, 8)} {
		_, err := s.restore(bad)
		assert.ErrorIs(t, err, ErrPayload, "%q", bad)
	}
}

func TestAModulesOwnDataIsPassedOver(t *testing.T) {
	s, modules := newStore(t, usual), ""
	parts := "\x01\x05" + "\x02\x40\x80" + "\x03" + xs(4) + "\x04" + xs(8) + "\x05" + strs("index") + "\x00"
	require.NoError(t, s.load(file("\xF7"+moduleID+"\x02\x01"+parts, cat), LoadOptions{OnModule: func(name string) { modules += name }}))
	assert.Equal(t, "vectorset", modules)
	assert.Len(t, s.data(), 1)
}
