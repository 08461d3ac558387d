package limits

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var (
	rounds   = flag.Int("rounds", 1, "how many times to go through the commands and settings, each time on a new server")
	depth    = flag.Int("depth", 1, "multiplies the requests that each command gets in a round")
	seed     = flag.Uint64("seed", 1, "of the first round")
	requests = flag.Bool("requests", false, "print each request before it is sent, so that a panic shows its cause")
)

// The server keeps to caps. The test holds it to maxAllocated, and to the client's patience.
const (
	caps         = "maxmemory 64mb\nproto-max-bulk-len 1mb\nclient-output-buffer-limit normal 2mb 0 0\n"
	maxAllocated = 128 << 20 // bytes of the Go heap, for one request
)

type mode string

const (
	standalone mode = "standalone"
	clustered  mode = "cluster"
	sentinel   mode = "sentinel"
)

// A sweep sends requests to one server, each on a connection of its own, and watches from another.
// The clock stands still, so only a request changes anything.
type sweep struct {
	*grammar
	t           *testing.T
	mode        mode
	file        string
	clock       *servertest.Clock
	server      *servertest.Server
	watcher     *servertest.Client
	mute, other string // ports: of a listener that hangs up, and of a second server
}

// eachRound gives test a new server for each round.
func eachRound(t *testing.T, m mode, test func(*sweep)) {
	for round := range uint64(*rounds) {
		t.Run(fmt.Sprint(m, "/seed", *seed+round), func(t *testing.T) { test(newSweep(t, m, *seed+round)) })
	}
}

func newSweep(t *testing.T, m mode, seed uint64) *sweep {
	dir := t.TempDir()
	s := &sweep{t: t, mode: m, file: filepath.Join(dir, "server.conf"), clock: new(servertest.Clock), mute: mutePort(t)}
	s.other = portOf(servertest.Epoll.Start(t, "--appendonly", "no", "--save", "").Addr)
	file := caps + smallThresholds + `bind 127.0.0.1
enable-debug-command yes
save ""
appendfsync no
notify-keyspace-events KEA
user watcher on nopass ~* &* +@all
user limited on nopass %RW~{k}[a-h]* %R~{k}s* &[0-9] +@all
`
	switch m {
	case clustered:
		file += "cluster-enabled yes\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "nodes.conf"), []byte(nodesFile(s.mute)), 0o600))
	case sentinel:
		file += "sentinel monitor primary " + loopback + " " + s.other + " 2\n"
	}
	require.NoError(t, os.WriteFile(s.file, []byte(file), 0o600))
	s.server = servertest.Epoll.StartWith(t, s.setup(dir))
	s.watch()
	s.grammar = &grammar{Rand: rand.New(rand.NewPCG(seed, 2)), commands: commandsOf(s.watcher),
		keys: []string{"{k}missing"}, fitting: fittingWords(), numbers: extremeNumbers(), malformed: malformedWords()}
	if m != sentinel {
		s.prepareData()
	}
	return s
}

func (s *sweep) setup(dir string) servertest.Setup {
	settings := []string{"--dir", dir, "--cluster-port", peer.NeedPort(s.t)}
	if s.mode == sentinel {
		settings = append(settings, "--sentinel")
	}
	return servertest.Setup{File: filepath.Join(dir, "server.conf"), Clock: s.clock, Random: rand.NewPCG(1, 1), Settings: settings}
}

func (s *sweep) watch() {
	s.watcher = s.server.Dial(s.t)
	s.watcher.Check("+OK", "AUTH", "watcher", "any")
}

func (s *sweep) prepareData() {
	s.awaitWritable()
	s.restoreData()
	s.keys = append(s.keys, slices.Sorted(slices.Values(s.watcher.Do("KEYS", "*").Texts()))...)
	for _, key := range s.keys[1:] {
		s.fitting["serialized-value"] = append(s.fitting["serialized-value"], s.watcher.Do("DUMP", key).Text)
	}
	s.fitting["payload"] = []string{s.watcher.Do("FUNCTION", "DUMP").Text}
	s.fitting["sha1"] = []string{s.watcher.Do("SCRIPT", "LOAD", script).Text}
	s.fitting["node-id"] = []string{ourID, otherID}
}

func (s *sweep) awaitWritable() {
	servertest.Await(s.t, "the server takes writes", func() bool {
		if s.watcher.Do("DEL", "{k}none").Kind == servertest.Integer {
			return true
		}
		s.clock.Advance(time.Second) // a node of a cluster waits a while first
		return false
	})
}

func (s *sweep) pipeline(commands [][]string) (replies []servertest.Reply) {
	s.watcher.Write(encode(commands))
	for range commands {
		replies = append(replies, s.watcher.Read())
	}
	return replies
}

func encode(commands [][]string) string {
	var wire strings.Builder
	for _, args := range commands {
		wire.WriteString(servertest.Encode(args...))
	}
	return wire.String()
}

func (s *sweep) restoreData() {
	for _, reply := range s.pipeline(append([][]string{{"FLUSHALL"}}, data()...)) {
		require.NotEqual(s.t, servertest.Error, reply.Kind, reply.Text)
	}
}

// dataState has what DEBUG DIGEST leaves out too.
func (s *sweep) dataState() (state []string) {
	if s.mode == sentinel {
		return nil
	}
	questions := [][]string{{"SCAN", "0", "COUNT", "1000"}, {"DEBUG", "DIGEST"}, {"FUNCTION", "LIST", "WITHCODE"}}
	for _, key := range s.keys {
		questions = append(questions, []string{"PEXPIRETIME", key})
		if strings.Contains(key, "hash") {
			questions = append(questions, []string{"HPEXPIRETIME", key, "FIELDS", "4", "1", "2", "3", "a"})
		} else if strings.Contains(key, "stream") {
			questions = append(questions, []string{"XINFO", "GROUPS", key}, []string{"XPENDING", key, "g", "-", "+", "99"})
		}
	}
	for i, reply := range s.pipeline(questions) {
		state = append(state, fmt.Sprint(questions[i], reply))
	}
	return state[1:] // SCAN was only to remove any key that was given a deadline in the past
}

// state is all that a command must leave alone if it fails.
func (s *sweep) state(command syntax) []string {
	state := s.dataState()
	if s.mode != sentinel {
		info := s.watcher.Info("persistence")
		state = append(state, "the AOF has "+info["aof_current_size"])
	}
	switch command.family() {
	case "acl":
		state = append(state, s.watcher.Do("ACL", "LIST").Texts()...)
	case "config":
		state = append(state, s.watcher.Do("CONFIG", "GET", "*").Texts()...)
	case "cluster":
		for line := range strings.Lines(s.watcher.Do("CLUSTER", "NODES").Text) {
			if words := strings.Fields(line); len(words) > 8 {
				state = append(state, fmt.Sprint(words[0], words[6], words[8:])) // without what a link may change
			}
		}
	case "sentinel":
		text, err := os.ReadFile(s.file)
		require.NoError(s.t, err)
		state = append(state, string(text), s.watcher.Do("SENTINEL", "DEBUG").String(), s.watcher.Do("SENTINEL", "CONFIG", "GET", "*").String())
	}
	return state
}

// A way is the circumstances in which a request is sent.
type way struct {
	before, after [][]string
	inScript      bool
}

var ways = []way{
	{}, {},
	{before: [][]string{{"HELLO", "3"}}},
	{before: [][]string{{"HELLO", "3"}, {"CLIENT", "TRACKING", "ON", "BCAST"}}},
	{before: [][]string{{"AUTH", "limited", "any"}}},
	{before: [][]string{{"MULTI"}}, after: [][]string{{"EXEC"}}},
	{inScript: true},
}

// irregular are the commands that may rightly send no reply, or several, or hang up.
var irregular = strings.Split("subscribe,psubscribe,ssubscribe,unsubscribe,punsubscribe,sunsubscribe,monitor,sync,psync,replconf,"+
	"client reply,client kill,quit,multi,acl deluser,acl setuser,debug protocol", ",")

func announce(commands ...[]string) {
	if *requests {
		fmt.Fprintf(os.Stderr, "%.100q\n", commands)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// converse sends commands on a new connection, and returns the replies up to its end, without pushes.
func (s *sweep) converse(commands [][]string) (replies []servertest.Reply, err error) {
	c := s.server.Dial(s.t)
	defer c.Conn.Close()
	_ = c.Conn.(*net.TCPConn).SetLinger(0) // so that ports do not run out
	c.Write(encode(commands))
	if s.mode == sentinel { // which has no QUIT
		require.NoError(s.t, c.Conn.(*net.TCPConn).CloseWrite())
	}
	ended := make(chan error)
	go func() {
		reply, err := c.TryRead()
		for ; err == nil; reply, err = c.TryRead() {
			if reply.Kind != servertest.Push {
				replies = append(replies, reply)
			}
		}
		ended <- err
	}()
	for tick := time.Tick(2 * time.Millisecond); ; {
		select {
		case err = <-ended:
			return replies, err
		case <-tick:
			s.releaseWaiters()
		}
	}
}

// releaseWaiters ends what is meant to last: a blocked command, or a replica's stream.
func (s *sweep) releaseWaiters() {
	if s.watcher.TryWrite("CLIENT LIST\r\n") != nil {
		return
	}
	list, _ := s.watcher.TryRead() // CLIENT KILL may have hit the watcher
	for line := range strings.Lines(list.Text) {
		id := strings.TrimPrefix(strings.Fields(line)[0], "id=")
		_, flags, _ := strings.Cut(line, " flags=")
		if flags, _, _ = strings.Cut(flags, " "); strings.Contains(flags, "b") {
			s.watcher.Do("CLIENT", "UNBLOCK", id)
		} else if strings.Contains(flags, "S") {
			s.watcher.Do("CLIENT", "KILL", "ID", id)
		}
	}
}

// try sends one request, and reports whether it failed.
func (s *sweep) try(command syntax, args []string, w way) (failed bool) {
	if command.name == "client pause" && s.mode != sentinel { // nothing else could lift it
		w = way{before: [][]string{{"MULTI"}}, after: [][]string{{"CLIENT", "UNPAUSE"}, {"EXEC"}}}
	}
	if w.inScript {
		args = append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, args...)
	}
	commands := slices.Concat(w.before, [][]string{args}, w.after, [][]string{{"QUIT"}})
	announce(commands...)
	before := allocated()
	replies, err := s.converse(commands)
	require.NotErrorIs(s.t, err, os.ErrDeadlineExceeded, "%.60q", commands)
	require.Less(s.t, allocated()-before, uint64(maxAllocated), "%.60q", commands)
	if command.name == "client kill" {
		s.watch()
	}
	if !slices.Contains(irregular, command.name) {
		require.True(s.t, errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET), "%.60q: %v", commands, err)
		if len(replies) < len(commands) && s.watcher.InfoInt("client_output_buffer_limit_disconnections") > 0 {
			s.watcher.Do("CONFIG", "RESETSTAT")
			return false
		}
		require.Len(s.t, replies, len(commands), "%.60q", commands)
	}
	if s.mode == sentinel { // which refuses QUIT, and may have refused EXEC
		return len(replies) > len(w.before) && replies[len(w.before)].Kind == servertest.Error
	}
	return slices.ContainsFunc(replies[min(len(w.before), len(replies)):], func(r servertest.Reply) bool {
		return r.Kind == servertest.Error || len(w.after) > 0 && len(r.Elems) > 0 && r.Elems[0].Kind == servertest.Error
	})
}

// settle undoes what would keep later requests from getting anywhere.
func (s *sweep) settle(command syntax) {
	switch family := command.family(); {
	case family == "replicaof" || family == "slaveof":
		s.watcher.Do("REPLICAOF", "NO", "ONE")
	case family == "acl":
		s.watcher.Check("+OK", "ACL", "SETUSER", "default", "reset", "on", "nopass", "~*", "&*", "+@all")
	case family == "sentinel":
		s.pipeline([][]string{{"SENTINEL", "SIMULATE-FAILURE", "HELP"}, {"SENTINEL", "MONITOR", "primary", loopback, s.other, "2"}})
	case command.group == "cluster" && s.mode == clustered:
		s.pipeline([][]string{{"CLUSTER", "FAILOVER", "TAKEOVER"}, {"FLUSHALL"}, {"CLUSTER", "FLUSHSLOTS"}, {"CLUSTER", "ADDSLOTSRANGE", "0", "16383"}})
	case family == "debug":
		s.watcher.Do("DEBUG", "PAUSE-CRON", "0")
	}
}

func (s *sweep) awaitChildren() {
	servertest.Await(s.t, "no child is running", func() bool {
		info := s.watcher.Info("persistence")
		return !strings.Contains(info["rdb_bgsave_in_progress"]+info["aof_rewrite_in_progress"]+info["aof_rewrite_scheduled"], "1")
	})
}

// run tries commands of one group, in any order, on data that drifts. Then it puts the data back.
func (s *sweep) run(tries int, commands ...syntax) {
	group, changed, worked := commands[0].group, false, false
	var last syntax
	var before []string
	for range tries {
		command := pick(s.grammar, commands)
		if command.family() != last.family() {
			before = s.state(command)
		}
		args := s.confine(command, s.request(command))
		failed := s.try(command, args, pick(s.grammar, ways))
		if command.name == "bgrewriteaof" {
			s.awaitChildren()
		}
		after := s.state(command)
		if failed && (command.name != "migrate" || !slices.Contains(args, "KEYS")) { // those that the target took have gone
			require.Equal(s.t, before, after, "%.60q failed", args)
		}
		last, before, changed, worked = command, after, changed || !slices.Equal(before, after), worked || !failed
	}
	if !worked && tries > 20 {
		s.t.Log("never worked, and may need fitting words:", last.name)
	}
	if changed && *depth > 1 && slices.Contains([]string{"acl", "cluster", "sentinel"}, last.family()) {
		s.checkRestart()
	}
	s.settle(last)
	if s.mode != sentinel && (changed || group == "cluster") {
		s.awaitWritable()
		if *depth > 1 {
			s.checkFiles(last.name)
		}
		s.restoreData()
	}
}

// checkFiles has the server load the data that it has stored.
func (s *sweep) checkFiles(after string) {
	s.awaitChildren()
	want := s.dataState()
	for _, reload := range []string{"LOADAOF", "RELOAD"} {
		require.Equal(s.t, "+OK", s.watcher.Do("DEBUG", reload).String(), "%s after %s", reload, after)
		require.Equal(s.t, want, s.dataState(), "%s after %s", reload, after)
	}
	s.watcher.Do("BGREWRITEAOF")
	s.awaitChildren()
}

// checkRestart starts a second server from copies of the settings, with their users, and of nodes.conf.
func (s *sweep) checkRestart() {
	if s.mode == sentinel {
		s.watcher.Check("+OK", "SENTINEL", "FLUSHCONFIG")
	} else {
		s.watcher.Check("+OK", "CONFIG", "REWRITE")
	}
	s.t.Run("restart", func(t *testing.T) {
		dir := t.TempDir()
		for _, name := range []string{"server.conf", "nodes.conf"} {
			if text, err := os.ReadFile(filepath.Join(filepath.Dir(s.file), name)); err == nil {
				require.NoError(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
			}
		}
		c := servertest.Epoll.StartWith(t, s.setup(dir)).Dial(t)
		c.Check("+OK", "AUTH", "watcher", "any")
		require.Equal(t, s.watcher.Do("ACL", "LIST"), c.Do("ACL", "LIST"))
	})
}

// Each command is tried by itself, and then among those of its group, which may trip over what it has stored.
func TestEveryCommand(t *testing.T) {
	for m, tries := range map[mode]int{standalone: 3, clustered: 1, sentinel: 4} {
		eachRound(t, m, func(s *sweep) {
			s.Shuffle(len(s.commands), func(i, j int) { s.commands[i], s.commands[j] = s.commands[j], s.commands[i] })
			groups := map[string][]syntax{}
			for _, command := range s.commands {
				if len(command.parts) == 0 {
					s.run(1, command)
				} else {
					s.run(tries**depth, command)
				}
				if group := command.mixesIn(); group != "" {
					groups[group] = append(groups[group], command)
				}
			}
			for _, group := range slices.Sorted(maps.Keys(groups)) {
				for range *depth {
					if m == standalone || group == string(m) {
						s.run(min(3*len(groups[group]), 100), groups[group]...)
					}
				}
			}
			if s.checkRestart(); m != sentinel {
				s.checkFiles("the sweep")
			}
		})
	}
}
