// Package sentinel watches primaries and their replicas, and replaces a primary that has failed.
// Its counterpart is sentinel.c in Redis 7.4, whose protocol it speaks, so that sentinels of both
// kinds form one quorum.
//
// A *group* is one primary, its replicas, and the *peers*: the other sentinels that watch it. Each of
// those is an *instance*. An *epoch* numbers one attempt to replace a primary. The *quorum* is a
// setting: how many sentinels must find the primary down. A *majority* is more than half of them all.
//
// # From a failure to a new primary
//
//	hello.go     Sentinels find each other, and the newest configuration, in hello messages.
//	watch.go     PING and INFO. An instance that is silent too long is subjectively down: SDOWN.
//	election.go  If a quorum of sentinels says so of a primary, it is objectively down: ODOWN.
//	             One of them opens an epoch and asks for votes. A majority makes it the leader.
//	failover.go  The leader promotes the best replica, and points the others at it.
//
// Two rules carry the rest. A sentinel votes once in an epoch, and stores the vote before anyone
// learns of it, so an epoch has at most one leader. And a primary's address travels with the epoch
// that chose it, the higher of which wins, so all sentinels end with the same one.
//
// # No I/O
//
// A Sentinel has no socket, file, goroutine or clock. Its inputs are Tick, the methods of a Link,
// ScriptEnded and its commands. All that it does, it does through a World: package server has the
// real one, and the tests simulate one. One goroutine must make all the calls.
package sentinel

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
)

// Millis is a span of milliseconds, or a Unix time in them. The time 0 means never.
type Millis int64

// An Epoch numbers an election, and the configuration that comes of it.
type Epoch int64

// A World is everything outside a Sentinel. No method may call back into the Sentinel.
type World interface {
	Now() Millis
	// Dial starts to connect, and later tells the link what comes of it.
	Dial(to Address, link *Link) Conn
	// Resolve returns the IP address of a host name, or "".
	Resolve(name string) string
	// Store returns once the state is durable. It has the form of the directives that Load takes.
	Store(state [][]string) error
	// Announce logs an event, and publishes it on the channel of its name.
	Announce(level slog.Level, name, text string)
	// Warn logs a problem that is no event.
	Warn(text string)

	CanRun(path string) bool
	// StartScript starts a program, whose end is reported to ScriptEnded.
	StartScript(argv []string) (pid int, err error)
	KillScript(pid int)
	// Crash ends the process, for SENTINEL SIMULATE-FAILURE.
	Crash()
}

// Self is what a Sentinel must know of the server that it runs in.
type Self struct {
	Port     int    // where peers reach it
	Password string // requirepass, which peers are taken to share
	LogLevel string // SENTINEL CONFIG changes it, and the World finds it here when it stores
}

// A Sentinel is the state of one sentinel.
type Sentinel struct {
	Self
	world  World
	random *rand.Rand

	id     string
	epoch  Epoch // the highest that it has heard of
	groups []*group
	global globalSettings
	timing timing

	now        Millis // of the input that is being handled
	setBack    Millis // by how much the World's clock has been, in all. now never is, or every timer would wait for it
	tiltSince  Millis // 0 unless in TILT
	unstoredAt Millis // when storing last failed, or 0 if the disk is up to date
	scripts    []*script
	crashes    crashPoints
}

// New returns a Sentinel that watches nothing. Call Load, and then Start.
func New(world World, random *rand.Rand, self Self) *Sentinel {
	s := &Sentinel{Self: self, world: world, random: random, now: world.Now(), global: globalSettings{denyScripts: true}}
	for _, p := range s.timing.periods() {
		*p.value = p.initial
	}
	return s
}

// Start gives a new sentinel its id, and proves that the state can be stored.
func (s *Sentinel) Start() error {
	if s.id == "" {
		s.id = fmt.Sprintf("%016x%016x%08x", s.random.Uint64(), s.random.Uint64(), s.random.Uint32())
	}
	if err := s.store(); err != nil {
		return err
	}
	s.now = s.world.Now()
	for _, g := range s.groups {
		g.announceMonitor()
	}
	return nil
}

// ID is the name by which peers know this sentinel, wherever it moves.
func (s *Sentinel) ID() string { return s.id }

// Tick does what is due, and says when to call it again. That varies, so that sentinels which see
// the same failure do not all stand for election at once.
func (s *Sentinel) Tick() (next Millis) {
	s.readClock()
	if s.tilted() && s.since(s.tiltSince) >= s.timing.tiltPeriod {
		s.tiltSince = 0
		s.world.Announce(warning, "-tilt", "#tilt mode exited")
	}
	if s.unstoredAt != 0 && s.since(s.unstoredAt) >= 1000 {
		s.storeOrRetry()
	}
	for _, g := range s.groups {
		g.tick()
	}
	s.runScripts()
	return 50 + s.jitter(50)
}

func (g *group) tick() {
	for in := range g.instances() {
		in.keepLinked()
		in.probe()
	}
	if g.s.tilted() {
		return
	}
	for in := range g.instances() {
		in.judge()
	}
	g.countOpinions()
	g.standIfDue()
	g.askPeers()
	g.advance()
}

// readClock begins every input. Ticks come ten times a second or more, so a long gap means that the
// process was stalled or the clock was set. Every instance then looks silent through no fault of its
// own. The sentinel enters TILT: it goes on listening, but judges nothing for a while.
func (s *Sentinel) readClock() {
	gap := s.world.Now() + s.setBack - s.now
	s.now, s.setBack = s.now+max(gap, 0), s.setBack+max(-gap, 0)
	if gap < 0 || gap > s.timing.tiltTrigger {
		s.tiltSince = s.now
		s.world.Announce(warning, "+tilt", "#tilt mode entered")
	}
}

func (s *Sentinel) tilted() bool               { return s.tiltSince != 0 }
func (s *Sentinel) since(t Millis) Millis      { return s.now - t }
func (s *Sentinel) jitter(below Millis) Millis { return Millis(s.random.Int64N(int64(below))) }

func (s *Sentinel) store() error {
	err := s.world.Store(s.state())
	s.unstoredAt = 0
	if err != nil {
		s.unstoredAt = s.now
	}
	return err
}

// storeOrRetry is for what was learnt from others, and so could be learnt again.
func (s *Sentinel) storeOrRetry() { _ = s.store() }

func (s *Sentinel) group(name string) *group {
	if i := slices.IndexFunc(s.groups, func(g *group) bool { return g.name == name }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

// The levels of events. A warning also goes to the group's notification-script.
const (
	verbose = slog.LevelDebug
	notice  = slog.LevelInfo
	warning = slog.LevelWarn
)

func (g *group) announce(level slog.Level, name, text string) {
	g.s.world.Announce(level, name, text)
	if level == warning {
		g.s.queueScript(g.notificationScript, name, text)
	}
}

// announce tells of an event about an instance. The text describes that, and goes on with any details.
func (in *instance) announce(level slog.Level, name string, details ...string) {
	text := in.String()
	for _, detail := range details {
		text += " " + detail
	}
	in.g.announce(level, name, text)
}

func (g *group) announceMonitor() {
	g.primary.announce(warning, "+monitor", "quorum", decimal(g.quorum))
}
