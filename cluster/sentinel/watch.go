package sentinel

import (
	"strconv"
	"strings"

	"github.com/redglass/redglass/resp"
)

// probe sends the PING, INFO and hello that are due.
func (in *instance) probe() {
	s := in.g.s
	if !in.commands.isUp() || len(in.commands.pending) >= maxPending {
		return
	}
	if s.since(in.pingedAt) >= in.g.pingPeriod() {
		in.pingedAt = s.now
		in.await()
		in.commands.send(in.hearPong, "PING")
	}
	if in.role != peer && s.since(in.infoAskedAt) >= in.infoPeriod() {
		in.askInfo()
	}
	if s.since(in.helloSentAt) >= s.timing.hello {
		in.sendHello()
	}
}

func (g *group) pingPeriod() Millis { return min(g.s.timing.ping, g.downAfter) }

// infoPeriod is short for a replica whose state is about to matter, or is being changed.
func (in *instance) infoPeriod() Millis {
	g := in.g
	if in.role == replica && (g.primary.down || g.failover != nil || in.linkDownFor != 0 || in.claims == primary) {
		return min(1000, g.s.timing.info)
	}
	return g.s.timing.info
}

// await starts the wait for a sign of life, unless one is owed already.
func (in *instance) await() {
	if in.waitingSince == 0 {
		in.waitingSince = in.g.s.now
	}
}

func (in *instance) hearPong(r resp.Reply) {
	in.repliedAt = in.g.s.now
	switch {
	case strings.HasPrefix(r.Text, "PONG"):
		in.rebootedAt = 0
		fallthrough
	case strings.HasPrefix(r.Text, "LOADING"), strings.HasPrefix(r.Text, "MASTERDOWN"): // it is alive, and will recover by itself
		in.aliveAt, in.waitingSince = in.repliedAt, 0
	case strings.HasPrefix(r.Text, "BUSY") && in.down && !in.scriptKillSent:
		in.scriptKillSent = true
		in.commands.send(nil, "SCRIPT", "KILL")
	}
}

// judge decides whether the instance is SDOWN. It is Redis's sentinelCheckSubjectivelyDown.
func (in *instance) judge() {
	g, s := in.g, in.g.s
	silent := in.waitingSince != 0 && s.since(in.waitingSince) > g.downAfter
	demoted := in.role == primary && in.claims == replica && s.since(in.claimsSince) > g.downAfter+2*s.timing.info
	slowToLoad := in.rebootedAt != 0 && s.since(in.rebootedAt) > g.rebootDownAfter
	switch down := silent || demoted || slowToLoad; {
	case down && !in.down:
		in.down, in.downAt = true, s.now
		in.announce(warning, "+sdown")
	case !down && in.down:
		in.down, in.scriptKillSent = false, false
		in.announce(warning, "-sdown")
	}
}

// A report is what an instance has said in INFO.
type report struct {
	info        string
	infoAt      Millis
	claims      role // which may not be the role that we have it down for
	claimsSince Millis

	// Of one that claims to be a replica.
	follows      Address // its primary
	followsSince Millis
	linkUp       bool
	linkDownFor  Millis // negative if the link was never up
	halted       bool   // it could not apply what its primary sent; only Redglass says so
	priority     int64
	offset       int64
	announced    bool // clients may be told of it
}

func (in *instance) askInfo() {
	if in.commands.isUp() {
		in.infoAskedAt = in.g.s.now
		in.commands.send(in.hearInfo, "INFO")
	}
}

func (in *instance) hearInfo(r resp.Reply) {
	g, s := in.g, in.g.s
	fields, replicas := parseInfo(r.Text)
	claims := role(fields["role"])
	if r.Failed || claims != primary && claims != replica {
		return
	}
	in.info, in.infoAt = r.Text, s.now
	in.noteRunID(fields["run_id"])
	in.noteRole(claims)
	in.noteReplication(fields)
	if in.role == primary {
		g.discoverReplicas(replicas)
	}
	if in.role == replica && !s.tilted() {
		in.correct()
		g.advance()
	}
}

// parseInfo returns INFO's fields, and apart from them the values of slave0, slave1 and so on.
func parseInfo(text string) (fields map[string]string, replicas []string) {
	fields = map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if strings.TrimRight(name, "0123456789") == "slave" {
			replicas = append(replicas, value)
		} else {
			fields[name] = value
		}
	}
	return fields, replicas
}

func (in *instance) noteRunID(id string) {
	if in.runID != "" && id != in.runID {
		in.announce(notice, "+reboot")
		if in.role == primary && in.g.rebootDownAfter != 0 {
			in.rebootedAt = in.g.s.now
		}
	}
	in.runID = id
}

func (in *instance) noteRole(claims role) {
	if claims == in.claims {
		return
	}
	in.claims, in.claimsSince, in.followsSince = claims, in.g.s.now, in.g.s.now
	event := "-role-change"
	if claims == in.role {
		event = "+role-change"
	}
	in.announce(verbose, event, "new reported role is", string(claims))
}

func (in *instance) noteReplication(fields map[string]string) {
	number := func(name string, otherwise int64) int64 {
		if n, err := strconv.ParseInt(fields[name], 10, 64); err == nil {
			return n
		}
		return otherwise
	}
	in.linkDownFor = Millis(number("master_link_down_since_seconds", 0)) * 1000
	in.halted = number("master_link_halted", 0) != 0
	if in.claims != replica {
		return
	}
	// A name that we may not resolve is kept, and equals no address of ours.
	follows, _ := in.g.s.address(fields["master_host"], fields["master_port"])
	if !follows.same(in.follows) {
		in.followsSince = in.g.s.now
	}
	in.follows, in.linkUp = follows, fields["master_link_status"] == "up"
	in.priority, in.offset = number("slave_priority", in.priority), number("slave_repl_offset", in.offset)
	in.announced = number("replica_announced", 1) != 0
}

// discoverReplicas takes lines such as "ip=10.0.0.2,port=6379,state=online,offset=14,lag=0".
func (g *group) discoverReplicas(lines []string) {
	known := len(g.replicas)
	for _, line := range lines {
		parts := map[string]string{}
		for part := range strings.SplitSeq(line, ",") {
			name, value, _ := strings.Cut(part, "=")
			parts[name] = value
		}
		if addr, ok := g.s.learn(parts["ip"], parts["port"]); ok {
			g.addReplica(addr)
		}
	}
	if len(g.replicas) > known {
		g.s.storeOrRetry()
	}
	for _, in := range g.replicas[known:] {
		in.announce(notice, "+slave")
	}
}

// correct points a stray replica at the primary; an old primary that has come back is one. It might be
// we who are out of date, so first we wait long enough to have heard of a newer configuration.
func (in *instance) correct() {
	g, s := in.g, in.g.s
	p := g.primary
	if g.failover != nil || p.down || p.claims != primary || s.since(p.infoAt) >= 2*s.timing.info {
		return
	}
	settled := func(since, wait Millis) bool { return s.since(max(since, in.downAt)) > wait }
	switch {
	case in.claims == primary && settled(in.claimsSince, 4*s.timing.hello):
		in.follow(p)
		in.claimsSince = s.now // if it refuses, the next try is not at once
		in.announce(notice, "+convert-to-slave")
	case in.claims == replica && !in.follows.same(p.addr) && settled(in.followsSince, g.failoverTimeout):
		in.follow(p) // so late, because a leader may be moving replicas a few at a time
		in.followsSince = s.now
		in.announce(notice, "+fix-slave-config")
	}
}

func (in *instance) follow(p *instance) { in.replicaOf(in.g.s.host(p.addr), decimal(p.addr.Port)) }

// replicaOf changes an instance's role, for good. Its clients are cut off, so that they ask a sentinel
// where to go. The replies do not matter: only INFO is believed.
func (in *instance) replicaOf(host, port string) {
	for _, args := range [][]string{
		{"MULTI"},
		{"SLAVEOF", host, port},
		{"CONFIG", "REWRITE"},
		{"CLIENT", "KILL", "TYPE", "normal"},
		{"CLIENT", "KILL", "TYPE", "pubsub"},
		{"EXEC"},
	} {
		in.commands.send(nil, args...)
	}
	in.askInfo()
}
