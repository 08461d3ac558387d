package memory

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/disk"
)

const (
	kiB, miB = 1 << 10, 1 << 20

	oom = "-OOM command not allowed when used memory > 'maxmemory'."

	aofFile, rdbFile = "appendonly.aof", "dump.rdb"
)

// A node is a client of a server, ours or theirs. Ours has a clock that the test moves.
type node struct {
	*servertest.Client
	t      *testing.T
	server *servertest.Server
	clock  *servertest.Clock
}

// start runs a server that keeps nothing on disk.
func start(t *testing.T, settings string) *node { return startOver(t, servertest.Epoll, settings) }

func startOver(t *testing.T, tr servertest.Transport, settings string) *node {
	t.Helper()
	return launch(t, tr, servertest.Setup{Settings: []string{"--save", "", "--appendonly", "no"}}, settings)
}

// startIn runs a server that persists as it does by default.
func startIn(t *testing.T, dir disk.Dir, settings string) *node {
	t.Helper()
	return launch(t, servertest.Epoll, servertest.Setup{Dir: dir}, settings).awaitLoaded()
}

func launch(t *testing.T, tr servertest.Transport, setup servertest.Setup, settings string) *node {
	t.Helper()
	setup.Clock, setup.Settings = new(servertest.Clock), append(setup.Settings, strings.Fields("--hz 500 "+settings)...)
	return (&node{t: t, server: tr.StartWith(t, setup), clock: setup.Clock}).another()
}

func (n *node) awaitLoaded() *node {
	n.await("it has loaded", func(f figures) bool { return f["loading"] == 0 })
	return n
}

// startRedis runs Redis 7.4 on the files in dir. It may answer before its cron has first sampled its
// memory, and until then its ratios are 0/0.
func startRedis(t *testing.T, dir, settings string) *node {
	t.Helper()
	p, err := peer.Start(dir, append([]string{peer.Redis74.Need(t, "bin/redis-server")}, strings.Fields(settings)...)...)
	require.NoError(t, err)
	t.Cleanup(p.Stop)
	require.NoError(t, p.AwaitLoaded(t.Context()))
	n := &node{Client: servertest.Dial(t, "tcp", p.Addr), t: t}
	n.await("Redis has sampled its memory", func(f figures) bool { return f["used_memory_rss"] > 0 })
	return n
}

// another is a new client of the same server.
func (n *node) another() *node { return &node{n.server.Dial(n.t), n.t, n.server, n.clock} }

func (n *node) stop(options string) {
	n.t.Helper()
	n.Write("SHUTDOWN " + options + "\r\n")
	n.ExpectClosed()
	n.server.AwaitStop(n.t)
}

// pipe sends the commands between a script's semicolons at once, and returns their replies.
func (n *node) pipe(script string, args ...any) (replies []servertest.Reply) {
	n.t.Helper()
	commands := strings.Split(fmt.Sprintf(script, args...), ";")
	n.Write(strings.Join(commands, "\r\n") + "\r\n")
	for range commands {
		replies = append(replies, n.Read())
	}
	return replies
}

// play is pipe for commands that must not fail. It returns the last reply.
func (n *node) play(script string, args ...any) (last servertest.Reply) {
	n.t.Helper()
	for _, last = range n.pipe(script, args...) {
		require.NotEqual(n.t, servertest.Error, last.Kind, "%.200s: %s", script, last)
	}
	return last
}

// repeat plays a script so many times, with the number of each time in place of #.
func (n *node) repeat(times int, script string, args ...any) {
	n.t.Helper()
	n.play("%s", numbered(times, fmt.Sprintf(script, args...), ";"))
}

func numbered(times int, pattern, separator string) string {
	all := make([]string, times)
	for i := range all {
		all[i] = strings.ReplaceAll(pattern, "#", strconv.Itoa(i))
	}
	return strings.Join(all, separator)
}

// bulk sends one command, such as MSET, whose last arguments are numbered as by repeat.
func (n *node) bulk(command string, times int, pattern string) servertest.Reply {
	n.t.Helper()
	reply := n.Do(strings.Fields(command + " " + numbered(times, pattern, " "))...)
	require.NotEqual(n.t, servertest.Error, reply.Kind, "%s: %s", command, reply)
	return reply
}

func xs(size int) string { return strings.Repeat("x", size) }

func (n *node) number(script string, args ...any) int {
	n.t.Helper()
	number, err := strconv.Atoi(n.play(script, args...).Text)
	require.NoError(n.t, err)
	return number
}

// figures are the fields of INFO that are whole numbers.
type figures map[string]int

// after plays a script, and returns the figures as they stand at the end of it.
func (n *node) after(script string, args ...any) figures {
	n.t.Helper()
	f := figures{}
	for line := range strings.SplitSeq(n.play(script+"; INFO", args...).Text, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		if number, err := strconv.Atoi(value); err == nil {
			f[name] = number
		}
	}
	return f
}

func (n *node) figures() figures { return n.after("SELECT 0") }

func (n *node) await(what string, done func(figures) bool) (f figures) {
	n.t.Helper()
	servertest.Await(n.t, what, func() bool {
		f = n.figures()
		return done(f)
	})
	return f
}

func (n *node) awaitFit() figures {
	n.t.Helper()
	return n.await("the data fits", func(f figures) bool { return f["used_memory"] <= f["maxmemory"] })
}

// freeze lifts the limit once the data fits, so that no more goes while a test looks at it.
func (n *node) freeze() figures {
	n.t.Helper()
	n.awaitFit()
	return n.after("CONFIG SET maxmemory 0")
}

// awaitTicks returns once the cron has run so many times: only it removes a key that nobody
// looks for.
func (n *node) awaitTicks(ticks int) {
	n.t.Helper()
	for range ticks {
		expired := n.after("SET tick 1 PX 1")["expired_keys"]
		n.clock.Advance(2 * time.Millisecond)
		n.await("the cron has run", func(f figures) bool { return f["expired_keys"] > expired })
	}
}

// steadyUse is used_memory once no database's table is being resized.
func (n *node) steadyUse() int {
	n.t.Helper()
	return n.await("no rehash is under way", func(f figures) bool { return f["mem_overhead_db_hashtable_rehashing"] == 0 })["used_memory"]
}

// digest describes each key of the first four databases.
func (n *node) digest() map[string]string {
	n.t.Helper()
	readers := map[string]string{
		"string": "GET %s", "list": "LRANGE %s 0 -1", "set": "SMEMBERS %s", "hash": "HGETALL %s", "zset": "ZRANGE %s 0 -1 WITHSCORES",
	}
	d := map[string]string{}
	for db := 3; db >= 0; db-- {
		for _, key := range n.play("SELECT %d; KEYS *", db).Texts() {
			about := n.pipe("TYPE %s; PEXPIRETIME %[1]s", key)
			content := n.play(readers[about[0].Text], key)
			items := content.Texts()
			switch about[0].Text {
			case "set":
				slices.Sort(items)
			case "hash":
				items = slices.Concat(slices.SortedFunc(slices.Chunk(items, 2), slices.Compare)...)
			}
			d[fmt.Sprint(db, " ", key)] = fmt.Sprint(about, crc32.ChecksumIEEE([]byte(content.Text+strings.Join(items, " "))))
		}
	}
	return d
}
