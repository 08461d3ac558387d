package eventloop

import (
	"slices"
	"sort"
	"time"
)

type timer struct {
	due time.Time
	run func()
}

// timers are in the order in which they fall due. Like Redis, we have so few that
// a list serves.
type timers []timer

// After has the loop call f once, when d has passed.
func (l *Loop) After(d time.Duration, f func()) {
	t := timer{time.Now().Add(d), f}
	i := sort.Search(len(l.timers), func(i int) bool { return l.timers[i].due.After(t.due) })
	l.timers = slices.Insert(l.timers, i, t)
}

func (ts *timers) untilNext() time.Duration {
	if len(*ts) == 0 {
		return time.Hour
	}
	return max(time.Until((*ts)[0].due), 0)
}

// runDue runs no timer that another has just set, so sockets get their turn.
func (ts *timers) runDue() (ran bool) {
	if ts.untilNext() > 0 {
		return false
	}
	for now := time.Now(); len(*ts) > 0 && (*ts)[0].due.Before(now); {
		run := (*ts)[0].run
		*ts = slices.Delete(*ts, 0, 1)
		run()
	}
	return true
}
