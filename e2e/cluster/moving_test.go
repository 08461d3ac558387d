package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

// halfMove leaves slot 3300 on its way from the first node to the second, with {b}0 still to go and {b}1 and {b}2 gone.
func (f *fixture) halfMove() (source, target *servertest.Client) {
	from, to := f.Nodes[0], f.Nodes[1]
	source, target = f.dial(from), f.dial(to)
	source.Check("+OK", "MSET", "{b}0", "x", "{b}1", "x", "{b}2", "x")
	target.Check("+OK", "CLUSTER", "SETSLOT", "3300", "IMPORTING", from.ID)
	source.Check("+OK", "CLUSTER", "SETSLOT", "3300", "MIGRATING", to.ID)
	source.Check("+OK", "MIGRATE", "127.0.0.1", to.Port, "", "0", "5000", "KEYS", "{b}1", "{b}2")
	return source, target
}

// The tool gives the slot to the node with most of its keys, and moves the rest afterwards.
func TestFixLosesNoKeyOfAnInterruptedMove(t *testing.T) {
	f := setUp(t)
	f.form(2, "oo")
	source, target := f.halfMove()
	f.cli("--cluster", "fix", f.Nodes[0].Addr, "--cluster-yes")
	target.Check(":3", "EXISTS", "{b}0", "{b}1", "{b}2")
	source.Check(":0", "DBSIZE")
}

func TestKeysOutliveTheEarlyEndOfTheirMove(t *testing.T) {
	for _, lastSlot := range []bool{false, true} {
		t.Run(fmt.Sprint("last slot ", lastSlot), func(t *testing.T) {
			f := setUp(t)
			from, to := f.start(ours), f.start(ours)
			source, target := f.dial(from), f.dial(to)
			last := 3301
			if lastSlot {
				last = 3300
			}
			source.Check("+OK", "CLUSTER", "ADDSLOTSRANGE", "3300", strconv.Itoa(last))
			target.Check("+OK", "CLUSTER", "ADDSLOTSRANGE", "0", "3299", strconv.Itoa(last+1), "16383")
			source.Check("+OK", "CLUSTER", "SET-CONFIG-EPOCH", "1")
			target.Check("+OK", "CLUSTER", "SET-CONFIG-EPOCH", "2")
			source.Check("+OK", "CLUSTER", "MEET", "127.0.0.1", to.Port, to.BusPort)
			f.must(f.AwaitAgreement(f.ctx))
			f.halfMove()

			target.Check("+OK", "CLUSTER", "SETSLOT", "3300", "NODE", to.ID)
			f.await("the source to hear", func() bool { return strings.Contains(source.Do("GET", "{b}0").String(), "MOVED") })
			assert.Contains(t, source.Do("CLUSTER", "NODES").Text, "[3300-<-"+to.ID+"]")
			f.cli("--cluster", "fix", to.Addr, "--cluster-yes")
			target.Check(":3", "EXISTS", "{b}0", "{b}1", "{b}2")
			source.Check(":0", "DBSIZE")
		})
	}
}

func TestATransactionThatPublishesDoesNotWriteAKeyThatHasLeft(t *testing.T) {
	f := setUp(t)
	f.form(2, "oo")
	c := f.dial(f.Nodes[0])
	c.Check("+OK", "MULTI")
	c.Check("+QUEUED", "SPUBLISH", "{b}news", "x")
	c.Check("+QUEUED", "SET", "{b}1", "y")
	source, _ := f.halfMove()
	assert.Contains(t, c.Do("EXEC").String(), "TRYAGAIN")
	source.Check(":1", "DBSIZE")
}

func TestOnlyTheChannelsOfASlotLeaveWithIt(t *testing.T) {
	f := setUp(t)
	f.form(2, "oo")
	admin, first, second := f.dial(f.Nodes[0]), f.dial(f.Nodes[0]), f.dial(f.Nodes[0])
	for _, channel := range []string{"f", "{b}shared", "{b}left"} {
		first.Do("SSUBSCRIBE", channel)
		second.Do("SSUBSCRIBE", channel)
	}
	first.Do("SUNSUBSCRIBE", "{b}shared")
	first.Do("SUNSUBSCRIBE", "{b}left")
	second.Do("SUNSUBSCRIBE", "{b}left")
	admin.Check("+OK", "CLUSTER", "SETSLOT", "3300", "NODE", f.Nodes[1].ID)
	assert.Contains(t, second.Read().String(), `"sunsubscribe" "{b}shared" :1`)
	assert.Equal(t, []string{"f"}, admin.Do("PUBSUB", "SHARDCHANNELS").Texts())
}
