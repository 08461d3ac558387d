package config

import (
	"cmp"
	"strings"
	"unicode"
)

// Cluster is the settings of cluster mode. Times are in milliseconds.
type Cluster struct {
	Enabled bool
	File    string
	BusPort int // 0 means 10000 above the port
	TLS     bool

	NodeTimeout, PingInterval int
	SendBufferLimit           int64

	RequireFullCoverage, ReadsWhenDown, ShardChannelsWhenDown bool

	NoFailover, ReplicaMigration     bool
	ValidityFactor, MigrationBarrier int

	AnnounceIP, AnnounceHostname, AnnounceName     string
	AnnouncePort, AnnounceTLSPort, AnnounceBusPort int
	Endpoint                                       string // "ip", "hostname" or "unknown-endpoint"
}

func (c *Cluster) active() []setting {
	return []setting{
		{"cluster-enabled", yesNo(&c.Enabled), "no", fixed, "Be a node of a [cluster](cluster.md)"},
		{"cluster-config-file", text(&c.File), "nodes.conf", fixed, "Where the node keeps what it knows of the cluster"},
		{"cluster-port", integer(&c.BusPort, 0, 65535), "0", fixed, "The port of the bus. 0 means 10000 above the clients' port"},
		{"tls-cluster", yesNo(&c.TLS), "no", mutable, "MIGRATE uses TLS, and so does the bus, with certificates both ways"},
		{"cluster-node-timeout", integer(&c.NodeTimeout, 0, maxInt64), "15000", mutable, "Milliseconds of silence after which a node is suspected"},
		{"cluster-ping-interval", integer(&c.PingInterval, 0, maxInt64), "0", hidden, "Milliseconds without news of a node after which it is pinged. 0 means half the timeout"},
		{"cluster-link-sendbuf-limit", size(&c.SendBufferLimit, 0), "0", mutable, "Unsent bytes at which a link of the bus is closed. 0 means 1 GiB; in Redis, no limit"},
		{"cluster-require-full-coverage", yesNo(&c.RequireFullCoverage), "yes", mutable, "The cluster is down while any slot has no working primary"},
		{"cluster-allow-reads-when-down", yesNo(&c.ReadsWhenDown), "no", mutable, "A node serves reads of its slots while the cluster is down"},
		{"cluster-allow-pubsubshard-when-down", yesNo(&c.ShardChannelsWhenDown), "yes", mutable, "The same for its shard channels"},
		{"cluster-replica-no-failover cluster-slave-no-failover", yesNo(&c.NoFailover), "no", mutable, "A replica takes over only when it is told to"},
		{"cluster-replica-validity-factor cluster-slave-validity-factor", integer(&c.ValidityFactor, 0, maxInt32), "10", mutable, "A replica that lost its primary more than so many timeouts ago does not take over. 0 means that it always may"},
		{"cluster-allow-replica-migration", yesNo(&c.ReplicaMigration), "yes", mutable, "A spare replica moves to a primary that has none, and a primary that gives away its last slot becomes a replica"},
		{"cluster-migration-barrier", integer(&c.MigrationBarrier, 0, maxInt32), "1", mutable, "How many working replicas one that moves must leave behind"},
		{"cluster-announce-ip", c.announced(&c.AnnounceIP, checkIP), "", mutable, "The address that others are to use for this node, in place of the one that they see"},
		{"cluster-announce-port", integer(&c.AnnouncePort, 0, 65535), "0", mutable, "The same for the port"},
		{"cluster-announce-tls-port", integer(&c.AnnounceTLSPort, 0, 65535), "0", mutable, "The same for the TLS port"},
		{"cluster-announce-bus-port", integer(&c.AnnounceBusPort, 0, 65535), "0", mutable, "The same for the port of the bus"},
		{"cluster-announce-hostname", c.announced(&c.AnnounceHostname, checkHostname), "", mutable, "A host name for clients"},
		{"cluster-announce-human-nodename", c.announced(&c.AnnounceName, checkName), "", mutable, "A name for this node in the others' logs"},
		{"cluster-preferred-endpoint-type", oneOf(&c.Endpoint, "ip hostname unknown-endpoint"), "ip", mutable, "How redirections name a node"},
	}
}

// consistsOf reports whether a text has only ASCII's letters and digits, and some others.
func consistsOf(text, others string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		return (c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c)) && !strings.ContainsRune(others, c)
	})
}

// announced is a text that is checked only in a cluster, since no other server sends it anywhere.
func (c *Cluster) announced(p *string, check func(string) error) value {
	return checkedText(p, "text", func(text string) (string, error) {
		if !c.Enabled {
			return text, nil
		}
		return text, check(text)
	})
}

func checkIP(ip string) error {
	if len(ip) > 45 || !consistsOf(ip, ".:-_%") {
		return problem("cluster-announce-ip must be an address or a host name of up to 45 characters")
	}
	return nil
}

func checkHostname(name string) error {
	switch {
	case len(name) > 255:
		return problem("Hostnames must be less than 256 characters")
	case !consistsOf(name, "-."):
		return problem("Hostnames may only contain alphanumeric characters, hyphens or dots")
	}
	return nil
}

// checkName refuses what Redis does, and also what would break nodes.conf.
func checkName(name string) error {
	if len(name) > 255 || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`!#$%&()*+:;<>?@[]^{|}~,="'`, c) }) {
		return problem("Announced human node name contained invalid character")
	}
	return nil
}

func (c *Config) checkCluster() error {
	switch file := c.Path(c.Cluster.File); {
	case !c.Cluster.Enabled:
	case c.Sentinel:
		return problem("a sentinel cannot have cluster-enabled")
	case !c.Replication.Primary.IsZero():
		return problem("replicaof directive not allowed in cluster mode")
	case c.Cluster.File == "" || file == c.File || file == c.Path(c.DBFilename) || file == c.Path(c.AppendFilename):
		return problem("cluster-config-file must name a file of its own")
	default: // they may have come before cluster-enabled
		return cmp.Or(checkIP(c.Cluster.AnnounceIP), checkHostname(c.Cluster.AnnounceHostname), checkName(c.Cluster.AnnounceName))
	}
	return nil
}
