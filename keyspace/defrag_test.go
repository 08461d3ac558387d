package keyspace

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/evict"
	"github.com/redglass/redglass/internal/arenatest"
	"github.com/redglass/redglass/value"
)

// mixed is the nth of a series that has every kind of key.
func mixed(ks *Keyspace, n int) (db *DB, name string, h holding) {
	h = holding{recipes[n%len(recipes)], []int64{NoDeadline, farOff}[n/2%2]}
	h.first = n
	return ks.dbs[n%2], strconv.Itoa(n), h
}

func newMixed(t *testing.T, keys int) *Keyspace {
	ks, _, _ := newKeyspace(t)
	useSmallLimits(ks.Values)
	usePolicy(ks, evict.Policy{By: evict.TinyLFU}, 5)
	for n := range keys {
		db, name, h := mixed(ks, n)
		put(db, name, h.recipe, h.deadline)
	}
	return ks
}

func requireMixed(t *testing.T, ks *Keyspace, numbers []int) {
	for _, n := range numbers {
		db, name, h := mixed(ks, n)
		k, found := db.Peek([]byte(name))
		require.True(t, found && k.Deadline() == h.deadline && h.made(ks.Values, k.Object()), "%s is not %+v", name, h)
	}
	require.Equal(t, len(numbers), ks.Len())
	for _, db := range ks.dbs {
		require.NoError(t, db.keys.check())
		checkIndex(t, db)
	}
}

func TestAPassMovesEveryKindOfAllocation(t *testing.T) {
	keys := 4 * len(recipes)
	for _, fields := range []int{0, 10, 1000} {
		ks := newMixed(t, keys)
		ks.Rehash(always)
		arenatest.Loosen(ks.Values.Mem)
		d := ks.NewDefrag(0)
		d.MaxScanFields = fields
		require.False(t, d.Run(always))
		assert.Equal(t, d.Allocations, d.Shown)
		assert.Equal(t, d.Allocations, d.Moved)
		assert.Equal(t, [2]int{keys, keys}, [2]int{d.Keys, d.MovedKeys})
		requireMixed(t, ks, rand.Perm(keys))
	}
}

func TestAPassAfterMassDeletionLeavesLittleMoreThanIsUsed(t *testing.T) {
	const keys = 6000
	ks := newMixed(t, keys)
	mem, order := ks.Values.Mem, rand.New(rand.NewPCG(1, 2)).Perm(keys)
	for _, n := range order[keys/10:] {
		db, name, _ := mixed(ks, n)
		k, _ := db.Peek([]byte(name))
		db.Remove(k, false)
	}
	before := mem.Paged()
	require.Nil(t, ks.NewDefrag(before-mem.Used()), "not all the waste is to be gained")

	d := ks.NewDefrag(0)
	d.MaxScanFields = 100
	for d.Run(never) {
		continue
	}
	mem.Trim(always)
	assert.Equal(t, d.Allocations, d.Shown)
	assert.Nil(t, ks.NewDefrag(0), "nothing is left to gain")
	const page = 64 << 10 // bytes; the last of each class is partly used
	assert.Less(t, mem.Paged(), mem.Used()+len(mem.Shape())*page)
	assert.Less(t, mem.Paged(), before/3)
	requireMixed(t, ks, order[:keys/10])
}

// A sweep misses entries that a shrinking table moves behind its cursor.
func TestAPassDoesNotHideKeysFromItself(t *testing.T) {
	const keys = 400
	ks, db, _ := newKeyspace(t)
	db.Reserve(4096)
	for i := range keys {
		put(db, strconv.Itoa(i), recipe{value.TypeString, i, 1, 100}, NoDeadline)
	}
	require.True(t, db.keys.at(0).Rehash(100))
	arenatest.Loosen(ks.Values.Mem)
	d := ks.NewDefrag(0)
	d.MaxScanFields = 1 // so that each value is looked up again
	require.False(t, d.Run(always))
	assert.Equal(t, keys, d.Keys)
	assert.Equal(t, d.Allocations, d.Moved)
}

func TestAKeyCountsAsMovedThoughOnlyALaterPartOfItsValueIs(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	set(db, "still", "v", NoDeadline)
	hash := ks.Values.Hash(put(db, "k", recipe{value.TypeHash, 0, 200, 1000}, NoDeadline).Object())
	for i := range 100 {
		hash.Remove(recipe{padding: 1000}.member(2 * i))
	}
	d := ks.NewDefrag(0)
	require.False(t, d.Run(always))
	assert.Equal(t, [2]int{2, 1}, [2]int{d.Keys, d.MovedKeys})
}

func TestALookupThatWasPrefetchedBeforeAPassIsMadeAgain(t *testing.T) {
	const keys = 200
	ks, db, _ := newKeyspace(t)
	names, p := recipe{padding: 1000}, ks.NewPrefetcher()
	for i := range 2 * keys {
		set(db, string(names.member(i)), "v", NoDeadline)
	}
	for i := range keys {
		k, _ := db.Peek(names.member(2*i + 1))
		db.Remove(k, false)
	}
	for i := range keys {
		p.Add(db, names.member(2*i))
	}
	p.Run()
	d := ks.NewDefrag(0)
	d.Run(always)
	require.Positive(t, d.MovedKeys)
	for i := range keys {
		p.Expect(i)
		got, _ := db.Find(names.member(2*i), ToRead)
		want, _ := db.Peek(names.member(2 * i))
		require.Equal(t, want.entry.Ref(), got.entry.Ref())
	}
}

func TestAStepIsShortWhateverTheValues(t *testing.T) {
	for name, c := range map[string]struct {
		keys int
		recipe
	}{
		"large set":    {1, recipe{value.TypeSet, 0, 4000, 0}},
		"large list":   {1, recipe{value.TypeList, 0, 4000, 0}},
		"small sets":   {100, recipe{value.TypeSet, 0, 60, 0}},
		"long strings": {32, recipe{value.TypeString, 0, 1, 200_000}},
	} {
		ks, _, other := newKeyspace(t)
		useSmallLimits(ks.Values)
		for i := range 2 * c.keys {
			put(ks.dbs[i%2], strconv.Itoa(i), c.recipe, NoDeadline)
		}
		other.Flush(false)
		arenatest.Loosen(ks.Values.Mem)
		d := ks.NewDefrag(0)
		d.MaxScanFields = 100
		for more := true; more; {
			shown, bytes := d.Shown, d.MovedBytes
			more = d.Run(never)
			require.Less(t, d.Shown-shown, 600, name)
			require.Less(t, d.MovedBytes-bytes, 3<<19, name)
		}
		assert.GreaterOrEqual(t, d.Shown, d.Allocations, name)
	}
}

func TestAValueThatWasPutOffMayBeGoneOrDifferent(t *testing.T) {
	for _, r := range append([]recipe{{}}, recipes...) {
		ks, db, _ := newKeyspace(t)
		useSmallLimits(ks.Values)
		put(db, "k", slowSet, NoDeadline)
		arenatest.Loosen(ks.Values.Mem)
		d := ks.NewDefrag(0)
		require.True(t, d.Run(never))
		require.Positive(t, d.later[0].cursor)

		db.Flush(true)
		if r.members > 0 {
			put(db, "k", r, NoDeadline)
		}
		require.False(t, d.Run(always))
		if k, found := db.Peek([]byte("k")); r.members > 0 {
			assert.True(t, found && r.made(ks.Values, k.Object()), "%+v", r)
		}
	}
}
