package differential

import (
	"cmp"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// A topic is commands that have duels of their own, since they need keys or words that the
// others lack. Only its generators are required.
type topic struct {
	name       string
	generators []generator
	words      map[string]func(*dice) []string
	hazard     func(command) bool
	arrange    func(pipeline []call) []call

	peer     peer.Release // zero means Redis 7.4
	profiles []string     // settings, beside the defaults

	// compare is for what readAll cannot see of a key. It reports whether that is all.
	compare func(d *duel, keyType, key string) (done bool)
}

func topics() (all []topic) {
	for _, more := range [][]topic{blockingTopics(), streamTopics(), fieldTopics(), bitTopics()} {
		all = append(all, more...)
	}
	return all
}

func TestTopicsAgainstRedis(t *testing.T) {
	seed := cmp.Or(*seedFlag, rand.Uint64())
	for _, topic := range topics() {
		for _, profile := range append([]string{""}, topic.profiles...) {
			for _, protocol := range []string{"2", "3"} {
				t.Run(topic.name+"/RESP"+protocol, func(t *testing.T) {
					t.Logf("seed %d, settings %q", seed, profile)
					settings := strings.Fields(profile)
					d := duel{
						t:        t,
						topic:    topic,
						redis:    servertest.Dial(t, "tcp", cmp.Or(topic.peer, peer.Redis74).Serve(t, settings...)),
						ours:     servertest.Epoll.Start(t, settings...).Dial(t),
						protocol: protocol,
						dice:     &dice{Rand: rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))), words: topic.words},
					}
					d.play(*commandsFlag / 2)
				})
			}
		}
	}
}
