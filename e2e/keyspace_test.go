package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

// forEach pipelines an inline command, with each number in [from, to) for its #.
func forEach(t *testing.T, c *servertest.Client, command string, from, to int) {
	t.Helper()
	var wire strings.Builder
	for i := from; i < to; i++ {
		wire.WriteString(strings.ReplaceAll(command, "#", strconv.Itoa(i)) + "\r\n")
	}
	c.Write(wire.String())
	for range to - from {
		reply := c.Read()
		require.NotEqual(t, servertest.Error, reply.Kind, reply.Text)
	}
}

func TestExpiryOnAccess(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		clock := new(servertest.Clock)
		c := tr.StartWith(t, servertest.Setup{Clock: clock}).Dial(t)
		// Among so many others, sampling is unlikely to find the key first.
		forEach(t, c, "SET lasting:# v EX 1000", 0, 2000)
		c.Check("+OK", "SET", "brief", "v", "EX", "1")
		clock.Advance(2 * time.Second)
		c.Check("$-1", "GET", "brief")
		c.Check(":2000", "DBSIZE")
		assert.Equal(t, 1, c.InfoInt("expired_keys"))
	})
}

func TestExpiryWithoutAccess(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		clock := new(servertest.Clock)
		c := tr.StartWith(t, servertest.Setup{Clock: clock}).Dial(t)
		for _, db := range []string{"0", "15"} {
			c.Check("+OK", "SELECT", db)
			forEach(t, c, "SET string:# v", 0, 3000)
			forEach(t, c, "HSET hash:# f v", 0, 100)
			forEach(t, c, "EXPIRE string:# 10", 5, 3000)
			forEach(t, c, "EXPIRE hash:# 10", 0, 100)
			c.Check(":1", "EXPIRE", "string:0", "1000")
			c.Check(":1", "PERSIST", "hash:0")
		}
		clock.Advance(11 * time.Second)
		servertest.Await(t, "the keys have expired", func() bool { return c.InfoInt("expired_keys") >= 2*(2995+99) })
		for _, db := range []string{"db0", "db15"} {
			assert.Regexp(t, "^keys=6,expires=1,", c.Info()[db])
		}
	})
}

func TestScanMissesNothingAcrossResizes(t *testing.T) {
	const stayers, visitors, stride = 200, 8000, 500
	for _, test := range []struct{ scan, add, remove string }{
		{"SCAN", "SET m# 0", "DEL m#"},
		{"HSCAN k", "HSET k m# 0", "HDEL k m#"},
		{"SSCAN k", "SADD k m#", "SREM k m#"},
		{"ZSCAN k", "ZADD k 0 m#", "ZREM k m#"},
	} {
		t.Run(test.scan, func(t *testing.T) {
			servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
				c := tr.Start(t, "--hash-max-ziplist-entries", "0").Dial(t)
				forEach(t, c, test.add, 0, stayers)

				// Between calls, the table grows fortyfold and then shrinks back.
				var changes []func()
				for _, command := range []string{test.add, test.remove} {
					for from := stayers; from < stayers+visitors; from += stride {
						changes = append(changes, func() { forEach(t, c, command, from, from+stride) })
					}
				}
				var seen []string
				for cursor := "0"; ; changes = changes[min(1, len(changes)):] {
					page := c.Do(append(strings.Fields(test.scan), cursor, "COUNT", "10")...)
					require.Len(t, page.Elems, 2, page.Text)
					seen = append(seen, page.Elems[1].Texts()...)
					if cursor = page.Elems[0].Text; cursor == "0" {
						break
					}
					if len(changes) > 0 {
						changes[0]()
					}
				}
				require.Empty(t, changes, "the scan ended before the resizing did")
				for i := range stayers {
					assert.True(t, slices.Contains(seen, "m"+strconv.Itoa(i)), "m%d was missed", i)
				}
			})
		})
	}
}
