package clients

import (
	"testing"

	"github.com/redglass/redglass/internal/servertest"
)

func TestTheRepliesAroundAFlushKeepTheirOrder(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Write("SET a 1\r\nFLUSHALL\r\nINCR a\r\nFLUSHDB\r\nDBSIZE\r\nQUIT\r\n")
		c.Expect("+OK", "+OK", ":1", "+OK", ":0", "+OK")
		c.ExpectClosed()
	})
}

func TestAKeyThatIsEvictedForACommandIsInvalidatedBeforeItsReply(t *testing.T) {
	c := servertest.Epoll.Start(t, "--maxmemory", "1mb", "--maxmemory-policy", "volatile-random").Dial(t)
	c.Do("HELLO", "3")
	c.Write("CLIENT TRACKING ON\r\nSETEX k 100 v\r\nGET k\r\n")
	c.Expect("+OK", "+OK", `"v"`)
	c.Write("SETBIT big 16000000 1\r\nEXISTS k\r\n")
	c.Expect(":0", `>["invalidate" *["k"]]`, ":0")
}
