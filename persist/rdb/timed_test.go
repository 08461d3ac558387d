package rdb

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/bloom"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/value"
)

const (
	drawnHash  = `18   00 20 4A A9 D1 01 00 00   02   01 01 61 01 78   00 01 62 01 79`
	drawnBloom = `07   81 30 16 E5 A2 89 BE FA 00   04 00 00 00 00 00 00 D0 3F   02 00 02 01   02 02 02 01 02 02   05 02 01 80   00`
)

func TestATimedHashIsAsDrawn(t *testing.T) {
	s := newStore(t, usual)
	o := s.Values.NewEmpty(value.TypeHash)
	s.Values.Hash(o).Put([]byte("a"), []byte("x"), 2_000_000_000_000)
	s.Values.Hash(o).Set([]byte("b"), []byte("y"))
	assert.Equal(t, summed(unhex(t, drawnHash)+"\x0C\x00"), s.dump(o))

	s.set(3, "k", o, keyspace.NoDeadline)
	assert.Equal(t, "REDIS0012", s.save()[:headerSize])
	s.set(3, "k", s.newString("v"), keyspace.NoDeadline)
	assert.Equal(t, "REDIS0011", s.save()[:headerSize])
}

func TestEachFormOfATimedHashIsRead(t *testing.T) {
	const deadline = 2_000_000_000_000
	packed := strs(listpack("\x81a", "\x81x", "\xF4"+little(deadline, 8), "\x81b", "\x81y", "\x00"))
	valkey := func(deadline uint64) string {
		return summed("\x16\x02" + strs("a", "x") + little(deadline, 8) + strs("b", "y") + little(math.MaxUint64, 8) + "\x50\x00")
	}
	for _, limits := range []settings{usual, {}} {
		s := newStore(t, limits)
		for p, want := range map[string]string{
			payload(unhex(t, drawnHash)):                                "hash a=x b=y a@2000000000000",
			payload("\x19" + little(deadline, 8) + packed):              "hash a=x b=y a@2000000000000",
			payload("\x17" + packed):                                    "hash a=x b=y a@2000000000000",
			payload("\x16\x01\x81" + big(deadline, 8) + strs("a", "x")): "hash a=x a@2000000000000",
			valkey(deadline):                                            "hash a=x b=y a@2000000000000",
			valkey(1 << 62):                                             "hash a=x b=y a@70368744177663",
			valkey(5):                                                   "hash b=y a@5",
		} {
			got, err := s.restore(p)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestADamagedTimedHashIsRefused(t *testing.T) {
	s := newStore(t, usual)
	for typed, want := range map[string]string{
		"\x18" + little(1<<63, 8) + "\x01\x01" + strs("a", "x"):                  "out of range",
		"\x18" + little(9, 8) + "\x02\x01" + strs("a", "x", "") + strs("a", "y"): "a field twice",
		"\x17" + packText("a x y"):                                               "not a number",
		"\x17" + packText("a x"):                                                 "part of a field",
	} {
		_, err := s.restore(payload(typed))
		assertFault(t, err, disk.Damaged, want)
	}
}

func TestAFilterIsAsDrawn(t *testing.T) {
	s := newStore(t, usual)
	ref, err := bloom.New(s.Values.Mem, bloom.Settings{ErrorRate: 0.25, Capacity: 2}, nil)
	require.NoError(t, err)
	o := s.Values.AdoptBloom(ref)
	defer s.Values.Free(o)
	_, _ = s.Values.Bloom(o).Add([]byte("cat"), nil)
	assert.Equal(t, payload(unhex(t, drawnBloom)), s.dump(o))
}

func TestOtherFiltersAreRefused(t *testing.T) {
	s := newStore(t, usual)
	changed := func(from, to string) error {
		_, err := s.restore(payload(unhex(t, strings.Replace(drawnBloom, from, to, 1))))
		return err
	}
	assertFault(t, changed("FA 00", "F8 04"), disk.Unsupported, "a filter of RedisBloom (the module type MBbloom--, version 4)")
	assertFault(t, changed("D0 3F", "F8 7F"), disk.Damaged, "out of range")
	assertFault(t, changed("02 00 02 01", "02 00 02 00"), disk.Damaged, "no layers")
	assertFault(t, changed("02 02 02 01", "02 02 02 03"), disk.Damaged, "do not fit")
	assertFault(t, changed("01 02 02   05", "01 02 00   05"), disk.Damaged, "do not make its slices")
	assertFault(t, changed("05 02", "04 02"), disk.Damaged, "wrong tag")
}

func TestMutatedTimedHashesAndFilters(t *testing.T) {
	trials := newTrials(t)
	for _, drawing := range []string{drawnHash, drawnBloom} {
		mutations(unhex(t, drawing), func(mutant string) {
			for _, tr := range trials {
				tr.value(t, mutant)
			}
		})
	}
}
