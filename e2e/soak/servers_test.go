package soak

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// What has a ceiling gets a low one, so that it is reached during the warm-up.
const settings = `--enable-debug-command yes --maxmemory 8mb --maxmemory-policy allkeys-lru --appendonly yes --save 60 1
	--notify-keyspace-events KEA --tracking-table-max-keys 2000 --latency-monitor-threshold 1 --slowlog-log-slower-than 100
	--list-compress-depth 1 --client-output-buffer-limit pubsub 2mb 0 0 --hz 50`

type server struct {
	*peer.Process
	*servertest.Client // for the test's own goroutine

	role       string
	emptyArena int
	busyRSS    int
	samples    []sample // one before the first wave, and one from each lull
}

func startServer(t *testing.T, role string, tr servertest.Transport) *server {
	p, err := peer.Start(t.TempDir(), slices.Concat([]string{program}, strings.Fields(settings), tr.Settings())...)
	require.NoError(t, err)
	t.Cleanup(func() {
		p.Stop()
		log := p.Log()
		assert.Empty(t, regexp.MustCompile(`.*level=ERROR.*|WARNING: DATA RACE`).FindAllString(log, 10))
		if t.Failed() {
			t.Logf("The end of the %s's log:\n%s", role, log[max(len(log)-8000, 0):])
		}
	})
	require.NoError(t, p.AwaitLoaded(t.Context()))
	s := &server{Process: p, Client: servertest.Dial(t, "tcp", p.Addr), role: role}
	for db := databases - 1; db >= 0; db-- {
		s.Check("+OK", "SELECT", strconv.Itoa(db)) // a database gets its empty dict when it is first used
	}
	s.emptyArena, s.busyRSS = s.InfoInt("used_memory"), s.InfoInt("used_memory_rss")
	return s
}

func (s *server) follow(primary *server) {
	host, port, _ := net.SplitHostPort(primary.Addr) // it has been dialled
	s.Check("+OK", "REPLICAOF", host, port)
}

// awaitZero waits until each of these fields of INFO is 0.
func (s *server) awaitZero(t *testing.T, fields ...string) {
	t.Helper()
	servertest.Await(t, fmt.Sprint("the ", s.role, " has none of ", fields), func() bool {
		info := s.Info()
		return !slices.ContainsFunc(fields, func(field string) bool { return info[field] != "0" })
	})
}

// A sample is what a server holds in a lull. Memory is in bytes.
type sample struct {
	busyRSS                 int // at the end of the wave
	rss, arena              int
	heap                    int // without the parts of streams, which are in the arena's count
	descriptors, goroutines int
}

func (s *server) measure(t *testing.T) sample {
	runtime := map[string]int{}
	for _, line := range strings.Fields(s.Do("DEBUG", "RUNTIME").Text) {
		name, value, _ := strings.Cut(line, ":")
		runtime[name], _ = strconv.Atoi(value)
	}
	require.Positive(t, min(runtime["heap"], runtime["goroutines"]))
	descriptors, err := (&process.Process{Pid: int32(s.PID)}).NumFDs()
	require.NoError(t, err)
	return sample{s.busyRSS, s.InfoInt("used_memory_rss"), s.InfoInt("used_memory"), runtime["heap"] - runtime["heap_data"], int(descriptors), runtime["goroutines"]}
}

// settle waits for the server to let go of all that the wave has made it hold.
func (s *server) settle(t *testing.T) {
	s.awaitZero(t, "blocked_clients", "total_blocking_keys", "total_watched_keys", "clients_in_timeout_table", "pubsub_patterns",
		"pubsubshard_channels", "aof_rewrite_scheduled", "aof_rewrite_in_progress", "rdb_bgsave_in_progress", "lazyfree_pending_objects")
}

func (s *server) takeSample(t *testing.T) {
	var now sample
	defer func() {
		t.Logf("%-7s KiB: busy RSS %d, RSS %d, used_memory %d, Go heap %d; %d descriptors, %d goroutines",
			s.role, now.busyRSS>>10, now.rss>>10, now.arena>>10, now.heap>>10, now.descriptors, now.goroutines)
	}()
	servertest.Await(t, "the "+s.role+" has no more descriptors or goroutines than at first", func() bool {
		now = s.measure(t)
		return len(s.samples) == 0 || now.descriptors <= s.samples[0].descriptors && now.goroutines <= s.samples[0].goroutines
	})
	s.samples = append(s.samples, now)
}

// checkFlat compares the medians of the second and the last third of the samples.
func (s *server) checkFlat(t *testing.T) {
	for _, figure := range []struct {
		name    string
		of      func(sample) int
		percent int // that it may grow
	}{
		{"busy RSS", func(s sample) int { return s.busyRSS }, 25}, // it follows the load, which a busy machine holds back
		{"RSS", func(s sample) int { return s.rss }, 10},
		{"used_memory", func(s sample) int { return s.arena }, 5},
		{"Go heap", func(s sample) int { return s.heap }, 10},
	} {
		median := func(third int) int {
			var values []int
			for _, sample := range s.samples[third*len(s.samples)/3 : (third+1)*len(s.samples)/3] {
				values = append(values, figure.of(sample))
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		earlier, later := median(1), median(2)
		t.Logf("%-7s %-11s from %6d to %6d KiB", s.role, figure.name, earlier>>10, later>>10)
		assert.LessOrEqual(t, later, earlier+earlier*figure.percent/100, "the %s's %s has grown", s.role, figure.name)
	}
}
