package operating

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

const (
	containerBytes = 80 << 20
	inContainer    = "process-memory-limit 80mb"
	nearLimit      = "the server is near the memory limit"
)

// fill adds values of 32 KiB until one is refused.
func (s *subject) fill() (keys int, refusal string) {
	for ; ; keys++ {
		require.Less(s.t, keys, 20_000)
		if reply := s.Do("SETRANGE", fmt.Sprint(keys), "32000", "x"); reply.Kind == servertest.Error {
			return keys, reply.Text
		}
	}
}

// stayedInContainer leaves out the program's own pages, which a kernel would drop and not kill for.
func (s *subject) stayedInContainer() {
	s.t.Helper()
	assert.Less(s.t, s.status("VmHWM")-s.status("RssFile"), containerBytes)
}

func (s *subject) deleteEveryOther(keys int) {
	for i := 0; i < keys; i += 2 {
		s.Check(":1", "DEL", fmt.Sprint(i))
	}
}

// Within and past the limit: Memory that the system will give
func TestRunningOutOfMemory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, settings, cause string
		limit                 func(*subject)
	}{
		{"container", inContainer, nearLimit, func(*subject) {}},
		{"ulimit -d", "", "no more memory", func(s *subject) { s.limit(unix.RLIMIT_DATA, s.status("VmData")+128<<20) }},
		{"ulimit -v", "", "no more memory", func(s *subject) { s.limit(unix.RLIMIT_AS, s.status("VmSize")+192<<20) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := launch(t, c.settings+"; maxmemory-policy allkeys-lru", "--appendonly", "yes")
			c.limit(s)
			s.answers("^-OOM .*"+c.cause, "SETRANGE k 500000000 x", "SETBIT k 4000000000 1", "BITFIELD k SET u8 4000000000 1")
			s.answers("not enough memory: .*"+c.cause, `EVAL "return #string.rep('x', 5e8)" 0`)
			keys, refusal := s.fill()
			assert.Regexp(t, "^OOM .*"+c.cause, refusal)
			assert.Greater(t, keys, 500)
			s.answers(fmt.Sprint("^:", keys, "$"), "DBSIZE")
			s.answers(`"0"\]$`, "CONFIG GET maxmemory")
			assert.Len(t, s.Do("GET", "0").Text, 32001)
			s.answers("started", "BGSAVE")
			s.awaitLog("The save is done")

			s.deleteEveryOther(keys)
			s.answers("OK", "SET kept v")
			if c.settings != "" {
				s.stayedInContainer()
			}
			s.restart() // and so for a while it holds all of them again
			s.answers(fmt.Sprint("^:", keys/2+1, "$"), "DBSIZE")
		})
	}
}

func TestALongStringIsReadWhereThereIsNoRoomForTwo(t *testing.T) {
	t.Parallel()
	for _, compression := range []string{"yes", "no"} {
		s := launch(t, inContainer+"; rdbcompression "+compression)
		s.answers("OK", "SETRANGE long 41000000 x; SAVE")
		s.answers("^-OOM", "GET long", "GETDEL long", "GETEX long", "GETEX long EX 1", "GETSET long v", "SET long v GET")
		s.restart()
		s.answers(`^"x"$`, "GETRANGE long 41000000 -1")
		s.stayedInContainer()
	}
}

func TestDataThatDoesNotFitIsNotLoaded(t *testing.T) {
	t.Parallel()
	const small = "process-memory-limit 40mb"
	s := launch(t, inContainer+"; repl-diskless-sync-delay 0", "--appendonly", "yes")
	follower := launch(t, small+"; replicaof "+s.address())
	follower.await("master_link_status", "up")
	s.fill()
	follower.awaitLog("No longer following.*" + nearLimit)
	s.answers("OK", "SAVE")
	launch(t, small+"; replicaof "+s.address()).awaitLog("its snapshot does not fit in memory")

	s.process.Stop()
	for _, other := range []string{"--dbfilename", "--appendfilename"} {
		p, err := peer.Launch(s.dir, program, "--process-memory-limit", "40mb", other, "none")
		require.NoError(t, err)
		t.Cleanup(p.Stop)
		servertest.Await(t, "it gives up", func() bool { return strings.Contains(p.Log(), "does not fit in memory") })
		assert.NotContains(t, p.Log(), "--fix")
		p.Stop()
	}
}

func TestAChildsCopiesCountAgainstTheLimit(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer+"; rdb-key-save-delay 1000000")
	const keys = 1000 // that fit once, and not twice
	for i := range keys {
		s.Check(":32001", "SETRANGE", fmt.Sprint(i), "32000", "x")
	}
	s.answers("started", "BGSAVE")
	for i := range keys {
		s.Do("SET", fmt.Sprint(i), strings.Repeat("y", 32001))
	}
	s.answers("^-OOM", "SETRANGE k 1000000 v")
	s.answers("OK", "CONFIG SET process-memory-limit 60mb") // as if deletions had had more copied
	s.awaitLog("The save failed.*" + nearLimit)
	s.answers("OK", "CONFIG SET "+inContainer)
	s.deleteEveryOther(keys)
	servertest.Await(t, "writes are accepted", func() bool { return s.Do("SET", "k", "v").Text == "OK" })
}

func TestACacheEvictsShortOfTheLimitWhateverMaxmemorySays(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer+"; maxmemory 80mb; maxmemory-policy allkeys-lru")
	for i := range 3000 {
		s.Check(":32001", "SETRANGE", fmt.Sprint(i), "32000", "x")
	}
	s.stayedInContainer()
	s.awaitLog("keys are evicted sooner")
}

func TestBuffersThatAreKeptForReuseStopNoWrites(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	s.Check(":30000001", "SETRANGE", "long", "30000000", "x")
	assert.Len(t, s.Do("GETRANGE", "long", "0", "-1").Text, 30_000_001)
	servertest.Await(t, "the write is accepted", func() bool {
		send(s.Client, strings.Repeat("PING; ", 100)+"PING") // an idle server drops them anyway
		return s.Do("SETRANGE", "k", "8000000", "x").Kind != servertest.Error
	})
}

func TestInvalidationsThatAreNeverReadStopNoWrites(t *testing.T) {
	t.Parallel()
	s := launch(t, inContainer)
	send(s.dial(), "HELLO 3; CLIENT TRACKING ON BCAST")
	for key := strings.Repeat("k", 100_000); s.InfoInt("evicted_clients") == 0; {
		require.Equal(t, "OK", s.Do("SET", key, "v").Text)
	}
	s.stayedInContainer()
}
