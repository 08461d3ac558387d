// Package sentinel is the experiment on failover. It kills a primary that three sentinels watch, while
// two clients write: one trusts the primary's word, and one also asks WAIT for a replica's.
//
// On loopback a write reaches the replicas within microseconds, and a kill would seldom lose one. So the
// replication links run through a proxy, which stalls shortly before the kill.
package sentinel

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

type experiment struct {
	dir, program     string
	downAfter, stall time.Duration
}

// Run runs the experiment with the flags in args.
func Run(args []string, out io.Writer) error {
	var e experiment
	flags := flag.NewFlagSet("lab sentinel", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.DurationVar(&e.downAfter, "down-after", 2*time.Second, "the sentinels' down-after-milliseconds")
	flags.DurationVar(&e.stall, "stall", 500*time.Millisecond, "how long before the kill replication stalls")
	compare := flags.Int("compare", 0, "instead, time this many failovers with Redglass, and as many with Redis 7.4 as every server")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return nil
	case err != nil:
		return err
	case e.downAfter < 100*time.Millisecond || e.downAfter > 30*time.Second || e.stall < 0 || e.stall > 5*time.Second || *compare < 0 || flags.NArg() > 0:
		return errors.New("-down-after must be from 100ms to 30s, -stall from 0 to 5s, and -compare 0 or more; there are no other arguments")
	}
	logging.Disable() // go-redis would report each refused connection
	return peer.Experiment(func(ctx context.Context, dir, program string) error {
		if e.dir, e.program = dir, program; *compare > 0 {
			return e.compare(ctx, *compare, out)
		}
		return e.show(ctx, out)
	})
}

func (e experiment) show(ctx context.Context, out io.Writer) error {
	fmt.Fprintf(out, "A primary, two replicas, and three sentinels with quorum 2 and down-after-milliseconds %d.\n", e.downAfter.Milliseconds())
	fmt.Fprintf(out, "The replication links run through a proxy, which stalls them %v before the kill, as a failing network would.\n\n", e.stall)
	result, err := e.failOver(ctx, rig.Redglass)
	if err == nil {
		result.print(out)
	}
	return err
}

// compare takes turns between the kinds, so that both meet the same load on the machine. Redis goes
// first: if it is not installed, that shows at once.
func (e experiment) compare(ctx context.Context, runs int, out io.Writer) error {
	e.stall = 0
	kinds, outages := []rig.Kind{rig.Redis, rig.Redglass}, map[rig.Kind][]time.Duration{}
	for range runs {
		for _, kind := range kinds {
			result, err := e.failOver(ctx, kind)
			if err != nil {
				return err
			}
			outages[kind] = append(outages[kind], result.outage)
		}
	}
	fmt.Fprintf(out, "From the kill to the first accepted write, in %d runs each, with down-after-milliseconds %d.\n\n",
		runs, e.downAfter.Milliseconds())
	fmt.Fprintf(out, "%-12s %8s %8s %8s\n", "All servers", "Median", "Least", "Most")
	for _, kind := range kinds {
		t := slices.Sorted(slices.Values(outages[kind]))
		fmt.Fprintf(out, "%-12s %6.2f s %6.2f s %6.2f s\n", kind, (t[runs/2]+t[(runs-1)/2]).Seconds()/2, t[0].Seconds(), t[runs-1].Seconds())
	}
	return nil
}

// An outcome is what one failover showed.
type outcome struct {
	mutex    sync.Mutex
	timeline []moment
	killedAt time.Time
	outage   time.Duration
	writers  []*writer
	lost     []int // by each writer
}

type moment struct {
	at        time.Time
	who, what string
}

func (o *outcome) note(who, what string) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.timeline = append(o.timeline, moment{time.Now(), who, what})
}

// failOver runs six servers of one kind. Their settings are the same for either, and none keeps data on disk.
func (e experiment) failOver(ctx context.Context, kind rig.Kind) (*outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	r := &rig.Rig{Dir: e.dir, Program: e.program}
	defer r.Stop()
	if err := r.StartNode(ctx, kind, ""); err != nil {
		return nil, err
	}
	links, err := startProxy(r.Nodes[0].Addr)
	if err != nil {
		return nil, err
	}
	defer links.Close()
	for range 2 {
		if err := r.StartNode(ctx, kind, links.Addr().String()); err != nil {
			return nil, err
		}
	}
	// After failover-timeout the sentinels would point the replicas past the proxy. The kill comes sooner.
	if err := r.StartSentinels([]rig.Kind{kind, kind, kind}, e.downAfter, 20*time.Second); err != nil {
		return nil, err
	}
	if err := r.AwaitSentinels(ctx); err != nil {
		return nil, err
	}
	o := &outcome{writers: []*writer{{name: "without WAIT", client: r.Client()}, {name: "with WAIT 1", client: r.Client(), wait: true}}}
	for _, w := range o.writers {
		defer w.client.Close()
	}
	var listeners sync.WaitGroup
	defer listeners.Wait()
	defer cancel()
	for i, s := range r.Sentinels {
		listeners.Go(func() { o.listen(ctx, fmt.Sprint("sentinel ", i+1), s, r) })
	}
	if err := e.writeThroughKill(ctx, o, r, links); err != nil {
		return nil, err
	}
	for _, w := range o.writers {
		lost, err := w.lost(ctx)
		if err != nil {
			return nil, err
		}
		o.lost = append(o.lost, lost)
	}
	return o, nil
}

func (e experiment) writeThroughKill(ctx context.Context, o *outcome, r *rig.Rig, links *proxy) error {
	ctx, stop := context.WithCancel(ctx)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	dead := make(chan struct{})
	var deadAt time.Time
	for _, w := range o.writers {
		resumed := sync.OnceFunc(func() {
			if o.note("client", "first write accepted, "+w.name); !w.wait {
				o.outage = time.Since(o.killedAt)
			}
		})
		writing.Go(func() {
			w.run(ctx, func(began time.Time) {
				select {
				case <-dead:
					if began.After(deadAt) {
						resumed()
					}
				default:
				}
			})
		})
	}
	allWroteSince := func(t time.Time) func() bool {
		return func() bool {
			return !slices.ContainsFunc(o.writers, func(w *writer) bool { return w.lastBegan.Load() <= t.UnixNano() })
		}
	}
	if err := peer.Await(ctx, "a second of writes", allWroteSince(time.Now().Add(time.Second))); err != nil {
		return err
	}
	if e.stall > 0 {
		links.stalled.Store(true)
		o.note("lab", "stalls the replication links")
		time.Sleep(e.stall)
	}
	o.killedAt = time.Now()
	o.note("lab", "kills node 1, the primary")
	r.Nodes[0].Stop()
	deadAt = time.Now()
	close(dead)
	if err := peer.Await(ctx, "a new primary", allWroteSince(deadAt)); err != nil {
		return err
	}
	return peer.Await(ctx, "another second of writes", allWroteSince(time.Now().Add(time.Second)))
}

// listen notes the events that tell the story, with names in place of addresses and ids.
func (o *outcome) listen(ctx context.Context, who string, s *rig.Server, r *rig.Rig) {
	var names []string
	for i, node := range r.Nodes {
		name := fmt.Sprint("node ", i+1)
		names = append(names, "slave "+node.Addr+" "+node.HostAndPort(), name, "master "+rig.Group+" "+node.HostAndPort(), name, node.HostAndPort(), name)
	}
	for i, other := range r.Sentinels {
		names = append(names, fmt.Sprint(other.Client.Do(ctx, "SENTINEL", "myid").Val(), " "), fmt.Sprintf("sentinel %d in epoch ", i+1))
	}
	short := strings.NewReplacer(names...)
	events := s.Client.Subscribe(ctx, "+sdown", "+odown", "+try-failover", "+vote-for-leader", "+elected-leader", "+selected-slave",
		"+promoted-slave", "+slave-reconf-done", "+switch-master", "-failover-abort-not-elected", "-failover-abort-no-good-slave")
	context.AfterFunc(ctx, func() { events.Close() })
	for event := range events.Channel() {
		text, _, _ := strings.Cut(event.Payload, " @ ")
		o.note(who, event.Channel+" "+short.Replace(text))
	}
}

func (o *outcome) print(out io.Writer) {
	for _, m := range o.timeline {
		fmt.Fprintf(out, "%+7.3f s  %-11s %s\n", m.at.Sub(o.killedAt).Seconds(), m.who, m.what)
	}
	fmt.Fprintf(out, "\nFrom the kill to the first accepted write: %.2f s\n\n", o.outage.Seconds())
	fmt.Fprintf(out, "%-13s %13s %14s %22s\n", "Writes", "Acknowledged", "Of those, lost", "Not confirmed by WAIT")
	for i, w := range o.writers {
		fmt.Fprintf(out, "%-13s %13d %14d %22d\n", w.name, len(w.acknowledged), o.lost[i], w.unconfirmed)
	}
}
