package resp

import (
	"slices"

	"github.com/tidwall/redcon"

	"github.com/redglass/redglass/scalar"
)

// A Writer appends replies to a buffer. The zero value writes RESP2.
type Writer struct {
	RESP3 bool

	// Admit, unless nil, is asked before the buffer grows to hold size bytes. If
	// it refuses, the Writer has *overflowed*, and drops all it is given.
	Admit func(size int) bool

	// SendNow, unless nil, may send the start of b at once, and says how much. See Sole.
	SendNow func(b []byte) (sent int)

	buf        []byte
	overflowed bool
}

// Swap gives the Writer a buffer to append to, and returns the one it had.
func (w *Writer) Swap(buf []byte) (written []byte) {
	written, w.buf, w.overflowed = w.buf, buf, false
	return written
}

// Len is the number of bytes written.
func (w *Writer) Len() int { return len(w.buf) }

// Overflowed reports whether anything has been dropped.
func (w *Writer) Overflowed() bool { return w.overflowed }

// Truncate takes back all that was written since Len was n.
func (w *Writer) Truncate(n int) { w.buf, w.overflowed = w.buf[:n], false }

// TakeBack is Truncate, unless the Writer has overflowed: that may have lost earlier replies too.
func (w *Writer) TakeBack(n int) {
	if !w.overflowed {
		w.Truncate(n)
	}
}

// framing is the most bytes that a type, a length and their line ends take.
const framing = 1 + scalar.MaxIntLen + 2 + 2

// Reserve makes room for a reply with n bytes of content, and reports whether
// it was admitted.
func (w *Writer) Reserve(n int) bool { return n+framing <= cap(w.buf)-len(w.buf) || w.grow(n) }

func (w *Writer) admits(n int) bool {
	return !w.overflowed && (w.Admit == nil || w.Admit(len(w.buf)+n))
}

func (w *Writer) grow(n int) bool {
	if !w.admits(n) {
		w.buf, w.overflowed = slices.Clip(w.buf), true // so that every write comes here
		return false
	}
	// Leave room for as much again, but not for more than would be admitted.
	spare := len(w.buf)
	for spare > 0 && !w.admits(n+spare) {
		spare /= 2
	}
	w.buf = append(make([]byte, 0, len(w.buf)+n+spare+framing), w.buf...)
	return true
}

func (w *Writer) literal(s string) {
	if w.Reserve(len(s)) {
		w.buf = w.buf[:len(w.buf)+copy(w.room(), s)]
	}
}

// header writes a type and a number.
func (w *Writer) header(kind byte, n int64) {
	if w.Reserve(0) {
		w.buf = w.buf[:len(w.buf)+putHeader(w.room(), kind, n)]
	}
}

// room is the part of the buffer that has not been written.
func (w *Writer) room() []byte { return w.buf[len(w.buf):cap(w.buf)] }

// putHeader is on the path of every element of every reply, so it has a shortcut
// for the one or two digits that most lengths have.
func putHeader(room []byte, kind byte, n int64) (size int) {
	switch b := (*[5]byte)(room); {
	case uint64(n) < 10:
		b[0], b[1], b[2], b[3] = kind, '0'+byte(n), '\r', '\n'
		return 4
	case uint64(n) < 100:
		b[0], b[1], b[2], b[3], b[4] = kind, '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n'
		return 5
	}
	return len(append(scalar.AppendInt(append(room[:0], kind), n), '\r', '\n'))
}

// OK writes the status OK.
func (w *Writer) OK() {
	if w.Reserve(0) {
		w.buf = append(w.buf, "+OK\r\n"...)
	}
}

// Status writes a line of text. Line breaks in it become spaces.
func (w *Writer) Status(s string) {
	if w.Reserve(len(s)) {
		w.buf = redcon.AppendString(w.buf, s)
	}
}

// Error writes an error, whose text starts with its code, such as ERR. Line
// breaks in it become spaces, so that a client's words cannot pose as a reply.
func (w *Writer) Error(s string) {
	if w.Reserve(len(s)) {
		w.buf = redcon.AppendError(w.buf, s)
	}
}

// Int writes an integer.
func (w *Writer) Int(n int) { w.header(':', int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) { w.header(':', n) }

// Bool writes 1 or 0: even in RESP3, Redis's commands answer with integers.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bulk writes a string of any bytes.
func (w *Writer) Bulk(b []byte) {
	if w.Reserve(len(b)) {
		room := w.room()
		start := putHeader(room, '$', int64(len(b)))
		end := start + len(b)
		room[end], room[end+1] = '\r', '\n'
		w.buf = w.buf[:len(w.buf)+end+2]
		copy(room[start:end], b)
	}
}

// BulkString is Bulk for a Go string.
func (w *Writer) BulkString(s string) { w.Bulk([]byte(s)) }

// Value writes v as a bulk string.
func (w *Writer) Value(v scalar.Value) {
	if v.IsText() {
		w.Bulk(v.Text())
		return
	}
	if !w.Reserve(len(scalar.Digits{})) {
		return
	}
	// A number is printed in place, after a length of one digit, and moves on if that has two.
	room := w.room()
	text := v.Bytes((*scalar.Digits)(room[len("$1\r\n"):]))
	if len(text) >= 10 {
		copy(room[len("$10\r\n"):], text)
	}
	end := putHeader(room, '$', int64(len(text))) + len(text)
	room[end], room[end+1] = '\r', '\n'
	w.buf = w.buf[:len(w.buf)+end+2]
}

// minSentNow is the length from which a copy of a string costs more than the packets that sending it apart adds.
const minSentNow = 128 << 10

// Sole is Value for a string that is a command's whole reply. A long one is offered to SendNow from where it
// lies, after all that was written before it. Only what is not taken gets copied, and Len leaves out the rest.
func (w *Writer) Sole(v scalar.Value) {
	if !v.IsText() || len(v.Text()) < minSentNow || w.SendNow == nil || !w.admits(len(v.Text())) { // once part is sent, it is too late to refuse
		w.Value(v)
		return
	}
	text := v.Text()
	w.header('$', int64(len(text)))
	if w.buf = slices.Delete(w.buf, 0, w.SendNow(w.buf)); len(w.buf) == 0 {
		text = text[w.SendNow(text):]
	}
	w.buf = append(append(slices.Grow(w.buf, len(text)+framing), text...), '\r', '\n')
}

// Double writes a score.
func (w *Writer) Double(v scalar.Value) {
	if !w.RESP3 {
		w.Value(v)
	} else if text := v.Bytes(new(scalar.Digits)); w.Reserve(len(text)) {
		w.buf = append(append(append(w.buf, ','), text...), '\r', '\n')
	}
}

// Verbatim writes text that is meant to be shown to a person as it is.
func (w *Writer) Verbatim(text string) { w.VerbatimBytes([]byte(text)) }

// VerbatimBytes is Verbatim for bytes.
func (w *Writer) VerbatimBytes(text []byte) {
	if !w.RESP3 {
		w.Bulk(text)
	} else if size := len("txt:") + len(text); w.Reserve(size) {
		w.header('=', int64(size))
		w.buf = append(append(append(w.buf, "txt:"...), text...), '\r', '\n')
	}
}

// Null writes that a string is missing.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes that an array is missing.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

func (w *Writer) null(resp2 string) {
	if w.RESP3 {
		w.literal("_\r\n")
	} else {
		w.literal(resp2)
	}
}

// Array announces n elements.
func (w *Writer) Array(n int) { w.header('*', int64(n)) }

// Set announces n elements that are in no order.
func (w *Writer) Set(n int) {
	if w.RESP3 {
		w.header('~', int64(n))
	} else {
		w.Array(n)
	}
}

// Push announces n elements that are not the reply to any request.
func (w *Writer) Push(n int) {
	if w.RESP3 {
		w.header('>', int64(n))
	} else {
		w.Array(n)
	}
}

// Raw writes what another Writer has written.
func (w *Writer) Raw(encoded []byte) {
	if w.Reserve(len(encoded)) {
		w.buf = append(w.buf, encoded...)
	}
}

// Bytes is what has been written. It is valid until the next write.
func (w *Writer) Bytes() []byte { return w.buf }

// Map announces n keys, each followed by its value.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.header('%', int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Pairs announces n pairs, each of which starts with a call to Pair. RESP3 nests
// them, and RESP2 lays them end to end.
func (w *Writer) Pairs(n int) {
	if w.RESP3 {
		w.Array(n)
	} else {
		w.Array(2 * n)
	}
}

// Pair starts one of the pairs that Pairs announced.
func (w *Writer) Pair() {
	if w.RESP3 {
		w.Array(2)
	}
}

// Counted writes elements whose number is not known until they are written, and
// then puts their announcement, such as Array, in front of them.
func (w *Writer) Counted(announce func(*Writer, int), elements func() int) {
	start := len(w.buf)
	n := elements()
	end := len(w.buf)
	announce(w, n)
	var room [framing]byte
	announcement := room[:copy(room[:], w.buf[end:])]
	copy(w.buf[start+len(announcement):], w.buf[start:end])
	copy(w.buf[start:], announcement)
}

// AppendRequest appends words as a client would send them.
func AppendRequest(to []byte, words ...string) []byte {
	var w Writer
	w.Swap(to)
	w.Array(len(words))
	for _, word := range words {
		w.BulkString(word)
	}
	return w.Swap(nil)
}
