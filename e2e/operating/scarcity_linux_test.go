package operating

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var program string

func TestMain(m *testing.M) {
	_ = os.Setenv("MALLOC_ARENA_MAX", "1") // or glibc takes 64 MiB of addresses whenever Go happens to start a thread
	peer.RunTests(m, &program, 6)
}

// A subject is the real program, with limits that are its own. To lower one and raise it again takes no rights.
type subject struct {
	*servertest.Client
	t       *testing.T
	process *peer.Process
	dir     string
}

// launch puts the settings in a file. Saves are tried again every five seconds, so the tests ask for them.
func launch(t *testing.T, settings string, options ...string) *subject {
	s := &subject{t: t, dir: t.TempDir()}
	file := filepath.Join(s.dir, "redis.conf")
	require.NoError(t, os.WriteFile(file, []byte("logfile log\n"+strings.ReplaceAll(settings, "; ", "\n")+"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "users.acl"), nil, 0o600))
	var err error
	s.process, err = peer.Start(s.dir, append([]string{program, file}, options...)...)
	require.NoError(t, err)
	t.Cleanup(s.process.Stop)
	s.Client = s.dial()
	s.Check("+PONG", "PING")
	return s
}

func (s *subject) dial() *servertest.Client { return servertest.Dial(s.t, "tcp", s.process.Addr) }

func (s *subject) address() string { return strings.Replace(s.process.Addr, ":", " ", 1) }

// restart is after kill -9.
func (s *subject) restart() {
	require.NoError(s.t, s.process.Restart())
	require.NoError(s.t, s.process.AwaitLoaded(s.t.Context()))
	s.Client = s.dial()
}

func (s *subject) limit(resource, to int) (lift func()) {
	var was unix.Rlimit
	require.NoError(s.t, unix.Prlimit(s.process.PID, resource, nil, &was))
	require.NoError(s.t, unix.Prlimit(s.process.PID, resource, &unix.Rlimit{Cur: uint64(to), Max: was.Max}, nil))
	return func() { require.NoError(s.t, unix.Prlimit(s.process.PID, resource, &was, nil)) }
}

// status is a size in /proc, in bytes.
func (s *subject) status(field string) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.PID))
	require.NoError(s.t, err)
	kiB, err := strconv.Atoi(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(string(text))[1])
	require.NoError(s.t, err)
	return kiB << 10
}

func (s *subject) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log")) // it is empty until it is there
	return string(text)
}

func (s *subject) awaitLog(pattern string) {
	s.t.Helper()
	servertest.Await(s.t, "the log says "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(s.log()) })
}

func (s *subject) await(field, value string) {
	s.t.Helper()
	servertest.Await(s.t, field+" is "+value, func() bool { return s.Info()[field] == value })
}

// answers checks the last reply to each of some lines.
func (s *subject) answers(pattern string, lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		assert.Regexp(s.t, pattern, send(s.Client, line).String(), line)
	}
}

const fewDescriptors = 3 // that are all in use

func TestRunningOutOfDescriptors(t *testing.T) {
	t.Parallel()
	for _, threads := range []string{"1", "2"} {
		s, target := launch(t, "aclfile users.acl; io-threads "+threads, "--appendonly", "yes", "--save", "3600 1"), launch(t, "")
		migrate := "MIGRATE " + target.address() + " k 0 30000"
		s.answers("OK", "SET k v")
		lift := s.limit(unix.RLIMIT_NOFILE, fewDescriptors)
		waiting := s.dial()
		waiting.Write("PING\r\n")
		s.awaitLog("Cannot accept.*too many open files")
		s.answers("^-IOERR", migrate)
		s.awaitLog("MIGRATE cannot connect.*too many open files")
		s.answers("^-ERR .*check the server logs", "ACL SAVE")
		s.awaitLog("users.acl.*too many open files")
		s.answers("^-ERR .*[Tt]oo many open files", "CONFIG REWRITE", "ACL LOAD", "BGREWRITEAOF", "BGSAVE", "SAVE")
		s.answers("^-MISCONF .*too many open files", "SET k w")
		s.answers(`^"v"`, "GET k")

		lift()
		waiting.Expect("+PONG")
		s.answers("OK", "SAVE", "CONFIG REWRITE", "ACL SAVE", migrate, "SET kept v")
		s.restart()
		s.answers(`\["kept"\]`, "KEYS *")
	}
}

func TestASyncWaitsForDescriptorsAndForDisk(t *testing.T) {
	t.Parallel()
	primary, replica := launch(t, "repl-diskless-sync-delay 0"), launch(t, "repl-diskless-load disabled")
	primary.answers("OK", "SET k "+strings.Repeat("v", 20), "CONFIG SET rdbcompression no", "SETRANGE long 100000 x; SET k new")
	liftDescriptors, liftDisk := replica.limit(unix.RLIMIT_NOFILE, fewDescriptors), replica.limit(unix.RLIMIT_FSIZE, 50_000)
	replica.answers("OK", "SET k old", "REPLICAOF "+primary.address())
	replica.awaitLog("Cannot sync.*too many open files")
	liftDescriptors()
	replica.awaitLog("Cannot sync.*file too large")
	replica.answers("old", "GET k")
	liftDisk()
	replica.await("master_link_status", "up")
	replica.answers("new", "GET k")
}

func TestAClusterNodeWaitsForDescriptorsAndForDisk(t *testing.T) {
	t.Parallel()
	for _, resource := range []int{unix.RLIMIT_NOFILE, unix.RLIMIT_FSIZE} {
		bus := peer.NeedPort(t)
		s, other := launch(t, "cluster-enabled yes; cluster-port "+bus), launch(t, "cluster-enabled yes; cluster-port "+peer.NeedPort(t))
		lift := s.limit(resource, fewDescriptors)
		s.answers("^-ERR .*(too many open files|file too large)", "CLUSTER ADDSLOTS 7", "CLUSTER SAVECONFIG")
		other.answers("OK", "CLUSTER MEET "+s.address()+" "+bus)
		if resource == unix.RLIMIT_FSIZE {
			servertest.Await(t, "the MEET has gone unanswered", func() bool { return strings.Contains(s.Do("CLUSTER", "INFO").Text, "meet_received") })
		}
		lift()
		servertest.Await(t, "the other has heard of the slot", func() bool { return strings.Contains(other.Do("CLUSTER", "NODES").Text, "connected 7") })
		s.restart()
		s.answers("myself.*connected 7", "CLUSTER NODES")
	}
}

func TestASentinelWaitsForDisk(t *testing.T) {
	t.Parallel()
	s, primary := launch(t, "", "--sentinel"), launch(t, "")
	lift := s.limit(unix.RLIMIT_FSIZE, 0)
	s.answers("^-ERR", "SENTINEL MONITOR kept "+primary.address()+" 1", "SENTINEL FLUSHCONFIG")
	lift()
	s.answers("OK", "SENTINEL FLUSHCONFIG")
	require.NoError(t, s.process.Restart())
	_, port, _ := net.SplitHostPort(primary.process.Addr)
	assert.Contains(t, send(s.dial(), "SENTINEL GET-MASTER-ADDR-BY-NAME kept").String(), port)
}

func TestRepliesAreTakenBackOnBothSidesOfALongOne(t *testing.T) {
	t.Parallel()
	s := launch(t, "", "--appendonly", "yes")
	s.Check(":200001", "SETRANGE", "long", "200000", "x")
	s.limit(unix.RLIMIT_FSIZE, 0)
	s.Write("SETNX long v\r\nGET long\r\nSET k v\r\nPING\r\n") // the first leaves nothing to log
	s.Read()
	assert.Len(t, s.Read().Text, 200001)
	assert.Contains(t, s.Read().Text, "MISCONF")
	assert.Equal(t, "PONG", s.Read().Text)
}

func TestRunningOutOfDisk(t *testing.T) {
	t.Parallel()
	s := launch(t, "rdbcompression no", "--appendonly", "yes", "--save", "3600 1")
	lift, acknowledged := s.limit(unix.RLIMIT_FSIZE, 20_000), 0
	for s.Do("RPUSH", "l", strings.Repeat("x", 1000)).Kind != servertest.Error {
		acknowledged++
	}
	s.answers("^-MISCONF .*file too large", "SET k v")
	s.limit(unix.RLIMIT_FSIZE, 10_000)
	s.answers("started", "BGREWRITEAOF")
	s.await("aof_last_bgrewrite_status", "err")
	s.answers("started", "BGSAVE")
	s.await("rdb_last_bgsave_status", "err")

	lift()
	s.await("aof_last_write_status", "ok")
	s.await("rdb_bgsave_in_progress", "0")
	s.answers("OK", "SAVE", "SET k v")
	s.restart()
	s.answers(fmt.Sprint("^:", acknowledged+1, "$"), "LLEN l") // and the one that was told that it had run
	s.answers("v", "GET k")
}
