package sentinel

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/lab/sentinel/rig"
)

// HOST and PORT are the primary's, and ID is a candidate's.
const requests = `ROLE
GET a
MULTI
CONFIG GET port
SELECT 0
PUBLISH news hi
PUBLISH __sentinel__:hello nonsense
PUBLISH __sentinel__:hello HOST,PORT,ID,3,unknown,HOST,PORT,0
SENTINEL
SENTINEL nonsense
SENTINEL masters
SENTINEL masters extra
SENTINEL master cache
SENTINEL master none
SENTINEL replicas cache
SENTINEL slaves cache
SENTINEL sentinels cache
SENTINEL get-master-addr-by-name cache
SENTINEL get-master-addr-by-name none
SENTINEL ckquorum cache
SENTINEL pending-scripts
SENTINEL flushconfig
SENTINEL info-cache none
SENTINEL is-master-down-by-addr HOST PORT 0 *
SENTINEL is-master-down-by-addr HOST PORT 5 ID
SENTINEL is-master-down-by-addr HOST PORT 5 another
SENTINEL is-master-down-by-addr HOST PORT 4 another
SENTINEL is-master-down-by-addr HOST PORT 6 *
SENTINEL is-master-down-by-addr HOST PORT 6 another
SENTINEL is-master-down-by-addr HOST 0 7 another
SENTINEL is-master-down-by-addr HOST x 7 another
SENTINEL is-master-down-by-addr HOST PORT x another
SENTINEL set cache quorum 3 parallel-syncs 2 failover-timeout 9000 down-after-milliseconds 70000
SENTINEL ckquorum cache
SENTINEL set cache quorum 0
SENTINEL set cache down-after-milliseconds soon
SENTINEL set cache colour blue
SENTINEL set cache rename-command CONFIG
SENTINEL set cache rename-command CONFIG SETTINGS
SENTINEL set cache master-reboot-down-after-period -1
SENTINEL set cache notification-script /bin/true
SENTINEL set cache client-reconfig-script /bin/true
SENTINEL set none quorum 1
SENTINEL master cache
SENTINEL config get *
SENTINEL config get announce-p* ANNOUNCE-* nothing
SENTINEL config set sentinel-user ann loglevel warning
SENTINEL config set loglevel loud
SENTINEL config set announce-port 70000
SENTINEL config set announce-port 1 announce-port 2
SENTINEL config set resolve-hostnames no announce-ip
SENTINEL config set myid x
SENTINEL config set announce-ip
SENTINEL config get *
SENTINEL debug
SENTINEL debug ask-period 900
SENTINEL debug ask-period 0
SENTINEL debug ask-period
SENTINEL debug
SENTINEL simulate-failure help
SENTINEL simulate-failure fire
SENTINEL simulate-failure crash-after-election
SENTINEL monitor cache HOST PORT 1
SENTINEL monitor second localhost PORT 1
SENTINEL monitor second HOST 70000 1
SENTINEL monitor second HOST x 1
SENTINEL monitor second HOST PORT 0
SENTINEL monitor second HOST PORT x
INFO sentinel
INFO keyspace
SENTINEL monitor second HOST 0 1
SENTINEL failover second
SENTINEL info-cache second
SENTINEL reset s*
SENTINEL remove second
SENTINEL remove second
ROLE`

// steady blanks the values that depend on the moment, and on which sentinel is asked.
func steady(r servertest.Reply) servertest.Reply {
	varying := strings.Fields(`link-pending-commands last-ping-sent last-ok-ping-reply last-ping-reply info-refresh
		role-reported-time last-hello-message slave-repl-offset id version`)
	for i := range r.Elems {
		if r.Elems[i] = steady(r.Elems[i]); i%2 == 1 && slices.Contains(varying, r.Elems[i-1].Text) {
			r.Elems[i].Text = ""
		}
	}
	return r
}

func TestRepliesAreThoseOfRedis(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			f := setUp(t)
			primary := f.nodes(1)
			var clients []*servertest.Client
			for _, kind := range []rig.Kind{rig.Redis, rig.Redglass} {
				// Without hellos they do not meet, and neither learns the other's epochs.
				clients = append(clients, f.dial(f.sentinel(kind, "sentinel monitor cache "+primary.HostAndPort()+" 1",
					"sentinel rename-command cache PUBLISH ECHO")))
				c := clients[len(clients)-1]
				c.Check("+OK", "SENTINEL", "DEBUG", "tilt-trigger", "60000")
				f.awaitLinked(c, 0)
				f.await("the replica's INFO", func() bool {
					all := c.Do("SENTINEL", "replicas", "cache").Elems
					return len(all) == 1 && fields(all[0])["master-link-status"] == "ok" && fields(all[0])["flags"] == "slave"
				})
			}
			host, port, _ := strings.Cut(primary.Addr, ":")
			fill := strings.NewReplacer("HOST", host, "PORT", port, " ID", " "+strings.Repeat("a", 40))
			for request := range strings.Lines("HELLO " + protocol + "\n" + requests) {
				args := strings.Fields(fill.Replace(request))
				assert.Equal(t, steady(clients[0].Do(args...)).String(), steady(clients[1].Do(args...)).String(), request)
			}
			assert.ElementsMatch(t, append(clients[0].Do("COMMAND", "LIST").Texts(), "inspect"), clients[1].Do("COMMAND", "LIST").Texts())
			assert.Equal(t, "sentinel", clients[1].Info()["redis_mode"])
		})
	}
}

func TestPeersAreDescribedAsRedisDescribesThem(t *testing.T) {
	f := setUp(t)
	monitor := "sentinel monitor cache " + f.nodes(0).HostAndPort() + " 2"
	var described []map[string]string
	for _, s := range []*rig.Server{f.sentinel(rig.Redis, monitor), f.sentinel(rig.Redglass, monitor)} {
		c := f.dial(s)
		f.awaitLinked(c, 1)
		described = append(described, fields(steady(c.Do("SENTINEL", "sentinels", "cache").Elems[0])))
	}
	for i, d := range described {
		other := f.Sentinels[1-i]
		assert.Equal(t, f.dial(other).Do("SENTINEL", "myid").Text, d["runid"])
		assert.Equal(t, other.Addr, d["ip"]+":"+d["port"])
		d["name"], d["runid"], d["port"] = "", "", ""
	}
	assert.Equal(t, described[0], described[1])
}
