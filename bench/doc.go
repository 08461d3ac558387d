// Bench measures Redglass beside Redis 8.8 and Valkey 9.1, and prints Markdown
// tables that end with each target beside its figure. It needs Linux, two idle
// cores, about 8 GiB of memory, and the peers that .ci/install-peers installs.
//
//	go run ./bench
//	go run ./bench -sections speed -servers redglass -rows '^GET' -depths 64 -duration 5s
//
// The second form suits a profiler: the log gives the server's pid. A wrong
// reply fails the run; a missed target is only reported.
//
// # Vocabulary
//
// A dataset is what a fresh server is loaded with. A row is one kind of work on
// it; rows.go declares them all. An exchange is a command with the reply that it
// must get, both templates whose holes a draw fills with random numbers. A batch
// is as many requests as the pipeline is deep. A ratio is our figure divided by
// that of the better peer in the same row.
//
// # Equal terms
//
// Every server runs on the same core, with one I/O thread, no persistence and
// the encoding thresholds of fleet_linux.go. The peers keep their other defaults,
// such as listpacks for small sets of strings. Servers take turns, a different
// one first in each round. The ones that wait are suspended, so background work
// is charged to the server that causes it. All get the same sequence of requests.
//
// # The load generator
//
// It has the other core: one goroutine, its own epoll, 50 connections over
// loopback TCP. A connection writes a batch with one system call, as a rule reads
// the replies with one, and then sends the next. The generator polls and never
// sleeps, so no server pays for waking it. CPU time is the process clock: all
// threads, user and kernel. The generator's figure leaves out the share of time
// spent in polls that found nothing.
//
// Most of the generator's cost is the kernel's, for that write and read, and a
// server pays the same. Without pipelining the two are nearly equal. Where a
// server is well under 100% busy it was not the limit, and the ratio by CPU says
// more than the ratio of rates.
//
// # Checks
//
// Every reply is counted and framed, may hold no error, and must have the right
// type and, where the row fixes it, the right length or value. One timed reply in
// 61 is compared in full, and so is every untimed one. Before a row that writes is
// timed, a hundred of its writes are read back. After each row the size of the
// data is checked.
//
// # Speed
//
// A dataset has a million keys, or one key with a million members, loaded in
// scattered order. Small collections have ten elements. Requests pick keys and
// members uniformly, and reads find what they ask for. Writes store a new value or
// score. Where a write would grow the data it alternates with its opposite, which
// trails 50,000 additions behind, so the size is steady and the two touch different
// memory. A figure is the median of three runs of 200 ms, each after 20 ms of
// warming up. Means over rows are geometric.
//
// # Memory
//
// Fresh servers are loaded to 1, 1.25, 1.5 and 1.75 million items and left idle for
// a second at each size. The figure is the mean of RSS per item at the four, above
// that of the empty server. Tables grow by doubling, and one size alone would
// favour whichever server's table was then fullest. The mean over datasets is
// arithmetic.
//
// # Latency while growing
//
// Every server is offered the same load: 400,000 new keys a second, in batches of
// 64 on a fixed timetable, until it holds 20 million. A batch's latency runs from
// when it was due until its last reply, so a stall counts against all the batches
// that it delays. Sending as fast as each server answers would give the faster one
// more work, and let a stall hide behind a few samples. The servers change places
// every half million keys. The rate is meant to leave the slowest a third of its
// core; each server's CPU per key is printed so that this can be checked.
//
// # redis-benchmark
//
// Redis 8.8's own tool runs five of its tests from the load's core, with a million
// keys in place. It checks no contents and costs more than our generator, so it
// serves only as a cross-check.
package main
