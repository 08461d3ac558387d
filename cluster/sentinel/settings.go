package sentinel

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A setting ties a name to a field. Loading, storing, SENTINEL SET and SENTINEL CONFIG all go by these.
type setting struct {
	name string
	get  func() string
	set  func(string) (valid bool)
}

func lookUp(settings []setting, name string) (_ setting, found bool) {
	i := slices.IndexFunc(settings, func(o setting) bool { return strings.EqualFold(o.name, name) })
	return settings[max(i, 0)], i >= 0
}

func number[N ~int | ~int64](name string, field *N, lowest, highest int64) setting {
	return setting{name, func() string { return decimal(*field) }, func(text string) bool {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < lowest || n > highest {
			return false
		}
		*field = N(n)
		return true
	}}
}

func text(name string, field *string, valid func(string) bool) setting {
	return setting{name, func() string { return *field }, func(value string) bool {
		if value != "" && valid != nil && !valid(value) {
			return false
		}
		*field = value
		return true
	}}
}

func yesNo(name string, field *bool) setting {
	get := func() string {
		if *field {
			return "yes"
		}
		return "no"
	}
	return setting{name, get, func(value string) bool {
		if !strings.EqualFold(value, "yes") && !strings.EqualFold(value, "no") {
			return false
		}
		*field = strings.EqualFold(value, "yes")
		return true
	}}
}

type globalSettings struct {
	resolveHostnames, announceHostnames bool
	announceIP                          string
	announcePort                        int
	user, password                      string // for peers
	denyScripts                         bool
}

// mutable are those of SENTINEL CONFIG.
func (o *globalSettings) mutable() []setting {
	return []setting{
		yesNo("resolve-hostnames", &o.resolveHostnames),
		yesNo("announce-hostnames", &o.announceHostnames),
		text("announce-ip", &o.announceIP, isWord),
		number("announce-port", &o.announcePort, 0, 65535),
		text("sentinel-user", &o.user, nil),
		text("sentinel-pass", &o.password, nil),
	}
}

// settings are all that the file has which belong to no group.
func (s *Sentinel) settings() []setting {
	return append(s.global.mutable(),
		yesNo("deny-scripts-reconfig", &s.global.denyScripts),
		text("myid", &s.id, isID),
		number("current-epoch", &s.epoch, 0, math.MaxInt64-1),
	)
}

type groupSettings struct {
	quorum          int
	downAfter       Millis
	failoverTimeout Millis
	parallelSyncs   int
	// A primary that has restarted and is still loading after so long is SDOWN. 0 means never.
	rebootDownAfter Millis

	user, password                     string
	notificationScript, reconfigScript string
	renamed                            map[string]string // by the usual name, in capitals
}

// maxPeriod is about 35 years, and keeps sums and multiples of periods from overflowing.
const maxPeriod = 1 << 40

// table has what both the file and SENTINEL SET can give.
func (o *groupSettings) table(world World) []setting {
	return []setting{
		number("down-after-milliseconds", &o.downAfter, 1, maxPeriod),
		number("failover-timeout", &o.failoverTimeout, 1, maxPeriod),
		number("parallel-syncs", &o.parallelSyncs, 1, math.MaxInt32),
		number("master-reboot-down-after-period", &o.rebootDownAfter, 0, maxPeriod),
		text("auth-user", &o.user, nil),
		text("auth-pass", &o.password, nil),
		text("notification-script", &o.notificationScript, world.CanRun),
		text("client-reconfig-script", &o.reconfigScript, world.CanRun),
	}
}

func (g *group) settings() []setting {
	return append(g.table(g.s.world),
		number("config-epoch", &g.configEpoch, 0, math.MaxInt64-1),
		number("leader-epoch", &g.vote.epoch, 0, math.MaxInt64-1),
	)
}

func (o *groupSettings) rename(from, to string) {
	if from = strings.ToUpper(from); strings.EqualFold(from, to) {
		delete(o.renamed, from)
	} else {
		o.renamed[from] = to
	}
}

// timing is the periods of the protocol. Only SENTINEL DEBUG changes them.
type timing struct {
	info, ping, ask, hello            Millis
	downAfter, failoverTimeout        Millis // of a new group
	tiltTrigger, tiltPeriod           Millis
	reconfigure, minLinkAge, election Millis
	scriptRuntime, scriptRetry        Millis
}

type period struct {
	name    string
	value   *Millis
	initial Millis
}

func (t *timing) periods() []period {
	return []period{
		{"INFO-PERIOD", &t.info, 10_000},
		{"PING-PERIOD", &t.ping, 1000},
		{"ASK-PERIOD", &t.ask, 1000},
		{"PUBLISH-PERIOD", &t.hello, 2000},
		{"DEFAULT-DOWN-AFTER", &t.downAfter, 30_000},
		{"DEFAULT-FAILOVER-TIMEOUT", &t.failoverTimeout, 180_000},
		{"TILT-TRIGGER", &t.tiltTrigger, 2000},
		{"TILT-PERIOD", &t.tiltPeriod, 30_000},
		{"SLAVE-RECONF-TIMEOUT", &t.reconfigure, 10_000},
		{"MIN-LINK-RECONNECT-PERIOD", &t.minLinkAge, 15_000},
		{"ELECTION-TIMEOUT", &t.election, 10_000},
		{"SCRIPT-MAX-RUNTIME", &t.scriptRuntime, 60_000},
		{"SCRIPT-RETRY-DELAY", &t.scriptRetry, 30_000},
	}
}

func (t *timing) settings() (all []setting) {
	for _, p := range t.periods() {
		all = append(all, number(p.name, p.value, 1, maxPeriod))
	}
	return all
}
