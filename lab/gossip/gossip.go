// Package gossip is the experiment on how a cluster's bus scales. It runs the real state machine on a
// simulated network, and measures what each node sends and how long news takes to reach them all.
package gossip

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/redglass/redglass/cluster"
	"github.com/redglass/redglass/cluster/bus"
	"github.com/redglass/redglass/cluster/slot"
	"github.com/redglass/redglass/internal/simcluster"
	"github.com/redglass/redglass/lab/chart"
)

type node = simcluster.Node

// A result is what one size of cluster showed.
type result struct {
	nodes             int
	pings, kilobytes  float64 // that a node sends in a second
	rumour, toFailure float64 // seconds
}

// Run runs the experiment with the flags in args.
func Run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("lab gossip", flag.ContinueOnError)
	flags.SetOutput(out)
	list := flags.String("nodes", "10,30,100,300,1000", "the sizes of cluster; 1000 takes minutes, and 3 GB")
	timeout := flags.Int("node-timeout", 15000, "cluster-node-timeout, in milliseconds")
	seed := flags.Uint64("seed", 1, "the same seed gives the same figures")
	path := flags.String("o", "gossip.svg", "where to draw them")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return nil
	case err != nil:
		return err
	case *timeout < 1000 || *timeout > 120_000 || flags.NArg() > 0:
		return errors.New("-node-timeout must be from 1000 to 120000; there are no other arguments")
	}
	var sizes []int
	for word := range strings.SplitSeq(*list, ",") {
		size, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || size < 6 || size > 1000 {
			return errors.New("-nodes must be numbers from 6 to 1000, with commas between")
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	fmt.Fprintf(out, "Half the nodes are primaries, and cluster-node-timeout is %d. The article's estimates are in brackets.\n\n", *timeout)
	fmt.Fprintf(out, "%5s %18s %22s %18s %18s\n", "Nodes", "PINGs a second", "KB a second, sent", "All know a joiner", "All know a death")
	var results []result
	for _, size := range sizes {
		if size > 500 {
			fmt.Fprintf(out, "      (%d nodes take a few minutes. Ctrl-C leaves the figure of those above.)\n", size)
		}
		r, err := measure(size, *timeout, *seed)
		if err != nil {
			return err
		}
		results = append(results, r)
		fmt.Fprintf(out, "%5d %10.1f %7s %12.1f %9s %16.1f s %16.1f s\n", size, r.pings, fmt.Sprintf("(%.0f)", articlePings(size)),
			r.kilobytes, fmt.Sprintf("(%.0f)", articleKilobytes(size)), r.rumour, r.toFailure)
		if err := os.WriteFile(*path, figure(results, *timeout).SVG(), 0o644); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\nThe figure is in %s\n", *path)
	return nil
}

// The article has a node ping a tenth of the others each second, and so send 20 to 30 KB among 100.
func articlePings(nodes int) float64     { return float64(nodes) / 10 }
func articleKilobytes(nodes int) float64 { return 2.5 * articlePings(nodes) }

func measure(size, timeout int, seed uint64) (result, error) {
	net, span := simcluster.New(seed), simcluster.Millis(timeout)
	net.Settings.NodeTimeout, net.DialDelay = timeout, span/2 // so that the first heartbeats are not all in memory at once
	lines := describe(net, size)
	for i := range size {
		own := slices.Clone(lines)
		own[i] = strings.Replace(own[i], "@17000 ", "@17000 myself,", 1)
		net.Add(strings.Join(own, "\n")).OnStore = func(string) error { return nil } // none restarts
	}
	net.Run(span)
	net.DialDelay = 0

	r, seconds := result{nodes: size}, func(ms simcluster.Millis) float64 { return float64(ms) / 1000 }
	var wire []byte
	net.OnSend = func(_, _ *node, p *bus.Packet) *bus.Packet {
		share := 1 / seconds(span) / float64(size)
		if wire = p.Append(wire[:0]); p.Type == bus.Ping {
			r.pings += share
		}
		r.kilobytes += share * float64(len(wire)) / 1000
		return p
	}
	net.Run(span)
	net.OnSend = nil

	// Both pieces of news start at once, which saves a third of the time.
	joiner, victim, start := net.Add(""), net.Nodes[0].ID(), net.Now
	joiner.Do("meet %s %d", net.Nodes[1].IP, simcluster.Port)
	net.Nodes[0].Kill()
	note := func(took *float64, know func(*node) bool) {
		if *took == 0 && !slices.ContainsFunc(net.Nodes[1:size], func(n *node) bool { return !know(n) }) {
			*took = seconds(net.Now - start)
		}
	}
	if !net.RunUntil(20*span, func() bool {
		note(&r.rumour, func(n *node) bool { return n.Knows(joiner.ID()) })
		note(&r.toFailure, func(n *node) bool { return n.HasFailed(victim) })
		return r.rumour > 0 && r.toFailure > 0
	}) {
		return r, fmt.Errorf("among %d nodes, news has not reached them all in 20 timeouts", size)
	}
	return r, nil
}

// describe returns the lines of a nodes.conf in which no node is marked myself.
func describe(net *simcluster.Net, size int) (lines []string) {
	primaries := size / 2
	for i := range size {
		head := fmt.Sprintf("%016x%024x %s:%d@%d", net.Random.Uint64(), i, simcluster.IP(i), simcluster.Port, simcluster.Port+cluster.BusPortOffset)
		if i < primaries {
			lines = append(lines, fmt.Sprintf("%s master - 0 0 %d connected %d-%d", head, i+1, i*slot.Count/primaries, (i+1)*slot.Count/primaries-1))
		} else {
			lines = append(lines, fmt.Sprintf("%s slave %.40s 0 0 0 connected", head, lines[i%primaries]))
		}
	}
	return append(lines, fmt.Sprintf("vars currentEpoch %d lastVoteEpoch 0", primaries))
}

func figure(results []result, timeout int) chart.Figure {
	series := func(name string, style chart.Style, y func(result) float64) chart.Series {
		s := chart.Series{Name: name, Style: style}
		for _, r := range results {
			s.Points = append(s.Points, chart.Point{X: float64(r.nodes), Y: y(r)})
		}
		return s
	}
	row := func(title, unit string, all ...chart.Series) chart.Row {
		var x, y float64
		for _, s := range all {
			for _, p := range s.Points {
				x, y = max(x, p.X), max(y, p.Y)
			}
		}
		return chart.Row{Title: title, Height: 240, X: chart.Axis{Label: "Nodes", Step: step(x)}, Y: chart.Axis{Label: unit, Step: step(y)}, Panels: []chart.Panel{{Series: all}}}
	}
	blue, red := chart.Style{Color: chart.Blue, Line: chart.Solid, Mark: chart.Dot}, chart.Style{Color: chart.Red, Line: chart.Solid, Mark: chart.Square}
	estimate := chart.Style{Color: chart.Black, Line: chart.Dashed}
	return chart.Figure{
		Title:    "What gossip costs, and how fast it is",
		Subtitle: fmt.Sprintf("The real state machine on a simulated network, with cluster-node-timeout %d", timeout),
		Rows: []chart.Row{
			row("What an idle node sends", "KB a second",
				series("Measured", blue, func(r result) float64 { return r.kilobytes }),
				series("The article", estimate, func(r result) float64 { return articleKilobytes(r.nodes) })),
			row("Until every node knows", "Seconds",
				series("Of a new node", blue, func(r result) float64 { return r.rumour }),
				series("Of a death", red, func(r result) float64 { return r.toFailure }),
				series("The article: PFAIL", estimate, func(result) float64 { return float64(timeout) / 1000 })),
		},
		Notes: []string{"The article gives 20 to 30 KB a second for 100 nodes, from a PING to a tenth of the nodes each second. The dashed line scales that."},
	}
}

// step gives an axis from 4 to 10 ticks.
func step(highest float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(highest)))
	switch {
	case highest < 2*unit:
		return unit / 5
	case highest < 4*unit:
		return unit / 2
	}
	return unit
}
