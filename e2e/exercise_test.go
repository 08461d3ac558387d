package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/docpage"
	"github.com/redglass/redglass/internal/servertest"
)

func TestExerciseHalfARequest(t *testing.T) {
	s := servertest.Epoll.Start(t)
	a, b := s.Dial(t), s.Dial(t)
	a.Write("INCR n\r\nINCR n\r\nINC")
	found := fmt.Sprintln("A gets", a.Read().Text, "and", a.Read().Text)
	found += fmt.Sprintln("B gets", b.Do("INCR", "n").Text)
	a.Write("R n\r\n")
	found += fmt.Sprintln("A gets", a.Read().Text)
	docpage.CheckAnswer(t, found)
}

func TestExerciseWritesDuringASave(t *testing.T) {
	c := servertest.Epoll.Start(t, "--appendonly", "no", "--enable-debug-command", "yes").Dial(t)
	c.Write("MSET changed old deleted old\r\nBGSAVE\r\nSET changed new\r\nDEL deleted\r\nSET added new\r\n")
	c.Expect("+OK", "+Background saving started", "+OK", ":1", "+OK")
	servertest.Await(t, "the save is over", func() bool { return c.InfoInt("rdb_bgsave_in_progress") == 0 })
	found := fmt.Sprintf("rdb_changes_since_last_save:%d\n", c.InfoInt("rdb_changes_since_last_save"))

	c.Check("+OK", "DEBUG", "RELOAD", "NOSAVE")
	for _, key := range []string{"changed", "deleted", "added"} {
		value := "is missing"
		if reply := c.Do("GET", key); !reply.IsNull() {
			value = "is " + reply.Text
		}
		found += fmt.Sprintln(key, value)
	}
	docpage.CheckAnswer(t, found)
}

func TestExerciseEffects(t *testing.T) {
	dir := t.TempDir()
	c := servertest.Epoll.StartWith(t, servertest.Setup{Clock: new(servertest.Clock), Settings: []string{"--dir", dir}}).Dial(t)
	aof := func() string {
		text, err := os.ReadFile(filepath.Join(dir, "appendonly.aof"))
		require.NoError(t, err)
		return string(text)
	}
	c.Check("+OK", "SET", "n", "1")
	lengths := regexp.MustCompile(`[*$]\d+\r\n`)
	var found strings.Builder
	for _, command := range []string{"SET n 2 NX", "INCR n", "INCRBYFLOAT n 0.5", "LPUSH n x", "EXPIRE n -1"} {
		before := len(aof())
		c.Do(strings.Fields(command)...)
		effect := strings.Fields(lengths.ReplaceAllString(aof()[before:], ""))
		fmt.Fprintf(&found, "%-18s %v\n", command, effect)
	}
	docpage.CheckAnswer(t, found.String())
}

func TestExerciseWhoIsServed(t *testing.T) {
	s := servertest.Epoll.Start(t)
	a, b, c := s.Dial(t), s.Dial(t), s.Dial(t)
	for ahead, waiter := range []*servertest.Client{a, b} {
		waiter.Write("BLPOP jobs 0\r\n")
		servertest.Await(t, "it waits", func() bool { return c.InfoInt("blocked_clients") > ahead })
	}
	c.Write("MULTI\r\nRPUSH jobs w\r\nDEL jobs\r\nEXEC\r\n")
	c.Expect("+OK", "+QUEUED", "+QUEUED", "*[:1 :1]")
	found := fmt.Sprintln("after the transaction,", c.InfoInt("blocked_clients"), "are waiting")
	found += fmt.Sprintln("LPUSH answers", c.Do("LPUSH", "jobs", "x", "y", "z").Text)
	found += fmt.Sprintln("A gets", a.Read().Texts()[1], "and B gets", b.Read().Texts()[1])
	docpage.CheckAnswer(t, found)
}

// pushesSoFar returns what a RESP3 client is sent before the reply to a PING.
func pushesSoFar(c *servertest.Client) (lines string) {
	for reply := c.Do("PING"); reply.Kind == servertest.Push; reply = c.Read() {
		lines += reply.String() + "\n"
	}
	return lines
}

func TestExerciseOverlappingSubscriptions(t *testing.T) {
	s := servertest.Epoll.Start(t)
	subscriber, publisher := s.Dial(t), s.Dial(t)
	subscriber.Do("HELLO", "3")
	subscriber.Write("SUBSCRIBE news:uk\r\nSUBSCRIBE news:uk\r\nPSUBSCRIBE news:*\r\n")
	pushesSoFar(subscriber)
	found := fmt.Sprintln("PUBLISH answers", publisher.Do("PUBLISH", "news:uk", "hi").Text)
	docpage.CheckAnswer(t, found+pushesSoFar(subscriber))
}

func TestExerciseInvalidations(t *testing.T) {
	s := servertest.Epoll.Start(t)
	reader, writer := s.Dial(t), s.Dial(t)
	reader.Do("HELLO", "3")
	reader.Check("+OK", "CLIENT", "TRACKING", "ON")
	reader.Check("_", "GET", "price")
	for _, price := range []string{"1", "2", "3"} {
		writer.Check("+OK", "SET", "price", price)
	}
	docpage.CheckAnswer(t, pushesSoFar(reader))
}
