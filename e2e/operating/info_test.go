package operating

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/servertest"
	"github.com/redglass/redglass/persist/disk"
)

func TestSectionsAreRedis(t *testing.T) {
	p, heading := newPair(t), regexp.MustCompile(`(?m)^# \w+`)
	for _, sections := range []string{"", "default", "all", "everything", "CPU commandstats cpu", "default latencystats", "none"} {
		request := "INFO " + sections
		assert.Equal(t, heading.FindAllString(send(p.redis, request).Text, -1), heading.FindAllString(send(p.ours, request).Text, -1), request)
	}
}

func TestFieldsAreRedis(t *testing.T) {
	p := newPair(t)
	ours, theirs := p.ours.Info(), p.redis.Info()
	number := regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	var missing []string
	for name, value := range theirs {
		if _, found := ours[name]; !found {
			missing = append(missing, name)
		} else if number.MatchString(value) && name != "redis_git_sha1" && name != "redis_build_id" {
			assert.Regexp(t, number, ours[name], name)
		}
	}
	assert.Empty(t, missing)
}

// counts are those of commandstats and errorstats, without the times and without INFO's own.
func counts(c *servertest.Client) map[string]string {
	fields := c.Info("commandstats", "errorstats")
	for name, value := range fields {
		fields[name] = regexp.MustCompile(`usec\w*=[\d.]+,`).ReplaceAllString(value, "")
	}
	delete(fields, "cmdstat_info")
	return fields
}

func TestCallsAndErrorsAreCountedAsInRedis(t *testing.T) {
	p := newPair(t)
	for _, requests := range []string{
		strings.Repeat("SET a 1;", 100) + strings.Repeat("GET a;GET a;GET a;INCR a;INCR a;", 40),
		"RPUSH l x;" + strings.Repeat("GET a;GET a;GET l;GET a;GET;GET a;NOPE;", 20),
		"CLIENT;CLIENT NOPE;CLIENT ID 1;CLIENT ID;AUTH x",
		"MULTI;SET a 1;INCR l;INCR a;EXEC;EXEC;MULTI;SET a 2;DISCARD",
		"MULTI;SET a;SET a 1;EXEC;MULTI;SAVE;EXEC;MULTI;EXEC now",
		"WATCH a;SET a 3;MULTI;GET a;EXEC",
		"CONFIG SET maxmemory 1;SET a 1;SET a 1;GET a;CONFIG SET maxmemory 0",
		"BLPOP none 0.001;BLPOP l 0;BLPOP a 0;BLPOP l never",
		`EVAL "redis.call('get','a') redis.pcall('incr','l') redis.pcall('get') return 1" 0;EVAL "return redis.call('incr','l')" 0;EVALSHA x 0`,
		`EVAL "return redis.pcall('incr','l')" 0;EVAL "return redis.error_reply('MINE x')" 0;EVAL "error('x')" 0;EVAL "return redis.call('save')" 0`,
		`MULTI;EVAL "return redis.call('nope')" 0;EVAL_RO "return redis.call('del','a')" 0;EXEC`,
	} {
		send(p.ours, "CONFIG RESETSTAT;"+requests)
		send(p.redis, "CONFIG RESETSTAT;"+requests)
		assert.Equal(t, counts(p.redis), counts(p.ours), requests)
		assert.Equal(t, p.redis.InfoInt("total_commands_processed"), p.ours.InfoInt("total_commands_processed"), requests)
		assert.Equal(t, p.redis.InfoInt("total_error_replies"), p.ours.InfoInt("total_error_replies"), requests)
	}
}

// A client's share of a turn ends in the middle of these pipelines, and of streaks.
func TestCountsAreExactWhenClientsYield(t *testing.T) {
	const clients, rounds = 3, 3000
	s := start(t)
	c := s.Dial(t)
	c.Check("+OK", "SET", "k", strings.Repeat("x", 300))
	var all []*servertest.Client
	for range clients {
		all = append(all, s.Dial(t))
	}
	for _, each := range all {
		each.Write(strings.Repeat("GET k\r\n", rounds) + strings.Repeat("STRLEN k\r\n", rounds))
	}
	for _, each := range all {
		for range 2 * rounds {
			each.Read()
		}
	}
	for _, name := range []string{"get", "strlen"} {
		assert.Regexp(t, "^calls=9000,", c.Info("commandstats")["cmdstat_"+name])
		assert.Equal(t, "9000", c.Do("LATENCY", "HISTOGRAM", name).Elems[1].Elems[1].Text)
	}
}

func TestABlockedCommandCountsWhenItIsAnswered(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c, waiter := dial(), dial()
		id := waiter.Do("CLIENT", "ID").Text
		for i, release := range []string{"RPUSH l x", "CLIENT UNBLOCK " + id, "CLIENT UNBLOCK " + id + " ERROR"} {
			waiter.Write("BLPOP l 0\r\n")
			awaitBlocked(t, c, 1)
			assert.NotContains(t, counts(c)["cmdstat_blpop"], "calls="+strconv.Itoa(i+1)+",r")
			send(c, release)
			waiter.Read()
		}
		assert.Subset(t, counts(c), map[string]string{"cmdstat_blpop": "calls=3,rejected_calls=0,failed_calls=1", "errorstat_UNBLOCKED": "count=1"})
	})
}

// Within and past the limit: Kinds of error in INFO
func TestKindsOfErrorAreBounded(t *testing.T) {
	c := start(t).Dial(t)
	for i := range 128 {
		c.Do("DEBUG", "ERROR", "A:"+strconv.Itoa(i)+" failed")
	}
	require.Len(t, c.Info("errorstats"), 128)
	assert.Equal(t, "count=1", c.Info("errorstats")["errorstat_A_7"])
	send(c, `DEBUG ERROR "B failed";DEBUG ERROR "C failed"`)
	assert.Equal(t, map[string]string{"errorstat_ERRORSTATS_DISABLED": "count=1"}, c.Info("errorstats"))
	assert.Equal(t, 130, c.InfoInt("total_error_replies"))
	send(c, "CONFIG RESETSTAT;DEBUG ERROR oneword")
	assert.Equal(t, []string{"errorstat_ERR"}, slices.Collect(maps.Keys(c.Info("errorstats"))))
}

func TestWhatClientsAreDoing(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		send(dial(), "SUBSCRIBE a;PSUBSCRIBE b*;SSUBSCRIBE c")
		send(dial(), "WATCH a b;CLIENT TRACKING ON;MGET x y")
		send(dial(), "CLIENT TRACKING ON BCAST PREFIX p")
		dial().Write("BLPOP l m n 100\r\n")
		dial().Write("BLPOP l 0\r\n")
		awaitBlocked(t, c, 2)
		assert.Subset(t, c.Info(), map[string]string{
			"connected_clients": "6", "pubsub_clients": "1", "pubsub_channels": "1", "pubsub_patterns": "1", "pubsubshard_channels": "1",
			"watching_clients": "1", "total_watched_keys": "2", "clients_in_timeout_table": "1", "total_blocking_keys": "3",
			"tracking_clients": "2", "tracking_total_keys": "2", "tracking_total_items": "2", "tracking_total_prefixes": "1",
		})
	})
}

func TestDenialsAndExpiredFieldsAreCounted(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c, guest := dial(), dial()
		send(c, "ACL SETUSER guest on nopass +get +publish ~a;HSET h f 1 g 2;HPEXPIRE h 1 FIELDS 1 f;HEXPIRE h 100 FIELDS 1 g")
		send(guest, "AUTH nobody x;AUTH guest x;PING;PING;GET b;GET b;GET b;PUBLISH c 1")
		servertest.Await(t, "it has expired", func() bool { return c.InfoInt("expired_subkeys") == 1 })
		assert.Subset(t, c.Info(), map[string]string{
			"acl_access_denied_auth": "1", "acl_access_denied_cmd": "2", "acl_access_denied_key": "3", "acl_access_denied_channel": "1",
			"errorstat_NOPERM": "count=6", "db0": "keys=1,expires=0,avg_ttl=0,subexpiry=1",
		})
		assert.Equal(t, "calls=0,rejected_calls=3,failed_calls=0", counts(c)["cmdstat_get"])
		send(c, "CONFIG RESETSTAT")
		assert.Zero(t, c.InfoInt("expired_subkeys"))
	})
}

func TestScriptsAreCounted(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		send(c, library)
		for i := range 503 {
			c.Do("EVAL", "return "+strconv.Itoa(i), "0")
		}
		assert.Subset(t, c.Info(), map[string]string{
			"number_of_cached_scripts": "500", "evicted_scripts": "3", "number_of_libraries": "1", "number_of_functions": "1",
		})
		assert.Greater(t, c.InfoInt("used_memory_scripts"), c.InfoInt("used_memory_scripts_eval"))
		send(c, "CONFIG RESETSTAT")
		assert.Zero(t, c.InfoInt("evicted_scripts"))
	})
}

func TestRatesFollowTheLoad(t *testing.T) {
	c := start(t).Dial(t)
	servertest.Await(t, "there is a rate", func() bool { return c.InfoInt("instantaneous_ops_per_sec") > 0 })
	assert.NotEqual(t, "0.00", c.Info()["instantaneous_output_kbps"])
}

func TestClientInfoHasRedisFields(t *testing.T) {
	p, field := newPair(t), regexp.MustCompile(`[a-z-]+=`)
	assert.Equal(t, field.FindAllString(send(p.redis, "CLIENT INFO").Text, -1), field.FindAllString(send(p.ours, "CLIENT INFO").Text, -1))
}

func TestTurnsAreCountedAndTimed(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c := dial()
		c.Check("+OK", "DEBUG", "SLEEP", "0.005")
		assert.Positive(t, c.InfoInt("eventloop_cycles"))
		assert.GreaterOrEqual(t, c.InfoInt("eventloop_duration_sum"), 4900)
		assert.GreaterOrEqual(t, c.InfoInt("eventloop_duration_cmd_sum"), 4900)
	})
}

func TestKeysThatExpiredInAFileOrUnseenAreCounted(t *testing.T) {
	clock := new(servertest.Clock)
	setup := servertest.Setup{Clock: clock, Dir: disk.OS(t.TempDir()), Settings: []string{"--appendonly", "no"}}
	s := servertest.Epoll.StartWith(t, setup)
	s.Dial(t).Write("SET early 1 EX 1\r\nSET later 1 EX 10\r\nSET last 1 EX 100\r\nSHUTDOWN SAVE\r\n")
	s.AwaitStop(t)
	clock.Advance(5 * time.Second)
	c := servertest.Epoll.StartWith(t, setup).Dial(t)
	servertest.Await(t, "it has loaded", func() bool { return c.InfoInt("loading") == 0 })
	assert.Subset(t, c.Info(), map[string]string{"rdb_last_load_keys_expired": "1", "rdb_last_load_keys_loaded": "2", "expired_stale_perc": "0.00"})
	clock.Advance(10 * time.Second)
	servertest.Await(t, "a sample has found one", func() bool { return c.Info()["expired_stale_perc"] != "0.00" })
}

func TestABlockedCommandThatIsThenDeniedTookNoTime(t *testing.T) {
	onBoth(t, func(t *testing.T, dial dialer) {
		c, waiter := dial(), dial()
		send(c, "ACL SETUSER w on nopass +@all ~*")
		send(waiter, "AUTH w x")
		waiter.Write("BLPOP l 0\r\n")
		awaitBlocked(t, c, 1)
		send(c, "ACL SETUSER w resetkeys;RPUSH l x")
		waiter.Expect("-NOPERM No permissions to access a key")
		assert.Equal(t, "calls=0,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0", c.Info("commandstats")["cmdstat_blpop"])
	})
}
