package main

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
)

// A template is text with holes for the variables of a draw. {k} is padded to
// eight digits ({e} to one), which keeps a request's length fixed. {K} is the
// same number unpadded, for where Redis wants an integer. {k+3} adds three.
type template struct {
	holes []hole
	tail  string
}

type hole struct {
	before   string
	variable variable
	offset   uint32
	format   format
}

type format int

const (
	eightDigits format = iota
	oneDigit
	unpadded
	unpaddedArgument // a whole bulk string, as its length is not fixed
)

var holeSyntax = regexp.MustCompile(`(?i)\{([` + variableLetters + `])(?:\+(\d+))?\}`)

func parseTemplate(text string) template {
	var t template
	end := 0
	for _, at := range holeSyntax.FindAllStringSubmatchIndex(text, -1) {
		letter := text[at[2]:at[3]]
		h := hole{
			before:   text[end:at[0]],
			variable: variable(strings.Index(variableLetters, strings.ToLower(letter))),
		}
		if at[4] >= 0 {
			offset, _ := strconv.Atoi(text[at[4]:at[5]]) // digits, by the syntax
			h.offset = uint32(offset)
		}
		if letter != strings.ToLower(letter) {
			h.format = unpadded
		} else if h.variable == varElement {
			h.format = oneDigit
		}
		t.holes = append(t.holes, h)
		end = at[1]
	}
	t.tail = text[end:]
	return t
}

// parseCommand makes a template of a command's bytes on the wire. An unpadded
// hole must be an argument by itself.
func parseCommand(commands string) template {
	var wire strings.Builder
	for command := range strings.SplitSeq(commands, " & ") {
		args := strings.Split(command, " ")
		wire.WriteString("*" + strconv.Itoa(len(args)) + "\r\n")
		for _, arg := range args {
			if width, fixed := parseTemplate(arg).width(); fixed {
				wire.WriteString("$" + strconv.Itoa(width) + "\r\n")
			}
			wire.WriteString(arg + "\r\n")
		}
	}
	t := parseTemplate(wire.String())
	for i, h := range t.holes {
		if h.format == unpadded {
			t.holes[i].format = unpaddedArgument
		}
	}
	return t
}

// oneArgument keeps a text with spaces, such as a script, from being split.
func oneArgument(text string) string { return strings.ReplaceAll(text, " ", "\t") }

// width returns the length of the filled-in text, if every draw gives the same.
func (t template) width() (width int, fixed bool) {
	for _, h := range t.holes {
		if h.format == unpadded {
			return 0, false
		}
	}
	return len(t.append(nil, &draw{})), true
}

// append adds the text to buf, with the holes filled from d.
func (t template) append(buf []byte, d *draw) []byte {
	for i := range t.holes {
		h := &t.holes[i]
		buf = append(buf, h.before...)
		n := d[h.variable] + h.offset
		switch h.format {
		case eightDigits:
			buf = appendEightDigits(buf, n)
		case oneDigit:
			buf = append(buf, '0'+byte(n))
		case unpadded:
			buf = strconv.AppendUint(buf, uint64(n), 10)
		case unpaddedArgument:
			start := len(buf)
			buf = strconv.AppendUint(append(buf, "$0\r\n"...), uint64(n), 10)
			buf[start+1] += byte(len(buf) - start - len("$0\r\n"))
		}
	}
	return append(buf, t.tail...)
}

// appendEightDigits splits n into halves, quarters and digits, all lanes of a
// word at once. It runs for nearly every request, and strconv cannot pad.
func appendEightDigits(buf []byte, n uint32) []byte {
	halves := uint64(n/10_000) | uint64(n%10_000)<<32
	hundreds := halves * 10_486 >> 20 & 0x7f_0000_007f // each half / 100
	quarters := hundreds | (halves-100*hundreds)<<16
	tens := quarters * 103 >> 10 & 0x000f_000f_000f_000f // each quarter / 10
	digits := tens | (quarters-10*tens)<<8
	return binary.LittleEndian.AppendUint64(buf, digits|0x3030_3030_3030_3030)
}
