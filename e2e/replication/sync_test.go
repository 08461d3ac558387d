package replication

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

const library = "#!lua name=lib\nredis.register_function{function_name='one', flags={'no-writes'}, callback=function() return 1 end}"

func TestEveryFormOfFullSync(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		for _, diskless := range []string{"yes", "no"} {
			primary := startOn(t, tr, "--repl-diskless-sync "+diskless).play("DEBUG POPULATE 5000 key 600; SELECT 3; HSETEX h EX 100 FIELDS 1 f v")
			primary.Do("FUNCTION", "LOAD", library)
			var replicas []*node
			for _, load := range []string{"disabled", "on-empty-db", "swapdb"} {
				replicas = append(replicas, startOn(t, tr, "--repl-diskless-load "+load).play("SET old 1").follow(primary.address))
			}
			primary.play("INCR during")
			for _, replica := range replicas {
				replica.inStepWith(primary).Check(":1", "FCALL", "one", "0")
			}
			assert.Equal(t, ":3", primary.play("INCR after").ask("WAIT 3 0"))
			assert.Equal(t, [2]int{3, 0}, primary.syncs())
		}
	})
}

func TestReplicasThatWaitTogetherShareASnapshot(t *testing.T) {
	primary := start(t, "--repl-diskless-sync-delay 1000 --repl-diskless-sync-max-replicas 2").play("SET k v")
	first := start(t, "").follow(primary.address)
	assert.Contains(t, primary.await("connected_slaves", "1").field("slave0"), "state=wait_bgsave")
	assert.Contains(t, first.ask("ROLE"), "handshake")
	start(t, "").follow(primary.address).inStepWith(primary)
	first.inStepWith(primary)
	assert.LessOrEqual(t, primary.InfoInt("total_forks"), 1)
}

// Within and past the limit: The gap that a partial resync covers
func TestPartialResyncAsFarAsTheBacklogReaches(t *testing.T) {
	primary, replica := pair(t, "--repl-backlog-size 32kb")
	primary.play("SELECT 5; SET before 1; WAIT 1 0; MULTI; CLIENT KILL TYPE replica; SETRANGE a 0 %s; EXEC", strings.Repeat("x", 30_000))
	replica.inStepWith(primary)
	assert.Equal(t, [2]int{1, 1}, primary.syncs())

	primary.play("MULTI; CLIENT KILL TYPE replica; SETRANGE b 0 %s; EXEC", strings.Repeat("x", 70_000))
	replica.inStepWith(primary)
	assert.Equal(t, [2]int{2, 1}, primary.syncs())
	assert.Equal(t, 1, primary.InfoInt("sync_partial_err"))

	replica.inStepWith(primary.play("DEBUG CHANGE-REPL-ID; CLIENT KILL TYPE replica"))
	assert.Equal(t, [2]int{3, 1}, primary.syncs())
}

// Each of the three servers is ours or Redis's.
func TestPromotionNeedsNoFullSync(t *testing.T) {
	for _, kinds := range []string{"ooo", "roo", "oro", "oor"} {
		t.Run(kinds, func(t *testing.T) {
			t.Parallel()
			var nodes [3]*node
			for i, kind := range kinds {
				if kind == 'r' {
					nodes[i] = startReal(t, peer.Redis74, "--repl-ping-replica-period 1000")
				} else {
					nodes[i] = start(t, "--repl-ping-replica-period 1000")
				}
			}
			old, promoted, sibling := nodes[0], nodes[1], nodes[2]
			promoted.follow(old.address).inStepWith(old)
			sibling.follow(old.address).inStepWith(old)
			old.play("SELECT 2; SET a 1")
			sibling.inStepWith(old)
			promoted.inStepWith(old).play("REPLICAOF NO ONE; SET b 2")
			sibling.follow(promoted.address).inStepWith(promoted)
			old.follow(promoted.address).inStepWith(promoted)
			assert.Equal(t, [2]int{0, 2}, promoted.syncs())
		})
	}
}

func TestAPrimaryThatWroteOnAloneLosesThat(t *testing.T) {
	for _, script := range []string{"SET lost 1; REPLICAOF %s", "MULTI; SET lost 1; REPLICAOF %s; EXEC"} {
		old, promoted := pair(t, "")
		promoted.play("REPLICAOF NO ONE; SET kept 1; SET more 1")
		old.play(script, strings.Replace(promoted.address, ":", " ", 1)).inStepWith(promoted)
		assert.Equal(t, [2]int{1, 0}, promoted.syncs())
		assert.Equal(t, ":0", old.ask("EXISTS lost"))
	}
}

// A partial resync would leave that write on the replica for good.
func TestNoWriteFollowsREPLICAOFInATransaction(t *testing.T) {
	old, promoted := pair(t, "")
	promoted.play("REPLICAOF NO ONE")
	old.play("MULTI; REPLICAOF %s; SET stray 1", strings.Replace(promoted.address, ":", " ", 1))
	assert.Contains(t, old.ask("EXEC"), "READONLY")
	old.inStepWith(promoted)
	assert.Equal(t, [2]int{0, 1}, promoted.syncs())
}

func TestOtherDataCallsOffAPartialResync(t *testing.T) {
	primary, replica := pair(t, "")
	replica.play("SAVE").inStepWith(primary.play("SET later 1"))
	link := newTap(t, primary)
	link.stall(true)
	replica.follow(link.address)
	servertest.Await(t, "it shakes hands", func() bool { return strings.Contains(replica.ask("ROLE"), "handshake") })
	replica.play("DEBUG RELOAD NOSAVE")
	link.stall(false)
	replica.inStepWith(primary)
}

func TestChain(t *testing.T) {
	primary, middle := pair(t, "")
	primary.play("SELECT 7; SET a 1")
	last := start(t, "").follow(middle.inStepWith(primary).address).inStepWith(primary)
	listener := last.another().play("SUBSCRIBE news")
	primary.play("SET b 2; PUBLISH news hello") // with no SELECT, so the snapshot must have said which database
	listener.Expect(`*["message" "news" "hello"]`)
	last.inStepWith(primary)

	middle.play("REPLICAOF NO ONE; SET c 3")
	last.inStepWith(middle)
	assert.Equal(t, [2]int{1, 1}, middle.syncs())

	stranger := start(t, "").play("SET d 4")
	middle.follow(stranger.address).inStepWith(stranger)
	last.inStepWith(stranger)
}

func TestPartialResyncAfterACleanRestart(t *testing.T) {
	for _, appendOnly := range []string{"yes", "no"} {
		keeping := func() string { return "--save 1000 1 --appendonly " + appendOnly + " --dir " + t.TempDir() }
		stop := func(n *node) {
			n.Write("SHUTDOWN\r\n")
			n.server.AwaitStop(t)
		}
		ofPrimary, ofReplica := keeping(), keeping()
		primary := start(t, ofPrimary).play("SELECT 4; SET a 1")
		following := ofReplica + " --replicaof " + strings.Replace(primary.address, ":", " ", 1)
		replica := start(t, following).inStepWith(primary)
		primary.play("SET brief 1 EX 100; WAIT 1 0")
		stop(replica)
		primary.play("SET b 2")
		replica = start(t, following).inStepWith(primary)
		assert.Equal(t, [2]int{1, 1}, primary.syncs(), appendOnly)

		stop(primary)
		primary = start(t, ofPrimary)
		primary.clock.Advance(time.Hour / 2)
		replica.follow(primary.await("expired_keys", "1").address).inStepWith(primary)
		assert.Equal(t, [2]int{0, 1}, primary.syncs(), appendOnly)
	}
}

// The file is saved before FLUSHALL is in the stream, so it has no place there.
func TestTheFileThatAFlushSavesResumesNothing(t *testing.T) {
	settings := "--save 1000 1 --dir " + t.TempDir()
	primary := start(t, settings)
	link := newTap(t, primary)
	replica := start(t, "").follow(link.address).inStepWith(primary.play("SET a 1"))
	link.stall(true)
	primary.play("FLUSHALL").Write("SHUTDOWN NOSAVE NOW\r\n")
	primary.server.AwaitStop(t)
	primary = start(t, settings)
	replica.follow(primary.address).inStepWith(primary)
}

func TestTheAOFStartsAfreshAfterAFullSync(t *testing.T) {
	settings := "--appendonly yes --dir " + t.TempDir()
	primary := start(t, "").play("SET new 1")
	replica := start(t, settings).play("SET old 1").follow(primary.address).inStepWith(primary)
	assert.Equal(t, "*[:0 :1]", primary.play("SET newer 1").ask("WAITAOF 0 1 0"))
	replica.Write("SHUTDOWN NOSAVE\r\n")
	replica.server.AwaitStop(t)
	assert.Equal(t, primary.ask("DEBUG DIGEST"), start(t, settings).ask("DEBUG DIGEST"))
}

func TestAFailedFullSyncLeavesTheOldData(t *testing.T) {
	source := start(t, "").play("DEBUG POPULATE 3000 key 100; SELECT 9; SET far 1")
	whole := source.snapshot()
	source.Do("FUNCTION", "LOAD", library)
	badLibrary := strings.Replace(source.snapshot(), "return 1 end", "return ( end", 1)
	for _, load := range []string{"disabled", "swapdb"} {
		for _, c := range []struct{ wire, settings, problem, halted string }{
			{sized(whole)[:len(whole)/2], "", "closed the connection", "0"},
			{marked(whole)[:len(whole)+60], "", "closed the connection", "0"},
			{sized(whole[:len(whole)-20]), "", "damaged", "0"},
			{marked(whole[:len(whole)/2]), "", "EOF", "0"},
			{sized(whole + "more"), "", "bytes follow", "0"},
			{marked(strings.Replace(whole, "far", "fur", 1)), "", "checksum", "0"},
			{"-ERR BGSAVE failed\r\n", "", "BGSAVE failed", "0"},
			{sized(whole), "--databases 4", `"databases"`, "1"},
			{marked(strings.Replace(whole, "REDIS0011", "REDIS0099", 1)), "", "version 99", "1"},
			{marked(badLibrary), "--rdbchecksum no", "library", "1"},
		} {
			address, links := mock(t)
			replica := start(t, "--repl-diskless-load "+load+" "+c.settings).play("DEBUG POPULATE 10 old")
			before := replica.ask("DEBUG DIGEST")
			replica.follow(address)
			link := <-links
			_, _ = link.Write([]byte(resync + c.wire)) // the replica may close first
			link.Close()
			servertest.Await(t, "it fails", func() bool { return replica.field("master_link_error") != "" })
			assert.Contains(t, replica.field("master_link_error"), c.problem, load)
			assert.Equal(t, c.halted, replica.field("master_link_halted"), c.problem)
			assert.Equal(t, before, replica.ask("DEBUG DIGEST"), c.problem)
		}
	}
}

func TestTheOldDataIsServedDuringASync(t *testing.T) {
	source := start(t, "").play("RPUSH list %s; SET k new", strings.Repeat("element ", 100)).play("SADD set %s", numbers(50_000))
	wire := resync + marked(source.snapshot())
	for load, beside := range map[string]string{"disabled": "0", "swapdb": "1"} {
		address, links := mock(t)
		replica := start(t, "--replica-read-only no --repl-diskless-load "+load).play("SET k old").follow(address)
		link := <-links
		for sent := 0; sent < len(wire); sent += 20_000 {
			assert.Equal(t, `"old"`, replica.play("SADD mine 1 2 3; DEL mine").ask("GET k")) // in the middle of a value
			write(t, link, wire[sent:min(sent+20_000, len(wire))])
		}
		assert.Equal(t, source.ask("DEBUG DIGEST"), replica.await("master_link_status", "up").ask("DEBUG DIGEST"))

		link.Close()
		replica.hurry("master_link_status", "down").clock.Advance(time.Second)
		write(t, <-links, wire[:len(wire)/2])
		replica.await("master_sync_in_progress", "1").await("async_loading", beside).play("REPLICAOF NO ONE").await("async_loading", "0")
		assert.Equal(t, source.ask("DEBUG DIGEST"), replica.ask("DEBUG DIGEST"))
	}
}

func numbers(count int) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(" n" + strconv.Itoa(i))
	}
	return all.String()
}

func TestRedisCLIGetsASnapshot(t *testing.T) {
	primary := start(t, "").play("DEBUG POPULATE 1000")
	primary.Do("FUNCTION", "LOAD", library)
	for option, keys := range map[string]string{"--rdb": ":1000", "--functions-rdb": ":0"} {
		dir := t.TempDir()
		out, err := exec.Command(peer.Redis74.Need(t, "bin/redis-cli"), "-u", "redis://"+primary.address, option, filepath.Join(dir, "dump.rdb")).CombinedOutput()
		require.NoError(t, err, string(out))
		loaded := start(t, "--dir "+dir)
		loaded.Check(keys, "DBSIZE")
		loaded.Check(":1", "FCALL", "one", "0")
	}
	assert.Equal(t, "0", primary.await("connected_slaves", "0").field("repl_backlog_active"))
}

func TestRedisCLIShowsTheStream(t *testing.T) {
	primary := start(t, "").play("DEBUG POPULATE 1000")
	cli := exec.CommandContext(t.Context(), peer.Redis74.Need(t, "bin/redis-cli"), "-u", "redis://"+primary.address, "--replica")
	out, err := cli.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cli.Start())
	t.Cleanup(func() { _ = cli.Wait() })
	servertest.Await(t, "it is online", func() bool { return strings.Contains(primary.field("slave0"), "online") })
	primary.play("INCRBYFLOAT f 0.5")
	lines := bufio.NewScanner(out)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), `"SET"`) {
		continue
	}
	assert.Equal(t, `"SET","f","0.5","KEEPTTL"`, lines.Text())
}

func TestAuthentication(t *testing.T) {
	primary := start(t, "").play("ACL SETUSER copier on >secret +psync +replconf +ping; CONFIG SET requirepass other; SET k v")
	replica := start(t, "--rename-command SET put").play("ACL SETUSER default -@write").follow(primary.address)
	for _, step := range [][2]string{{"NOAUTH", "masterauth wrong"}, {"WRONGPASS", "masterauth secret masteruser copier"}} {
		servertest.Await(t, step[0], func() bool {
			replica.clock.Advance(20 * time.Millisecond)
			return strings.Contains(replica.field("master_link_error"), step[0])
		})
		replica.play("CONFIG SET %s", step[1])
	}
	replica.inStepWith(primary)
	replica.inStepWith(primary.play("MULTI; SET k w; INCR n; EXEC")) // which its own users could not do
	assert.Equal(t, ":0", replica.ask("CLIENT KILL USER default"))
}
