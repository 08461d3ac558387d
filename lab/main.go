// Lab runs experiments on Redglass's own code, each in one command:
//
//	go run ./lab            lists them
//	go run ./lab NAME       runs one
//	go run ./lab NAME -h    lists its flags
//
// The experiments are in the packages below this one. Package chart draws for them all.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/redglass/redglass/lab/caching"
	"github.com/redglass/redglass/lab/cluster"
	"github.com/redglass/redglass/lab/eviction"
	"github.com/redglass/redglass/lab/gossip"
	"github.com/redglass/redglass/lab/sentinel"
)

var experiments = []struct {
	name, summary string
	run           func(args []string, out io.Writer) error
}{
	{"eviction", "Draws each eviction policy's miss ratio against the size of the cache", eviction.Run},
	{"sentinel", "Kills a primary under three sentinels, and counts the writes lost with and without WAIT", sentinel.Run},
	{"cluster", "Runs three primaries and three replicas until Ctrl-C, or times a takeover beside Redis", cluster.Run},
	{"gossip", "Draws the bus's traffic, and the time for news to spread, from 10 to 1,000 simulated nodes", gossip.Run},
	{"consistency", "Plays each race between a cache and its database, and compares the strategies under one load", caching.Consistency},
	{"stampede", "Draws the database's load in a penetration, a breakdown and an avalanche, with and without defences", caching.Stampede},
	{"flashsale", "Sells 999 items to 100,000 buyers, while a consumer and the cache's primary are killed", caching.FlashSale},
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) (exitCode int) {
	if len(args) == 0 {
		return usage(stderr)
	}
	for _, e := range experiments {
		if e.name != args[0] {
			continue
		}
		if err := e.run(args[1:], stdout); err != nil {
			fmt.Fprintf(stderr, "lab %s: %v\n", e.name, err)
			return 1
		}
		return 0
	}
	fmt.Fprintf(stderr, "lab: there is no experiment %q\n\n", args[0])
	return usage(stderr)
}

func usage(w io.Writer) (exitCode int) {
	fmt.Fprint(w, "Usage: go run ./lab EXPERIMENT [flags]\n\nThe experiments, each of which lists its flags with -h:\n\n")
	for _, e := range experiments {
		fmt.Fprintf(w, "  %-12s %s\n", e.name, e.summary)
	}
	return 2
}
