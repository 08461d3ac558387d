package crash

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// A ledger is what one client's database must hold after so many of its commands.
type ledger struct {
	done int

	count int
	log   []string
	pool  map[string]bool
	lease string

	// What only a reply can tell:
	unknownPops int    // members of pool that have gone
	deadline    string // of the lease, or ""
}

// A client's commands go round in this order, with the number of the round for #.
var round = [...]string{
	"INCR count", "RPUSH log #", "LTRIM log -100 -1", "SADD pool #", "SPOP pool",
	"SET lease # EX 1000000", "PEXPIRETIME lease", "SET brief # PX 1",
}

func nthCommand(n int) []string {
	return strings.Fields(strings.ReplaceAll(round[n%len(round)], "#", strconv.Itoa(n/len(round))))
}

// apply enters the next command. Its reply is nil if none came.
func (l *ledger) apply(reply *servertest.Reply) error {
	args, ok := nthCommand(l.done), reply == nil || reply.Kind != servertest.Error
	l.done++
	switch args[0] + " " + args[1] {
	case "INCR count":
		l.count++
		ok = reply == nil || reply.Text == strconv.Itoa(l.count)
	case "RPUSH log":
		l.log = append(l.log, args[2])
	case "LTRIM log":
		l.log = l.log[max(len(l.log)-100, 0):]
	case "SADD pool":
		l.pool[args[2]] = true
	case "SPOP pool":
		if reply == nil {
			l.unknownPops++
		} else {
			ok = l.pool[reply.Text]
			delete(l.pool, reply.Text)
		}
	case "SET lease":
		l.lease, l.deadline = args[2], ""
	case "PEXPIRETIME lease":
		if reply != nil {
			l.deadline = reply.Text
		}
	}
	if !ok {
		return fmt.Errorf("%q got %v", args, reply)
	}
	return nil
}

func readLedger(c *servertest.Client) ledger {
	l := ledger{log: c.Do("LRANGE", "log", "0", "-1").Texts(), pool: map[string]bool{}}
	l.count, _ = strconv.Atoi(c.Do("GET", "count").Text) // 0 if there is none
	l.lease, l.deadline = c.Do("GET", "lease").Text, c.Do("PEXPIRETIME", "lease").Text
	for _, member := range c.Do("SMEMBERS", "pool").Texts() {
		l.pool[member] = true
	}
	return l
}

func (l *ledger) allows(found ledger) bool {
	return l.count == found.count && slices.Equal(l.log, found.log) && l.lease == found.lease &&
		(l.deadline == found.deadline || l.deadline == "" && found.deadline != "-1") &&
		len(l.pool)-l.unknownPops == len(found.pool) &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(found.pool)), func(member string) bool { return !l.pool[member] })
}

// A writer is a client with a database of its own. Its ledger has all that was acknowledged.
type writer struct {
	ledger
	db     string
	sent   int
	random *rand.Rand
}

// writeUntilKilled sends pipelines of random lengths.
func (w *writer) writeUntilKilled(c *servertest.Client) error {
	for {
		var pipeline strings.Builder
		for range 1 + w.random.IntN(100) {
			pipeline.WriteString(servertest.Encode(nthCommand(w.sent)...))
			w.sent++
		}
		_ = c.TryWrite(pipeline.String()) // some of it may be answered all the same
		for w.done < w.sent {
			reply, gone := c.TryRead()
			if gone != nil {
				return nil
			}
			if err := w.apply(&reply); err != nil {
				return err
			}
		}
	}
}

// settle requires the database to hold all that was acknowledged, and then the start of
// what was sent after that, each once. The writer goes on from there.
func (w *writer) settle(t *testing.T, c *servertest.Client, context string) {
	t.Helper()
	c.Check("+OK", "SELECT", w.db)
	found, acknowledged := readLedger(c), fmt.Sprintf("%+v", w.ledger)
	for !w.allows(found) {
		require.Less(t, w.done, w.sent, "database %s\nacknowledged %s\nfound %+v\n%s", w.db, acknowledged, found, context)
		require.NoError(t, w.apply(nil))
	}
	found.done, w.sent = w.done, w.done
	w.ledger = found
}
