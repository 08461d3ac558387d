package persistence

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/internal/peer"
	"github.com/redglass/redglass/internal/servertest"
)

// fillStreams makes streams with every width of string that a listpack has, and many blocks.
func (n *node) fillStreams() *node {
	for _, size := range []int{0, 63, 64, 125, 126, 4095, 4096, 16377, 16379, 200_000} {
		n.must("XADD", "widths", "*", "text", noise(size), "x", strings.Repeat("x", size))
	}
	for bits := range 64 {
		n.must("XADD", "numbers", fmt.Sprint(uint64(1)<<bits, "-", uint64(1)<<bits), "1", fmt.Sprint(int64(1)<<bits-1))
		n.must("XADD", "numbers", fmt.Sprint(uint64(1)<<bits, "-", uint64(1)<<63+1),
			"a", fmt.Sprint(int64(1)<<bits), "b", fmt.Sprint(int64(-1)<<bits), "c", fmt.Sprint(int64(-1)<<bits-1))
	}
	for i := range 450 {
		n.must("XADD", "jobs", strconv.Itoa(i+1), "job", noise(i%70))
	}
	return n.play(`XGROUP CREATE empty idle $ MKSTREAM; XADD drained MAXLEN 0 7-7 a b
		XGROUP CREATE jobs crew 0; XGROUP CREATE jobs audit 200; XGROUP CREATECONSUMER jobs audit nobody
		XREADGROUP GROUP crew ann COUNT 150 STREAMS jobs >; XREADGROUP GROUP audit bob COUNT 3 STREAMS jobs >; XACK jobs crew 2 3 140`)
}

// changeStreams leaves entries pending that have been deleted or trimmed.
func (n *node) changeStreams() *node {
	return n.play(`XADD jobs MAXLEN ~ 400 LIMIT 200 * job late; XADD jobs MINID 105 * other names; XDEL jobs 120 300
		XREADGROUP GROUP crew bob COUNT 2 STREAMS jobs >; XREADGROUP GROUP audit cy COUNT 1 NOACK STREAMS jobs >
		XCLAIM jobs crew bob 0 130 131 IDLE 5000 RETRYCOUNT 7; XAUTOCLAIM jobs crew bob 0 110 COUNT 2
		XGROUP DELCONSUMER jobs audit bob; XGROUP CREATE jobs gone $; XGROUP DESTROY jobs gone; XSETID drained 9-9`)
}

// Patterns for what servers do not agree on, and for what commands do not carry.
const (
	ownFields      = `radix-tree-nodes|recorded-first-entry-id|lag|idmp-\w+|pids-tracked|iids-\w+|nacked-count`
	consumersTimes = `|seen-time|active-time`
)

func (n *node) streams(without string) digest {
	ignored, d := regexp.MustCompile(`"(`+without+`)" \S+ `), digest{}
	for _, key := range n.must("KEYS", "*").Texts() {
		d[key] = ignored.ReplaceAllString(n.must("XINFO", "STREAM", key, "FULL", "COUNT", "0").String(), "")
	}
	return d
}

func assertSameStreams(t *testing.T, want, got digest, where any) {
	t.Helper()
	require.Len(t, got, len(want), where)
	for key, text := range want {
		same := 0
		for same < min(len(text), len(got[key])) && text[same] == got[key][same] {
			same++
		}
		from := max(same-100, 0)
		assert.Equal(t, fmt.Sprintf("%.200s", text[from:]), fmt.Sprintf("%.200s", got[key][from:]), "%s, %v", key, where)
	}
}

func TestEveryServerLoadsOurStreams(t *testing.T) {
	for _, form := range forms {
		t.Run(form.name, func(t *testing.T) {
			f, settings, without := newFolder(t), aofOff, ownFields
			if form.file == aofFile {
				settings, without = aofOn, ownFields+consumersTimes
			}
			if form.name == "plain" { // which has no tombstones to fill its blocks
				without += "|radix-tree-keys"
			}
			n := f.start(form.settings...).fillStreams().changeStreams().play(form.between).settle()
			want := n.changeStreams().play("XREADGROUP GROUP crew ann COUNT 120 STREAMS jobs 0; BGSAVE").settle().streams(without)
			n.crash()
			only := func() *folder { return newFolder(t).write(form.file, f.read(form.file)) }
			assertSameStreams(t, want, only().start().streams(without), "Redglass")
			for _, r := range currentPeers {
				n := only().startPeer(r, append([]string{"--sanitize-dump-payload", "yes"}, settings...)...)
				assertSameStreams(t, want, n.streams(without), r)
				assert.NotContains(t, n.log(), "CRITICAL", "a command failed on %s", r)
			}
		})
	}
}

// Redis 7.4 is the judge of what a file holds, but for Redis 8.8's, which it cannot read.
func TestWeLoadTheirStreams(t *testing.T) {
	for _, r := range append(slices.Clone(currentPeers), peer.Redis62) {
		for _, preamble := range []string{"yes", "no"} {
			t.Run(string(r)+"/preamble "+preamble, func(t *testing.T) {
				f, judge := newFolder(t), r
				if r == peer.Redis62 {
					judge = peer.Redis74
				}
				n := f.startPeer(r, append([]string{"--aof-use-rdb-preamble", preamble}, aofOn...)...)
				n.fillStreams().changeStreams().rewrite().changeStreams().play("SAVE").crash()

				want := f.copy().startPeer(judge, aofOff...).streams(ownFields)
				assertSameStreams(t, want, newFolder(t).write(rdbFile, f.read(rdbFile)).start().streams(ownFields), "the RDB file")
				f.remove(rdbFile)
				want = f.copy().startPeer(judge, aofOn...).streams(ownFields + consumersTimes)
				assertSameStreams(t, want, f.start().streams(ownFields+consumersTimes), "the AOF")
			})
		}
	}
}

func TestStreamsGoThroughDumpAndRestore(t *testing.T) {
	for _, r := range currentPeers {
		theirs, ours := newFolder(t).startPeer(r).fillStreams().changeStreams(), newFolder(t).start()
		want := theirs.streams(ownFields)
		for key := range want {
			ours.must("RESTORE", key, "0", theirs.must("DUMP", key).Text)
			theirs.must("RESTORE", key, "0", ours.must("DUMP", key).Text, "REPLACE")
		}
		assertSameStreams(t, want, ours.streams(ownFields), "from "+r)
		assertSameStreams(t, want, theirs.streams(ownFields), "back on "+r)
	}
}

func TestOurListpacksHaveTheBytesOfRedis(t *testing.T) {
	const tail = 10 // bytes: the version and the checksum
	plain := []string{"--rdbcompression", "no"}
	theirs, ours := newFolder(t).startPeer(peer.Redis74, plain...), newFolder(t).start(plain...)
	dump := func(n *node) string {
		for i, size := range []int{0, 63, 64, 125, 126, 4095, 4096, 16377, 16378, 16379, 2097146} {
			n.must("XADD", "s", strconv.Itoa(i+1), "text", strings.Repeat("x", size))
		}
		payload := n.play("XDEL s 2").must("DUMP", "s").Text
		return payload[:len(payload)-tail]
	}
	assert.True(t, dump(theirs) == dump(ours), "the payloads differ")
}

func TestWhatRedis8AddsToStreamsIsRefusedByName(t *testing.T) {
	theirs, ours := newFolder(t).startPeer(peer.Redis88), newFolder(t).start()
	theirs.play(`XADD IDMP IDMP producer message * a b
		XADD XNACK 1 a b; XGROUP CREATE XNACK g 0; XREADGROUP GROUP g c STREAMS XNACK >; XNACK XNACK g FAIL IDS 1 1`)
	for _, key := range []string{"IDMP", "XNACK"} {
		reply := ours.Do("RESTORE", key, "0", theirs.must("DUMP", key).Text)
		assert.Equal(t, servertest.Error, reply.Kind)
		assert.Contains(t, reply.Text, key)
	}
}
