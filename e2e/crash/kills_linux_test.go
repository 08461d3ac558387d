package crash

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/disk"
)

var killsFlag = flag.Int("kills", 28, "the kills of TestKills")

// A process is the real program, in a process group of its own.
type process struct {
	cmd    *exec.Cmd
	socket string
	log    chan string // comes once the server and all its children have gone
}

func launch(t *testing.T, program, dir string, settings ...string) *process {
	t.Helper()
	p := &process{socket: filepath.Join(dir, "socket"), log: make(chan string, 1)}
	p.cmd = exec.Command(program, append([]string{"--dir", dir, "--port", "0", "--unixsocket", p.socket, "--hz", "200"}, settings...)...)
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = w, w, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, p.cmd.Start())
	go func() {
		defer r.Close()
		log, _ := io.ReadAll(r)
		p.log <- string(log)
	}()
	t.Cleanup(func() {
		if p.cmd.ProcessState == nil {
			t.Log(p.kill(t))
		}
	})
	return p
}

func (p *process) awaitLoaded(t *testing.T) *servertest.Client {
	t.Helper()
	servertest.Await(t, "the server listens", func() bool {
		conn, err := net.Dial("unix", p.socket)
		return err == nil && conn.Close() == nil
	})
	c := servertest.Dial(t, "unix", p.socket)
	servertest.Await(t, "the server has loaded", func() bool { return c.Info("persistence")["loading"] == "0" })
	return c
}

// kill sends SIGKILL to the server alone, and returns its log.
func (p *process) kill(t *testing.T) (log string) {
	t.Helper()
	assert.NoError(t, p.cmd.Process.Kill())
	select {
	case log = <-p.log:
	case <-time.After(patience):
		t.Error("a child has outlived the server")
		assert.NoError(t, syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL))
	}
	assert.EqualError(t, p.cmd.Wait(), "signal: killed", log)
	return log
}

var jobLine = regexp.MustCompile(`Background (save|rewrite) .*started|The (?:save|rewrite).* (?:is done|was called off)`)

// killedDuring works out what the last server was doing at its end.
func (k *killer) killedDuring(t *testing.T) string {
	log := k.lastLog
	lines := jobLine.FindAllStringSubmatch(log, -1)
	switch {
	case !strings.Contains(log, "Ready to accept") && strings.Contains(log, "msg=Loading"):
		return "a load"
	case !strings.Contains(log, "Ready to accept"):
		return "start-up, before the load"
	case len(lines) > 0 && lines[len(lines)-1][1] != "":
		return "a " + lines[len(lines)-1][1]
	case len(drafts(t, disk.OS(k.dir))) > 0:
		return "a save or rewrite with no child"
	}
	return "writes alone"
}

// A trial is one life of the server.
type trial struct {
	name     string
	settings []string
	command  string // is sent again and again
	early    bool   // the kill comes without waiting for start-up
}

func trials(random *rand.Rand) []trial {
	delay := strconv.Itoa(random.IntN(3) * 20)
	return []trial{
		{name: "BGSAVE", command: "BGSAVE", settings: []string{"--rdb-key-save-delay", delay}},
		{name: "BGREWRITEAOF", command: "BGREWRITEAOF", settings: []string{"--rdb-key-save-delay", delay}},
		{name: "start-up", early: true, settings: []string{"--key-load-delay", delay}},
		{name: "automatic rewrites", settings: []string{
			"--rdb-key-save-delay", delay, "--auto-aof-rewrite-min-size", "1", "--auto-aof-rewrite-percentage", "10",
		}},
		{name: "SAVE", command: "SAVE"},
		{name: "stuck BGSAVE", command: "BGSAVE", settings: []string{"--rdb-key-save-delay", forever}},
		{name: "stuck BGREWRITEAOF", command: "BGREWRITEAOF", settings: []string{"--rdb-key-save-delay", forever}},
	}
}

// ballast is the keys in database 0, which give a save and a load something to do.
const ballast = 100

// A killer runs trials, one after another, in one directory.
type killer struct {
	program, dir string
	random       *rand.Rand
	writers      []*writer
	lastLog      string
}

// moment waits for the time of the kill.
func (k *killer) moment(within time.Duration) {
	time.Sleep(time.Duration(k.random.Int64N(int64(within))))
}

func (k *killer) prepare(t *testing.T) {
	p := launch(t, k.program, k.dir)
	c := p.awaitLoaded(t)
	for i := range ballast {
		c.Check("+OK", "SET", strconv.Itoa(i), strings.Repeat("x", i))
	}
	for db := 1; db <= 4; db++ {
		w := &writer{db: strconv.Itoa(db), ledger: ledger{pool: map[string]bool{}}, random: rand.New(rand.NewPCG(k.random.Uint64(), 0))}
		c.Check("+OK", "SELECT", w.db)
		for i := range 20 {
			c.Check(":1", "SADD", "pool", fmt.Sprint("first", i))
			w.pool[fmt.Sprint("first", i)] = true
		}
		k.writers = append(k.writers, w)
	}
	p.kill(t)
}

// check requires that a new server has all that the last had, and returns a client for
// each writer.
func (k *killer) check(t *testing.T, p *process) (admin *servertest.Client, clients []*servertest.Client) {
	admin = p.awaitLoaded(t)
	admin.Check(fmt.Sprint(":", ballast), "DBSIZE")
	require.LessOrEqual(t, len(drafts(t, disk.OS(k.dir))), admin.InfoInt("aof_rewrites"), "only a new job may have a draft")
	for _, w := range k.writers {
		clients = append(clients, servertest.Dial(t, "unix", p.socket))
		w.settle(t, clients[len(clients)-1], k.lastLog)
	}
	return admin, clients
}

func (k *killer) run(t *testing.T, tr trial, settings ...string) {
	p := launch(t, k.program, k.dir, append(settings, tr.settings...)...)
	if tr.early {
		k.moment(25 * time.Millisecond)
		k.lastLog = p.kill(t)
		return
	}
	admin, clients := k.check(t, p)
	ended := make(chan error, len(clients)+1)
	for i, w := range k.writers {
		go func() { ended <- w.writeUntilKilled(clients[i]) }()
	}
	if tr.command != "" {
		admin.Do(tr.command)
	}
	go func() {
		var err error
		for pace := time.Tick(3 * time.Millisecond); tr.command != "" && err == nil; <-pace {
			_ = admin.TryWrite(tr.command + "\r\n") // the read will fail too
			_, err = admin.TryRead()
		}
		ended <- nil
	}()
	k.moment(100 * time.Millisecond)
	k.lastLog = p.kill(t)
	for range cap(ended) {
		assert.NoError(t, <-ended, k.lastLog)
	}
	assert.NotContains(t, k.lastLog, "level=ERROR")
}

func TestKills(t *testing.T) {
	program, err := peer.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	k := &killer{program: program, dir: shortTempDir(t), random: newRandom(t)}
	k.prepare(t)

	during := map[string]int{}
	for i := range *killsFlag {
		// The lengths have no common factor, so every mixture comes in turn.
		all := trials(k.random)
		tr, fsync, preamble := all[i%len(all)], []string{"always", "everysec", "no"}[i%3], []string{"yes", "no"}[i%2]
		if !t.Run(fmt.Sprintf("%d %s, %s, preamble %s", i, tr.name, fsync, preamble), func(t *testing.T) {
			k.run(t, tr, "--appendfsync", fsync, "--aof-use-rdb-preamble", preamble)
		}) {
			return
		}
		during[k.killedDuring(t)+", in a trial of "+tr.name]++
	}
	p := launch(t, k.program, k.dir)
	k.check(t, p)
	p.kill(t)

	acknowledged := 0
	for _, w := range k.writers {
		acknowledged += w.done
	}
	t.Logf("%d kills amid %d commands", *killsFlag, acknowledged)
	for _, what := range slices.Sorted(maps.Keys(during)) {
		t.Logf("%5d during %s", during[what], what)
	}
	kept, err := filepath.Glob(filepath.Join(k.dir, "*.unused-*"))
	require.NoError(t, err)
	assert.Empty(t, kept, "each file knows the other, so none need be kept")
	if *killsFlag >= len(trials(k.random)) {
		assert.Positive(t, during["a save, in a trial of stuck BGSAVE"])
		assert.Positive(t, during["a rewrite, in a trial of stuck BGREWRITEAOF"])
	}
}
