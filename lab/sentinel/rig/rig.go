// Package rig runs a primary, two replicas and their sentinels as processes on loopback, for the
// experiment on failover and for the tests of it.
package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redglass/redglass/internal/peer"
)

// A Kind says whose program a server is.
type Kind string

// The kinds.
const (
	Redglass Kind = "Redglass"
	Redis    Kind = "Redis 7.4"
)

// Group is the name by which the sentinels know the primary.
const Group = "cache"

// A Rig is the servers that have been started in one folder.
type Rig struct {
	Dir     string
	Program string // Redglass

	Nodes     []*Server // the first primary, and then the replicas
	Sentinels []*Server
	all       []*Server
}

// A Server is one process.
type Server struct {
	*peer.Process
	File   string // of its settings
	Client *redis.Client
}

// HostAndPort is the server's address as a directive has it.
func (s *Server) HostAndPort() string { return strings.Replace(s.Addr, ":", " ", 1) }

// Start runs a server in a folder of its own, from a file of the given lines.
func (r *Rig) Start(kind Kind, lines []string, args ...string) (*Server, error) {
	program := r.Program
	dir, err := os.MkdirTemp(r.Dir, "server")
	if err == nil && kind == Redis {
		program, err = peer.Redis74.Path("bin/redis-server")
	}
	if err != nil {
		return nil, err
	}
	s := &Server{File: filepath.Join(dir, "server.conf")}
	if err := os.WriteFile(s.File, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	if s.Process, err = peer.Start(dir, append([]string{program, s.File}, args...)...); err != nil {
		return nil, err
	}
	s.Client = redis.NewClient(&redis.Options{Addr: s.Addr, DisableIdentity: true})
	r.all = append(r.all, s)
	return s, nil
}

// StartNode runs a primary or, given an address to follow, a replica whose link is up.
func (r *Rig) StartNode(ctx context.Context, kind Kind, follows string, lines ...string) error {
	lines = append(lines, "repl-diskless-sync-delay 0") // our default, but not Redis's
	if follows != "" {
		lines = append(lines, "replicaof "+strings.Replace(follows, ":", " ", 1))
	}
	s, err := r.Start(kind, lines)
	if err != nil {
		return err
	}
	r.Nodes = append(r.Nodes, s)
	return peer.Await(ctx, "a replica's first sync", func() bool { return follows == "" || s.Follows(ctx, follows) })
}

// Follows reports whether the server is a replica with a working link to that address.
func (s *Server) Follows(ctx context.Context, addr string) bool {
	_, port, _ := net.SplitHostPort(addr)
	info := s.Client.Info(ctx, "replication").Val()
	return strings.Contains(info, "master_port:"+port+"\r") && strings.Contains(info, "master_link_status:up")
}

// StartSentinels runs sentinels with a majority as their quorum.
func (r *Rig) StartSentinels(kinds []Kind, downAfter, failoverTimeout time.Duration) error {
	for _, kind := range kinds {
		s, err := r.Start(kind, []string{
			fmt.Sprintf("sentinel monitor %s %s %d", Group, r.Nodes[0].HostAndPort(), len(kinds)/2+1),
			fmt.Sprintf("sentinel down-after-milliseconds %s %d", Group, downAfter.Milliseconds()),
			fmt.Sprintf("sentinel failover-timeout %s %d", Group, failoverTimeout.Milliseconds()),
		}, "--sentinel")
		if err != nil {
			return err
		}
		r.Sentinels = append(r.Sentinels, s)
	}
	return nil
}

// AwaitSentinels returns when each is linked to all the others and to the replicas.
func (r *Rig) AwaitSentinels(ctx context.Context) error {
	return peer.Await(ctx, "the sentinels to find everyone", func() bool {
		return !slices.ContainsFunc(r.Sentinels, func(s *Server) bool {
			return s.healthy(ctx, "replicas", "slave") < len(r.Nodes)-1 || s.healthy(ctx, "sentinels", "sentinel") < len(r.Sentinels)-1
		})
	})
}

// healthy counts the instances in a sentinel's list that have no flag but their role.
func (s *Server) healthy(ctx context.Context, list, role string) (n int) {
	cmd := redis.NewMapStringStringSliceCmd(ctx, "SENTINEL", list, Group)
	_ = s.Client.Process(ctx, cmd) // after an error the list is empty
	for _, instance := range cmd.Val() {
		if instance["flags"] == role && instance["runid"] != "" {
			n++
		}
	}
	return n
}

// Primary returns the address that a sentinel gives to clients, or "".
func (s *Server) Primary(ctx context.Context) string {
	words, _ := s.Client.Do(ctx, "SENTINEL", "get-master-addr-by-name", Group).StringSlice()
	return strings.Join(words, ":")
}

// Client returns a go-redis client that asks the sentinels where the primary is. It neither retries
// nor backs off, so that its user sees each failure, and the first moment at which there is none.
func (r *Rig) Client() *redis.Client {
	options := &redis.FailoverOptions{MasterName: Group, MaxRetries: -1, DialerRetries: 1, DialerRetryTimeout: time.Millisecond, PoolSize: 10_000}
	for _, s := range r.Sentinels {
		options.SentinelAddrs = append(options.SentinelAddrs, s.Addr)
	}
	return redis.NewFailoverClient(options)
}

// Stop kills every server.
func (r *Rig) Stop() {
	for _, s := range r.all {
		s.Client.Close()
		s.Stop()
	}
}
