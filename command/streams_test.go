package command

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/invariants"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/stream"
)

// streamKeys leave 1-0 and 2-0 pending, of which the first is deleted, and 3-0 unread.
var streamKeys = []string{
	"xadd x 1 a b", "xadd x 2 a b", "xadd x 3 a b", "xgroup create x g 0", "xreadgroup group g c count 2 streams x >", "xdel x 1",
}

// An amendment is no event here, since it does not go through DB.Changed. TestStreamNotifications has those.
func streamEvents() eventSuite {
	return eventSuite{streamKeys, `
xadd x * a b; xadd no 1 a b; xadd x maxlen 1 * a b -> xadd KEY
xtrim x maxlen 1; xtrim x minid 3 -> xtrim x
xdel x 2 9 -> xdel x
xgroup create no g 0 mkstream -> xgroup-create no
xgroup destroy x g -> xgroup-destroy x
xadd no nomkstream * a b; xadd x 1 a b; xtrim x maxlen 2; xtrim x maxlen ~ 1; xdel x 1; xgroup destroy x no ->
xsetid x 9; xgroup create x h 0; xgroup setid x g 0; xgroup createconsumer x g d; xgroup delconsumer x g c ->
xreadgroup group g c streams x >; xack x g 1; xclaim x g c 0 2; xautoclaim x g c 0 0 ->
`}
}

func streamSweepKeys() []string {
	return []string{"xadd stream:one 1 a b", "xadd stream:wide 2-1" + numbered("# v", 5)}
}

func TestStreamNotifications(t *testing.T) {
	for line, want := range map[string]string{
		"xadd no 1 a b":                     "new xadd",
		"xadd x maxlen 1 * a b":             "xadd xtrim",
		"xadd x maxlen 9 * a b":             "xadd",
		"xsetid x 9":                        "xsetid",
		"xgroup create x h 0":               "xgroup-create",
		"xgroup setid x g 0":                "xgroup-setid",
		"xgroup createconsumer x g d":       "xgroup-createconsumer",
		"xgroup createconsumer x g c":       "",
		"xgroup delconsumer x g c":          "xgroup-delconsumer",
		"xgroup delconsumer x g d":          "",
		"xreadgroup group g c streams x >":  "",
		"xreadgroup group g d streams x 0":  "xgroup-createconsumer",
		"xclaim x g d 0 2":                  "xgroup-createconsumer",
		"xautoclaim x g d 0 0":              "xgroup-createconsumer",
		"xack x g 2":                        "",
		"xgroup create no g $ mkstream":     "new xgroup-create",
		"xread count 1 block 1 streams y 0": "keymiss",
	} {
		h, events := newHarness(t), []string{}
		h.must(streamKeys...)
		h.Keyspace.OnEvent = func(_ *keyspace.DB, _ []byte, e keyspace.Event) { events = append(events, string(e)) }
		h.must(line)
		assert.Equal(t, want, strings.Join(events, " "), line)
	}
}

func TestStreamEffects(t *testing.T) {
	claim := func(consumer, ids string, time, count int) string {
		return fmt.Sprintf("XCLAIM x g %s 0 %s TIME %d RETRYCOUNT %d FORCE JUSTID", consumer, ids, time, count)
	}
	group := func(effects ...string) string { return "MULTI; " + strings.Join(effects, "; ") + "; EXEC" }
	const now, newConsumer = 1_000_000, "XGROUP CREATECONSUMER x g d"
	for line, want := range map[string]string{
		"xadd x * a b":                                "XADD x 1000000-0 a b",
		"xadd x nomkstream maxlen 9 3-* a b":          "XADD x 3-1 a b",
		"xadd x maxlen ~ 2 limit 9 4 a b":             "XADD x MAXLEN 2 4-0 a b",
		"xadd x minid = 3 4 a b":                      "XADD x MINID 3-0 4-0 a b",
		"xtrim x minid ~ 3":                           "XTRIM x MAXLEN 1",
		"xtrim x maxlen 0":                            "XTRIM x MAXLEN 0",
		"xtrim x maxlen 2":                            "",
		"xgroup create x h $":                         "XGROUP CREATE x h 3-0",
		"xgroup create y h $ entriesread 5 mkstream":  "XGROUP CREATE y h 0-0 MKSTREAM ENTRIESREAD 5",
		"xgroup setid x g -":                          "XGROUP SETID x g 0-0",
		"xgroup destroy x g":                          "XGROUP DESTROY x g",
		"xgroup delconsumer x g c":                    "XGROUP DELCONSUMER x g c",
		"xreadgroup group g c streams x >":            group(claim("c", "3-0", now, 1), "XGROUP SETID x g 3-0 ENTRIESREAD 3"),
		"xreadgroup group g d noack streams x >":      group(newConsumer, "XGROUP SETID x g 3-0 ENTRIESREAD 3"),
		"xreadgroup group g c streams x 0":            claim("c", "2-0", now, 2),
		"xreadgroup group g d streams x 0":            newConsumer,
		"xclaim x g c 5 2":                            "",
		"xclaim x g c 0 2 idle 7 retrycount 9":        claim("c", "2-0", now-7, 9),
		"xclaim x g c 0 1 3 lastid 8":                 group("XGROUP SETID x g 8-0 ENTRIESREAD 2", "XACK x g 1-0"),
		"xautoclaim x g d 0 0":                        group(newConsumer, claim("d", "2-0", now, 2), "XACK x g 1-0"),
		"xclaim x g c 0 3 force justid time 99999999": claim("c", "3-0", now, 1),
	} {
		h := newHarness(t)
		h.Values.Limits.StreamNodeEntries, h.Keyspace.Effects.Wanted = 2, true
		h.must(streamKeys...)
		h.effects()
		h.must(line)
		var got []string
		for _, args := range h.effects() {
			got = append(got, string(bytes.Join(args, []byte(" "))))
		}
		assert.Equal(t, want, strings.Join(got, "; "), line)
	}
}

// streamState is all of a stream that a replay can know: not its blocks, nor its consumers' times.
func (h *harness) streamState(s stream.Stream) string {
	require.NoError(h.t, s.Check())
	state := fmt.Sprintln(s.LastID, s.MaxDeleted, s.Added)
	for e := range s.All {
		for name, v := range e.Fields {
			state += fmt.Sprintln(e.ID, name, v)
		}
	}
	for g := range s.Groups {
		state += fmt.Sprintln("group", string(g.Name), g.LastID, g.Read)
		for c := range g.Consumers {
			state += fmt.Sprintln("consumer", string(c.Name))
			for p := range g.PendingFrom(stream.ID{}, c) {
				state += fmt.Sprintln(p.ID, p.Time, p.Deliveries)
			}
		}
	}
	return state
}

func TestStreamEffectsMakeTheSameStreamLater(t *testing.T) {
	templates := []string{
		"xadd s @-* a #", "xadd s @-* a #", "xadd s @-* b # c #", "xadd s maxlen ~ 9 limit # @-* a #", "xadd s minid ? @-* a #",
		"xtrim s minid ~ ?", "xtrim s maxlen 1#", "xdel s ? ?", "xsetid s @ entriesadded 9223372036854775807",
		"xgroup create s g# ? mkstream", "xgroup setid s g# ? entriesread 9223372036854775807", "xgroup delconsumer s g# c#",
		"xreadgroup group g# c# count # streams s >", "xreadgroup group g# c# noack count 1 streams s s > ?", "xack s g# ? ?",
		"xclaim s g# c# # ? ? force lastid ?", "xclaim s g# c# 0 ? retrycount 9223372036854775807 idle #", "xautoclaim s g# c# # ? count 2",
	}
	first, second, random := newHarness(t), newHarness(t), rand.New(rand.NewPCG(1, 2))
	first.Keyspace.Effects.Wanted, second.Keyspace.Replaying = true, true
	first.Values.Limits.StreamNodeEntries, second.Values.Limits.StreamNodeEntries = 3, 3
	second.Keyspace.SetNow(1 << 50)
	for step := range 4000 {
		line := templates[random.IntN(len(templates))]
		if step%200 == 0 {
			line = "del s"
		}
		for strings.ContainsAny(line, "#?@") {
			line = strings.Replace(line, "#", fmt.Sprint(random.IntN(3)), 1)
			line = strings.Replace(line, "?", fmt.Sprint(max(step/4-random.IntN(10), 0)), 1)
			line = strings.Replace(line, "@", fmt.Sprint(step/4), 1)
		}
		first.Keyspace.SetNow(first.Keyspace.Now() + 1)
		first.runAndReplay(words(line), second)
		require.Equal(t, first.everything(), second.everything(), line)
	}
}

func TestTrimsThatOnlyAnAOFHas(t *testing.T) {
	h := newHarness(t)
	h.Values.Limits.StreamNodeEntries = 1
	for _, line := range []string{"xadd x maxlen = 1 limit 1 * a b", "xtrim x maxlen = 0 limit 1", "xadd x keepref * a b", "xtrim x maxlen 0 keepref"} {
		h.Keyspace.Replaying = false
		_, _, err := h.run(words(line))
		assert.Error(t, err, line)
		h.Keyspace.Replaying = true
		h.must("xadd x * a b", "xadd x * a b", line)
	}
	h.must("xadd x * a b", "xadd x * a b", "xtrim x maxlen = 0 limit 1")
	reply, _, _ := h.run(words("xlen x"))
	assert.Equal(t, ":0\r\n", string(reply))
	_, _, err := h.run(words("xtrim x maxlen 0 delref"))
	assert.ErrorContains(t, err, "option DELREF is not supported")
}

func TestTheKeysOfAStreamRead(t *testing.T) {
	table := NewTable()
	for line, want := range map[string]string{
		"xread count 1 streams a b 0 0":                               "a b",
		"xread streams streams 0":                                     "streams",
		"xreadgroup count 1 group streams c noack streams secret >":   "secret",
		"xreadgroup noack group g streams block 1 streams secret >":   "secret",
		"xreadgroup group g c streams a b >":                          "a",
		"xreadgroup group streams streams count streams nothing here": "",
	} {
		var keys []string
		for key := range table.Lookup(words(line)).KeysIn(words(line)) {
			keys = append(keys, string(key))
		}
		assert.Equal(t, want, strings.Join(keys, " "), line)
	}
}

func TestHotStreamCommandsDoNotAllocate(t *testing.T) {
	if invariants.Enabled {
		t.Skip("the checks allocate")
	}
	h := newHarness(t)
	h.Values.Limits.StreamNodeEntries, h.Keyspace.Effects.Wanted, h.Keyspace.OnChange = 10, true, nil
	h.must("xgroup create s g 0 mkstream")
	var batch [][][]byte
	for _, line := range []string{
		"XADD s MAXLEN ~ 500 * sensor 12 reading high", "XREADGROUP GROUP g c COUNT 1 STREAMS s >", "XACK s g 1000000-7", "XLEN s",
		"XRANGE s (1000000-300 + COUNT 20", "XREVRANGE s + - COUNT 20", "XREAD COUNT 1 STREAMS s 0", "XREAD STREAMS s $",
	} {
		batch = append(batch, words(line))
	}
	ackID, seq, p := batch[2][3][:8], 0, NewPrefetcher(h.Keyspace)
	ackID = append(make([]byte, 0, 20), ackID...)
	rounds := func() {
		for range 1000 {
			batch[2][3] = strconv.AppendInt(ackID, int64(seq), 10)
			seq++
			h.prefetched(p, batch, func(args [][]byte) { _, _, _ = h.run(args) })
			h.Keyspace.Effects.Take()
		}
	}
	rounds()
	assert.Zero(t, testing.AllocsPerRun(2, rounds), "in a thousand rounds")
	reply, _, _ := h.run(words("xinfo groups s"))
	assert.Contains(t, string(reply), "pending\r\n:0\r\n$17\r\nlast-delivered-id\r\n$12\r\n1000000-3999\r\n")
}
