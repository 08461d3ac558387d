package sentinel

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/certificate"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

func TestPasswordsAndUsers(t *testing.T) {
	f := setUp(t)
	require.NoError(t, f.StartNode(f.ctx, rig.Redglass, "", "user default off", "user watcher on >data +@all &*"))
	common := []string{"sentinel monitor cache " + f.Nodes[0].HostAndPort() + " 2", "sentinel auth-user cache watcher", "requirepass shared"}
	first := f.dial(f.sentinel(rig.Redglass, append(common, "user peer on >other +@all &*", "sentinel auth-pass cache data")...))
	second := f.dial(f.sentinel(rig.Redglass, append(common, "sentinel sentinel-user peer", "sentinel sentinel-pass other",
		"sentinel auth-pass cache wrong", "sentinel down-after-milliseconds cache 500")...))
	first.Check("-NOAUTH Authentication required.", "SENTINEL", "masters")
	first.Check("+OK", "AUTH", "shared")
	second.Check("+OK", "AUTH", "shared")
	second.Check("+OK", "SENTINEL", "DEBUG", "tilt-period", "1")

	f.await("a wrong password to count as silence", func() bool {
		return fields(second.Do("SENTINEL", "master", "cache"))["flags"] == "s_down,master,disconnected"
	})
	second.Check("+OK", "SENTINEL", "set", "cache", "auth-pass", "data", "down-after-milliseconds", "60000")
	f.awaitLinked(first, 1)
	f.awaitLinked(second, 1)
	assert.Contains(t, first.Do("CLIENT", "LIST").Text, "user=peer")
	assert.Contains(t, f.Sentinels[1].Log(), "auth-pass ******")
}

func TestNamesAndAnnouncedAddresses(t *testing.T) {
	f := setUp(t)
	_, port, _ := strings.Cut(f.nodes(0).Addr, ":")
	hellos := f.dial(f.Nodes[0])
	hellos.Do("SUBSCRIBE", "__sentinel__:hello")
	s := f.sentinel(rig.Redglass, "sentinel monitor cache localhost "+port+" 1", "sentinel resolve-hostnames yes",
		"sentinel announce-ip 127.0.0.9", "sentinel announce-port 4321")
	c := f.dial(s)
	assert.Equal(t, "127.0.0.9,4321,"+c.Do("SENTINEL", "myid").Text+",0,cache,127.0.0.1,"+port+",0", hellos.Read().Elems[2].Text)
	assert.Equal(t, "127.0.0.1:"+port, s.Primary(f.ctx))
	c.Check("+OK", "SENTINEL", "config", "set", "announce-hostnames", "yes")
	assert.Equal(t, "localhost:"+port, s.Primary(f.ctx))
}

// selfSigned returns the settings for a new certificate that names no host, and is its own authority.
func selfSigned(t *testing.T) []string {
	c, err := certificate.Issue(t.TempDir(), "test", nil)
	require.NoError(t, err)
	return []string{"tls-cert-file " + c.CertFile, "tls-key-file " + c.KeyFile, "tls-ca-cert-file " + c.CertFile, "tls-replication yes"}
}

func TestLinksOverTLS(t *testing.T) {
	f := setUp(t)
	trusted := selfSigned(t)
	withPort := func(lines []string, more ...string) (all []string, port string) {
		port = peer.NeedPort(t)
		return append(append(more, "tls-port "+port), lines...), port
	}
	lines, port := withPort(trusted)
	require.NoError(t, f.StartNode(f.ctx, rig.Redglass, "", lines...))
	monitor := "sentinel monitor cache 127.0.0.1 " + port + " 2"
	for _, kind := range []rig.Kind{rig.Redglass, rig.Redis} {
		lines, _ := withPort(trusted, monitor)
		f.sentinel(kind, lines...)
	}
	for _, s := range f.Sentinels {
		f.awaitLinked(f.dial(s), 1)
	}

	// The primary would accept this one's certificate, but it trusts another authority.
	doubter := f.sentinel(rig.Redglass, append(trusted, selfSigned(t)[2], monitor, "loglevel debug")...)
	f.await("the refusal", func() bool { return strings.Contains(doubter.Log(), "unknown authority") })
	assert.Empty(t, fields(f.dial(doubter).Do("SENTINEL", "master", "cache"))["runid"])
}
