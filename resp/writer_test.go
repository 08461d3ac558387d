package resp

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redglass/redglass/scalar"
)

func TestEveryTypeInBothProtocols(t *testing.T) {
	for _, c := range []struct {
		write        func(*Writer)
		resp2, resp3 string // | is a line end; no resp3 means the same
	}{
		{(*Writer).OK, "+OK|", ""},
		{func(w *Writer) { w.Status("a\r\nb") }, "+a  b|", ""},
		{func(w *Writer) { w.Error("ERR a\r\n+OK") }, "-ERR a  +OK|", ""},
		{func(w *Writer) { w.Int(9); w.Int(10); w.Int(99); w.Int(100); w.Int(-1) }, ":9|:10|:99|:100|:-1|", ""},
		{func(w *Writer) { w.Int64(math.MinInt64) }, ":-9223372036854775808|", ""},
		{func(w *Writer) { w.Bool(true); w.Bool(false) }, ":1|:0|", ""},
		{func(w *Writer) { w.Bulk(nil); w.BulkString("\x00\r\n") }, "$0||$3|\x00||", ""},
		{func(w *Writer) { w.Value(scalar.Int(-12)); w.Value(scalar.Text([]byte("a"))) }, "$3|-12|$1|a|", ""},
		{func(w *Writer) { w.Double(scalar.Double(1.5)) }, "$3|1.5|", ",1.5|"},
		{func(w *Writer) { w.Double(scalar.Double(math.Inf(-1))) }, "$4|-inf|", ",-inf|"},
		{func(w *Writer) { w.Verbatim("hi") }, "$2|hi|", "=6|txt:hi|"},
		{(*Writer).Null, "$-1|", "_|"},
		{(*Writer).NullArray, "*-1|", "_|"},
		{func(w *Writer) { w.Array(3); w.Set(4); w.Map(5) }, "*3|*4|*10|", "*3|~4|%5|"},
		{func(w *Writer) { w.Pairs(3); w.Pair() }, "*6|", "*3|*2|"},
	} {
		for resp3, want := range map[bool]string{false: c.resp2, true: cmp.Or(c.resp3, c.resp2)} {
			for room := range 2 * framing { // the buffer may end anywhere
				w := Writer{RESP3: resp3}
				w.Swap(append(make([]byte, 0, 1+room), '>'))
				c.write(&w)
				require.Equal(t, ">"+strings.ReplaceAll(want, "|", "\r\n"), string(w.Swap(nil)))
			}
		}
	}
}

func writeCounted(w *Writer, n int) {
	w.Counted((*Writer).Array, func() int {
		for range n {
			w.BulkString("abc")
		}
		return n
	})
}

func counted(n int) string { return fmt.Sprintf("*%d\r\n%s", n, strings.Repeat("$3\r\nabc\r\n", n)) }

func TestCountedPutsTheAnnouncementFirst(t *testing.T) {
	for n := range 120 {
		var w Writer
		w.OK()
		w.Counted((*Writer).Map, func() int { writeCounted(&w, n); w.Int(7); return 1 })
		require.Equal(t, "+OK\r\n*2\r\n"+counted(n)+":7\r\n", string(w.Swap(nil)))
	}
}

func TestOverflowDropsEverythingUntilItIsCleared(t *testing.T) {
	var asked []int
	w := Writer{Admit: func(size int) bool { asked = append(asked, size); return size < 100 }}
	w.OK()
	w.Bulk(make([]byte, 1000))
	w.Int(1)
	assert.True(t, w.Overflowed())
	assert.Equal(t, []int{0, 1005}, asked)
	assert.Equal(t, "+OK\r\n", string(w.Swap(nil)))
	assert.False(t, w.Overflowed())
}

// The limit falls on each element in turn, and on the announcement.
func TestOverflowInsideCountedSparesEarlierReplies(t *testing.T) {
	overflows := 0
	for n := range 40 {
		for limit := 5; limit < 400; limit += 5 {
			w := Writer{Admit: func(size int) bool { return size <= limit }}
			w.OK()
			mark, want := w.Len(), counted(n)
			if writeCounted(&w, n); w.Overflowed() {
				overflows++
				w.Truncate(mark)
				w.Int(0)
				want = ":0\r\n"
			}
			require.Equal(t, "+OK\r\n"+want, string(w.Swap(nil)))
		}
	}
	assert.Positive(t, overflows)
}
func TestNothingIsWrittenFarPastWhatAdmitAllows(t *testing.T) {
	for limit := 1000; limit < 3000; limit += 100 {
		w := Writer{Admit: func(size int) bool { return size <= limit }}
		for !w.Overflowed() {
			w.BulkString("abc")
		}
		require.LessOrEqual(t, w.Len(), limit+framing)
	}
}

func TestSoleIsTheSameHoweverMuchIsSentAtOnce(t *testing.T) {
	for _, size := range []int{minSentNow - 1, minSentNow} {
		text := strings.Repeat("0123456789", size)[:size]
		want := fmt.Sprintf("+OK\r\n$%d\r\n%s\r\n:1\r\n", size, text)
		for _, room := range []int{0, 3, 14, 15, size, 2 * size} {
			var sent []byte
			w := Writer{SendNow: func(b []byte) int {
				b = b[:min(len(b), room-len(sent))]
				sent = append(sent, b...)
				return len(b)
			}}
			w.OK()
			w.Sole(scalar.Text([]byte(text)))
			w.Int(1)
			assert.True(t, want == string(sent)+string(w.Bytes()), "%d bytes, with room for %d", size, room)
			assert.Equal(t, size == minSentNow && room > 0, len(sent) > 0)
		}
	}
}
