package config

import (
	"net"
	"strconv"
	"strings"
)

// Replication is the settings of that. Times are in seconds.
type Replication struct {
	Primary        Address // zero on a primary
	User, Password string
	TLS            bool

	ReadOnly, ServeStaleData, IgnoreMaxMemory bool
	DisklessLoad                              string

	Priority     int
	Announced    bool
	AnnounceIP   string
	AnnouncePort int

	BacklogSize                        int64
	BacklogTTL, PingPeriod, Timeout    int
	Diskless                           bool
	DisklessDelay, DisklessMaxReplicas int
	MinReplicas, MaxLag                int
}

// An Address is that of another server.
type Address struct {
	Host string
	Port int
}

// IsZero reports whether there is none.
func (a Address) IsZero() bool { return a.Host == "" }

func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

func (r *Replication) active() []setting {
	return []setting{
		{"replicaof slaveof", hostAndPort(&r.Primary), "", fixed, "The primary to [follow](replication.md). The command REPLICAOF changes it"},
		{"masteruser", text(&r.User), "", mutable, "The user that a replica logs in as. Empty means the default one"},
		{"masterauth", text(&r.Password), "", mutable, "That user's password"},
		{"tls-replication", yesNo(&r.TLS), "no", mutable, "Connect to the primary with TLS"},
		{"replica-read-only slave-read-only", yesNo(&r.ReadOnly), "yes", mutable, "A replica refuses writes"},
		{"replica-serve-stale-data slave-serve-stale-data", yesNo(&r.ServeStaleData), "yes", mutable, "A replica answers while it is not in step with its primary"},
		{"replica-ignore-maxmemory slave-ignore-maxmemory", yesNo(&r.IgnoreMaxMemory), "yes", mutable, "A replica leaves eviction to its primary"},
		{"replica-priority slave-priority", integer(&r.Priority, 0, maxInt32), "100", mutable, "Sentinel promotes the replica with the lowest, but never one with 0"},
		{"replica-announced", yesNo(&r.Announced), "yes", mutable, "Sentinel tells clients of this replica"},
		{"replica-announce-ip slave-announce-ip", text(&r.AnnounceIP), "", mutable, "The address that the primary reports for this replica, in place of the one it sees"},
		{"replica-announce-port slave-announce-port", integer(&r.AnnouncePort, 0, 65535), "0", mutable, "The same for the port"},
		{"repl-backlog-size", size(&r.BacklogSize, 1), "1mb", mutable, "How much of the stream is kept for partial resyncs"},
		{"repl-backlog-ttl", integer(&r.BacklogTTL, 0, maxInt64), "3600", mutable, "Seconds with no replica after which a primary frees that. 0 means never"},
		{"repl-ping-replica-period repl-ping-slave-period", integer(&r.PingPeriod, 1, maxInt32), "10", mutable, "Seconds between a primary's PINGs"},
		{"repl-timeout", integer(&r.Timeout, 1, maxInt32), "60", mutable, "Seconds of silence after which either side gives the link up"},
		{"repl-diskless-sync", yesNo(&r.Diskless), "yes", mutable, "A primary sends a snapshot as it is written, and not from a file"},
		{"repl-diskless-sync-delay", integer(&r.DisklessDelay, 0, maxInt32), "0", mutable, "Seconds that it first waits for more replicas to share that. Redis's default is 5"},
		{"repl-diskless-sync-max-replicas", integer(&r.DisklessMaxReplicas, 0, maxInt32), "0", mutable, "How many end that wait early. 0 means no number does"},
		{"repl-diskless-load", oneOf(&r.DisklessLoad, "disabled on-empty-db swapdb"), "on-empty-db", mutable, "When a replica loads a snapshot straight from the socket: never, if it has no keys, or always. Redis's default is `disabled`"},
		{"min-replicas-to-write min-slaves-to-write", integer(&r.MinReplicas, 0, maxInt32), "0", mutable, "A primary with fewer good replicas than this refuses writes"},
		{"min-replicas-max-lag min-slaves-max-lag", integer(&r.MaxLag, 0, maxInt32), "10", mutable, "A replica is good for so many seconds after it has acknowledged. 0 turns the rule off"},
	}
}

func hostAndPort(p *Address) value {
	parse := func(text string) (Address, error) {
		switch words := strings.Fields(text); {
		case len(words) == 0 || strings.EqualFold(text, "no one"):
			return Address{}, nil
		case len(words) != 2:
			return Address{}, errArgumentCount
		default:
			port, err := parseInteger(words[1], 0, 65535)
			if err != nil {
				return Address{}, problem("Invalid master port")
			}
			return Address{words[0], port}, nil
		}
	}
	return listed(variable(p, "host and port", parse, func(a Address) string {
		if a.IsZero() {
			return ""
		}
		return a.Host + " " + strconv.Itoa(a.Port)
	}))
}
