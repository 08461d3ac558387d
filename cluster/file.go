package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/internal/textfile"
)

// nodes.conf has a line for each node, as CLUSTER NODES does but with more after the address, and then
// the epochs. It is Redis 7.4's, so either server can take the other's place. With the IDs cut short:
//
//	ID   ip:port@bus,hostname,more                      flags          primary  ping pong epoch link   slots
//	a1.. 10.0.0.1:7000@17000,,tls-port=0,shard-id=5e..  myself,master  -        0    0    1  connected 0-8191 [93->-b2..]
//	b2.. 10.0.0.2:7000@17000,,tls-port=0,shard-id=77..  master         -        0    1714 2  connected 8192-16383
//	c3.. 10.0.0.3:7000@17000,,tls-port=0,shard-id=77..  slave          b2..     0    1714 2  connected
//	vars currentEpoch 2 lastVoteEpoch 0
//
// [93->-b2..] says that slot 93 is migrating to b2, and [93-<-a1..] would say that it is being imported.

type namedFlag struct {
	flag bus.Flags
	name string
}

func flagNames() []namedFlag {
	return []namedFlag{
		{bus.Myself, "myself"}, {bus.Primary, "master"}, {bus.Replica, "slave"}, {bus.Suspected, "fail?"}, {bus.Failed, "fail"},
		{bus.Handshake, "handshake"}, {bus.NoAddress, "noaddr"}, {bus.NoFailover, "nofailover"},
	}
}

const migratingMark, importingMark = "->-", "-<-"

func (c *Cluster) file() string {
	var b []byte
	for _, n := range c.nodes {
		if n.inHandshake() {
			continue
		}
		more := fmt.Sprintf(",%s,tls-port=%d", n.hostname, c.port(n, true))
		if n.name != "" {
			more += ",nodename=" + n.name
		}
		b = append(c.appendLine(b, n, false, more+",shard-id="+string(c.shardOf(n))), '\n')
	}
	return string(fmt.Appendf(b, "vars currentEpoch %d lastVoteEpoch %d\n", c.currentEpoch, c.lastVote))
}

// shardOf goes up any chain of replicas, as there is for a moment after a failover. Redis refuses a file in
// which a replica's shard is not its primary's.
func (c *Cluster) shardOf(n *node) bus.ID {
	for steps := 0; n.primary != nil && steps < len(c.nodes); steps++ {
		n = n.primary
	}
	return n.shard
}

func (c *Cluster) appendLine(b []byte, n *node, withTLS bool, more string) []byte {
	var flags []string
	set := c.flags(n)
	for _, f := range flagNames() {
		if set&f.flag != 0 {
			flags = append(flags, f.name)
		}
	}
	primary, link := bus.ID("-"), "disconnected"
	if n.primary != nil {
		primary = n.primary.id
	}
	if n == c.me || n.out.isUp() {
		link = "connected"
	}
	b = fmt.Appendf(b, "%s %s:%d@%d%s %s %s %d %d %d %s", n.id, n.address.IP, c.port(n, withTLS), n.address.BusPort, more,
		strings.Join(flags, ","), primary, c.unix(n.pingSent), c.unix(n.pongReceived), n.shardPrimary().epoch, link)
	for _, r := range n.slots {
		b = fmt.Appendf(b, " %d", r.First)
		if r.Last != r.First {
			b = fmt.Appendf(b, "-%d", r.Last)
		}
	}
	if n != c.me {
		return b
	}
	for _, s := range slices.Sorted(maps.Keys(c.migrating)) {
		b = fmt.Appendf(b, " [%d%s%s]", s, migratingMark, c.migrating[s].id)
	}
	for _, s := range slices.Sorted(maps.Keys(c.importing)) {
		b = fmt.Appendf(b, " [%d%s%s]", s, importingMark, c.importing[s].id)
	}
	return b
}

func (c *Cluster) load(file string) error {
	hasEpochs := false
	for number, line := range textfile.Lines(file) {
		var err error
		switch words := textfile.Words(line); {
		case strings.EqualFold(words[0], "vars"):
			err, hasEpochs = c.loadEpochs(words[1:]), true
		default:
			err = c.loadNode(words)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w%s", number, err, textfile.Hint(textfile.Words(line)...))
		}
	}
	switch {
	case len(c.nodes) == 0 && !hasEpochs: // a new node
		c.me = c.add(c.randomID())
		c.me.shard = c.randomID()
		return nil
	case c.me == nil:
		return errors.New("no node is marked myself")
	case !hasEpochs:
		return errors.New("the line of vars is missing, so the file may have been cut short")
	}
	c.me.health = reachable // no PONG would ever make it so
	for _, n := range c.nodes {
		c.currentEpoch = max(c.currentEpoch, n.epoch)
	}
	c.tally()
	return nil
}

func (c *Cluster) loadEpochs(words []string) error {
	if len(words)%2 != 0 {
		return errors.New("a variable has no value")
	}
	for pair := range slices.Chunk(words, 2) {
		if to := map[string]*bus.Epoch{"currentepoch": &c.currentEpoch, "lastvoteepoch": &c.lastVote}[strings.ToLower(pair[0])]; to != nil {
			epoch, err := strconv.ParseUint(pair[1], 10, 64)
			*to = bus.Epoch(epoch)
			if err != nil {
				return fmt.Errorf("%q is no epoch", pair[1])
			}
		}
	}
	return nil
}

// mentioned returns the node of an ID, whose own line may be yet to come.
func (c *Cluster) mentioned(word string) (*node, error) {
	switch id := bus.ID(word); {
	case !id.Valid():
		return nil, fmt.Errorf("%.50q is no node ID", word)
	case c.Knows(id):
		return c.byID[id], nil
	default:
		return c.add(id), nil
	}
}

func (c *Cluster) loadNode(words []string) error {
	if len(words) < 8 {
		return errors.New("it has too few fields")
	}
	n, err := c.mentioned(words[0])
	if err != nil {
		return err
	}
	if err = errors.Join(c.loadAddress(n, words[1]), c.loadFlags(n, words[2])); err != nil {
		return err
	}
	if words[3] != "-" {
		primary, err := c.mentioned(words[3])
		if err != nil || primary == n {
			return fmt.Errorf("%.50q cannot be its primary", words[3])
		}
		n.setPrimary(primary)
		n.isReplica = true
	}
	epoch, err := strconv.ParseUint(words[6], 10, 64)
	switch {
	case err != nil:
		return fmt.Errorf("%q is no epoch", words[6])
	case n.isReplica: // the epoch is its primary's
		return nil
	}
	n.epoch = bus.Epoch(epoch)
	for _, word := range words[8:] {
		if !c.loadSlots(n, word) {
			return fmt.Errorf("%.60q is no slot", word)
		}
	}
	return nil
}

// loadAddress passes over the fields that it does not know, which newer servers add.
func (c *Cluster) loadAddress(n *node, word string) error {
	fields := strings.Split(word, ",")
	address, busPort, _ := strings.Cut(fields[0], "@")
	colon := strings.LastIndexByte(address, ':')
	more := map[string]string{}
	for i, field := range fields[1:] {
		if name, value, _ := strings.Cut(field, "="); i == 0 {
			n.hostname = field
		} else {
			more[name] = value
		}
	}
	// The port of the address is of the kind that is not named, or else of the bus's.
	if more["tcp-port"] != "" || more["tls-port"] == "" && c.settings.TLS {
		more["tls-port"] = cmp.Or(more["tls-port"], address[colon+1:])
	} else {
		more["tcp-port"] = address[colon+1:]
	}
	valid := colon >= 0
	parse := func(text string) uint16 {
		port, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 16)
		valid = valid && err == nil
		return uint16(port)
	}
	n.address = addressOf(address[:max(colon, 0)], parse(more["tcp-port"]), parse(more["tls-port"]), c.settings.TLS)
	n.address.BusPort = parse(busPort)
	if busPort == "" {
		n.address.BusPort = n.address.Port + BusPortOffset
	}
	n.name, n.shard = more["nodename"], cmp.Or(bus.ID(more["shard-id"]), n.shard)
	if !valid || !n.shard.Valid() || !bus.ValidIP(n.address.IP) { // the others would close each link that told of it
		return fmt.Errorf("%.200q is no address", word)
	}
	return nil
}

func (c *Cluster) loadFlags(n *node, word string) error {
	for name := range strings.SplitSeq(strings.ToLower(word), ",") {
		switch name {
		case "myself":
			if c.me != nil {
				return errors.New("a second node is marked myself")
			}
			c.me = n
		case "slave":
			n.isReplica = true
		case "fail":
			n.health, n.failedAt = failed, c.now
		case "nofailover":
			n.noFailover = true
		case "noaddr":
			n.address = bus.Address{}
		case "master", "fail?", "handshake", "noflags":
		default:
			return fmt.Errorf("%.50q is no flag", name)
		}
	}
	return nil
}

func (c *Cluster) loadSlots(n *node, word string) (valid bool) {
	if move, isMove := strings.CutPrefix(word, "["); isMove {
		moves := c.migrating
		number, id, found := strings.Cut(strings.TrimSuffix(move, "]"), migratingMark)
		if !found {
			moves = c.importing
			number, id, _ = strings.Cut(strings.TrimSuffix(move, "]"), importingMark)
		}
		s, slotErr := parseSlot([]byte(number))
		other, err := c.mentioned(id)
		moves[s] = other
		return slotErr == nil && err == nil
	}
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, firstErr := parseSlot([]byte(from))
	last, lastErr := parseSlot([]byte(to))
	for s := first; s <= last; s++ {
		c.owners[s] = n
	}
	return firstErr == nil && lastErr == nil && first <= last
}
