package replication

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

func TestAReplicaIsReadOnly(t *testing.T) {
	primary := start(t, "")
	replica := start(t, "")
	waiter, queuer := replica.another(), replica.another().play("MULTI; SET k v")
	waiter.Write("BLPOP list 0\r\n")
	replica.await("blocked_clients", "1").follow(primary.address).inStepWith(primary)
	assert.Contains(t, waiter.Read().Text, "UNBLOCKED force unblock")
	waiter.ExpectClosed()

	const refusal = "READONLY You can't write against a read only replica."
	assert.Equal(t, "-EXECABORT Transaction discarded because of: "+refusal, queuer.ask("EXEC"))
	assert.Equal(t, "-"+refusal, replica.ask("SET k v"))
	assert.Contains(t, replica.Do("EVAL", "redis.call('SET', 'k', 'v')", "0").Text, refusal)
	assert.Contains(t, replica.ask("HELLO"), `"role" "replica"`)
	assert.Equal(t, "+OK Already connected to specified master", replica.ask("REPLICAOF "+strings.Replace(primary.address, ":", " ", 1)))
	assert.Contains(t, replica.ask("CLIENT LIST TYPE master"), "flags=M")
	assert.Contains(t, primary.ask("CLIENT LIST TYPE replica"), "flags=S")

	waiter = replica.another()
	waiter.Write("XREAD BLOCK 0 STREAMS s $\r\n")
	replica.await("blocked_clients", "1")
	primary.play("XADD s 1-1 f v")
	waiter.Expect(`*[*["s" *[*["1-1" *["f" "v"]]]]]`)
}

func TestStaleData(t *testing.T) {
	primary, replica := pair(t, "--replica-serve-stale-data no")
	assert.Equal(t, ":100", replica.ask("DBSIZE"))
	primary.Write("SHUTDOWN\r\n")
	assert.Contains(t, replica.await("master_link_status", "down").ask("GET key:1"), "-MASTERDOWN")
	assert.Contains(t, replica.Do("EVAL", "return 1", "0").Text, "MASTERDOWN")
	assert.Contains(t, replica.Do("EVAL", "#!lua flags=no-writes,allow-stale\nredis.call('GET', 'k')", "0").Text, "on a stale replica")
	assert.Equal(t, ":100", replica.play("CONFIG SET replica-serve-stale-data yes").ask("DBSIZE"))
}

func TestOnlyThePrimaryExpiresKeys(t *testing.T) {
	primary, replica := pair(t, "--repl-timeout 10000")
	replica.inStepWith(primary.play("FLUSHALL; SET goes 1 EX 100; SET stays 1 EX 100; HSETEX h EX 100 FIELDS 2 goes 1 stays 1"))
	replica.clock.Advance(200 * time.Second)
	assert.Equal(t, "*[$-1 $-1]", replica.ask("MGET goes stays"))
	assert.Equal(t, "$-1", replica.ask("HGET h stays"))
	assert.Equal(t, ":3", replica.ask("DBSIZE"))

	primary.play("INCR stays; PERSIST stays; HINCRBY h stays 1; HPERSIST h FIELDS 1 stays; SET late 1 EX 10; PERSIST late")
	primary.clock.Advance(200 * time.Second)
	replica.inStepWith(primary.await("expired_keys", "1").await("expired_subkeys", "1"))
	assert.Equal(t, `*[$-1 "2" "1"]`, replica.ask("MGET goes stays late"))
	assert.Zero(t, replica.InfoInt("expired_keys"))

	replica.inStepWith(primary.play("SET last 1 EX 100")).clock.Advance(200 * time.Second)
	replica.play("REPLICAOF NO ONE").await("expired_keys", "1")
}

// PFCOUNT is the one read that can change its key. A replica expires the keys that its own clients have changed.
func TestCountingChangesNothingOnAReplica(t *testing.T) {
	primary, replica := pair(t, "--repl-timeout 10000 --replica-read-only no")
	replica.inStepWith(primary.play("PFADD visitors a b; EXPIRE visitors 100"))
	assert.Equal(t, ":2", replica.ask("PFCOUNT visitors"))
	assert.Equal(t, primary.ask("GET visitors"), replica.ask("GET visitors"))

	replica.play("SET mine 1 EX 100").clock.Advance(200 * time.Second)
	replica.await("expired_keys", "1")
	replica.inStepWith(primary.play("PERSIST visitors; PFCOUNT visitors"))
	assert.Equal(t, ":2", replica.ask("PFCOUNT visitors"))
}

func TestAWritableReplicaExpiresItsOwnKeys(t *testing.T) {
	primary, replica := pair(t, "--repl-timeout 10000 --replica-read-only no")
	replica.inStepWith(primary.play("SET theirs 1 EX 100; SET reused 1 EX 100")).play("SET mine 1 EX 100")
	replica.clock.Advance(200 * time.Second)
	replica.await("expired_keys", "1").play("SET reused 2")
	assert.Equal(t, ":102", replica.ask("DBSIZE"))
}

func TestAFlushOfNothingReachesAWritableReplica(t *testing.T) {
	primary, replica := pair(t, "--replica-read-only no")
	replica.play("SELECT 3; SET mine 1").inStepWith(primary.play("SELECT 3; FLUSHDB"))
}

func TestEvictionIsThePrimarys(t *testing.T) {
	primary := start(t, "--maxmemory 2mb --maxmemory-policy allkeys-random")
	replica := start(t, "--maxmemory 100kb --maxmemory-policy allkeys-lru").follow(primary.address).inStepWith(primary)
	for i := range 100 {
		primary.play("SETRANGE k%d 50000 x", i)
	}
	replica.inStepWith(primary.play("PING"))
	assert.Positive(t, primary.InfoInt("evicted_keys"))
	assert.Zero(t, replica.InfoInt("evicted_keys"))
}

func TestAReplicaHaltsAtWhatItCannotDo(t *testing.T) {
	empty := start(t, "").snapshot()
	for stream, problem := range map[string]string{
		encode("JSON.SET k $ 1"):                 `"JSON.SET" fails here with "ERR unknown command`,
		encode("LPUSH before x"):                 `"LPUSH" fails here with "WRONGTYPE`,
		encode("MULTI; LPUSH before x; EXEC"):    `"LPUSH" fails here`,
		encode("MULTI; SET a 1; NONESUCH; EXEC"): `"NONESUCH" fails here`,
		encode("SELECT 99"):                      "out of range",
		encode("BLPOP nothing 0"):                "it would block",
		"*1\r\n$x\r\n":                           "Protocol error",
	} {
		address, links := mock(t)
		replica := start(t, "").follow(address)
		write(t, <-links, resync, sized(empty), encode("SET before 1"), stream, encode("SET after 1"))
		assert.Contains(t, replica.await("master_link_halted", "1").field("master_link_error"), problem)
		assert.Equal(t, "0", replica.field("slave_priority"))
		assert.Equal(t, `*["before"]`, replica.ask("KEYS *"))
		assert.NotEqual(t, mockID, replica.field("master_replid"), "it must not resume")
		replica.follow(address)
		write(t, <-links, resync, sized(empty))
		replica.await("master_link_status", "up")
	}
}

func TestHalfATransactionDoesNotCount(t *testing.T) {
	address, links := mock(t)
	replica := start(t, "").follow(address)
	link, applied, rest := <-links, encode("SELECT 1; PING; INCR a"), encode("MULTI; SELECT 2; INCR b; EXEC")
	write(t, link, resync, sized(start(t, "").snapshot()), applied, rest[:len(rest)-3])
	replica.await("slave_read_repl_offset", fmt.Sprint(100+len(applied)+len(rest)-3))
	link.Close()
	assert.Equal(t, 100+len(applied), replica.await("master_link_status", "down").InfoInt("master_repl_offset"))

	replica.clock.Advance(time.Second)
	write(t, <-links, "+CONTINUE\r\n", encode("INCR a"), rest)
	assert.Contains(t, replica.await("db2", "keys=1,expires=0,avg_ttl=0,subexpiry=0").play("SELECT 1").ask("GET a"), "2")
}

func TestAScriptChoosesWhereItsEffectsGo(t *testing.T) {
	dir := t.TempDir()
	primary := start(t, "--appendonly yes --dir "+dir)
	replica := start(t, "").follow(primary.address).inStepWith(primary)
	primary.Check("$-1", "EVAL", `redis.call('SET', 'both', 1)
		redis.set_repl(redis.REPL_AOF) redis.call('SELECT', 1) redis.call('SET', 'aof', 1)
		redis.set_repl(redis.REPL_REPLICA) redis.call('SET', 'replica', 1)
		redis.set_repl(redis.REPL_NONE) redis.call('SET', 'none', 1)
		redis.set_repl(redis.REPL_ALL) redis.call('PUBLISH', 'news', 'message') redis.call('SET', 'both', 1)`, "0")
	primary.play("PUBLISH news message; WAIT 1 0; DEBUG LOADAOF")
	for n, want := range map[*node][]string{primary: {"aof", "both"}, replica: {"replica", "both"}} {
		assert.Equal(t, `*["both"]`, n.ask("KEYS *"))
		assert.ElementsMatch(t, want, n.play("SELECT 1").Do("KEYS", "*").Texts())
	}
	log, err := os.ReadFile(filepath.Join(dir, "appendonly.aof"))
	require.NoError(t, err)
	assert.NotContains(t, string(log), "message")
}

func TestThePrimaryWaitsForALongScriptOnTheReplica(t *testing.T) {
	primary, replica := pair(t, "--busy-reply-threshold 1")
	runner := replica.another()
	runner.Write(servertest.Encode("EVAL", "while true do end", "0"))
	servertest.Await(t, "it is busy", func() bool { return strings.HasPrefix(replica.ask("PING"), "-BUSY") })
	assert.Equal(t, ":0", primary.play("INCR n").timeOut("WAIT 1 20"))
	replica.play("SCRIPT KILL")
	runner.Read()
	replica.inStepWith(primary)
}

// Within and past the limit: Silence on a link
func TestTimeouts(t *testing.T) {
	primary := start(t, "--repl-backlog-ttl 100")
	link := newTap(t, primary)
	replica := start(t, "").follow(link.address).inStepWith(primary)
	primary.play("WAIT 1 0").clock.Advance(11 * time.Second)
	servertest.Await(t, "a PING comes", func() bool { return strings.Contains(replica.ask("CLIENT LIST TYPE master"), "cmd=ping") })

	link.stall(true)
	for n, field := range map[*node][2]string{primary: {"connected_slaves", "0"}, replica: {"master_link_status", "down"}} {
		servertest.Await(t, field[0], func() bool {
			n.clock.Advance(time.Second)
			return n.field(field[0]) == field[1]
		})
		assert.Greater(t, n.clock.Now().Sub(new(servertest.Clock).Now()), time.Minute, "since the link was made")
	}
	id := primary.field("master_replid")
	primary.clock.Advance(101 * time.Second)
	assert.NotEqual(t, id, primary.await("repl_backlog_active", "0").field("master_replid"))
}

// Within and past the limit: The stream that waits for a replica
func TestAReplicaThatFallsFarBehindIsClosed(t *testing.T) {
	for _, limit := range []string{"4mb 0 0", "0 4mb 0"} {
		primary := start(t, "--client-output-buffer-limit replica "+limit)
		link := newTap(t, primary)
		replica := start(t, "").follow(link.address).inStepWith(primary)
		link.stall(true)
		primary.play("SET k %s", strings.Repeat("x", 3<<20)).clock.Advance(2 * time.Second)
		assert.Equal(t, "1", primary.play("PING").field("connected_slaves"))
		servertest.Await(t, "it is closed", func() bool {
			primary.play("SET k %s", strings.Repeat("x", 1<<20)).clock.Advance(200 * time.Millisecond)
			return primary.field("connected_slaves") == "0"
		})
		assert.Equal(t, 1, primary.InfoInt("client_output_buffer_limit_disconnections"))
		assert.Less(t, primary.InfoInt("mem_total_replication_buffers"), 3<<20)
		link.stall(false)
		replica.inStepWith(primary)
	}
}

// Each of the real servers refuses some payloads of the others, and as a replica would pass over the RESTORE.
func TestEveryReplicaCanRestoreWhatThePrimaryHas(t *testing.T) {
	source := startReal(t, peer.Redis88, "").play("HSET h a 1 b 2 c 3; HEXPIREAT h 9000000000 FIELDS 2 a c")
	source.Do("FUNCTION", "LOAD", library)
	primary := start(t, "")
	replicas := []*node{start(t, ""), startReal(t, peer.Redis74, ""), startReal(t, peer.Valkey91, "")}
	for _, replica := range replicas {
		replica.follow(primary.address).await("master_link_status", "up")
	}
	primary.Check("+OK", "RESTORE", "h", "9000000000001", source.Do("DUMP", "h").Text, "ABSTTL")
	primary.Check("+OK", "FUNCTION", "RESTORE", source.Do("FUNCTION", "DUMP").Text, "REPLACE")
	primary.Check(":3", "WAIT", "3", "0")
	for _, replica := range replicas {
		assert.Equal(t, `*["1" "2" "3"]`, replica.ask("HMGET h a b c"))
		assert.Equal(t, "*[:9000000000 :-1 :9000000000]", replica.ask("HEXPIRETIME h FIELDS 3 a b c"))
		assert.Equal(t, ":9000000000001", replica.ask("PEXPIRETIME h"))
		assert.Equal(t, ":1", replica.ask("FCALL one 0"))
	}
}

func TestOnlyThePrimaryLimitsTheLengthOfStrings(t *testing.T) {
	primary := start(t, "")
	replica := start(t, "--proto-max-bulk-len 1mb").follow(primary.address).inStepWith(primary)
	replica.inStepWith(primary.play("SETRANGE a 2000000 x; APPEND a x; SETBIT b 9000000 1; BITFIELD c SET u8 9000000 1"))
	assert.Equal(t, [2]int{1, 0}, primary.syncs())
}
