// Package rig runs the nodes of a cluster as processes on loopback, for the experiment and for the tests.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/peer"
)

// A Rig is the nodes that have been started in one folder.
type Rig struct {
	Dir      string
	Timeout  time.Duration // cluster-node-timeout
	Settings []string      // further arguments for every node
	Nodes    []*Node
}

// A Node is one process.
type Node struct {
	*peer.Process
	Dir, ID, Port, BusPort string
	Client                 *redis.Client
}

// Start runs a node that knows no other. The program is Redglass, Redis or Valkey.
func (r *Rig) Start(ctx context.Context, program string, settings ...string) (n *Node, err error) {
	n = new(Node)
	if n.Dir, err = os.MkdirTemp(r.Dir, "node"); err != nil {
		return nil, err
	}
	// A port may be taken between our finding it free and the node's listening on it.
	for range 3 {
		if err = r.launch(ctx, n, program, settings); err == nil {
			r.Nodes = append(r.Nodes, n)
			break
		}
	}
	return n, err
}

func (r *Rig) launch(ctx context.Context, n *Node, program string, settings []string) (err error) {
	if n.BusPort, err = peer.FreePort(); err != nil {
		return err
	}
	if n.Process, err = peer.Start(n.Dir, slices.Concat([]string{
		program, "--cluster-enabled", "yes", "--cluster-port", n.BusPort, "--cluster-node-timeout", fmt.Sprint(r.Timeout.Milliseconds()),
		"--repl-diskless-sync-delay", "0", // our default, but not Redis's
	}, r.Settings, settings)...); err != nil {
		return err
	}
	_, n.Port, _ = strings.Cut(n.Addr, ":")
	n.Client = redis.NewClient(&redis.Options{Addr: n.Addr, DisableIdentity: true, Protocol: 2, ReadTimeout: 30 * time.Second})
	if err = n.AwaitLoaded(ctx); err == nil {
		n.ID, err = n.Client.ClusterMyID(ctx).Result()
	}
	if err != nil {
		n.stop()
	}
	return err
}

func (n *Node) stop() {
	n.Stop()
	n.Client.Close()
}

// Stop kills every node.
func (r *Rig) Stop() {
	for _, n := range r.Nodes {
		n.stop()
	}
}

// Form starts a node for each program, and makes them a cluster. The first few share the slots, and the
// rest become their replicas, in turn.
func (r *Rig) Form(ctx context.Context, primaries int, programs ...string) error {
	for i, program := range programs {
		n, err := r.Start(ctx, program)
		if err == nil {
			err = n.Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err()
		}
		if err == nil && i < primaries {
			err = n.Client.ClusterAddSlotsRange(ctx, i*slot.Count/primaries, (i+1)*slot.Count/primaries-1).Err()
		}
		for _, other := range r.Nodes[:i] { // one would do, but the rest would then take seconds to hear
			err = errors.Join(err, n.Client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", other.Port, other.BusPort).Err())
		}
		if err != nil {
			return err
		}
	}
	if err := r.AwaitAgreement(ctx); err != nil {
		return err
	}
	for i, n := range r.Nodes[primaries:] {
		if err := n.Client.ClusterReplicate(ctx, r.Nodes[i%primaries].ID).Err(); err != nil {
			return err
		}
	}
	for i, n := range r.Nodes[primaries:] {
		if err := peer.Await(ctx, "a replica's first sync", func() bool { return n.Follows(ctx, r.Nodes[i%primaries]) }); err != nil {
			return err
		}
	}
	return r.AwaitAgreement(ctx)
}

// Follows reports whether the node is a replica with a working link to another.
func (n *Node) Follows(ctx context.Context, primary *Node) bool {
	info := n.Client.Info(ctx, "replication").Val()
	return strings.Contains(info, "master_port:"+primary.Port+"\r") && strings.Contains(info, "master_link_status:up")
}

// View is CLUSTER NODES in order, with only each node's ID, flags, primary and slots.
func (n *Node) View(ctx context.Context) (lines []string) {
	for line := range strings.Lines(n.Client.ClusterNodes(ctx).Val()) {
		words := strings.Fields(strings.Replace(line, "myself,", "", 1))
		lines = append(lines, strings.Join(slices.Concat(words[:1], words[2:4], words[8:]), " "))
	}
	slices.Sort(lines)
	return lines
}

// AwaitAgreement returns when all the nodes are up, and have one view, of them all and with no failure in it.
func (r *Rig) AwaitAgreement(ctx context.Context) error {
	var last []string
	err := peer.Await(ctx, "the nodes to agree", func() bool {
		first := r.Nodes[0].View(ctx)
		return !slices.ContainsFunc(r.Nodes, func(n *Node) bool {
			if view := n.View(ctx); ctx.Err() == nil {
				last = slices.Concat(first, []string{"and at " + n.ID}, view)
				return len(view) != len(r.Nodes) || !slices.Equal(view, first) || strings.Contains(fmt.Sprint(view), "fail") ||
					!strings.Contains(n.Client.ClusterInfo(ctx).Val(), "cluster_state:ok")
			}
			return true
		})
	})
	if err != nil {
		return fmt.Errorf("%w:\n%s", err, strings.Join(last, "\n"))
	}
	return nil
}

// Client returns a go-redis client of the whole cluster.
func (r *Rig) Client() *redis.ClusterClient {
	options := &redis.ClusterOptions{DisableIdentity: true, MaxRedirects: 8, ReadTimeout: 30 * time.Second}
	for _, n := range r.Nodes {
		options.Addrs = append(options.Addrs, n.Addr)
	}
	return redis.NewClusterClient(options)
}

// TakeOver kills a primary of slot 0 that its replica has caught up with, and returns how long it is until
// that accepts a write.
func TakeOver(ctx context.Context, primary, replica *Node) (time.Duration, error) {
	const key = "{06S}counter" // in slot 0
	conn := primary.Client.Conn()
	defer conn.Close()
	count, err := conn.Incr(ctx, key).Result()
	if err == nil {
		err = peer.Await(ctx, "the replica to catch up", func() bool { return conn.Wait(ctx, 1, time.Second).Val() > 0 })
	}
	if err != nil {
		return 0, err
	}
	killedAt := time.Now()
	primary.Stop()
	var next int64
	if err := peer.Await(ctx, "the replica to take a write", func() bool { next = replica.Client.Incr(ctx, key).Val(); return next > 0 }); err != nil {
		return 0, err
	}
	if next != count+1 {
		return 0, fmt.Errorf("a counter was at %d, and the new primary has raised it to %d", count, next)
	}
	return time.Since(killedAt), nil
}
