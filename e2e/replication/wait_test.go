package replication

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// stalled returns a primary, and a replica whose link has just been stalled.
func stalled(t *testing.T, settings string) (primary, replica *node, link *tap) {
	primary = start(t, settings)
	link = newTap(t, primary)
	replica = start(t, settings).follow(link.address).inStepWith(primary)
	primary.play("WAIT 1 0")
	link.stall(true)
	return primary, replica, link
}

func TestWait(t *testing.T) {
	primary, replica, link := stalled(t, "")
	assert.Equal(t, ":1", primary.ask("WAIT 1 0"), "it has written nothing")
	assert.Equal(t, ":0", primary.another().play("PUBLISH news hello").timeOut("WAIT 1 10"))
	assert.Equal(t, ":0", primary.play("SET k v").timeOut("WAIT 1 10"))
	assert.Equal(t, "*[:0]", primary.play("MULTI; WAIT 1 0").ask("EXEC"))
	assert.Contains(t, replica.ask("WAIT 1 0"), "cannot be used with replica")

	other := primary.another()
	assert.Contains(t, other.Do("EVAL", "redis.call('SET', 'k', 'w') error('too late')", "0").Text, "too late")
	assert.Equal(t, ":0", other.timeOut("WAIT 1 10"))
	id := primary.Do("CLIENT", "ID").Text
	primary.Write("WAIT 1 0\r\nWAIT 1 0\r\nPING\r\n")
	assert.Equal(t, ":1", other.await("blocked_clients", "1").ask("CLIENT UNBLOCK "+id))
	primary.Expect(":0")
	other.await("blocked_clients", "1")
	link.stall(false)
	primary.Expect(":1", "+PONG")
	assert.Equal(t, ":1", primary.timeOut("WAIT 2 10"))
}

func TestWaitAOF(t *testing.T) {
	assert.Contains(t, start(t, "").ask("WAITAOF 1 0 0"), "appendonly is disabled")
	assert.Equal(t, "*[:1 :0]", start(t, "--appendonly yes --appendfsync always").play("SET k v").ask("WAITAOF 1 0 0"))

	primary, replica := pair(t, "--appendonly yes --appendfsync no")
	replica.await("aof_rewrites", "1").await("aof_rewrite_in_progress", "0")
	assert.Equal(t, "*[:0 :0]", primary.play("SET k v; WAIT 1 0").timeOut("WAITAOF 1 1 10"))
	replica.play("CONFIG SET appendfsync everysec").clock.Advance(time.Second)
	assert.Equal(t, "*[:0 :1]", primary.ask("WAITAOF 0 1 0"))
	primary.play("CONFIG SET appendfsync everysec").clock.Advance(time.Second)
	assert.Equal(t, "*[:1 :1]", primary.ask("WAITAOF 1 1 0"))
	replica.play("CONFIG SET appendfsync always")
	assert.Equal(t, ":1", primary.play("SET k w").Do("WAITAOF", "0", "1", "0").Elems[1].String())
}

func TestMinReplicas(t *testing.T) {
	primary, _, link := stalled(t, "--min-replicas-to-write 1 --min-replicas-max-lag 5")
	primary.play("SET k v").clock.Advance(7 * time.Second)
	const refusal = "NOREPLICAS Not enough good replicas to write."
	assert.Equal(t, "-"+refusal, primary.ask("SET k w"))
	assert.Contains(t, primary.Do("EVAL", "redis.call('SET', 'k', 'w')", "0").Text, refusal)
	assert.Equal(t, `"v"`, primary.ask("GET k"))
	link.stall(false)
	primary.play("WAIT 1 0; SET k w")
}

func TestShutdownWaitsForReplicas(t *testing.T) {
	primary, replica, link := stalled(t, "")
	admin, writer := primary.another(), primary.another()
	primary.play("SET last 1").Write("SHUTDOWN\r\n")
	admin.await("blocked_clients", "1")
	writer.Write("SET later 1\r\n")
	admin.await("blocked_clients", "2").play("CLIENT UNPAUSE; SHUTDOWN ABORT")
	primary.Expect("-ERR Errors trying to SHUTDOWN. Check logs.")
	writer.Expect("+OK")

	primary.Write("SHUTDOWN\r\n")
	admin.await("blocked_clients", "1")
	link.stall(false)
	primary.server.AwaitStop(t)
	assert.Equal(t, ":2", replica.ask("DBSIZE"))

	primary, _, _ = stalled(t, "")
	admin = primary.another()
	primary.play("SET lost 1").Write("SHUTDOWN\r\n")
	admin.await("shutdown_in_milliseconds", "10000").clock.Advance(11 * time.Second)
	primary.server.AwaitStop(t)
}

func TestFailoverChangesPlaces(t *testing.T) {
	for _, kinds := range []string{"oo", "or", "ro"} {
		t.Run(kinds, func(t *testing.T) {
			t.Parallel()
			var nodes [2]*node
			for i, kind := range kinds {
				if kind == 'r' {
					nodes[i] = startReal(t, peer.Redis74, "")
				} else {
					nodes[i] = start(t, "")
				}
			}
			old, next := nodes[0], nodes[1]
			next.follow(old.address).inStepWith(old)
			old.play("INCR n; WAIT 1 0; MULTI; INCR n; FAILOVER TO %s; INCR n; EXEC", strings.Replace(next.address, ":", " ", 1))
			assert.Equal(t, `"3"`, next.await("role", "master").ask("GET n"))
			old.inStepWith(next.play("INCR n"))
			assert.Equal(t, [2]int{0, 1}, next.syncs())
			assert.Equal(t, "no-failover", old.field("master_failover_state"))
		})
	}
}

func TestFailoverWithAReplicaThatLags(t *testing.T) {
	primary, replica, link := stalled(t, "")
	for command, refusal := range map[string]string{
		"FAILOVER ABORT": "No failover in progress", "FAILOVER TO 127.0.0.1 1": "is not a replica",
		"FAILOVER FORCE": "requires both", "FAILOVER TIMEOUT 0": "greater than 0",
	} {
		assert.Contains(t, primary.ask(command), refusal)
	}
	writer := primary.another().play("INCR n")
	for i, end := range []func(){func() { primary.play("FAILOVER ABORT") }, func() { primary.clock.Advance(6 * time.Second) }} {
		primary.play("FAILOVER TIMEOUT 5000")
		writer.Write("INCR n\r\n")
		assert.Equal(t, "waiting-for-sync", primary.await("blocked_clients", "1").field("master_failover_state"))
		assert.Contains(t, primary.ask("REPLICAOF NO ONE"), "not allowed while failing over")
		end()
		writer.Expect([]string{":2", ":3"}[i])
	}

	primary.play("FAILOVER TO %s FORCE TIMEOUT 1", strings.Replace(replica.address, ":", " ", 1))
	writer.Write("INCR n\r\n")
	primary.await("blocked_clients", "1").clock.Advance(time.Second)
	assert.Contains(t, writer.Read().Text, "READONLY")
	link.stall(false)
	primary.inStepWith(replica.await("role", "master"))
}

// To ask again for a failover would be refused, and to call it off then would make two primaries.
func TestAFailoverIsOverOnceTheOtherHasTakenOver(t *testing.T) {
	address, links := mock(t)
	host, port, _ := strings.Cut(address, ":")
	primary := start(t, "")
	primary.another().play("REPLCONF listening-port %s", port).Write("PSYNC ? -1\r\n")
	servertest.Await(t, "it is online", func() bool { return strings.Contains(primary.field("slave0"), "online") })
	primary.play("FAILOVER TO %s %s FORCE TIMEOUT 1", host, port).clock.Advance(time.Second)
	write(t, <-links, resync)
	assert.Equal(t, "no-failover", primary.await("master_sync_in_progress", "1").field("master_failover_state"))
	assert.Contains(t, primary.ask("SET k v"), "READONLY")
}
