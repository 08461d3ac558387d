package resp

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strconv"
	"strings"
)

// A replica, a sentinel and MIGRATE are clients of other servers. They ask for little, all in RESP2,
// and wait for each reply.

// A Reply is a value in RESP2. A null is the zero Reply.
type Reply struct {
	Failed bool   // it is an error
	Text   string // of a string, an error or a number
	Elems  []Reply
}

const (
	maxReplyLen   = 4 << 20 // bytes of one string; the longest real one is INFO
	maxReplyElems = 64

	errReply ProtocolError = "the reply is malformed, or too large"
)

// ReadLine returns the next line that is not empty, which is all of a status or an error. A primary
// sends empty ones to say that it is still there. A line must fit in the buffer.
func ReadLine(in *bufio.Reader) (string, error) {
	for {
		line, err := in.ReadSlice('\n')
		if line = bytes.TrimRight(line, "\r\n"); err != nil || len(line) > 0 {
			return string(line), err
		}
	}
}

// ReadReply reads a reply in which arrays do not nest.
func ReadReply(in *bufio.Reader) (Reply, error) { return readReply(in, true) }

func readReply(in *bufio.Reader, outermost bool) (r Reply, _ error) {
	line, err := ReadLine(in)
	if err != nil {
		return r, err
	}
	kind, text := line[0], line[1:]
	switch size, err := strconv.Atoi(text); {
	case kind == '+' || kind == '-' || kind == ':':
		return Reply{Failed: kind == '-', Text: text}, nil
	case line == "$-1" || line == "*-1":
		return r, nil
	case err != nil || size < 0:
	case kind == '$' && size <= maxReplyLen:
		var body strings.Builder // which grows with what arrives, whatever is claimed
		_, err := io.CopyN(&body, in, int64(size+len("\r\n")))
		if text, ends := strings.CutSuffix(body.String(), "\r\n"); ends && err == nil {
			return Reply{Text: text}, nil
		}
		return r, cmp.Or[error](err, errReply)
	case kind == '*' && size <= maxReplyElems && outermost:
		r.Elems = make([]Reply, size)
		for i := 0; i < size && err == nil; i++ {
			r.Elems[i], err = readReply(in, false)
		}
		return r, err
	}
	return r, errReply
}
