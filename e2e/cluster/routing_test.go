package cluster

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redglass/redglass/internal/servertest"
)

// script is played on a cluster of ours and on one of Redis 7.4, and every reply must be the same. A and B
// are primaries of half the slots each, and R is A's replica; a is a second client of A. A line with only a
// client's name reads a reply, "&" sends without reading, and "~" repeats until the reply has the last word.
//
// The keys b and {b}… are in slot 3300, and f in 3168, which are A's. The key a is in 15495.
const script = `
A set b 1 | A get a | B get b | A mget b a | A mget b f | A mset {b}1 x {b}2 y | A dbsize | A ping | A wait 1 0
R get b | R readonly | R get b | R set b 2 | R get a | R flushall | R readwrite | R get b | R readonly | R reset | R get b
A keys {b}1* | A keys b | A keys {a}* | A ~ scan 0 match {b}2* count 100 {b}2 | A scan 0 match {a}*
A select 0 | A select 1 | A select x | A move b 0 | A swapdb 0 0 | A copy b {b}c db 1 | A copy b {b}c db 0 | A copy b f
A replicaof no one | A failover | A config get databases | A info cluster
A rpush {b}l 2 1 | A sort {b}l by w* | A sort {b}l by {b}* | A sort {b}l by nosort | A sort {b}l get w* | A sort {b}l get {b}*
A sort {b}l store f | A georadius {b}g 0 0 1 km store f | A xread streams b f 0 0 | A zunionstore b 2 b a | A object encoding a

A multi | A get a | A exec | A multi | A get b | A get f | A exec | A exec | A multi | A get b | A ping | A exec | A watch a
A eval return(1) 1 a | A eval return(1) 2 b f | A eval return(redis.call('get','f')) 1 b | A eval return(redis.pcall('get','a')) 0
A eval return(redis.pcall('mget','b','f')) 0 | A eval #!lua\nreturn(redis.pcall('get','f')) 1 b
A eval #!lua\sflags=allow-cross-slot-keys\nreturn(redis.pcall('get','f')) 1 b | A eval #!lua\sflags=no-cluster\nreturn(1) 0
R readonly | R eval return(redis.pcall('set','b',1)) 1 b | R eval_ro return(redis.call('get','b')) 1 b | R eval #!lua\nreturn(1) 1 b

A spublish a x | A ssubscribe b f | R ssubscribe b | A spublish b hello | R | R sunsubscribe b
B subscribe news | A publish news hello | B | B unsubscribe news

A cluster keyslot {b}x | A cluster countkeysinslot 3300 | A cluster countkeysinslot 16384 | A cluster countkeysinslot x
A cluster getkeysinslot 3168 5 | A cluster getkeysinslot 3300 0 | A cluster getkeysinslot 1 -1 | A cluster nonsense | A cluster myid
A cluster addslots 1 | A cluster addslots 99999 | A cluster addslotsrange 5 1 | A cluster addslotsrange 1 2 3 | A cluster delslots 1 1
A cluster meet nowhere 1 | A cluster meet 127.0.0.1 x | A cluster meet 127.0.0.1 1 x | A cluster meet 127.0.0.1 60000 | A cluster meet 1 2 3 4
A cluster forget $A | R cluster forget $A | A cluster forget x | A cluster replicate $A | A cluster replicate $R | A cluster replicate $B
A cluster replicas $R | A cluster replicas $B | A cluster failover | R cluster failover x | R cluster failover force x | A cluster reset
A cluster reset x | A cluster flushslots | A cluster set-config-epoch 9 | A cluster set-config-epoch -1 | A cluster saveconfig
A cluster count-failure-reports $B | A cluster count-failure-reports x | A cluster bumpepoch | A cluster bumpepoch | B ~ cluster info epoch:4
R cluster setslot 1 stable | A cluster setslot 1 x | A cluster setslot 1 importing $B | B cluster setslot 1 migrating $A
A cluster setslot 1 migrating x | A cluster setslot 1 migrating $R | A cluster setslot 1 node x | A cluster setslot 3300 node $B

a & blpop {b}none 0 | A ~ info clients blocked_clients:1 | R ssubscribe b
B cluster setslot 3300 importing $A | A cluster setslot 3300 migrating $B
A get b | A get {b}new | A mget b {b}new | A mget {b}new {b}newer | A spublish {b}x y | B get b | B asking | B set {b}new 1 | B get {b}new
B asking | B mget {b}new b | B asking | B mget b b | B asking | B multi | B get {b}new | B get {b}new | B exec | B get {b}new
A eval return(redis.pcall('mget','b','{b}new')) 0 | A multi | A get b
B ping | A discard | A migrate 127.0.0.1 $portB "" 0 5000 keys b {b}1 {b}2 {b}c {b}l | A get b | B asking | B get b
B cluster setslot 3300 node $B | a | R | A cluster setslot 3300 node $B | A get b | B get b

A set f 1 | B cluster setslot 3168 importing $A | B cluster setslot 3168 node $B | A ~ dbsize :0 | R ~ dbsize :0
A ~ cluster slots $R | A cluster slots | A config set cluster-preferred-endpoint-type unknown-endpoint | A get a | A cluster slots
A config set cluster-preferred-endpoint-type hostname | A get a | B config set cluster-announce-hostname b.example | A ~ get a b.example
A config set cluster-announce-hostname a_b | A config set cluster-announce-human-nodename a@b | A cluster slots

a & blpop {06S} 0 | A ~ info clients blocked_clients:1 | A cluster delslots 1 | a | A get {06S} | A get {Qi} | A spublish {06S} x
A config set cluster-allow-reads-when-down yes | A get {06S} | A set {06S} 1 | A eval return(redis.pcall('set','{06S}',1)) 0
A config set cluster-allow-pubsubshard-when-down no | A spublish {06S} x | A config set cluster-require-full-coverage no | A ~ set {06S} 1 OK
`

func TestRepliesAreThoseOfRedis(t *testing.T) {
	t.Parallel()
	var transcripts [2][]string
	t.Run("play", func(t *testing.T) {
		for i, pattern := range []string{"ttt", "ooo"} {
			t.Run(pattern, func(t *testing.T) {
				f := setUp(t)
				f.form(2, pattern)
				transcripts[i] = f.play()
			})
		}
	})
	assert.Equal(t, strings.Join(transcripts[0], "\n"), strings.Join(transcripts[1], "\n"))
}

func (f *fixture) play() (transcript []string) {
	a, b, r := f.Nodes[0], f.Nodes[1], f.Nodes[2]
	clients := map[string]*servertest.Client{"A": f.dial(a), "a": f.dial(a), "B": f.dial(b), "R": f.dial(r)}
	expand := strings.NewReplacer("$A", a.ID, "$B", b.ID, "$R", r.ID, "$portB", b.Port, `\n`, "\n", `\s`, " ", `""`, "")
	abridge := strings.NewReplacer(a.ID, "$A", b.ID, "$B", r.ID, "$R", ":"+a.Port, ":$portA", ":"+b.Port, ":$portB", ":"+r.Port, ":$portR")
	for _, step := range regexp.MustCompile(`\n+| \| `).Split(strings.TrimSpace(script), -1) {
		words := strings.Fields(step)
		for i := range words {
			words[i] = expand.Replace(words[i])
		}
		switch c, last := clients[words[0]], len(words)-1; {
		case last == 0:
			transcript = append(transcript, step+" > "+abridge.Replace(c.Read().String()))
		case words[1] == "&":
			c.Write(servertest.Encode(words[2:]...))
		case words[1] == "~":
			f.await(step, func() bool { return strings.Contains(c.Do(words[2:last]...).String(), words[last]) })
		default:
			transcript = append(transcript, step+" > "+abridge.Replace(c.Do(words[1:]...).String()))
		}
	}
	return transcript
}
