package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
)

func clientFields(line string) map[string]string {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	return fields
}

func clientInfo(c *servertest.Client) map[string]string {
	return clientFields(c.Do("CLIENT", "INFO").Text)
}

func TestClientNames(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	c.Check("+OK", "CLIENT", "SETNAME", "worker")
	c.Check("-ERR Client names cannot contain spaces, newlines or special characters.", "CLIENT", "SETNAME", "a b")
	c.Check(`"worker"`, "CLIENT", "GETNAME")
	c.Check("+OK", "CLIENT", "SETNAME", "")
	c.Check("$-1", "CLIENT", "GETNAME")
	c.Check("-ERR lib-name cannot contain spaces, newlines or special characters.", "CLIENT", "SETINFO", "lib-name", "a\nb")
	c.Check("-ERR Unrecognized option 'colour'", "CLIENT", "SETINFO", "colour", "red")
}

func TestClientInfoAndList(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		clock := new(servertest.Clock)
		s := tr.StartWith(t, servertest.Setup{Clock: clock})
		first := s.Dial(t)
		first.Do("HELLO", "3", "SETNAME", "worker")
		id := first.Do("CLIENT", "ID").Text
		first.Write("CLIENT SETINFO LIB-NAME shell\r\nCLIENT SETINFO LIB-VER 1.2\r\nSELECT 3\r\n")
		first.Expect("+OK", "+OK", "+OK")
		second := s.Dial(t)
		second.Check("+PONG", "PING")
		clock.Advance(5 * time.Second)

		lines := slices.Collect(strings.Lines(second.Do("CLIENT", "LIST").Text))
		require.Len(t, lines, 2)
		assert.Subset(t, clientFields(lines[0]), map[string]string{
			"id": id, "addr": first.Conn.LocalAddr().String(), "laddr": s.Addr.String(), "name": "worker",
			"age": "5", "idle": "5", "flags": "N", "db": "3", "cmd": "select", "user": "default", "resp": "3",
			"lib-name": "shell", "lib-ver": "1.2",
		})
		assert.Subset(t, clientInfo(second), map[string]string{
			"id": clientFields(lines[1])["id"], "name": "", "idle": "0", "db": "0", "cmd": "client|info", "resp": "2",
		})
		assert.NotEqual(t, id, second.Do("CLIENT", "ID").Text)
		assert.Regexp(t, "^id="+id+" .*\n$", second.Do("CLIENT", "LIST", "ID", id).Text)
		assert.Equal(t, servertest.Verbatim, first.Do("CLIENT", "LIST").Kind)
	})
}

func TestInfoFields(t *testing.T) {
	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		c := tr.Start(t, "--maxmemory", "1gb").Dial(t)
		empty := c.InfoInt("used_memory")
		c.Check("+OK", "CONFIG", "RESETSTAT")
		c.Check("+OK", "SET", "big", filler(miB))
		c.Check("+OK", "SET", "brief", "v", "EX", "1000")
		c.Check(`*["v" $-1 $-1]`, "MGET", "brief", "absent", "absent")

		info := c.Info()
		assert.Subset(t, info, map[string]string{
			"redis_mode": "standalone", "role": "master", "loading": "0", "cluster_enabled": "0",
			"connected_clients": "1", "maxmemory": "1073741824", "maxmemory_policy": "noeviction",
			"total_commands_processed": "4", "keyspace_hits": "1", "keyspace_misses": "2", "expired_keys": "0",
			"redis_version": "7.4.0",
		})
		assert.NotEmpty(t, info["redglass_version"])
		assert.Regexp(t, "^[0-9a-f]{40}$", info["run_id"])
		assert.Regexp(t, `^keys=2,expires=1,avg_ttl=\d+`, info["db0"])
		assert.NotContains(t, info, "db1")
		assert.GreaterOrEqual(t, c.InfoInt("used_memory"), empty+miB)
		assert.Greater(t, c.InfoInt("total_net_input_bytes"), miB)
	})
}

func TestInfoSections(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	headings := func(args ...string) []string {
		return regexp.MustCompile(`(?m)^# \w+`).FindAllString(c.Do(args...).Text, -1)
	}
	assert.Subset(t, headings("INFO"), []string{"# Server", "# Clients", "# Memory", "# Stats", "# Keyspace"})
	assert.Equal(t, []string{"# Clients", "# Keyspace"}, headings("INFO", "KEYSPACE", "clients"))
	c.Check(`""`, "INFO", "no-such-section")
	c.Do("HELLO", "3")
	c.Check("=txt:# Keyspace\r\n", "INFO", "keyspace")
}

// Within and past the limit: A ziplist or intset
func TestDefaultEncodingThresholds(t *testing.T) {
	c := servertest.Epoll.Start(t).Dial(t)
	for _, test := range []struct {
		add            string // with a # for the member
		entries, bytes int
		compact, large string
	}{
		{"HSET k # v", 512, 64, `"ziplist"`, `"hashtable"`},
		{"ZADD k 1 #", 128, 64, `"ziplist"`, `"skiplist"`},
		{"SADD k #", 512, 19, `"intset"`, `"hashtable"`}, // twenty digits are no int64
	} {
		add := func(member, encoding string) {
			c.Check(":1", strings.Fields(strings.Replace(test.add, "#", member, 1))...)
			c.Check(encoding, "OBJECT", "ENCODING", "k")
		}
		for i := range test.entries {
			add(strconv.Itoa(i), test.compact)
		}
		add("-1", test.large)
		c.Check(":1", "DEL", "k")

		add(strings.Repeat("1", test.bytes), test.compact)
		add(strings.Repeat("1", test.bytes+1), test.large)
		c.Check(":1", "DEL", "k")
	}
}
