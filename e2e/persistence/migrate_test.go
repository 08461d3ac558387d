package persistence

import (
	"bufio"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// migrateTo returns the start of a MIGRATE to a server on loopback.
func migrateTo(n *node) string {
	return "MIGRATE 127.0.0.1 " + n.Info("server")["tcp_port"] + " "
}

// migrate sends a request in which "" stands for the empty string.
func (n *node) migrate(request string) string {
	args := strings.Fields(request)
	for i := range args {
		args[i] = strings.Trim(args[i], `"`)
	}
	return n.Do(args...).String()
}

func TestMigrate(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *folder, start func(...string) *node) {
		n, other := start().play("SET a 1 EX 100; RPUSH b x y; SET c 3; SET d 4"), newFolder(t).start().play("SET c old")
		to := migrateTo(other)
		const busy = "-ERR Target instance replied with error: BUSYKEY Target key name already exists."
		for _, step := range [][2]string{
			{"a 0 5000 COPY", "+OK"},
			{"a 0 5000", busy},
			{"a 0 5000 REPLACE", "+OK"},
			{"a 0 5000", "+NOKEY"},
			{`"" 0 5000 KEYS`, "+NOKEY"},
			{`"" 0 5000 KEYS c nothing b`, busy},
			{`"" 3 0 REPLACE KEYS d d`, "+OK"},
			{"c 0 5000 KEYS c", "-ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"},
			{"c 0 5000 AUTH", "-ERR syntax error"},
			{"c x 5000", "-ERR value is not an integer or out of range"},
			{"c 99 5000", "-ERR Target instance replied with error: ERR DB index is out of range"},
		} {
			assert.Equal(t, step[1], n.migrate(to+step[0]), step[0])
		}
		assert.Equal(t, 1, n.InfoInt("migrate_cached_sockets"))
		assert.Regexp(t, "^:(9[0-9]|100)$", other.Do("TTL", "a").String())
		assert.Equal(t, []string{"x", "y"}, other.Do("LRANGE", "b", "0", "-1").Texts())

		other.play("SELECT 3; RENAME d e; CONFIG SET requirepass secret; CLIENT KILL TYPE normal")
		assert.Contains(t, n.migrate(to+"c 1 5000 AUTH wrong"), "WRONGPASS", "after a retry on a new connection")
		assert.Equal(t, "+OK", n.migrate(to+"c 1 5000 COPY AUTH2 default secret"))
		n.crash()
		assert.Equal(t, []string{"c"}, start().Do("KEYS", "*").Texts())
	})
}

func TestMigrateToRedisAndBack(t *testing.T) {
	n, redis := newFolder(t).start().fill(300), newFolder(t).startPeer(peer.Redis74)
	want := n.digest()
	for _, move := range [][2]*node{{n, redis}, {redis, n}} {
		from, to := move[0].play("SELECT 0"), move[1]
		request := append(strings.Fields(migrateTo(to)), "", "0", "60000", "KEYS")
		from.Check("+OK", append(request, from.Do("KEYS", "*").Texts()...)...)
		from.Check(":0", "DBSIZE")
	}
	values := func(d digest) digest { // the deadlines are later by the time in transit
		for key, description := range d {
			value, deadline, _ := strings.Cut(description, " until ")
			d[key] = value + map[bool]string{true: " for ever"}[deadline == "-1"]
		}
		return d
	}
	assert.Equal(t, values(want), values(n.digest()))
}

func TestMigrateKeepsWhatTheTargetDidNotTake(t *testing.T) {
	for name, answers := range map[string]string{"silence": "+OK\r\n+OK\r\n", "nonsense": "+OK\r\n+OK\r\nHTTP/1.1 400\r\n"} {
		t.Run(name, func(t *testing.T) {
			mock, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer mock.Close()
			go func() {
				if conn, err := mock.Accept(); err == nil {
					defer conn.Close()
					_, _ = bufio.NewReader(conn).ReadString('\n')
					_, _ = io.WriteString(conn, answers)
					_, _ = io.Copy(io.Discard, conn)
				}
			}()
			n := newFolder(t).start().play("MSET a 1 b 2")
			to := "MIGRATE " + strings.Replace(mock.Addr().String(), ":", " ", 1)
			assert.Equal(t, "-IOERR error or timeout reading to target instance", n.migrate(to+` "" 0 1000 KEYS a b`))
			assert.Equal(t, []string{"b"}, n.Do("KEYS", "*").Texts())
			assert.Zero(t, n.InfoInt("migrate_cached_sockets"))
		})
	}
}

func TestMigrateClosesAnIdleConnection(t *testing.T) {
	f := newFolder(t).withClock()
	n := f.start().play("SET a 1")
	assert.Equal(t, "+OK", n.migrate(migrateTo(newFolder(t).start())+"a 0 5000"))
	assert.Equal(t, 1, n.InfoInt("migrate_cached_sockets"))
	f.clock.Advance(11 * time.Second)
	servertest.Await(t, "it is closed", func() bool { return n.InfoInt("migrate_cached_sockets") == 0 })
}
