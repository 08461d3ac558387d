package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var (
	program  string
	duration = flag.Duration("soak", 2*time.Second, "how long the soak lasts")
)

func TestMain(m *testing.M) { peer.RunTests(m, &program, 2) }

const (
	databases   = 3
	longestWave = 15 * time.Second // more than maxmemory-clients lets a client stall
	untilIdle   = 3 * time.Second  // by which a server has dropped the buffers that it keeps for reuse
	settledBy   = 5 * time.Minute
)

type soak struct {
	t                *testing.T
	primary, replica *server
	regulars         []*regular
	names            namer
}

func newSoak(t *testing.T, ofPrimary, ofReplica servertest.Transport) *soak {
	s := &soak{t: t, primary: startServer(t, "primary", ofPrimary), replica: startServer(t, "replica", ofReplica)}
	s.primary.Check(`"soak"`, "FUNCTION", "LOAD", library)
	s.primary.Check("+OK", "DEBUG", "POPULATE", "8200", "ballast", "1000") // so that eviction starts at once
	s.replica.follow(s.primary)
	s.awaitReplica()
	for _, tracking := range [][]string{{"OFF"}, {"ON"}, {"ON", "BCAST", "PREFIX", "z"}} {
		s.regulars = append(s.regulars, newRegular(t, s.primary, &s.names, expectedErrors[:], tracking...))
	}
	ofReplicas := append(expectedErrors[:], "READONLY", "LOADING", "EXECABORT", "readonly replica")
	s.regulars = append(s.regulars, newRegular(t, s.replica, new(namer), ofReplicas, "ON"))
	return s
}

func (s *soak) both() []*server { return []*server{s.primary, s.replica} }

// mustRise are the fields of the primary's INFO that show a wave to have done its work.
var mustRise = [...]string{"expired_keys", "expired_subkeys", "evicted_keys", "rdb_saves", "aof_rewrites"}

// wave lasts for the given time, or on a slow machine until it has done all its work.
func (s *soak) wave(length time.Duration, number int) {
	s.primary.Check("+OK", "CONFIG", "SET", "maxmemory-policy", "allkeys-"+[]string{"lru", "tinylfu", "lfu", "random"}[number%4],
		"repl-diskless-sync", pick("yes", "no"), "aof-use-rdb-preamble", pick("yes", "no"), "lazyfree-lazy-eviction", pick("yes", "no"))
	s.replica.Check("+OK", "CONFIG", "SET", "repl-diskless-load", pick("disabled", "swapdb"))
	before := s.primary.Info()

	ctx, stop := context.WithCancel(s.t.Context())
	clients, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		require.NoError(s.t, clients.Wait())
	}()
	s.startClients(ctx, clients, length)

	const chores = 6
	pace := time.Tick(length / chores)
	for i := 0; i < chores && ctx.Err() == nil; i++ {
		s.chore(i, number)
		<-pace
	}
	for _, field := range mustRise {
		servertest.Await(s.t, field+" has risen", func() bool { return ctx.Err() != nil || s.primary.Info()[field] != before[field] })
	}
	for _, server := range s.both() {
		server.busyRSS = server.InfoInt("used_memory_rss")
	}
}

func (s *soak) startClients(ctx context.Context, clients *errgroup.Group, wave time.Duration) {
	sendPest := func(to *server, m mischief) {
		clients.Go(func() error {
			stay, leave := context.WithTimeout(ctx, rand.N(pick(time.Millisecond, wave/100, wave/10, wave/10, 2*wave)))
			defer leave()
			return pester(stay, to.Addr, &s.names, m)
		})
	}
	for _, m := range mischiefs {
		sendPest(s.primary, m)
	}
	for _, r := range s.regulars {
		clients.Go(func() error {
			return paced(ctx, 15*time.Millisecond, func() error {
				if rand.IntN(8) == 0 { // more keep the regulars' pace, or they would crowd them out of a slow server
					sendPest(pick(s.primary, s.primary, s.replica), pick(mischiefs[:]...))
				}
				return r.runErrands()
			})
		})
	}
}

func (s *soak) chore(step, wave int) {
	s.primary.Check("+OK", "SET", "large", strings.Repeat("x", 100_000)) // it may have been evicted
	switch step {
	case 0:
		// A full sync would hide a drift, so it comes only just after the lull's comparison.
		if wave%2 == 1 {
			s.primary.Check("+OK", "DEBUG", "CHANGE-REPL-ID")
		}
		s.primary.Check(":1", "CLIENT", "KILL", "TYPE", "replica")
	case 1:
		s.primary.Do("BGREWRITEAOF")
	case 2:
		servertest.Await(s.t, "a save is accepted", func() bool { return s.primary.Do("BGSAVE", "SCHEDULE").Kind == servertest.Status })
	case 3:
		s.replica.Do(pick("BGSAVE", "BGREWRITEAOF"))
	case 4:
		s.primary.Check(`"soak"`, "FUNCTION", "LOAD", "REPLACE", library)
	}
}

func (s *soak) awaitReplica() {
	servertest.Await(s.t, "the replica has caught up", func() bool {
		primary, replica := s.primary.Info("replication"), s.replica.Info("replication")
		return replica["master_link_status"] == "up" && strings.Contains(primary["slave0"], "state=online") &&
			replica["master_replid"] == primary["master_replid"] && replica["master_repl_offset"] == primary["master_repl_offset"]
	})
}

func (s *soak) lull() (digest string) {
	servertest.Await(s.t, "the pests have gone", func() bool { return s.primary.InfoInt("connected_clients") == len(s.regulars) })
	s.primary.Check("+OK", "CLIENT", "PAUSE", "3600000", "WRITE") // which stops expiry and eviction too
	s.awaitReplica()
	digest = s.primary.Do("DEBUG", "DIGEST").Text
	if s.replica.Do("DEBUG", "DIGEST").Text != digest {
		s.t.Fatal("The replica differs. Of the keys that have not expired:\n", s.differences())
	}
	s.primary.Check("+OK", "CLIENT", "UNPAUSE")
	s.primary.settle(s.t)
	s.replica.settle(s.t)
	if *duration >= settledBy {
		time.Sleep(untilIdle) // to ask would keep the servers busy
	}
	s.primary.takeSample(s.t)
	s.replica.takeSample(s.t)
	return digest
}

func (s *soak) differences() (report string) {
	for db := range databases {
		s.primary.Check("+OK", "SELECT", strconv.Itoa(db))
		s.replica.Check("+OK", "SELECT", strconv.Itoa(db))
		keys := append(s.primary.Do("KEYS", "*").Texts(), s.replica.Do("KEYS", "*").Texts()...)
		slices.Sort(keys)
		keys = slices.Compact(keys)
		digests := append([]string{"DEBUG", "DIGEST-VALUE"}, keys...)
		ofPrimary, ofReplica := s.primary.Do(digests...).Texts(), s.replica.Do(digests...).Texts()
		for i, key := range keys {
			if ofPrimary[i] != ofReplica[i] {
				report += fmt.Sprintf("database %d, %s\n  primary: %.1000v\n  replica: %.1000v\n", db, key,
					s.primary.Do("DUMP", key), s.replica.Do("DUMP", key))
			}
		}
	}
	return report
}

// reload shows that the AOF has come through its rewrites whole.
func (s *soak) reload() {
	s.primary.Check("+OK", "CLIENT", "PAUSE", "3600000", "WRITE")
	digest := s.primary.Do("DEBUG", "DIGEST").Text
	s.primary.Check("+OK", "DEBUG", "LOADAOF")
	s.primary.Check("+"+digest, "DEBUG", "DIGEST")
	s.primary.Check("+OK", "CLIENT", "UNPAUSE")
}

func (s *soak) flush() {
	s.primary.Check("+OK", "CONFIG", "SET", "maxmemory-policy", "allkeys-lru") // TinyLFU has a sketch in the arena
	s.primary.Check("+OK", "FLUSHALL")
	s.awaitReplica()
	for _, server := range s.both() {
		server.awaitZero(s.t, "lazyfree_pending_objects", "tracking_total_keys")
		require.Equal(s.t, server.emptyArena, server.InfoInt("used_memory"), "the %s's arena", server.role)
		s.t.Logf("%-7s used_memory after FLUSHALL: %d bytes, as at the start", server.role, server.emptyArena)
	}
}

func TestSoak(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		t.Parallel()
		other := servertest.Epoll
		if tr == other {
			other = servertest.Goroutines
		}
		s := newSoak(t, tr, other)
		digest, waves := s.lull(), 0
		for began := time.Now(); waves < 2 || time.Since(began) < *duration; waves++ {
			s.wave(min(*duration/2, longestWave), waves)
			digest = s.lull()
		}
		t.Logf("The replica was equal after each of %d waves; the last digest is %s", waves, digest)
		info := s.primary.Info()
		for _, field := range append(mustRise[:], "total_commands_processed", "total_connections_received", "sync_full", "sync_partial_ok",
			"evicted_clients", "client_output_buffer_limit_disconnections", "evicted_scripts", "active_defrag_hits") {
			t.Logf("%s: %s", field, info[field])
		}
		if *duration >= settledBy {
			s.primary.checkFlat(t)
			s.replica.checkFlat(t)
		}
		s.reload()
		s.flush()
	})
}
