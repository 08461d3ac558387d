package caching

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/rueidis"

	"github.com/redglass/redglass/cache"
	"github.com/redglass/redglass/internal/peer"
)

// A race is an order of events. It is played under a strategy that it defeats, and then under its cures.
type race struct {
	title      string
	replica    bool // readers load from the replica
	play       func(*stage)
	strategies []named
}

var (
	deleteThenUpdate = named{"delete, then update", cache.DeleteThenUpdate{}}
	updateThenDelete = named{"update, then delete", cache.UpdateThenDelete{}}
	deleteFromLog    = named{"delete from the log", cache.DeleteFromLog{}}
	doubleWrite      = named{"double write, locked", cache.DoubleWrite{}}
	updateFromLog    = named{"update from the log", cache.UpdateFromLog{}}
	leases           = named{"leases", cache.Leases{}}

	// The library has no such strategy, so the stage's writer sends the SET itself.
	unlockedWrite = named{"double write, with no lock", cache.UpdateThenDelete{}}
)

func delayedDelete(d time.Duration) named {
	return named{"delayed delete", cache.DelayedDelete{Delay: d}}
}

func delayedDoubleDelete(d time.Duration) named {
	return named{"delayed double delete", cache.DelayedDelete{Delay: d, Double: true}}
}

func timedRefresh(d time.Duration) named { return named{"timed refresh", cache.TimedRefresh{Every: d}} }

var races = []race{
	{"A read comes between the writer's two steps", false, readInTheGap, []named{deleteThenUpdate, updateThenDelete, leases}},
	{"A slow reader fills the cache after a write", false, slowFill, []named{updateThenDelete, leases}},
	{"A read goes to a replica that lags", true, laggingReplica, []named{updateThenDelete, delayedDelete(time.Millisecond), delayedDoubleDelete(time.Millisecond)}},
	{"The writer dies between the database and the cache", false, deadWriter, []named{updateThenDelete, deleteFromLog, leases}},
	{"Two writers reach the database in one order, and the cache in the other", false, twoWriters, []named{unlockedWrite, doubleWrite, updateFromLog}},
	{"A hot key is written", false, hotKeyWritten, []named{updateThenDelete, doubleWrite, leases}},
	{"A hot key expires", false, hotKeyExpires, []named{updateThenDelete, timedRefresh(entryLife / 2), doubleWrite, leases}},
	{"A cold key turns hot", false, coldKeyTurnsHot, []named{updateThenDelete, timedRefresh(entryLife / 2), doubleWrite, leases}},
}

func readInTheGap(s *stage) {
	s.read("reader", never).finish("reads")
	writer := s.write("writer", beforeUpdate)
	writer.reach("starts, and is about to update")
	s.read("reader", never).finish("reads")
	writer.finish("updates, and finishes")
}

func slowFill(s *stage) {
	reader := s.read("reader", afterLoad)
	reader.reach("misses, loads the row, and stalls")
	s.write("writer", never).finish("writes")
	reader.finish("wakes, and tries to fill")
}

func laggingReplica(s *stage) {
	s.holdDelayedDeletes()
	s.write("writer", never).finish("writes")
	s.say("replica", fmt.Sprint("still has ", firstPrice))
	s.read("reader", never).finish("reads")
	s.check(s.shop.replicate(s.ctx, product, firstPrice+1))
	s.say("replica", "catches up")
	s.passDelay()
}

func deadWriter(s *stage) {
	s.hold = 200 * time.Millisecond
	s.read("reader", never).finish("reads")
	writer := s.write("writer", afterUpdate)
	writer.reach("updates the database")
	writer.kill()
	sleep(s.ctx, s.hold+10*time.Millisecond)
	s.say("time", "passes: "+s.hold.String()+", which is Options.Hold here")
}

func twoWriters(s *stage) {
	s.read("reader", never).finish("reads")
	first := s.write("writer 1", afterUpdate)
	first.reach("updates the database, and stalls")
	second := s.write("writer 2", never)
	blocked := second.finishOrBlock("writes", "waits for the lock")
	first.finish("wakes, and finishes")
	if blocked {
		second.finish("has the lock, and writes")
	}
}

func hotKeyWritten(s *stage) {
	s.read("reader", never).finish("reads")
	s.write("writer", never).finish("writes")
	s.crowd()
}

func hotKeyExpires(s *stage) {
	s.read("reader", never).finish("reads")
	s.age(entryLife*8/10, "passes: 8 minutes of the entry's 10")
	s.read("reader", never).finish("reads")
	if s.strategy == doubleWrite {
		s.check(peer.Await(s.ctx, "the renewal", func() bool { return s.lifeOf(s.keyOf(product)) > entryLife/2 }))
		s.say("reader", "renews the entry, in the background")
	}
	s.age(entryLife*3/10, "passes: 3 minutes more")
	s.crowd()
}

func coldKeyTurnsHot(s *stage) { s.crowd() }

// showRaces prints the timelines, and returns their verdicts.
func (l *lab) showRaces(ctx context.Context, client rueidis.Client) (verdicts []string, _ error) {
	l.printf("\nEach race is about one price, which a write raises by one. The single loader is off.\n")
	for i, r := range races {
		l.printf("\nRace %d: %s\n", i+1, r.title)
		for _, strategy := range r.strategies {
			verdict, err := l.play(ctx, client, r, strategy)
			if err != nil {
				return nil, err
			}
			verdicts = append(verdicts, strategy.name+": "+verdict)
		}
	}
	return verdicts, nil
}
