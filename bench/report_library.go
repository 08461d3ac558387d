package main

import (
	"fmt"
	"slices"
)

// The ways of reading that the targets are about.
const (
	bareGet   = "Bare GET"
	remoteHit = "Remote hit"
	localHit  = "Local hit, of a struct"
)

// hitTimes are one server's, and begin with the bare GET.
type hitTimes []hitTime

type hitTime struct {
	title string
	nanos float64
}

func (r *report) library(title string, readers int, byServer []hitTimes) {
	var lines [][]string
	for i, way := range byServer[0] {
		nanos := apply(byServer, func(t hitTimes) float64 { return t[i].nanos })
		ratios := apply(byServer, func(t hitTimes) float64 { return t[i].nanos / t[0].nanos })
		lines = append(lines, slices.Concat([]string{way.title}, numbers("%.3f×", ratios), []string{slashed(nanos)}))
		switch {
		case way.title == remoteHit:
			r.atMost(fmt.Sprintf("Remote hit against the bare GET, %s, worst server", title), slices.Max(ratios), 1.1)
		case way.title == localHit && readers == 1: // the GETs of many readers share their round trips
			r.atLeast(fmt.Sprintf("Round trip against a local hit, %s, worst server", title), 1/slices.Max(ratios), 50)
		}
	}
	r.table("Caching library, "+title, "Time for a read, as a multiple of the bare client's GET from the same server.",
		slices.Concat([]string{"Read"}, r.servers, []string{"Nanoseconds"}), lines)
}
