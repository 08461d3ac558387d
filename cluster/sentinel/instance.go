package sentinel

import (
	"cmp"
	"errors"
	"iter"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An Address is where an instance listens.
type Address struct {
	Host string // as it was given: a name, or an IP address
	IP   string // "" while the name does not resolve
	Port int
}

func (a Address) same(b Address) bool {
	return a.Port == b.Port && (a.IP != "" && a.IP == b.IP || strings.EqualFold(a.Host, b.Host))
}

// Messages that Redis has too keep its words.
type problem string

func (p problem) Error() string { return string(p) }

const (
	errHost problem = "Can't resolve instance hostname."
	errPort problem = "Invalid port number."
)

// address accepts a name only under resolve-hostnames, and then even one that does not resolve yet.
func (s *Sentinel) address(host, port string) (Address, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil {
		return Address{}, errPort
	}
	a := Address{Host: host, Port: int(number)}
	switch ip, err := netip.ParseAddr(host); {
	case !isWord(host):
		return a, errHost
	case err == nil:
		a.IP = ip.String()
	case s.global.resolveHostnames:
		a.IP = s.world.Resolve(host)
	default:
		return a, errHost
	}
	return a, nil
}

// learn is address for one that an instance has told us of. Nobody else would see the error.
func (s *Sentinel) learn(host, port string) (_ Address, ok bool) {
	a, err := s.address(host, port)
	if errors.Is(err, errHost) && isWord(host) {
		s.world.Warn("Ignoring " + host + ", since it is a name and resolve-hostnames is off")
	}
	return a, err == nil && a.Port != 0
}

// isWord reports whether text can stand in a hello message and in an event, which have no quoting.
func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c == ',' || c == 0x7f })
}

// host is how an address is given to clients, replicas and peers.
func (s *Sentinel) host(a Address) string {
	if s.global.announceHostnames {
		return a.Host
	}
	return cmp.Or(a.IP, a.Host)
}

func (s *Sentinel) hostAndPort(a Address) string { return s.host(a) + " " + decimal(a.Port) }

func decimal[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// A role has the name that it has on the wire.
type role string

const (
	primary role = "master"
	replica role = "slave"
	peer    role = "sentinel"
)

// A group is a primary and all that goes with it.
type group struct {
	s    *Sentinel
	name string
	groupSettings

	primary     *instance
	replicas    []*instance
	peers       []*instance
	configEpoch Epoch // of the election that chose the primary

	odownSince Millis    // 0 unless the primary is ODOWN
	vote       vote      // our latest
	quietUntil Millis    // we do not stand for election before then
	failover   *failover // ours, or nil
}

// An instance is a server that is watched.
type instance struct {
	g     *group
	role  role // what it should be; report.role is what it says that it is
	addr  Address
	runID string // of a peer, its id

	commands, hellos *Link // nil while closed; a peer needs no link for hellos

	dialedAt, pingedAt, infoAskedAt, helloSentAt Millis

	waitingSince       Millis // since when it owes us a sign of life, or 0
	repliedAt, aliveAt Millis // its last reply to PING, and its last good one
	down               bool   // SDOWN
	downAt             Millis // when that last began
	rebootedAt         Millis // of a primary that has not said PONG since; see rebootDownAfter
	scriptKillSent     bool

	report // of a primary or a replica

	// Of a peer.
	helloAt, askedAt, answeredAt Millis
	saysDown                     bool // of the primary
	vote                         vote
}

func (g *group) newInstance(r role, addr Address) *instance {
	now := g.s.now
	return &instance{
		g: g, role: r, addr: addr, waitingSince: now, repliedAt: now, aliveAt: now, helloAt: now,
		report: report{claims: r, claimsSince: now, followsSince: now, priority: 100, announced: true},
	}
}

func (g *group) instances() iter.Seq[*instance] {
	return func(yield func(*instance) bool) {
		for _, list := range [][]*instance{{g.primary}, g.replicas, g.peers} {
			for _, in := range list {
				if !yield(in) {
					return
				}
			}
		}
	}
}

func (in *instance) name() string {
	switch in.role {
	case primary:
		return in.g.name
	case replica:
		return net.JoinHostPort(in.g.s.host(in.addr), decimal(in.addr.Port))
	default:
		return in.runID
	}
}

// String is the instance as events give it: "slave 10.0.0.2:6379 10.0.0.2 6379 @ cache 10.0.0.1 6379".
func (in *instance) String() string {
	g := in.g
	text := string(in.role) + " " + in.name() + " " + g.s.hostAndPort(in.addr)
	if in.role != primary {
		text += " @ " + g.name + " " + g.s.hostAndPort(g.primary.addr)
	}
	return text
}

func find(among []*instance, match func(*instance) bool) *instance {
	if i := slices.IndexFunc(among, match); i >= 0 {
		return among[i]
	}
	return nil
}

func at(addr Address) func(*instance) bool {
	return func(in *instance) bool { return in.addr.same(addr) }
}

func withID(id string) func(*instance) bool {
	return func(in *instance) bool { return in.runID == id }
}

// addReplica returns nil if the address is known.
func (g *group) addReplica(addr Address) *instance {
	if g.primary.addr.same(addr) || find(g.replicas, at(addr)) != nil {
		return nil
	}
	in := g.newInstance(replica, addr)
	g.replicas = append(g.replicas, in)
	return in
}

func (g *group) addPeer(id string, addr Address) *instance {
	in := g.newInstance(peer, addr)
	in.runID, g.peers = id, append(g.peers, in)
	return in
}

func (g *group) removePeer(id string) {
	if in := find(g.peers, withID(id)); in != nil {
		in.hangUp()
		g.peers = slices.DeleteFunc(g.peers, withID(id))
	}
}

// reset forgets all that was discovered. The epoch of the vote stays, or we could vote twice.
func (g *group) reset() {
	for in := range g.instances() {
		in.hangUp()
	}
	g.primary, g.replicas, g.peers = g.newInstance(primary, g.primary.addr), nil, nil
	g.odownSince, g.quietUntil, g.failover = 0, 0, nil
}
