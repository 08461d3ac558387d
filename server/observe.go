package server

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/internal/stopwatch"
)

// An observer sees every command. It counts and times them for INFO (tally.go), and passes them on
// to SLOWLOG (slowlog.go), LATENCY (latency.go) and MONITOR (monitor.go). Its counterpart is the
// second half of call in server.c.
//
// Redis reads a clock before each command and after it. That would be a fifth of a pipelined GET
// here. So the end of one command is the start of the next, and a *streak* shares one reading:
//
//	batch      GET GET GET GET   LRANGE   SET SET SET
//	readings  |               |          |           |
//
// A streak is requests in a row from one client, all for one command. The command must be one whose
// work is bounded, and must have been quick last time. Each request is then taken to have had the
// same time. Such a command can still be slow, but as a rule that shows without a clock: it has a
// large request or a large reply, or it allocates or frees much. Any of those ends the streak there,
// and so does an error. If a streak has been slow, its last request gets all the excess.
type observer struct {
	server *Server
	watch  stopwatch.Stopwatch
	mark   time.Duration // the latest reading: when the streak or the next command began
	streak streak

	tallies []tally // by Spec.ID
	errors  errorKinds

	// A command that takes this long is shown to the rest.
	notable  time.Duration
	slowlog  slowlog
	latency  latency
	monitors monitors
}

// A streak is under way while left is above 0.
type streak struct {
	left, length int // requests
	maxReply     int // bytes of the client's replies
	minUsed      int // bytes of the arena, which may be up to twice streakBytes more

	client *client
	spec   *command.Spec
	args   [][]byte // of the first
}

const (
	quickTime     = time.Microsecond
	streakBytes   = 16 << 10 // that a streak may reply, allocate or free
	streakRequest = 2 << 10  // bytes of the largest request in one

	// With a lower threshold than this, SLOWLOG wants the time of each request.
	minNotableForStreaks = 100 * quickTime

	never time.Duration = math.MaxInt64
)

func (o *observer) init(s *Server) {
	o.server, o.watch = s, stopwatch.New()
	o.latency.server = s
	for _, spec := range s.commands.All() {
		o.tallies = append(o.tallies, tally{bounded: isBounded(spec)})
	}
}

// isBounded reports whether a command's time can be told from its sizes. Those that are named here
// are not Fast only because they may free a large value.
func isBounded(spec *command.Spec) bool {
	return spec.Flags&command.Fast != 0 && spec.Flags&command.Blocking == 0 && spec.Flags&(command.ReadOnly|command.Write) != 0 && len(spec.Keys) > 0 ||
		slices.Contains(strings.Fields("set setex psetex mset del ping"), spec.Name)
}

func (o *observer) commands() command.Family {
	return command.Family{Group: "server", Specs: []*command.Spec{o.slowlog.command(), o.latencyCommand(), o.monitorCommand()}}
}

// configure is first called before init.
func (o *observer) configure(cfg *config.Config) {
	o.slowlog.configure(cfg)
	o.latency.configure(cfg)
	o.setNotable()
}

func (o *observer) setNotable() {
	o.notable = min(o.slowlog.threshold, o.latency.threshold)
	if len(o.monitors.clients) > 0 {
		o.notable = 0
	}
}

// restart says that the time since the last command is no command's.
func (o *observer) restart() {
	if k := &o.streak; k.left > 0 { // its next request has not run
		c, spec, args, calls := k.client, k.spec, k.args, k.length-k.left
		*k = streak{}
		if took := o.count(spec, calls, o.lap(o.mark)); took >= o.notable {
			o.noteTime(c, spec, args, took, false)
		}
	}
	o.mark = o.watch.Read()
}

// lap reads the stopwatch, and returns the time since an earlier reading.
func (o *observer) lap(began time.Duration) time.Duration {
	o.mark = o.watch.Read()
	return max(o.mark-began, 0)
}

// begin and end surround each command, also those that EXEC and scripts run. err may be
// command.ErrWait: the command then runs again, fromWait, or else gaveUp is called.
func (o *observer) begin(c *client, call *command.Call, from origin) (began time.Duration) {
	if o.streak.client != c {
		o.start(c, call, from)
	}
	return o.mark
}

func (o *observer) start(c *client, call *command.Call, from origin) {
	if o.streak.left > 0 || from == fromScript {
		o.restart()
	}
	switch {
	case o.notable < minNotableForStreaks && call.Spec.Flags&command.SkipMonitor != 0:
		o.show(c, call, from, false) // a script comes before its commands
		o.restart()
	case from == fromClient && o.tallies[call.Spec.ID].quick && o.notable >= minNotableForStreaks:
		if length := o.server.dispatcher.alike(); length > 1 && !c.outOfTime() {
			k := &o.streak
			k.left, k.length, k.client, k.spec, k.args = length, length, c, call.Spec, call.Args
			k.maxReply, k.minUsed = min(c.reply.Len()+streakBytes, c.output.checkAt), o.server.mem.Used()-streakBytes
		}
	}
}

// alike counts the small requests, from the current one on, with the same client and command.
func (d *dispatcher) alike() (length int) {
	rest := d.batch[d.next-1:]
	for i := range rest {
		if r := &rest[i]; r.spec != rest[0].spec || r.client != rest[0].client || r.unreadBefore-r.unreadAfter > streakRequest {
			return i
		}
	}
	return len(rest)
}

// goesOn counts a command that has succeeded, unless it is the last of its streak. That one gets end.
func (o *observer) goesOn(replied, used int) bool {
	k := &o.streak
	if k.left <= 1 || replied >= k.maxReply || uint(used-k.minUsed) > 2*streakBytes {
		return false
	}
	k.left--
	return true
}

// endStreakSoon makes the running command the last of its streak.
func (o *observer) endStreakSoon() { o.streak.maxReply = 0 }

func (o *observer) end(c *client, call *command.Call, from origin, began time.Duration, err error) {
	spec, calls := call.Spec, 1
	if k := &o.streak; k.left > 0 {
		calls = k.length - k.left + 1
		k.left, k.client, k.args = 0, nil, nil
	}
	took := o.mark - began
	if spec.Flags&command.SkipSlowlog == 0 || took <= 0 { // EXEC ends when its last command does
		took = o.lap(began)
	}
	if err != nil || from == fromWait {
		took = o.settle(c, call, from, took, err)
		if err == command.ErrWait { //nolint:errorlint // it is never wrapped
			return
		}
	}
	if took = o.count(spec, calls, took); took >= o.notable {
		o.noteTime(c, spec, call.Args, took, err != nil)
		if spec.Flags&command.SkipMonitor == 0 {
			o.show(c, call, from, err != nil)
		}
		o.restart()
	}
}

// refused follows a request that has not run.
func (o *observer) refused(c *client, spec *command.Spec, args [][]byte, err error) {
	if spec != nil && spec.Name == "exec" && strings.HasPrefix(err.Error(), "EXECABORT") { // monitors have seen its MULTI
		o.show(c, &command.Call{Spec: spec, Args: args, DB: c.db}, fromClient, true)
	}
	o.restart()
}

// A wait is what is known of a blocked command. As in Redis, it counts only once it is answered, and
// its time is that of all its tries, without the waiting.
type wait struct {
	took time.Duration
	slow *slowEntry // for SLOWLOG, if it is never tried again
}

// settle deals with a command that has failed, must wait, or has waited. It returns all its time.
func (o *observer) settle(c *client, call *command.Call, from origin, took time.Duration, err error) time.Duration {
	t := &o.tallies[call.Spec.ID]
	if from == fromWait {
		t.total -= min(c.wait.took, t.total)
		took, c.wait = took+c.wait.took, wait{}
	}
	switch {
	case err == command.ErrWait: //nolint:errorlint // it is never wrapped
		t.total, t.latest, c.wait.took = t.total+took, took, took
		if took >= o.slowlog.threshold {
			c.wait.slow = new(newSlowEntry(c, call.Spec, call.Args, took, false))
		}
		o.show(c, call, from, false)
		o.restart()
	case err != nil:
		t.failed++
	}
	return took
}

// gaveUp follows a blocked command that has timed out, or been unblocked with an error. Its time is
// in the total already. The histogram gets that of the command's latest call.
func (o *observer) gaveUp(spec *command.Spec, err error) {
	t := &o.tallies[spec.ID]
	t.total -= t.latest
	o.count(spec, 1, t.latest)
	if err != nil {
		t.failed++
	}
}

// waitEnded follows gaveUp, or the end of a command that has waited.
func (o *observer) waitEnded(c *client) {
	if c.wait.slow != nil {
		o.slowlog.add(*c.wait.slow)
	}
	c.wait = wait{}
}

func (o *observer) noteTime(c *client, spec *command.Spec, args [][]byte, took time.Duration, failed bool) {
	if took >= o.slowlog.threshold && spec.Flags&command.SkipSlowlog == 0 {
		o.slowlog.add(newSlowEntry(c, spec, args, took, failed))
	}
	if spec.Flags&command.Fast != 0 {
		o.latency.note(fastCommandEvent, took)
	} else {
		o.latency.note(commandEvent, took)
	}
}

// madeRoom says that the time since the last command went on evicting, or on freeing garbage.
func (o *observer) madeRoom() {
	began := o.mark
	if k := &o.streak; k.left > 0 {
		calls := k.length - k.left
		usual := time.Duration(calls) * o.tallies[k.spec.ID].latest
		o.count(k.spec, calls, usual)
		began, *k = began+usual, streak{}
	}
	o.latency.note(evictionEvent, o.lap(began))
}

// timed does work that is no command's, and tells LATENCY how long it took.
func (o *observer) timed(event string, work func()) time.Duration {
	began := o.watch.Read()
	work()
	took := max(o.watch.Read()-began, 0)
	o.latency.note(event, took)
	return took
}

// forget is for a client that has closed or been reset.
func (o *observer) forget(c *client) {
	if c.monitoring {
		o.monitors.remove(c)
		o.setNotable()
	}
}
