package command

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCommands runs a request from each line, on keys of every type. Each must do what the package asks of a
// handler, the effects must make the same data in other encodings, and in the end all memory must come back.
// A fuzzer seldom hits on a keyword, so a line that is no request stands for a few that a generator makes.
func FuzzCommands(f *testing.F) {
	random := new(rand.PCG)
	table := NewTable()
	g, specs := generator{rand.New(random), []string{"missing"}}, table.runnable()
	var setup [][][]byte
	for _, line := range smallKeys() {
		g.keys = append(g.keys, strings.Fields(line)[1])
		for request := range strings.SplitSeq(line, ";") {
			setup = append(setup, words(request))
		}
	}
	for some := range slices.Chunk(specs, 4) {
		var script []byte
		for _, spec := range some {
			script = append(append(script, bytes.Join(g.request(spec), []byte(" "))...), '\n')
		}
		f.Add(string(script))
	}

	requestsOf := func(script string) (requests [][][]byte) {
		const most = 24
		for line := range strings.Lines(script) {
			if args := words(line); len(args) > 0 && table.Resolve(args) != nil {
				requests = append(requests, args)
			} else if len(requests) < most {
				random.Seed(uint64(crc32.ChecksumIEEE([]byte(line))), 0)
				spec := pick(g, specs)
				requests = append(requests, g.request(spec), g.request(spec), g.request(pick(g, specs)))
			}
		}
		return requests[:min(len(requests), most)]
	}

	f.Fuzz(func(t *testing.T, script string) {
		random.Seed(1, 1)
		first, second := harnessWith(t, newStore(t, random), table), harnessWith(t, newStore(t, rand.NewPCG(3, 4)), table)
		second.replays(first)
		for _, args := range setup {
			_, _, err := first.run(args)
			require.NoError(t, err)
		}
		first.replayOn(second)

		keys, history := first.digest(), requestsOf(script)
		for i, args := range history {
			if first.Reply.RESP3 = (len(script)+i)%2 == 0; i%8 == 3 {
				first.Keyspace.SetNow(first.Keyspace.Now() + 10)
				keys = first.digest()
			}
			_, keys = first.checked(args, keys)
			first.replayOn(second)
		}
		require.Equal(t, first.everything(), second.everything(), "%q", history)
	})
}
