package dict

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/internal/arenatest"
)

// eachShape runs a test on dicts in all the states that a sweep can meet. Each has its arena to itself.
func eachShape(t *testing.T, test func(t *testing.T, ref arena.Ref, d Dict)) {
	grow := func(d Dict) { addRange(d, 1024, 1025) }
	shrink := func(d Dict) { deleteRange(d, 102, 1024) }
	for name, change := range map[string]func(Dict){
		"settled":         func(Dict) {},
		"empty":           func(d Dict) { deleteRange(d, 0, 1024); settle(d) },
		"small":           func(d Dict) { deleteRange(d, 3, 1024); settle(d) },
		"crowded":         func(d Dict) { d.env.ChildRunning = true; addRange(d, 1024, 4000) },
		"sparse":          func(d Dict) { d.env.ChildRunning = true; deleteRange(d, 3, 1024) },
		"about to grow":   grow,
		"growing":         func(d Dict) { grow(d); addRange(d, 1025, 1300) },
		"about to shrink": shrink,
		"shrinking":       func(d Dict) { shrink(d); addRange(d, 102, 160) },
	} {
		t.Run(name, func(t *testing.T) {
			env := NewEnv(arena.New(), nil)
			defer env.mem.Close()
			ref := env.NewFor(1024)
			addRange(env.At(ref), 0, 1024)
			change(env.At(ref))
			test(t, ref, env.At(ref))
		})
	}
}

// once has a 1 for each key.
func once(d Dict) map[string]int {
	all := map[string]int{}
	for e := range d.All() {
		all[string(e.Key())]++
	}
	return all
}

func TestSampleSeesEachEntryOnceInARound(t *testing.T) {
	eachShape(t, func(t *testing.T, _ arena.Ref, d Dict) {
		seen := map[string]int{}
		for cursor, more := 0, true; more; more = cursor != 0 {
			cursor = d.Sample(cursor, 128, func(e Entry, spot Spot) {
				seen[string(e.Key())]++
				again, _ := d.Revisit(spot)
				require.Equal(t, e.Ref(), again.Ref())
			})
		}
		require.Equal(t, once(d), seen)
		require.Zero(t, d.Sample(1<<30, 128, nil), "a cursor from a larger table")
	})
}

func TestSampleMissesNothingWhileTheTableGrows(t *testing.T) {
	for _, addsPerStep := range []int{1, 30, 100} {
		d, seen := filled(t, 1024), map[string]int{}
		for cursor, more := 0, true; more; more = cursor != 0 {
			cursor = d.Sample(cursor, 128, func(e Entry, _ Spot) { seen[string(e.Key())]++ })
			addRange(d, d.Len(), min(d.Len()+addsPerStep, 2048))
		}
		for i := range 1024 {
			require.Contains(t, []int{1, 2}, seen[string(key(i))], "key %d", i)
		}
	}
}

func TestSampleSkipsTheDrainedPartOfAShrinkingTable(t *testing.T) {
	d := emptiedUnderAChild(t, 400)
	d.env.ChildRunning = false
	for d.Rehash(0); d.rehashidx < 3000; {
		d.Rehash(1)
	}
	require.Equal(t, int(d.rehashidx), d.Sample(512-128, 128, func(Entry, Spot) {}))
}

func TestRevisitIsSafeWithAnySpot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, spots := &model{filled(t, 0), map[string]string{}}, []Spot{0}
		actions := rapid.StateMachineActions(m)
		actions["sample"] = func(*rapid.T) { m.d.Sample(0, 128, func(_ Entry, s Spot) { spots = append(spots, s) }) }
		actions[""] = func(t *rapid.T) {
			live := map[arena.Ref]bool{}
			for e := range m.d.All() {
				live[e.Ref()] = true
			}
			madeUp := Spot(rapid.Uint64().Draw(t, "spot"))
			for _, seen := range spots {
				for _, s := range [...]Spot{seen, seen ^ madeUp, seen ^ madeUp<<32} {
					if e, found := m.d.Revisit(s); found && (e.Ref() != arena.Ref(s) || !live[e.Ref()]) {
						t.Fatalf("%#x led to %#x", s, e.Ref())
					}
				}
			}
		}
		t.Repeat(actions)
	})
}

func TestDeleteSomeFreesEachEntryInShortSteps(t *testing.T) {
	eachShape(t, func(t *testing.T, ref arena.Ref, d Dict) {
		want, released := once(d), map[string]int{}
		for cursor, more := 0, true; more; more = cursor != 0 {
			before := d.Len()
			cursor = d.DeleteSome(cursor, func(e Entry) { released[string(e.Key())]++ })
			require.Less(t, before-d.Len(), 2*growAtWithChild*bucketsPerStep)
			require.Equal(t, len(want)-len(released), d.Len())
		}
		require.NoError(t, d.Check())
		require.Equal(t, want, released)
		require.Equal(t, d.Overhead(), d.env.mem.Used())
		d.env.Free(ref, nil)
		require.Zero(t, d.env.mem.Used())
	})
}

func TestASweepMayRunInsideAnother(t *testing.T) {
	outer, seen := filled(t, 100), map[string]int{}
	inner := outer.env.At(outer.env.NewFor(128))
	addRange(inner, 0, 128)
	outer.Sample(0, 128, func(e Entry, _ Spot) {
		count := 0
		inner.Sample(0, 128, func(Entry, Spot) { count++ })
		require.Equal(t, 128, count)
		seen[string(e.Key())]++
	})
	require.Equal(t, once(outer), seen)
	require.Empty(t, outer.env.sightings)
}

func defrag(env *Env, ref *arena.Ref, m *arena.Mover, visit func(Entry, bool)) {
	for cursor, more := 0, true; more; more = cursor != 0 {
		cursor = env.Defrag(ref, m, cursor, visit)
	}
	m.Finish()
}

func TestDefragMovesEveryAllocation(t *testing.T) {
	eachShape(t, func(t *testing.T, ref arena.Ref, d Dict) {
		env, want, moved := d.env, once(d), map[string]int{}
		arenatest.Loosen(env.mem)
		m := env.mem.NewMover(0)
		defrag(env, &ref, m, func(e Entry, hasMoved bool) {
			if hasMoved {
				moved[string(e.Key())]++
			}
		})
		require.Equal(t, m.Allocations, m.Shown)
		require.Equal(t, m.Allocations, m.Moved)
		require.Equal(t, want, moved)
		require.Equal(t, want, once(env.At(ref)))
		require.NoError(t, env.At(ref).Check())
	})
}

func TestDefragEmptiesPages(t *testing.T) {
	const entries = 10_000
	env := filled(t, 0).env
	ref := env.NewFor(entries)
	for i := range entries {
		env.At(ref).Add(key(i), 200)
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(entries)[entries/5:] {
		env.At(ref).Delete(key(i))
	}
	want, before := once(env.At(ref)), env.mem.Paged()
	defrag(env, &ref, env.mem.NewMover(0), func(Entry, bool) {})
	require.Less(t, env.mem.Paged(), before/3)
	require.True(t, maps.Equal(want, once(env.At(ref))))
}

func TestTheDictMayChangeBetweenStepsOfDefrag(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := NewEnv(arena.New(), rand.New(rand.NewPCG(1, 2)))
		defer env.mem.Close()
		ref, cursor := env.New(), 0
		m := &model{env.At(ref), map[string]string{}}
		for range 4 {
			m.LinkMany(t)
		}
		arenatest.Loosen(env.mem)
		mover, actions := env.mem.NewMover(0), rapid.StateMachineActions(m)
		actions["defrag"] = func(*rapid.T) {
			cursor = env.Defrag(&ref, mover, cursor, func(Entry, bool) {})
			m.d = env.At(ref)
		}
		actions["defrag too"] = actions["defrag"] // twice as often as the others
		t.Repeat(actions)
		env.Free(ref, nil)
		require.Zero(t, env.mem.Used())
	})
}
