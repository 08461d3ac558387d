// Package cluster is a cluster to play with: three primaries and three replicas, until Ctrl-C. It also
// times how long a replica takes to replace a primary that is killed, beside Redis.
package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/lab/cluster/rig"
)

const shards = 3

type experiment struct {
	dir, program string
	timeout      time.Duration
}

// Run runs the experiment with the flags in args.
func Run(args []string, out io.Writer) error {
	var e experiment
	flags := flag.NewFlagSet("lab cluster", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.DurationVar(&e.timeout, "node-timeout", 2*time.Second, "the nodes' cluster-node-timeout")
	compare := flags.Int("compare", 0, "instead, time this many takeovers each with Redis 7.4, with Redglass, and with half of each")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return nil
	case err != nil:
		return err
	case e.timeout < 200*time.Millisecond || e.timeout > 30*time.Second || *compare < 0 || flags.NArg() > 0:
		return errors.New("-node-timeout must be from 200ms to 30s, and -compare 0 or more; there are no other arguments")
	}
	logging.Disable() // go-redis would report each refused connection
	return peer.Experiment(func(ctx context.Context, dir, program string) error {
		if e.dir, e.program = dir, program; *compare > 0 {
			return e.compare(ctx, *compare, out)
		}
		return e.serve(ctx, out)
	})
}

func (e experiment) serve(ctx context.Context, out io.Writer) error {
	r := &rig.Rig{Dir: e.dir, Timeout: e.timeout}
	defer r.Stop()
	forming, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := r.Form(forming, shards, slices.Repeat([]string{e.program}, 2*shards)...); err != nil {
		return err
	}
	fmt.Fprintf(out, "%-5s %-16s %-8s %s\n", "Node", "Address", "Process", "Role")
	for i, n := range r.Nodes {
		role := "primary"
		if i >= shards {
			role = fmt.Sprint("replica of node ", i-shards+1)
		}
		fmt.Fprintf(out, "%-5d %-16s %-8d %s\n", i+1, n.Addr, n.PID, role)
	}
	fmt.Fprintf(out, "\nConnect:          redis-cli -c -p %s\n", r.Nodes[1].Port)
	fmt.Fprintf(out, "See the cluster:  redis-cli -p %s cluster nodes\n", r.Nodes[1].Port)
	fmt.Fprintf(out, "Freeze node 1:    kill -STOP %d    (and thaw it with -CONT)\n", r.Nodes[0].PID)
	fmt.Fprintf(out, "\nThe logs and each nodes.conf are under %s. Ctrl-C ends the nodes and removes that.\n", e.dir)
	<-ctx.Done()
	return nil
}

// compare takes turns between the kinds, so that all meet the same load on the machine.
func (e experiment) compare(ctx context.Context, runs int, out io.Writer) error {
	redis, err := peer.Redis74.Path("bin/redis-server")
	if err != nil {
		return err
	}
	ours := e.program
	kinds := []struct {
		name     string
		programs []string // node 1 is killed, and node 4 takes over
		times    []time.Duration
	}{
		{name: "Redis 7.4", programs: []string{redis, redis, redis, redis, redis, redis}},
		{name: "Half; ours takes over", programs: []string{redis, ours, redis, ours, redis, ours}},
		{name: "Half; theirs does", programs: []string{ours, redis, ours, redis, ours, redis}},
		{name: "Redglass", programs: []string{ours, ours, ours, ours, ours, ours}},
	}
	for range runs {
		for i := range kinds {
			took, err := e.takeOver(ctx, kinds[i].programs)
			if err != nil {
				return err
			}
			kinds[i].times = append(kinds[i].times, took)
		}
	}
	fmt.Fprintf(out, "From the kill of a primary to its replica's first write, in %d runs each, with cluster-node-timeout %d.\n\n", runs, e.timeout.Milliseconds())
	fmt.Fprintf(out, "%-22s %8s %8s %8s\n", "Nodes", "Median", "Least", "Most")
	for _, kind := range kinds {
		t := slices.Sorted(slices.Values(kind.times))
		fmt.Fprintf(out, "%-22s %6.2f s %6.2f s %6.2f s\n", kind.name, (t[runs/2]+t[(runs-1)/2]).Seconds()/2, t[0].Seconds(), t[runs-1].Seconds())
	}
	return nil
}

func (e experiment) takeOver(ctx context.Context, programs []string) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	r := &rig.Rig{Dir: e.dir, Timeout: e.timeout}
	defer r.Stop()
	if err := r.Form(ctx, shards, programs...); err != nil {
		return 0, err
	}
	time.Sleep(rand.N(e.timeout / 2)) // so that the kill falls anywhere between two heartbeats
	return rig.TakeOver(ctx, r.Nodes[0], r.Nodes[shards])
}
