// Package soak looks for what goes wrong only with time: leaks, and a replica that drifts.
//
// A primary and its replica are worked in *waves*. In each, *regulars* use every type and feature
// over connections that last the whole run. *Pests* come and go: they stall in mid-request, never
// read, or vanish. *Chores* start saves and rewrites, and cut the replica's link. Names keep changing,
// as they do in real use, so that anything kept for a name that has gone will pile up.
//
// After each wave comes a *lull*, in which only the regulars are connected. There the replica must
// equal its primary, and descriptors and goroutines must be no more than before the first wave. At the
// end, FLUSHALL must leave the arena as it was at the start. All that is exact, so it holds in a run
// of any length.
//
// Memory is measured in each lull too, but takes minutes to settle. So only a run of five minutes or
// more requires it to be flat. The first third is a warm-up, and the last is compared with the second.
//
// Two such pairs run at once, so that each transport serves a primary and a replica. Together with
// the test they take less than one core.
//
//	go test ./e2e/soak -v -timeout 0 -soak 30m
package soak
