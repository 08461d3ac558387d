package main

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// An exchange is a command and the reply that it must get, both templates:
//
//	GET key:{k} => $value:{k}
//	ZRANGE z 0 1 => *2 $first $second
//	MULTI & EXEC => +OK *0
//
// A reply is written as words, each with its RESP type in front. In it, ?
// stands for any one byte and a final ~ for all the rest. Commands joined by &
// are sent together, and count as one request.
type exchange struct {
	text    string
	command template
	reply   template
	replies int
	header  string // how the reply starts on the wire, whatever the draw
	mayMiss bool   // a null is right too, and counts as a miss
}

func parseExchange(text string) *exchange {
	command, reply, _ := strings.Cut(text, " => ")
	return &exchange{text: text, command: parseCommand(command), reply: parseTemplate(reply),
		replies: 1 + strings.Count(command, " & "), header: headerOf(reply)}
}

// parseExchanges reads a list with semicolons between its exchanges.
func parseExchanges(text string) []*exchange {
	var list []*exchange
	for one := range strings.SplitSeq(text, "; ") {
		if one != "" {
			list = append(list, parseExchange(one))
		}
	}
	return list
}

func headerOf(reply string) string {
	first, _, _ := strings.Cut(reply, " ")
	width, fixed := parseTemplate(first[1:]).width()
	switch {
	case !fixed || strings.HasSuffix(first, "~"):
		return first[:1]
	case first[0] == '$' && first != "$-1":
		return "$" + strconv.Itoa(width) + "\r\n"
	case strings.ContainsAny(first, "{?"):
		return first[:1]
	}
	return first + "\r\n"
}

// A request is an exchange with its holes decided.
type request struct {
	*exchange
	draw draw
}

// startsRight is the cheap check that every reply gets.
func (r *request) startsRight(reply []byte) bool {
	return len(reply) >= len(r.header) && string(reply[:len(r.header)]) == r.header
}

// A checker compares whole replies. It keeps its buffers, since a garbage
// collection in the generator would count as a server's latency.
type checker struct{ got, want []byte }

func (c *checker) matches(r *request, reply []byte) bool {
	c.got = appendWords(c.got[:0], reply)
	c.want = r.reply.append(c.want[:0], &r.draw)
	want, open := bytes.CutSuffix(c.want, []byte("~"))
	if len(c.got) < len(want) || len(c.got) > len(want) && !open {
		return false
	}
	if bytes.HasPrefix(c.got, want) {
		return true
	}
	for i, b := range want {
		if b != '?' && b != c.got[i] {
			return false
		}
	}
	return true
}

// wrongReply describes a reply that failed a check.
func (r *request) wrongReply(reply []byte) error {
	command, _, _ := strings.Cut(r.text, " => ")
	return fmt.Errorf("wrong reply to %.400s: got %.400q, want %.400q",
		parseTemplate(command).append(nil, &r.draw), reply, r.reply.append(nil, &r.draw))
}
