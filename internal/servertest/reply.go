package servertest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A Kind is the type of a reply, written as it begins on the wire.
type Kind string

// The kinds of RESP2.
const (
	Status    Kind = "+"
	Error     Kind = "-"
	Integer   Kind = ":"
	Bulk      Kind = "$"
	Array     Kind = "*"
	NullBulk  Kind = "$-1"
	NullArray Kind = "*-1"
)

// The kinds that RESP3 adds.
const (
	Null      Kind = "_"
	Double    Kind = ","
	Boolean   Kind = "#"
	BigNumber Kind = "("
	Verbatim  Kind = "="
	Map       Kind = "%"
	Set       Kind = "~"
	Push      Kind = ">"
)

// A Reply is a tree. Two replies are equal only if their bytes were.
type Reply struct {
	Kind  Kind
	Text  string  // of a leaf, as it was sent: numbers are not parsed
	Elems []Reply // of an aggregate; in a Map, keys and values alternate
}

// IsAggregate reports whether r is of a kind that holds other replies.
func (r Reply) IsAggregate() bool {
	return r.Kind == Array || r.Kind == Map || r.Kind == Set || r.Kind == Push
}

// IsNull reports whether r is any of the three nulls.
func (r Reply) IsNull() bool {
	return r.Kind == Null || r.Kind == NullBulk || r.Kind == NullArray
}

// Texts returns the text of each element.
func (r Reply) Texts() []string {
	texts := make([]string, len(r.Elems))
	for i, e := range r.Elems {
		texts[i] = e.Text
	}
	return texts
}

// String writes r on one line, in the notation that tests use for the reply
// that they expect:
//
//	+OK    -ERR syntax error    :12    "bulk"    $-1    *["a" :1]    %["k" ,1.5]
func (r Reply) String() string {
	switch {
	case r.IsAggregate():
		return string(r.Kind) + fmt.Sprint(r.Elems)
	case r.Kind == Bulk:
		return strconv.Quote(r.Text)
	default:
		return string(r.Kind) + r.Text
	}
}

// readReply returns io.EOF only if the input ends before the reply begins.
func readReply(in *bufio.Reader) (Reply, error) {
	line, err := in.ReadString('\n')
	if line == "" {
		return Reply{}, err
	}
	header, ok := strings.CutSuffix(line, "\r\n")
	if !ok || header == "" {
		return Reply{}, fmt.Errorf("malformed line %q", line)
	}
	if r := (Reply{Kind: Kind(header)}); r.IsNull() {
		return r, nil
	}
	r := Reply{Kind: Kind(header[:1])}
	switch r.Kind {
	case Status, Error, Integer, Double, Boolean, BigNumber:
		r.Text = header[1:]
		return r, nil
	}
	n, err := strconv.Atoi(header[1:])
	switch {
	case err != nil || n < 0:
		err = fmt.Errorf("malformed length %q", line)
	case r.Kind == Bulk || r.Kind == Verbatim:
		r.Text, err = readText(in, n)
	case r.Kind == Map:
		r.Elems, err = readElems(in, 2*n)
	case r.IsAggregate():
		r.Elems, err = readElems(in, n)
	default:
		err = fmt.Errorf("unknown type of reply %q", line)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return r, err
}

func readText(in *bufio.Reader, n int) (string, error) {
	text := make([]byte, n+2)
	if _, err := io.ReadFull(in, text); err != nil {
		return "", err
	}
	if end := string(text[n:]); end != "\r\n" {
		return "", fmt.Errorf("a string of %d bytes ends in %q", n, end)
	}
	return string(text[:n]), nil
}

func readElems(in *bufio.Reader, n int) ([]Reply, error) {
	var elems []Reply
	for range n {
		e, err := readReply(in)
		if err != nil {
			return nil, err
		}
		elems = append(elems, e)
	}
	return elems, nil
}
