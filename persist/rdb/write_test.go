package rdb

import (
	"encoding/hex"
	"fmt"
	"hash/crc64"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

func unhex(t *testing.T, drawing string) string {
	b, err := hex.DecodeString(strings.Join(strings.Fields(drawing), ""))
	require.NoError(t, err)
	return string(b)
}

func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return string(b)
}

func (s *store) set(id int, name string, draft value.Object, deadline int64) {
	db, _ := s.DB(id)
	db.Set([]byte(name), draft, deadline)
}

func (s *store) newString(text string) value.Object {
	return s.Values.NewString(scalar.Compact([]byte(text)))
}

func TestTheFileIsAsDrawn(t *testing.T) {
	drawn := summed(unhex(t, `52 45 44 49 53 30 30 31 31   FA 05 63 74 69 6D 65 01 31   FE 00   FB 01 01
		FC 00 20 4A A9 D1 01 00 00   00 03 63 61 74 03 74 6F 6D   FF`))
	s := newStore(t, usual)
	require.NoError(t, s.load(drawn, LoadOptions{}))
	assert.Equal(t, map[string]string{"0/cat": "string tom until 2000000000000"}, s.data())
	assert.Equal(t, drawn, s.save(Fact{"ctime", "1"}))
}

func TestChecksum(t *testing.T) {
	assert.Equal(t, uint64(0xE9C6D914C4B8D9CA), Checksum(0, []byte("123456789")), "the check value of CRC-64/REDIS")
	table := crc64.MakeTable(jones)
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.SliceOfN(rapid.Byte(), 130, 400).Draw(t, "bytes")
		cut := rapid.IntRange(0, len(b)).Draw(t, "cut")
		// Go inverts the sum before and after; Redis does not.
		require.Equal(t, ^crc64.Update(math.MaxUint64, table, b), Checksum(Checksum(0, b[:cut]), b[cut:]))
	})
}

func TestStringsTakeTheirShortestForm(t *testing.T) {
	s := newStore(t, usual)
	for text, want := range map[string]string{
		"": "\x00", "07": "\x0207", "-128": "\xC0\x80", "128": "\xC1\x80\x00", "-32769": "\xC2\xFF\x7F\xFF\xFF",
		"2147483648": "\x0A2147483648", xs(63): "\x3F" + xs(63), noise(64): "\x40\x40" + noise(64),
		noise(16383): "\x7F\xFF" + noise(16383), noise(16384): "\x80\x00\x00\x40\x00" + noise(16384),
		xs(64): "\xC3\x05\x40\x40" + "\x00x\xE0\x36\x00",
	} {
		o := s.newString(text)
		assert.Equal(t, payload("\x00"+want), s.dump(o), "%.20q", text)
		s.Values.Free(o)
	}
}

func TestStringsOverSeveralLZFBlocks(t *testing.T) {
	s := newStore(t, usual)
	for name, c := range map[string]struct {
		text    string
		shrinks bool
	}{
		"one block exactly":           {xs(lzfBlock), true},
		"one byte more":               {xs(lzfBlock + 1), true},
		"noise between":               {xs(lzfBlock) + noise(lzfBlock) + strings.Repeat(noise(900), 300), true},
		"noise first":                 {noise(lzfBlock) + xs(100), false},
		"noise that undoes the first": {xs(10_000) + noise(2*lzfBlock), false},
	} {
		o := s.newString(c.text).Detach()
		dump := s.dump(o)
		s.Values.Free(o)
		assert.Equal(t, c.shrinks, dump[1] == stringLZF, name)
		got, err := s.restore(dump)
		require.NoError(t, err, name)
		assert.True(t, got == "string "+c.text, name)
	}
}

var (
	anyText = rapid.OneOf(
		rapid.Map(rapid.IntRange(-200, 200), strconv.Itoa),
		rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }),
		rapid.StringN(0, 10, -1),
		rapid.SampledFrom([]string{"007", "-0", "1.5", "\xFF\x00", xs(44), xs(45), xs(254), xs(255), noise(300), xs(17_000)}),
	)
	anyScore = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), 1, 1.1, -3.25, 1<<53 + 2, 1<<62 + 1024, 1 << 63, 5e-324, math.Inf(1), math.Inf(-1),
	}))
	anySettings = rapid.SampledFrom([]settings{usual, tight, {0, 0, 1, 2}, {8, 1000, 3, 1}, {512, 20_000, -5, 0}})
)

func (s *store) drawValue(t *rapid.T) value.Object {
	kind := value.Type(rapid.IntRange(0, int(value.TypeHash)).Draw(t, "type"))
	if kind == value.TypeString {
		return s.newString(anyText.Draw(t, "text"))
	}
	items := rapid.SliceOfNDistinct(anyText, 1, 12, rapid.ID).Draw(t, "items")
	scores := rapid.SliceOfN(anyScore, 1, 4).Draw(t, "scores")
	if rapid.Bool().Draw(t, "integers") {
		for i := range items {
			items[i] = strconv.Itoa(i << (5 * i))
		}
	}
	o := s.Values.NewEmpty(kind)
	for i, item := range items {
		switch member := []byte(item); kind {
		case value.TypeList:
			s.Values.List(o).Insert(i/2, scalar.Text(member))
		case value.TypeSet:
			s.Values.Set(o).Add(scalar.Text(member))
		case value.TypeHash:
			s.Values.Hash(o).Set(member, []byte(items[i/2]))
		default:
			s.Values.ZSet(o).Insert(member, scores[i%len(scores)])
		}
	}
	return o
}

func TestAnyDataSurvivesUnderAnySettings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := newStore(t, anySettings.Draw(t, "at save")), newStore(t, anySettings.Draw(t, "at load"))
		from.writer.Compress, from.writer.Checksum = rapid.Bool().Draw(t, "compress"), rapid.Bool().Draw(t, "checksum")
		for range rapid.IntRange(0, 50).Draw(t, "keys") {
			id, name := rapid.SampledFrom([]int{0, 1, 15}).Draw(t, "db"), anyText.Draw(t, "key")
			deadline := rapid.SampledFrom([]int64{keyspace.NoDeadline, now + 1, math.MaxInt64}).Draw(t, "deadline")
			o := from.drawValue(t)
			restored, err := to.restore(from.dump(o))
			require.NoError(t, err)
			require.Equal(t, from.describe(o), restored)
			from.set(id, name, o, deadline)
		}
		require.NoError(t, to.load(from.save(), LoadOptions{}))
		require.Equal(t, from.data(), to.data())
	})
}

func TestCompressedNodesAreSavedAsTheyAre(t *testing.T) {
	from, to := newStore(t, tight), newStore(t, usual)
	from.writer.Compress = false
	o := from.Values.NewEmpty(value.TypeList)
	for i := range 20 {
		from.Values.List(o).Insert(i, scalar.Text(fmt.Append(nil, i, xs(1000))))
	}
	from.set(0, "k", o, keyspace.NoDeadline)
	saved := from.save()
	assert.Less(t, len(saved), 5000, "only the two nodes at the ends are plain")
	require.NoError(t, to.load(saved, LoadOptions{}))
	assert.Equal(t, from.data(), to.data())
}

type closedWriter struct{}

func (closedWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedSnapshotStopsAndSpoilsNoOther(t *testing.T) {
	from, to := newStore(t, usual), newStore(t, usual)
	text := noise(1000)
	for i := range 500 {
		from.set(0, strconv.Itoa(i), from.newString(text), keyspace.NoDeadline)
	}
	keys := 0
	require.ErrorIs(t, from.writer.Snapshot(closedWriter{}, nil, func() { keys++ }), io.ErrClosedPipe)
	assert.InDelta(t, 130, keys, 5, "one buffer's worth")
	require.NoError(t, to.load(from.save(), LoadOptions{}))
	assert.Equal(t, from.data(), to.data())
}
