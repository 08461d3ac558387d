package differential

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// Here the random commands go to a primary only, before, during and after a full sync. Its replica must
// end with the same data.
func TestReplicasHoldWhatThePrimaryDoes(t *testing.T) {
	const ours peer.Release = ""
	pairs := [][2]peer.Release{{ours, ours}}
	for _, theirs := range []peer.Release{peer.Redis74, peer.Redis88, peer.Valkey91} {
		pairs = append(pairs, [2]peer.Release{theirs, ours}, [2]peer.Release{ours, theirs})
	}
	seed := cmp.Or(*seedFlag, rand.Uint64())
	for _, pair := range pairs {
		t.Run(fmt.Sprintf("%s to %s", cmp.Or(pair[0], "ours"), cmp.Or(pair[1], "ours")), func(t *testing.T) {
			t.Parallel()
			t.Logf("seed %d", seed)
			var addresses [2]string
			for i, release := range pair {
				settings := strings.Fields("--repl-diskless-sync-delay 0 --rdb-key-save-delay 500 --appendonly no")
				if release == ours {
					addresses[i] = servertest.Epoll.Start(t, settings...).Addr.String()
				} else {
					addresses[i] = release.Serve(t, settings...)
				}
			}
			m := newMix(t, addresses[0], pair[0] != ours, rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))))
			replica := servertest.Dial(t, "tcp", addresses[1])

			m.play(*commandsFlag / 8)
			replica.Check("+OK", append([]string{"REPLICAOF"}, strings.Split(addresses[0], ":")...)...)
			m.syncing = true
			m.play(*commandsFlag / 8)
			servertest.Await(t, "the link is up", func() bool { return requireFollowing(t, replica) })
			m.syncing = false
			for range 3 {
				m.compare(replica)
				m.play(*commandsFlag / 8)
			}
			m.compare(replica)
			assert.Equal(t, 1, m.primary.InfoInt("sync_full"))
			assert.Zero(t, m.primary.InfoInt("sync_partial_ok"))
			for name, calls := range replica.Info("commandstats") {
				assert.Contains(t, calls, "rejected_calls=0,failed_calls=0", name)
			}
			assert.Zero(t, replica.InfoInt("unexpected_error_replies"))
		})
	}
}

func requireFollowing(t *testing.T, replica *servertest.Client) (up bool) {
	link := replica.Info("replication")
	require.NotEqual(t, "1", link["master_link_halted"], link["master_link_error"])
	return link["master_link_status"] == "up"
}

// A mix is the commands of all topics, some of them from scripts, beside clients who wait to pop.
type mix struct {
	t       *testing.T
	address string
	primary *servertest.Client
	duels   []*duel // only to draw from
	random  *rand.Rand
	waiters int
	isReal  bool
	syncing bool
}

func newMix(t *testing.T, address string, isReal bool, random *rand.Rand) *mix {
	m := &mix{t: t, address: address, primary: servertest.Dial(t, "tcp", address), random: random, isReal: isReal}
	for _, topic := range append(topics(), topic{generators: generators}, topic{generators: generators}) {
		topic.generators = slices.Clone(topic.generators)
		for i := range topic.generators { // Valkey runs some malformed commands, and passes them on, at which ours halts
			topic.generators[i].noSlips = topic.generators[i].noSlips || isReal
		}
		d := &duel{t: t, topic: topic, dice: &dice{Rand: random, words: topic.words}}
		d.buildDecks()
		d.dice.mixPalette()
		m.duels = append(m.duels, d)
	}
	m.primary.Check(`"lib"`, "FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('call', function(_, args) return redis.pcall(unpack(args)) end)")
	return m
}

func (m *mix) play(commands int) {
	general := m.duels[len(m.duels)-1].dice
	for _, template := range []string{"BLPOP <list> 0", "BLMOVE list list LEFT RIGHT 0", "BZPOPMAX <zset> 0"} {
		if m.waiters++; m.waiters > 60 {
			break
		}
		waiter := servertest.Dial(m.t, "tcp", m.address)
		waiter.Write(servertest.Encode(parseTemplate(template)(general)...))
	}
	for commands > 0 {
		d := m.duels[m.random.IntN(len(m.duels))]
		pipeline := d.drawPipeline()
		if d.topic.arrange != nil {
			pipeline = d.topic.arrange(pipeline)
		}
		var wire strings.Builder
		for _, c := range pipeline {
			name := strings.ToUpper(c.command[0])
			switch {
			case strings.HasPrefix(name, "FLUSH") && (d.dice.percent(90) || m.syncing):
				c.command = command{"PING"} // or little would be left to compare, and Redis would give up the sync
			case m.isReal && losesStep(c.command):
				c.command = command{"PING"}
			case d.topic.arrange == nil && d.dice.percent(5):
				c.command = append(command{"EVAL", "redis.call('INCR', 'scripts') return redis.pcall(unpack(ARGV))", "0"}, c.command...)
			case d.topic.arrange == nil && d.dice.percent(3):
				c.command = append(command{"FCALL", "call", "0"}, c.command...)
			}
			wire.WriteString(servertest.Encode(c.command...))
		}
		m.primary.Write(wire.String())
		for range pipeline {
			m.primary.Read()
		}
		commands -= len(pipeline)
	}
}

// losesStep reports whether a command may leave a real server's replica behind, even if that is Redis.
// A BITFIELD whose writes all fail can lengthen the string, and is not sent. Of "EX 1 EX 2", Valkey
// makes "EX 1 PXAT …", which is an error. A negative offset means one thing to Valkey and another to Redis.
func losesStep(c command) bool {
	words := " " + strings.ToUpper(strings.Join(c, " ")) + " "
	repeats := func(option string) bool { return strings.Count(words, option) > 1 }
	return strings.Contains(words, " OVERFLOW FAIL ") || slices.ContainsFunc([]string{" EX ", " PX ", " EXAT ", " PXAT "}, repeats) ||
		strings.HasPrefix(words, " ZRANGESTORE ") && strings.Contains(words, " LIMIT -")
}

// compare tries more than once, since a key may expire between the two readings.
func (m *mix) compare(replica *servertest.Client) {
	m.t.Helper()
	m.primary.Do("INCR", "rounds")
	servertest.Await(m.t, "the replica has all", func() bool {
		requireFollowing(m.t, replica)
		return m.primary.Do("WAIT", "1", "100").Text == "1"
	})
	var lacks, extra []string
	for range 20 {
		want, got := contents(m.primary), contents(replica)
		if lacks, extra = onlyIn(want, got), onlyIn(got, want); len(lacks)+len(extra) == 0 {
			return
		}
	}
	m.t.Fatalf("only the primary has\n%s\nand only the replica has\n%s", strings.Join(lacks, "\n"), strings.Join(extra, "\n"))
}

func onlyIn(these, others map[string]bool) (facts []string) {
	for fact := range these {
		if !others[fact] {
			facts = append(facts, fact)
		}
	}
	slices.Sort(facts)
	return facts[:min(len(facts), 10)]
}

// contents is a set of facts about the data.
func contents(c *servertest.Client) map[string]bool {
	facts := map[string]bool{c.Do("FUNCTION", "LIST", "WITHCODE").String(): true}
	for db := 15; db >= 0; db-- {
		c.Do("SELECT", strconv.Itoa(db))
		for _, key := range c.Do("KEYS", "*").Texts() {
			facts[fmt.Sprintf("%d %q until %s", db, key, c.Do("PEXPIRETIME", key))] = true
			for i, item := range itemsOf(c, key) {
				facts[fmt.Sprintf("%d %q item %d is %q", db, key, i, item)] = true
			}
		}
	}
	return facts
}

func itemsOf(c *servertest.Client, key string) []string {
	kind := c.Do("TYPE", key).Text
	switch kind {
	case "none":
		return nil
	case "stream":
		all := []string{c.Do("XRANGE", key, "-", "+").String(), field(c.Do("XINFO", "STREAM", key), "last-generated-id").Text}
		for _, group := range c.Do("XINFO", "GROUPS", key).Elems {
			name := field(group, "name").Text
			all = append(all, name, field(group, "last-delivered-id").Text, c.Do("XPENDING", key, name).String())
		}
		return all
	}
	reply := c.Do(readAll(kind, key).command...)
	all := reply.Texts()
	switch kind {
	case "string":
		return []string{reply.Text}
	case "set":
		slices.Sort(all)
	case "zset":
		for i := 1; i < len(all); i += 2 { // servers spell some scores differently, and distances differ in the last digit
			score, _ := strconv.ParseFloat(all[i], 64)
			all[i] = strconv.FormatFloat(cmp.Or(score, 0), 'g', 13, 64)
		}
	case "hash":
		var fields []string
		for pair := range slices.Chunk(all, 2) {
			deadline := -2
			if reply := c.Do("HPEXPIRETIME", key, "FIELDS", "1", pair[0]); len(reply.Elems) == 1 {
				deadline, _ = strconv.Atoi(reply.Elems[0].Text)
			}
			fields = append(fields, fmt.Sprint(pair, min(deadline, 1<<46-1))) // only Valkey's go past the year 4199
		}
		return slices.Sorted(slices.Values(fields))
	}
	return all
}
