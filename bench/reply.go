package main

import "bytes"

// What scanReplies returns in place of a length.
const (
	incomplete = 0
	refused    = -1 // not RESP2 or a map or a double of RESP3, or an error reply at any depth
)

// scanReplies returns the length of so many replies at the start of buf. It hops
// over bulk strings without reading them.
func scanReplies(buf []byte, count int) int {
	pos := 0
	for values := count; values > 0; values-- {
		if pos >= len(buf) {
			return incomplete
		}
		kind := buf[pos]
		start, size, digits := pos+1, 0, true
		for pos++; pos < len(buf) && buf[pos] != '\r'; pos++ {
			digit := buf[pos] - '0'
			size, digits = size*10+int(digit), digits && digit <= 9
		}
		if pos+2 > len(buf) {
			return incomplete
		}
		line := buf[start:pos]
		pos += 2
		switch {
		case buf[pos-1] != '\n':
			return refused
		case kind == '+' || kind == ':' || kind == ',':
		case kind != '$' && kind != '*' && kind != '%':
			return refused
		case !digits || len(line) == 0 || len(line) > 9:
			if string(line) != "-1" { // null
				return refused
			}
		case kind == '*':
			values += size
		case kind == '%':
			values += 2 * size
		default:
			if pos += size + 2; pos > len(buf) {
				return incomplete
			}
			if buf[pos-2] != '\r' || buf[pos-1] != '\n' {
				return refused
			}
		}
	}
	return pos
}

// appendWords rewrites a reply that scanReplies accepted in the notation of an
// exchange.
func appendWords(words, reply []byte) []byte {
	for {
		end := bytes.IndexByte(reply, '\r')
		if reply[0] == '$' && reply[1] != '-' {
			length := scanReplies(reply, 1)
			words = append(append(words, '$'), reply[end+2:length-2]...)
			reply = reply[length:]
		} else {
			words = append(words, reply[:end]...)
			reply = reply[end+2:]
		}
		if len(reply) == 0 {
			return words
		}
		words = append(words, ' ')
	}
}
