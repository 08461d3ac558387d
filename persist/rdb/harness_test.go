package rdb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/intset"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
	"github.com/redglass/redglass/ziplist"
)

const now = 1_700_000_000_000

// settings are those that decide encodings.
type settings struct{ entries, valueLen, fill, depth int }

var (
	usual = settings{128, 64, -2, 0}
	tight = settings{2, 8, 2, 1}
)

// A store is 16 databases, which must leak nothing.
type store struct {
	*keyspace.Keyspace
	t      require.TestingT
	writer *Writer
}

func newStore(t interface {
	require.TestingT
	Cleanup(func())
}, s settings,
) *store {
	mem := arena.New()
	values := value.NewStore(mem, rand.New(rand.NewPCG(1, 2)), value.Limits{
		HashZiplistEntries: s.entries, HashZiplistValue: s.valueLen, ZSetZiplistEntries: s.entries, ZSetZiplistValue: s.valueLen, SetIntsetEntries: s.entries,
	})
	values.Lists.Fill, values.Lists.Depth = s.fill, s.depth
	ks := keyspace.New(values, 16)
	ks.SetNow(now)
	t.Cleanup(func() {
		defer mem.Close()
		ks.Close()
		values.Close()
		require.Zero(t, mem.Used(), "bytes leaked")
	})
	w := NewWriter(ks)
	w.Compress, w.Checksum = true, true
	return &store{ks, t, w}
}

// empty makes the keyspace anew, at the address that the Writer knows.
func (s *store) empty() {
	replaying := s.Replaying
	s.Close()
	*s.Keyspace = *keyspace.New(s.Values, 16)
	s.Replaying = replaying
	s.SetNow(now)
}

// load replaces the data with that of a file.
func (s *store) load(file string, options LoadOptions) error {
	s.empty()
	r, err := NewReader(disk.NewReader(strings.NewReader(file), 0, int64(len(file))))
	if err != nil {
		return err
	}
	return r.Load(s.Keyspace, options)
}

func (s *store) save(facts ...Fact) string {
	var file bytes.Buffer
	require.NoError(s.t, s.writer.Snapshot(&file, facts, func() {}))
	return file.String()
}

func (s *store) dump(o value.Object) string {
	var payload bytes.Buffer
	require.NoError(s.t, s.writer.Dump(&payload, o))
	return payload.String()
}

// restore describes the value in a payload.
func (s *store) restore(payload string) (string, error) {
	o, _, err := new(Restorer).Restore(s.Values, []byte(payload))
	if err != nil {
		require.Nil(s.t, o)
		return "", err
	}
	defer s.Values.Free(o)
	return s.describe(o), nil
}

// data describes every key, under the name "db/key".
func (s *store) data() map[string]string {
	all := map[string]string{}
	for _, db := range s.DBs() {
		db.Snapshot(func(k keyspace.Key) bool {
			name := fmt.Sprintf("%d/%s", db.ID(), k.Name())
			require.NotContains(s.t, all, name)
			if all[name] = s.describe(k.Object()); k.Deadline() != keyspace.NoDeadline {
				all[name] += fmt.Sprint(" until ", k.Deadline())
			}
			return true
		})
	}
	return all
}

// describe checks that a value is sound, and spells it the same in any encoding:
// "list a b", "hash a=1 b=2".
func (s *store) describe(o value.Object) string {
	var items []string
	switch o.Type() {
	case value.TypeString:
		items = append(items, s.Values.String(o).Value().String())
	case value.TypeList:
		require.NoError(s.t, s.Values.List(o).Check())
		for element := range s.Values.List(o).Forward(0) {
			items = append(items, element.String())
		}
	case value.TypeBloom:
		for i, f := 0, s.Values.Bloom(o); i < f.Layers(); i++ {
			items = append(items, fmt.Sprint(f.ErrorRate(), f.Expansion(), f.Layer(i), f.Has(nil)))
		}
	case value.TypeStream:
		items = s.streamParts(s.Values.Stream(o))
	default:
		items = append(s.pairs(o), s.fieldDeadlines(o)...)
	}
	require.NotEmpty(s.t, items)
	return o.Type().String() + " " + strings.Join(items, " ")
}

func (s *store) fieldDeadlines(o value.Object) (items []string) {
	if !o.Timed() {
		return nil
	}
	for f := range s.Values.Hash(o).Fields {
		if f.Deadline != value.NoDeadline {
			items = append(items, fmt.Sprintf("%s@%d", f.Name, f.Deadline))
		}
	}
	slices.Sort(items)
	return items
}

func (s *store) pairs(o value.Object) (items []string) {
	c, seen := s.Values.Collection(o), map[string]bool{}
	all := c.All()
	switch o.Encoding() {
	case value.Ziplist:
		require.NoError(s.t, ziplist.Ziplist(c.Packed()).Check())
	case value.Intset:
		require.NoError(s.t, intset.Intset(c.Packed()).Check())
	case value.Skiplist:
		all = s.Values.ZSet(o).Range(0, c.Len(), false)
	}
	lastScore, last := math.Inf(-1), ""
	for m, v := range all {
		member := m.String()
		if got, found := c.Get(scalar.Text([]byte(member))); !found || seen[member] || got.String() != v.String() {
			require.Fail(s.t, "a member is lost, or there twice", "%q", member)
		}
		switch seen[member] = true; o.Type() {
		case value.TypeSet:
			items = append(items, member)
		case value.TypeHash:
			items = append(items, member+"="+v.String())
		default:
			score, ok := v.Float()
			if !ok || math.IsNaN(score) || cmp.Or(cmp.Compare(score, lastScore), cmp.Compare(member, last)) < 0 {
				require.Fail(s.t, "a sorted set is out of order", "%q has the score %s", member, v)
			}
			if lastScore, last = score, member; score == 0 && !c.Compact() {
				v = scalar.Int(0) // only a skip list keeps the sign of -0
			}
			items = append(items, member+"="+v.String())
		}
	}
	require.Len(s.t, items, c.Len())
	if o.Type() != value.TypeZSet {
		slices.Sort(items)
	}
	return items
}

// The rest builds bytes from the formats' descriptions, with no help from the encoder.

func little(n uint64, size int) string {
	return string(binary.LittleEndian.AppendUint64(nil, n)[:size])
}

func big(n uint64, size int) string {
	return string(binary.BigEndian.AppendUint64(nil, n)[8-size:])
}

func length(n int) string {
	if n < 64 {
		return big(uint64(n), 1)
	}
	return "\x80" + big(uint64(n), 4)
}

// strs is each string after its length.
func strs(all ...string) (b string) {
	for _, s := range all {
		b += length(len(s)) + s
	}
	return b
}

func double(f float64) string { return little(math.Float64bits(f), 8) }

func summed(b string) string { return b + little(Checksum(0, []byte(b)), 8) }

func file(records ...string) string { return summed("REDIS0011" + strings.Join(records, "") + "\xFF") }

// payload takes a type and its value, as does keyed.
func payload(typed string) string { return summed(typed + "\x0B\x00") }

func keyed(name, typed string) string { return typed[:1] + strs(name) + typed[1:] }

// zipped is a ziplist of entries, each given as its encoding and content.
func zipped(entries ...string) string {
	var body strings.Builder
	last := ""
	for _, entry := range entries {
		if len(last) < 254 {
			last = little(uint64(len(last)), 1) + entry
		} else {
			last = "\xFE" + little(uint64(len(last)), 4) + entry
		}
		body.WriteString(last)
	}
	return little(uint64(11+body.Len()), 4) + little(uint64(10+body.Len()-len(last)), 4) +
		little(uint64(min(len(entries), math.MaxUint16)), 2) + body.String() + "\xFF"
}

// listpack is a listpack of entries, each given as its encoding and content.
func listpack(entries ...string) string {
	var body strings.Builder
	for _, entry := range entries {
		size, backlen := len(entry), ""
		for ; size > 127; size >>= 7 {
			backlen = little(uint64(size&127|128), 1) + backlen
		}
		body.WriteString(entry + little(uint64(size), 1) + backlen)
	}
	return little(uint64(7+body.Len()), 4) + little(uint64(min(len(entries), math.MaxUint16)), 2) + body.String() + "\xFF"
}

// zipText and packText are the RDB string for a ziplist or a listpack of short words.
func zipText(words string) string  { return strs(zipped(textEntries(words, 0)...)) }
func packText(words string) string { return strs(listpack(textEntries(words, 0x80)...)) }

func textEntries(words string, encoding int) (entries []string) {
	for word := range strings.FieldsSeq(words) {
		entries = append(entries, little(uint64(encoding|len(word)), 1)+word)
	}
	return entries
}

func xs(n int) string { return strings.Repeat("x", n) }
