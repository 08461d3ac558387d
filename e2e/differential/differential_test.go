package differential

import (
	"cmp"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

var (
	seedFlag     = flag.Uint64("seed", 1, "the seed of the commands; 0 draws a new one")
	commandsFlag = flag.Int("commands", usualCommands(), "how many commands each duel sends")
)

// usualCommands are fewer where every step is checked, and takes four times as long.
func usualCommands() int {
	if invariants.Enabled {
		return 3000
	}
	return 12_000
}

// profiles set the thresholds, so that every encoding gets its share of work.
var profiles = []struct{ name, settings string }{
	{"default", ""},
	{"tight", `--hash-max-ziplist-entries 4 --hash-max-ziplist-value 8 --set-max-intset-entries 4
		--zset-max-ziplist-entries 4 --zset-max-ziplist-value 8 --list-max-ziplist-size 3 --list-compress-depth 1`},
	{"roomy", `--hash-max-ziplist-entries 2000 --hash-max-ziplist-value 20000 --set-max-intset-entries 2000
		--zset-max-ziplist-entries 2000 --zset-max-ziplist-value 20000 --list-max-ziplist-size -1 --list-compress-depth 2`},
}

func TestAgainstRedis(t *testing.T) {
	seed := cmp.Or(*seedFlag, rand.Uint64())
	// Not t.Log, which a panic in the server would lose.
	fmt.Printf("replay with: go test ./e2e/differential -seed %d -commands %d\n", seed, *commandsFlag)

	servertest.EachTransport(t, func(t *testing.T, tr servertest.Transport) {
		for _, profile := range profiles {
			for _, protocol := range []string{"2", "3"} {
				t.Run(profile.name+"/RESP"+protocol, func(t *testing.T) {
					settings := strings.Fields(profile.settings)
					stream := uint64(crc32.ChecksumIEEE([]byte(t.Name())))
					d := duel{
						t:        t,
						topic:    topic{generators: generators},
						redis:    servertest.Dial(t, "tcp", peer.Redis74.Serve(t, settings...)),
						ours:     tr.Start(t, settings...).Dial(t),
						protocol: protocol,
						dice:     &dice{Rand: rand.New(rand.NewPCG(seed, stream))},
					}
					d.play(*commandsFlag)
				})
			}
		}
	})
}
