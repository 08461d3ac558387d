package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

const (
	kiB = 1 << 10
	miB = 1 << 20
)

// filler is text without a short period, so that a misplaced piece shows.
func filler(size int) string {
	var text []byte
	for i := 0; len(text) < size; i++ {
		text = append(strconv.AppendInt(text, int64(i), 36), '\r', '\n')
	}
	return string(text[:size])
}

// requireBulk compares a string too long to print.
func requireBulk(t *testing.T, want string, got servertest.Reply) {
	t.Helper()
	require.True(t, got.Kind == servertest.Bulk && got.Text == want, "want %d bytes, got %.80s", len(want), got)
}

func TestRequestsSplitAtEveryByte(t *testing.T) {
	wire := servertest.Encode("SET", "k", "a\r\n$1\r\n*twelve") + "*0\r\n" + "ECHO \"in line\"\r\n" +
		servertest.Encode("ECHO", "") + servertest.Encode("GET", "k")
	replies := []string{"+OK", `"in line"`, `""`, `"a\r\n$1\r\n*twelve"`}

	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		c, other := s.Dial(t), s.Dial(t)
		// The other client's round trip gives the server time to read each piece
		// alone, and overwrites any buffer that the two share.
		send := func(pieces ...string) {
			for _, piece := range pieces {
				c.Write(piece)
				other.Check(`"something else"`, "ECHO", "something else")
			}
			c.Expect(replies...)
		}
		for i := 1; i < len(wire); i++ {
			send(wire[:i], wire[i:])
		}
		send(strings.Split(wire, "")...)
	})
}

func TestInlineCommands(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		for _, test := range []struct{ line, want string }{
			{"PING\n", "+PONG"},
			{"\r\n\n  \r\n*0\r\n*-1\r\nPING\r\n", "+PONG"},
			{" \techo \t a \r\n", `"a"`},
			{`ECHO "a b\x41\n\"\\\q"` + "\r\n", `"a bA\n\"\\q"`},
			{`ECHO 'it\'s "\n"'` + "\r\n", `"it's \"\\n\""`},
			{`ECHO a"b c"` + "\r\n", `"ab c"`},
			{`ECHO ""` + "\r\n", `""`},
			{"$4\r\n", "-ERR unknown command '$4', with args beginning with: "},
			{"SETRANGE k 0 " + strings.Repeat("x", 60_000) + "\r\n", ":60000"},
		} {
			c.Write(test.line)
			c.Expect(test.want)
		}
	})
}

func TestKindsOfNull(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	nulls := map[string]string{
		"GET k":               "$-1",
		"LPOP k":              "$-1",
		"LPOP k 1":            "*-1",
		"LMPOP 1 k LEFT":      "*-1",
		"ZMPOP 1 k MIN":       "*-1",
		"ZRANK k m":           "$-1",
		"ZRANK k m WITHSCORE": "*-1",
	}
	for command, null := range nulls {
		c.Check(null, strings.Fields(command)...)
	}
	c.Do("HELLO", "3")
	for command := range nulls {
		c.Check("_", strings.Fields(command)...)
	}
}

// Both directions carry more than the sockets hold, so a server that stopped
// reading while it had replies to write would deadlock.
func TestDeepPipelineWrittenBeforeAnyReplyIsRead(t *testing.T) {
	const depth = 30_000
	text := filler(500)
	wire := strings.Repeat(servertest.Encode("INCR", "n")+servertest.Encode("ECHO", text), depth)

	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		c.Write(wire)
		for i := range depth {
			c.Expect(":" + strconv.Itoa(i+1))
			requireBulk(t, text, c.Read())
		}
	})
}

func TestLargeRequests(t *testing.T) {
	value := filler(6 * miB)
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t).Dial(t)
		for _, test := range []struct{ write, read []string }{
			{[]string{"SET", "string", value}, []string{"GET", "string"}},
			{[]string{"HSET", "hash", "f", value}, []string{"HGET", "hash", "f"}},
			{[]string{"RPUSH", "list", "a", value, "b"}, []string{"LINDEX", "list", "1"}},
			{[]string{"SADD", "set", value}, []string{"SPOP", "set"}},
			{[]string{"ZADD", "zset", "1", value}, []string{"ZRANDMEMBER", "zset"}},
			{[]string{"SET", value, value}, []string{"GETDEL", value}},
		} {
			c.Write(servertest.Encode(test.write...) + servertest.Encode(test.read...) + "PING\r\n")
			require.NotEqual(t, servertest.Error, c.Read().Kind)
			requireBulk(t, value, c.Read())
			c.Expect("+PONG")
		}
		c.Check(":200000", append([]string{"RPUSH", "long"}, make([]string, 200_000)...)...)
	})
}

func TestProtocolErrors(t *testing.T) {
	endless := strings.Repeat("1", 65*kiB)
	tests := []struct{ wire, want string }{
		{"*x\r\n", "invalid multibulk length"},
		{"*\r\n", "invalid multibulk length"},
		{"*+1\r\n", "invalid multibulk length"},
		{"*2147483648\r\n", "invalid multibulk length"},
		{"*1\r\n$x\r\n", "invalid bulk length"},
		{"*1\r\n$-1\r\n", "invalid bulk length"},
		{"*1\r\n$04\r\n", "invalid bulk length"},
		{"*1\r\n$536870913\r\n", "invalid bulk length"},
		{"*1\r\n$18446744073709551617\r\n", "invalid bulk length"},
		{"*2\r\n$3\r\nGET\r\n:1\r\n", "expected '$', got ':'"},
		{"*1\r\n*1\r\n", "expected '$', got '*'"},
		{"ECHO \"open\r\n", "unbalanced quotes in request"},
		{"ECHO 'a'b\r\n", "unbalanced quotes in request"},
		{endless, "too big inline request"},
		{"*" + endless, "too big mbulk count string"},
		{"*1\r\n$" + endless, "too big bulk count string"},
	}
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		s := tr.Start(t)
		bystander := s.Dial(t)
		for i, test := range tests {
			t.Run(test.want, func(t *testing.T) {
				c := s.Dial(t)
				// What came before the error is answered, and what follows is not run.
				wire := "INCR n\r\n" + test.wire
				if strings.HasSuffix(wire, "\n") {
					wire += "INCR n\r\n"
				}
				_ = c.TryWrite(wire) // a long one may be cut off
				c.Expect(":"+strconv.Itoa(i+1), "-ERR Protocol error: "+test.want)
				c.ExpectClosed()
			})
		}
		bystander.Check(strconv.Quote(strconv.Itoa(len(tests))), "GET", "n")
	})
}

// A long string may leave before the end of its turn, and without being copied.
func TestLongRepliesKeepTheirPlace(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c, encode := tr.Start(t).Dial(t), servertest.Encode
		get := encode("GET", "k")
		for _, size := range []int{130 * kiB, 9 * miB} {
			long := filler(size)
			c.Check("+OK", "SET", "k", long)
			before := c.InfoInt("total_net_output_bytes")
			c.Write(encode("PING") + get + get + encode("CLIENT", "REPLY", "SKIP") + get +
				encode("MULTI") + get + encode("EXEC") + get + encode("SETRANGE", "k", "0", "changed") + encode("GETDEL", "k"))
			c.Expect("+PONG")
			requireBulk(t, long, c.Read())
			requireBulk(t, long, c.Read())
			c.Expect("+OK", "+QUEUED")
			requireBulk(t, long, c.Read().Elems[0])
			requireBulk(t, long, c.Read())
			c.Expect(":" + strconv.Itoa(size))
			requireBulk(t, "changed"+long[len("changed"):], c.Read())
			require.InDelta(t, 5*size, c.InfoInt("total_net_output_bytes")-before, 20*kiB)
		}
	})
}
