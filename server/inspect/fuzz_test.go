package inspect

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/config"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/server/inspect/hotkeys"
	"github.com/redglass/redglass/value"
)

type anybody struct{}

func (anybody) MayRun(...string) bool     { return true }
func (anybody) MayRead([]byte, bool) bool { return true }

// FuzzInspect stores some bytes in a key of each encoding, and asks for a view. That changes nothing, and is
// either JSON or lines that are safe to print.
func FuzzInspect(f *testing.F) {
	for _, seed := range []string{
		"key s", "key h from -1 count 1", "key H find 7 json", "key l inside from 1", "key i find 2", "key z", "key Z find 3 count 2",
		"key x from 1-1 inside json", "key b", "dict from 2 find s", "dict slot 1", "pool try 2", "arena json", "hotkeys seconds 1",
	} {
		f.Add(seed, "a\r\n\x1b\u202e")
	}
	random, mem := new(rand.PCG), arena.New()
	values := value.NewStore(mem, rand.New(random), value.Limits{
		HashZiplistEntries: 4, HashZiplistValue: 300, ZSetZiplistEntries: 4, ZSetZiplistValue: 300, SetIntsetEntries: 4,
	})
	values.Lists.Fill, values.Lists.Depth = 2, 1
	ks, hot := keyspace.New(values, 1), hotkeys.New(rand.New(random), 0)
	f.Cleanup(mem.Close)
	ks.Evictor.Configure(config.Default().Eviction)
	table := command.NewTable(Inspector{func() Caller { return anybody{} }, &hot}.Commands())
	call := command.Call{Env: command.Env{Keyspace: ks, Values: values, MaxBulkLen: 1 << 20}, Reply: new(resp.Writer)}
	call.DB, _ = ks.DB(0)
	run := func(args [][]byte) (reply string, err error) {
		if call.Spec, call.Args = table.Lookup(args), args; call.Spec == nil {
			return "", command.ErrSyntax
		}
		err = call.Run()
		return string(call.Reply.Swap(nil)), err
	}
	const setup = "flushall sync; set s ?; set ? 1 px 9; hset h a 1 ? ?; hset H 1 1 2 2 3 3 7 7 8 8 ? ?; rpush l ? 1 ? ? 2 3 ?; sadd i 1 2 70000;" +
		"zadd z 1 ? 2 2; zadd Z 1 1 2 2 3 3 4 4 5 5 inf ?; xadd x 1-1 ? ?; xadd x 2-0 ? 1; xgroup create x ? 0; bf.add b ?"

	f.Fuzz(func(t *testing.T, request, stored string) {
		random.Seed(1, 1)
		for line := range strings.SplitSeq(setup, ";") {
			args := bytes.Fields([]byte(line))
			for i := range args {
				args[i] = bytes.ReplaceAll(args[i], []byte("?"), []byte(stored))
			}
			_, _ = run(args) // the bytes may name a key of another type
		}
		edits, used := ks.Edits(), mem.Used()
		args, _ := resp.SplitArgs([]byte("inspect " + request))
		if len(args) == 0 {
			return
		}
		reply, err := run(args)
		require.Equal(t, []any{edits, used}, []any{ks.Edits(), mem.Used()})
		head, body, _ := strings.Cut(reply, "\r\n")
		switch {
		case err != nil:
			require.Empty(t, reply)
		case head[0] == '$':
			require.True(t, json.Valid([]byte(body)), body)
		default:
			require.Equal(t, "*"+strconv.Itoa(strings.Count(body, "\r\n")), head)
			require.False(t, strings.ContainsFunc(strings.ReplaceAll(body, "\r\n", ""), func(c rune) bool { return !unicode.IsGraphic(c) }), body)
		}
	})
}
