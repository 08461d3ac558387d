package limits

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Nearly any word is the name of some host, 0 and 4294967295 among them. So after a request has been
// made and mangled, whatever stands in the place of an address is overwritten with one of the test's own.

const loopback = "127.0.0.1"

// hostPlaces says where each command that takes an address has the host. The port comes next.
var hostPlaces = map[string]int{
	"replicaof": 1, "slaveof": 1, "migrate": 1, "failover": 2, "cluster meet": 2, "sentinel monitor": 3, "sentinel is-master-down-by-addr": 2,
}

func portOf(addr net.Addr) string {
	_, port, _ := net.SplitHostPort(addr.String())
	return port
}

// mutePort listens until the test ends, and hangs up on whoever calls.
func mutePort(t *testing.T) string {
	l, err := net.Listen("tcp", loopback+":0")
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	}()
	return portOf(l.Addr())
}

// confine keeps a request to the test's own listeners, and from doing what would rightly end the test.
func (s *sweep) confine(command syntax, args []string) []string {
	put := func(at int, words ...string) {
		if at < len(args) {
			args[at] = pick(s.grammar, words)
		}
	}
	ports := []string{s.mute, s.mute, s.mute, "-1", "65536", "9223372036854775807", "nan"} // the others are refused unused
	at, takesAddress := hostPlaces[command.name]
	require.Equal(s.t, takesAddress, command.mentions("host", "ip", "port"), "whether %s is in hostPlaces", command.name)
	switch command.name {
	case "migrate": // leaves it to the dial to refuse a port
		ports = []string{s.mute, s.other, s.other}
	case "cluster meet": // would work out a port for the bus
		args = append(args, make([]string, max(5-len(args), 0))...)
		put(4, ports...)
	case "failover":
		for i, arg := range args {
			if arg == "TO" {
				put(i+1, loopback)
				put(i+2, ports...)
			}
		}
		return args
	case "replicaof", "slaveof":
		if strings.Join(args[1:], " ") == "NO ONE" {
			return args
		}
	case "shutdown":
		return append(args, "ABORT")
	case "client pause":
		if s.mode == sentinel { // which has no transaction to lift it in
			put(2, "0", "-1", "9223372036854775807")
		}
	case "debug sleep":
		put(2, "0", "-1", "-inf", "1e-320", "x")
	case "debug populate":
		put(2, "0", "3", "-1", "4611686018427387904", "9223372036854775807")
	}
	if takesAddress {
		put(at, loopback)
		put(at+1, ports...)
	}
	return args
}

// namesAddress reports whether a setting holds a host or a port. The sweep leaves those alone.
func namesAddress(setting string) bool {
	return slices.ContainsFunc(strings.Fields("bind port socket announce replicaof slaveof host"), func(word string) bool {
		return strings.Contains(setting, word)
	})
}
