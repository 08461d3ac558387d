package soak

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redglass/redglass/internal/servertest"
)

// paced calls step at once, and then at most once in each period, until it fails or ctx ends.
func paced(ctx context.Context, period time.Duration, step func() error) error {
	for ticks := time.Tick(period); ; {
		if err := step(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// A regular speaks RESP3, so that one connection carries replies, messages and invalidations.
type regular struct {
	*servertest.Client
	names    *namer
	expected []string // in the errors that it may get
}

func newRegular(t *testing.T, s *server, names *namer, expected []string, tracking ...string) *regular {
	c := servertest.Dial(t, "tcp", s.Addr)
	c.Do("HELLO", "3")
	c.Check("+OK", "CLIENT", "NO-EVICT", "ON") // it does not read during a lull
	c.Check("+OK", append([]string{"CLIENT", "TRACKING"}, tracking...)...)
	return &regular{c, names, expected}
}

// runErrands sends a pipeline, and reads to the end of its replies.
func (r *regular) runErrands() error {
	const end = "the end"
	var pipeline strings.Builder
	for range 1 + rand.IntN(40) {
		pipeline.WriteString(r.names.errand(pick(errands[:]...)))
	}
	if err := r.TryWrite(pipeline.String() + servertest.Encode("ECHO", end)); err != nil {
		return err
	}
	for {
		reply, err := r.TryRead()
		if err != nil || reply.Text == end {
			return err
		}
		if reply.Kind == servertest.Error && !slices.ContainsFunc(r.expected, func(part string) bool { return strings.Contains(reply.Text, part) }) {
			return fmt.Errorf("a regular got %v", reply)
		}
	}
}

// A mischief is what a pest sends. It leaves the server holding something for that pest.
type mischief struct {
	errand  string
	repeats int    // of the errand, beyond the first
	torn    string // the start of a request, which follows
}

var mischiefs = [...]mischief{
	{},
	{torn: "SET s a-line-with-no-en"},
	{torn: "*3\r\n$3\r\nSET\r\n$1\r\ns\r\n$900000\r\n" + strings.Repeat("x", 200_000)},
	{torn: "*100000\r\n$4\r\nSADD\r\n" + strings.Repeat("$1\r\ne\r\n", 5000)},
	{torn: "*1\r\nnonsense\r\n"},
	{errand: "GET large", repeats: 100},
	{errand: "LRANGE l$k 0 -1; HGETALL h$k; SET s$k $value", repeats: 200},
	{errand: "WATCH s$k h$j; MULTI; SET s$k $text; RPUSH l$k $members", torn: "*1\r\n$4\r\nEX"},
	{errand: "SUBSCRIBE loud c$k; SSUBSCRIBE c$j"},
	{errand: "HELLO 3; SUBSCRIBE loud; GET large", repeats: 100},
	{errand: "PSUBSCRIBE __key* c$k*"},
	{errand: "MONITOR"},
	{errand: "HELLO 3; CLIENT TRACKING ON BCAST PREFIX s PREFIX h$k"},
	{errand: "HELLO 3; CLIENT SETNAME p$unique; CLIENT TRACKING ON; MGET s$k s$j large"},
	{errand: "BLPOP none$unique q$few 0; SET s$k $text", repeats: 3},
	{errand: "BLMOVE q$few l$k RIGHT LEFT 3600; BZPOPMIN y$few none$unique 0; BLPOP none$unique 3600"},
	{errand: "XGROUP CREATE x$k g 0 MKSTREAM; XREADGROUP GROUP g pest BLOCK 0 STREAMS x$k >; XREAD BLOCK 0 STREAMS none$unique 0"},
	{errand: "SET s$k $value; WAIT 2 0"},
}

// pester makes mischief, reads nothing until ctx ends, and leaves in one of three ways.
func pester(ctx context.Context, addr string, names *namer, m mischief) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	tcp := conn.(*net.TCPConn)
	defer tcp.Close()
	wire := ""
	if m.errand != "" {
		wire = strings.Repeat(names.errand(m.errand), 1+m.repeats)
	}
	// From here on any call may fail, for the server is free to hang up on a pest.
	_ = tcp.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = io.WriteString(tcp, wire+m.torn)
	<-ctx.Done()
	switch rand.IntN(3) {
	case 0:
		_ = tcp.SetLinger(0) // so that closing sends a reset
	case 1:
		_ = tcp.CloseWrite()
		_ = tcp.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		_, _ = io.Copy(io.Discard, tcp)
	}
	return nil
}
