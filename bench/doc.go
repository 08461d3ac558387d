// Bench measures Redglass beside Redis 8.8 and Valkey 9.1, and prints Markdown
// tables that end with each target beside its figure. It needs Linux, two idle
// cores, about 8 GiB each of memory and of disk under TMPDIR, and the peers that
// .ci/install-peers installs.
//
//	go run ./bench
//	go run ./bench -sections speed -servers redglass -rows '^GET' -depths 64 -duration 5s
//	go run ./bench -sections persistence
//	go run ./bench -sections load -rows RDB -mixed-keys 1000000
//	go run ./bench -sections replication
//	go run ./bench -sections eviction
//	go run ./bench -sections evicting -servers redglass -rows 'allkeys-lru, 32' -duration 5s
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
// that of the better peer in the same row. An entrant is a program with settings
// of its own, where a section runs one program in several ways.
//
// # Equal terms
//
// Every server runs on the same core, with one I/O thread, the encoding
// thresholds of fleet_linux.go, and no persistence but what a section times. The
// peers keep their other defaults, such as listpacks for small sets of strings.
// Servers take turns, a different one first in each round. The ones that wait are
// suspended, so background work is charged to the server that causes it. All get
// the same sequence of requests.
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
// # Features
//
// The rows of features.go are timed in the same way, with 64 commands in a batch. Where
// several commands make one piece of work, as in a transaction, they count as one request.
// A PUBLISH counts as one too, and a run ends only when every subscriber has got every
// message. The subscribers are on the generator's core.
//
// # Families and conditions
//
// The rows of families.go are the rest of the commands, in both encodings, with values of
// 8 bytes to 1 MiB and collections of 3 to 5 million members. A row whose replies are long has
// a shallower pipeline, which it states. The conditions are GET and SET again: over TLS, with
// io-threads 2 and both cores, with the AOF and the default save points, and on 1 to 10,000
// connections. RESP3 also has two rows whose replies differ by it. The table of all families
// holds every pipelined row of these sections, of speed and of features that has a peer.
//
// # Scaling
//
// Each command of scaling.go runs on a fresh copy of its data, with N = 10,000 and 100,000
// members or arguments. The figure is the server's CPU time. A command that should be quick
// is sent 200 times at once.
//
// # Stalls
//
// GETs and SETs are offered on a timetable, as under "Latency while growing" but 100,000 a
// second, while the server does a chore: it doubles a table of four million keys, expires a million
// keys that share a deadline, evicts, saves five million keys, rewrites their AOF, or frees a set
// of ten million. Latencies are gathered until it has done, and for three seconds at least. A child
// or a thread that does the chore shares the server's core.
//
// # Idle
//
// The RSS of the empty server, how much more it has with 10,000 connections that have each had one
// reply, and the time from its launch to its first answer.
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
//
// # Mixed keys
//
// The sections save, load and aof-writes together are called persistence. The
// first two use the five million keys of mixed.go, the same for every server:
//
//	42%  text of 4 to 60 bytes
//	26%  integers of up to 40 bits
//	 8%  JSON of 100 to 500 bytes
//	10%  random tokens of 16 to 200 bytes, which do not compress
//	 5%  hashes
//	 3%  lists
//	 4%  sets, half of them of integers
//	 2%  sorted sets, half of them with fractional scores
//
// A quarter of the strings have a TTL, and these collections have 2 to 12 elements.
// Each of the six kinds of collection also has three large keys, of 5,000, 25,000
// and 100,000 members. After every fill and every load, the keys and the large
// keys' members are counted, and 5,000 small keys are read.
//
// # Saving
//
// A save lasts from BGSAVE until INFO, asked every 2 ms, says that it is over. That
// includes the fsync, and the wait for the server to notice: up to 100 ms in the
// peers. The child shares its parent's core. The fork pause is the server's own
// latest_fork_usec; the round trip of BGSAVE is printed as a check on it.
//
// Three idle saves come first. Then ten follow one another at once, while 50,000
// writes a second are offered on a timetable, as in the growth section. Each
// replaces a random string, or an element of a small hash, list or sorted set.
// The ten take minutes, so by default they run once, and the first and the tenth
// are single samples. With -save-rounds they are medians, over fresh servers.
//
// # Loading
//
// Each server is filled with its AOF on and automatic rewrites off. Three forms of
// its data are kept apart: that AOF of commands, the AOF after BGREWRITEAOF with an
// RDB preamble, and an RDB. A load lasts from the launch of the process until it
// answers DBSIZE, asked every millisecond, and a figure is the median of three. The
// files are read into the page cache before each, so the disk plays no part.
//
// # Writes with the AOF on
//
// Six rows of the speed section run at pipeline 64 under appendfsync everysec, with
// automatic rewrites off. A run lasts 1.5 s, so that it includes an fsync of a
// second's writes. The disk is synced before each, so no server waits for another's
// data. SET also runs under appendfsync always, where the disk sets the pace.
//
// # Replication
//
// A replica is of its primary's kind, and has the load's core. A full sync of the
// mixed keys lasts from REPLICAOF until INFO says that the link is up, and the
// replica's data is then checked. Every server gets repl-diskless-sync-delay 0 and
// the same repl-diskless-load, which are quicker than the peers' defaults. With one
// replica the rows are those of the AOF, and the primary's clock is read only once
// the replica has acknowledged every write.
//
// # Cluster
//
// The speed and memory sections again, with no peer: one node that has all 16,384
// slots, beside the same program outside a cluster.
//
// # The caching library
//
// Hits through package cache, beside the GET of the client that it uses. The ways of
// reading take turns for two seconds, twenty reads by each reader in a turn, so they
// all meet the same noise. A figure is the median turn. The key of the local hit is
// made hot at once, by a rate of 1. A single reader shares its core with the server:
// to wake an idle core takes longer than the rest of a round trip, and would hide
// the library's cost.
//
// # The limit
//
// The sections limit, misses and evicting together are called eviction. Their keys
// have 12 bytes, and their values do not compress.
//
// In the first, servers run one at a time: each without persistence, the peers also
// with activedefrag, and ours also with all its defaults, so with an AOF that is
// rewritten as it grows. Two connections carry the load, since more would add their
// buffers to the RSS.
//
// Under allkeys-lru and 100 MiB of maxmemory, four phases set new keys at pipeline
// 64, as fast as the server takes them. Values have 30, 900, 120 and 5,000 bytes,
// and a phase's keys and values come to twice maxmemory. Every fourth request is a
// GET, shared equally among the phases so far. It picks among a phase's newest keys
// by Zipf's law, so a scattered few outlive the rest. The figure is the kernel's
// high-water mark of RSS, reset for each phase, less the RSS of the empty server. A
// forked child's own pages are not in it. Every key must end up held or counted as
// evicted. A peer's OOM errors are counted, and one of ours fails the run.
//
// Then, with no maxmemory, five million strings of 100 bytes are loaded, and a random
// 90% are deleted in another order. RSS is read every 100 ms, until it has not lost
// a hundredth in 3 s, or for 15 s at most. The keys that are left are counted, and a
// sample is read. Ours does the same with the mixed keys, whose large ones stay.
//
// # Misses
//
// A client sends GET, and SET after a miss. A batch has the SETs that the last one
// called for and then 64 GETs, on the server's only connection. The three traces
// are those of internal/workload, each of 1.5 million GETs over half a million keys,
// with values of 100 and of 1,000 bytes. All get the same maxmemory, which holds
// about a tenth of the keys, so a server that needs less for each holds more.
//
// LRU goes by a clock of seconds and LFU by minutes, so the pace matters. No server
// is suspended here: each batch goes to all the entrants, and the next waits for all
// their replies. At that pace a cache turns over in a few seconds, which is coarse
// for such clocks, so figures compare only within one run.
//
// The first quarter of a trace is the warm-up. The figure is the share of the other
// GETs that missed, scans included. Where the hot set moves half way, the last
// quarter is also given alone. The count of misses must agree with the server's own.
//
// # Evicting
//
// SETs of new keys are timed as in the speed section, at pipeline 64. In every row
// maxmemory is 82 MiB, in which the peers hold about a million 32-byte values without
// a TTL. Under a volatile policy every key has a TTL of an hour. Timing starts once a
// server has evicted as many keys as it holds, and from then on it must evict at
// least nine for every ten that are set. Beside our TinyLFU the peers run LFU.
package main
