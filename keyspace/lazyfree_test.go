package keyspace

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func freeAll(ks *Keyspace) (steps int) {
	for ks.FreeSome() {
		steps++
	}
	return steps
}

func TestEachSettingPutsOffItsOwnRemovals(t *testing.T) {
	removals := map[Lazy]func(*DB, Key){
		{Eviction: true}:  func(db *DB, _ Key) { db.ks.Evict() },
		{Expire: true}:    func(db *DB, _ Key) { db.ks.SetNow(epoch + 1); db.ks.ExpireSome(1, always) },
		{ServerDel: true}: func(db *DB, _ Key) { set(db, "k", "v", NoDeadline) },
		{UserDel: true}:   func(db *DB, k Key) { db.Remove(k, db.ks.Lazy.UserDel) },
		{UserFlush: true}: func(db *DB, _ Key) { db.Flush(db.ks.Lazy.UserFlush) },
	}
	for setting := range removals {
		for kind, remove := range removals {
			ks, db, _ := newKeyspace(t)
			usePolicy(ks, allKeysLRU, 5)
			k := put(db, "k", slowSet, epoch)
			ks.Lazy = setting
			used, size := ks.Values.Mem.Used(), ks.Values.Size(k.Object(), 0)
			remove(db, k)
			if kind == setting {
				assert.Equal(t, 1, ks.Unfreed(), "%+v", kind)
				assert.Greater(t, freeAll(ks), 10, "%+v", kind)
				assert.EqualValues(t, 1, ks.Stats.LazilyFreed, "%+v", kind)
			}
			assert.False(t, ks.FreeSome(), "%+v under %+v", kind, setting)
			assert.Zero(t, ks.Unfreed())
			assert.LessOrEqual(t, ks.Values.Mem.Used(), used-size)
		}
	}
}

func TestNothingIsPutOffIfItIsSmallOrReplayed(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	db.Remove(put(db, "k", recipe{kind: slowSet.kind, members: 64}, NoDeadline), true)
	db.Flush(true) // it is empty
	ks.Replaying = true
	db.Remove(put(db, "k", slowSet, NoDeadline), true)
	put(db, "k", slowSet, NoDeadline)
	db.Flush(true)
	assert.False(t, ks.FreeSome())
}

func TestALazyFlushFreesEverythingInShortSteps(t *testing.T) {
	const keys = 1000
	ks, db, _ := newKeyspace(t)
	useSmallLimits(ks.Values)
	empty := ks.Values.Mem.Used()
	for i := range keys {
		r := recipes[i%len(recipes)]
		if i%10 != 0 {
			r.members = min(r.members, 3)
		}
		put(db, strconv.Itoa(i), r, []int64{NoDeadline, farOff}[i%2])
	}
	full := ks.Values.Mem.Used()
	db.Flush(true)
	require.Equal(t, [2]int{0, keys}, [2]int{db.Len(), ks.Unfreed()})
	for used := ks.Values.Mem.Used(); ks.FreeSome(); used = ks.Values.Mem.Used() {
		require.Less(t, used-ks.Values.Mem.Used(), full/4)
		require.EqualValues(t, keys, ks.Stats.LazilyFreed+int64(ks.Unfreed()))
		require.Less(t, len(ks.garbage), 16, "large values do not pile up")
	}
	assert.Zero(t, ks.Unfreed())
	assert.Equal(t, empty, ks.Values.Mem.Used())
}

func TestOnGarbageHearsOfEach(t *testing.T) {
	ks, db, _ := newKeyspace(t)
	calls := 0
	ks.OnGarbage = func() { calls++ }
	for round := range 2 {
		freeAll(ks)
		for range 3 {
			db.Remove(put(db, "k", slowSet, NoDeadline), true)
			ks.FreeSome()
		}
		assert.Equal(t, 3*(1+round), calls)
	}
	assert.Equal(t, 3, ks.Unfreed(), "which is left for Close")
}
