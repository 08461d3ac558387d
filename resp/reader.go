// Package resp is Redis's wire format: a Reader for requests, a Writer for
// replies, and ReadReply for those of other servers. It knows nothing of sockets.
//
// A request is an array of *bulk strings*, each with its length in front. This
// is GET cat:
//
//	*2\r\n   $3\r\nGET\r\n   $3\r\ncat\r\n
//
// Anything that does not start with * is an *inline* request: one line, as
// typed into telnet. A client may send many requests without waiting for the
// replies, which is a *pipeline*, and the network may cut them at any byte.
//
// A reply's first byte gives its type. RESP3, which a client asks for with
// HELLO 3, adds maps, sets, doubles and a single kind of null; RESP2 spells
// those as arrays and strings. The Writer hides the difference.
//
// Redis's counterparts are processMultibulkBuffer, processInlineBuffer and the
// addReply functions in networking.c.
package resp

import (
	"bytes"
	"math"
	"slices"

	"github.com/redglass/redglass/scalar"
)

// A ProtocolError is input that is not a request. Nothing after it can be read.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// Limits are what a Reader lets through.
type Limits struct {
	MaxBulkLen int
	// Unauthenticated limits requests to what AUTH and HELLO need, so that a
	// stranger cannot make the server hold much.
	Unauthenticated bool
}

const (
	maxLineLen             = 64 << 10 // bytes, of an inline request or a length
	unauthenticatedArgs    = 10
	unauthenticatedBulkLen = 16 << 10
)

// A Reader cuts one client's input into requests. The zero value is ready.
//
// Arguments are not copied: they are slices of the input, and valid until Keep.
// Only input that is left over is copied, so memory follows the bytes that have
// arrived, and never a length that is merely claimed.
type Reader struct {
	input    []byte // either the slice last fed, or the Reader's own buffer
	borrowed bool   // whether it is the former
	spare    []byte // the Reader's own buffer, while it is not the input
	pos      int    // where the next request starts

	// How far the request at pos has been found whole and sound, so that a long
	// one is not searched again from its start whenever more of it arrives.
	checked  int
	argsLeft int
	wanted   int // the bytes of it that the argument at checked claims to need
}

// Feed adds input. The Reader may go on borrowing b until Keep.
func (r *Reader) Feed(b []byte) {
	if r.borrowed {
		r.Keep()
	}
	if len(r.input) == 0 {
		r.spare, r.input, r.borrowed = r.input, b, true
		return
	}
	if len(r.input)+len(b) > cap(r.input) {
		r.input = append(make([]byte, 0, r.roomFor(len(b))), r.input...)
	}
	if end := r.input[len(r.input):][:len(b)]; len(b) > 0 && &end[0] != &b[0] { // or else it was read into Room
		copy(end, b)
	}
	r.input = r.input[:len(r.input)+len(b)]
}

// Room is where the rest of a long argument will go, or nil. What is read straight into it, and then
// fed, need not be copied. Call it after Keep.
func (r *Reader) Room() []byte {
	const least, most = 32 << 10, 1 << 20 // bytes
	if end := min(r.pos+r.wanted+len("\r\n"), cap(r.input), len(r.input)+most); end-len(r.input) >= least {
		return r.input[len(r.input):end:end]
	}
	return nil
}

// roomFor is the size of the buffer that replaces one which more bytes do not fit.
func (r *Reader) roomFor(more int) int {
	// Doubling all the way to a huge argument would copy it twice over, and leave
	// as much garbage. So a claim is believed, as far as 16 times what has arrived.
	size := len(r.input) + more
	if claimed := r.pos + r.wanted + more; r.wanted-r.checked > size/2 {
		return min(max(claimed, size+size/8), 16*size)
	}
	return 2 * size
}

// Growth is the memory that to Feed more bytes would call for: a new buffer, and a slice for each
// argument that it may hold. It is 0 while they fit.
func (r *Reader) Growth(more int) int {
	if r.borrowed || len(r.input) == 0 || len(r.input)+more <= cap(r.input) {
		return 0
	}
	const shortestArg, perArg = len("$0\r\n\r\n"), 64 // a slice, and those that append has outgrown
	room := r.roomFor(more)
	args, _, _ := length(r.input, r.pos)
	return room + perArg*min(max(args, 0), room/shortestArg)
}

// Keep copies the input that has not been read, and lets go of the rest.
func (r *Reader) Keep() {
	switch unread := r.input[r.pos:]; {
	case r.borrowed:
		r.spare = append(r.spare, unread...)
		r.input, r.spare, r.borrowed, r.pos = r.spare, nil, false, 0
	case r.pos >= len(unread): // not sooner, or a long backlog would be moved over and over
		r.input, r.pos = append(r.input[:0], unread...), 0
	}
}

// Shrink gives up the Reader's buffer if it is mostly empty. Call it after Keep.
func (r *Reader) Shrink() {
	if r.Buffered() <= cap(r.input)/4 {
		r.input, r.pos = append([]byte(nil), r.input[r.pos:]...), 0
	}
}

// Buffered is the number of bytes that have been fed but not read.
func (r *Reader) Buffered() int { return len(r.input) - r.pos }

// Capacity is the size of the Reader's own buffer.
func (r *Reader) Capacity() int {
	if r.borrowed {
		return cap(r.spare)
	}
	return cap(r.input)
}

// Unread steps back to when Buffered was n, which must be since Feed and Keep.
func (r *Reader) Unread(n int) { r.pos, r.checked, r.wanted = len(r.input)-n, 0, 0 }

// Next appends the next request's arguments to args. It appends none if there
// is no whole request yet.
func (r *Reader) Next(args [][]byte, limits Limits) ([][]byte, error) {
	for r.pos < len(r.input) {
		var (
			all [][]byte
			end int
			err error
		)
		if request := r.input[r.pos:]; request[0] == '*' {
			all, end, err = r.array(request, args, limits)
		} else {
			all, end, err = r.inline(request, args)
		}
		if end == incomplete {
			return args, err
		}
		r.pos, r.checked, r.wanted = r.pos+end, 0, 0
		if len(all) > len(args) { // an empty request is passed over
			return all, nil
		}
	}
	return args, nil
}

// incomplete is the end of something that has not all arrived, or is an error.
const incomplete = 0

func (r *Reader) inline(request []byte, args [][]byte) (_ [][]byte, end int, _ error) {
	newline := bytes.IndexByte(request[r.checked:], '\n')
	if newline < 0 {
		r.checked = len(request)
		if len(request) > maxLineLen {
			return nil, incomplete, ProtocolError("too big inline request")
		}
		return nil, incomplete, nil
	}
	newline += r.checked
	words, ok := SplitArgs(bytes.TrimSuffix(request[:newline], []byte("\r")))
	if !ok {
		return nil, incomplete, ProtocolError("unbalanced quotes in request")
	}
	return append(args, words...), newline + 1, nil
}

func (r *Reader) array(request []byte, args [][]byte, limits Limits) (_ [][]byte, end int, _ error) {
	if r.checked > 0 {
		// Look for the end first, and collect the arguments only once it has come.
		if _, end, err := r.bulks(request, r.checked, r.argsLeft, nil, false, limits); end == incomplete {
			return nil, incomplete, err
		}
	}
	count, pos, valid := shortLength(request, 0)
	if !valid {
		count, pos, valid = length(request, 0)
	}
	switch {
	case pos == incomplete && len(request) > maxLineLen:
		return nil, incomplete, ProtocolError("too big mbulk count string")
	case pos == incomplete:
		return nil, incomplete, nil
	case !valid || count > math.MaxInt32:
		return nil, incomplete, ProtocolError("invalid multibulk length")
	case count > unauthenticatedArgs && limits.Unauthenticated:
		return nil, incomplete, ProtocolError("unauthenticated multibulk length")
	case count > cap(args)-len(args):
		args = slices.Grow(args, min(count, len(request)/len("$0\r\n\r\n")))
	}
	return r.bulks(request, pos, count, args, true, limits)
}

// bulks reads count bulk strings, from pos on.
func (r *Reader) bulks(request []byte, pos, count int, args [][]byte, collect bool, limits Limits) (_ [][]byte, end int, err error) {
	for ; count > 0; count-- {
		size, start, valid := shortLength(request, pos)
		if !valid {
			size, start, valid = length(request, pos)
		}
		switch {
		case start == incomplete:
			if len(request)-pos > maxLineLen {
				err = ProtocolError("too big bulk count string")
			}
		case request[pos] != '$':
			err = ProtocolError("expected '$', got '" + string(request[pos:pos+1]) + "'")
		case !valid || size < 0 || size > limits.MaxBulkLen:
			err = ProtocolError("invalid bulk length")
		case size > unauthenticatedBulkLen && limits.Unauthenticated:
			err = ProtocolError("unauthenticated bulk length")
		case size <= len(request)-start-len("\r\n"):
			if collect {
				args = append(args, request[start:start+size:start+size])
			}
			pos = start + size + len("\r\n")
			continue
		}
		r.checked, r.argsLeft, r.wanted = pos, count, start+min(size, limits.MaxBulkLen)
		return nil, incomplete, err
	}
	return args, pos, nil
}

// length reads a line such as "$12\r\n" at pos, and returns where it ends. Like
// Redis, it takes the byte after \r on trust.
func length(b []byte, pos int) (n, end int, valid bool) {
	line := b[pos:]
	cr := bytes.IndexByte(line, '\r')
	if cr < 0 || cr+2 > len(line) {
		return 0, incomplete, false
	}
	number, valid := scalar.ParseInt(line[min(1, cr):cr])
	return int(number), pos + cr + 2, valid
}

// shortLength is length for the one or two digits that nearly all lengths have.
func shortLength(b []byte, pos int) (n, end int, valid bool) {
	if pos+4 >= len(b) {
		return
	}
	first, second := int(b[pos+1]-'0'), b[pos+2]
	if second == '\r' {
		return first, pos + 4, first <= 9
	}
	return first*10 + int(second-'0'), pos + 5, uint(first-1) < 9 && second-'0' <= 9 && b[pos+3] == '\r'
}
