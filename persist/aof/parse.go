package aof

import (
	"bytes"
	"math"

	"github.com/redglass/redglass/value"
)

// A parser reads commands from bytes in memory. Unlike a resp.Reader it lets nothing pass
// that a server would not have written, since here that can only be damage.
type parser struct {
	input []byte
	pos   int

	// When it fails, one of these says why.
	short   int // the input ends too soon, and must be at least this long
	problem string
}

// command appends the arguments of the command at pos, and moves past it. A remark has none.
func (p *parser) command(args [][]byte) (_ [][]byte, ok bool) {
	if rest := p.input[p.pos:]; len(rest) > 0 && rest[0] == '#' {
		end := bytes.IndexByte(rest, '\n')
		p.pos += end + 1
		return args, end >= 0 || p.needs(len(p.input)+1)
	}
	count, ok := p.number('*', math.MaxInt32)
	if ok && count == 0 {
		return args, p.fail("a command is empty")
	}
	for ; ok && count > 0; count-- {
		var size int
		if size, ok = p.number('$', value.MaxStringLen); ok {
			end := p.pos + size
			if ok = p.lineEnd(end); ok {
				args = append(args, p.input[end-size:end:end])
			}
		}
	}
	return args, ok
}

// number reads a line such as "$12\r\n".
func (p *parser) number(kind byte, limit int) (n int, ok bool) {
	const maxDigits = 10
	line := p.input[p.pos:]
	if len(line) > 0 && line[0] != kind {
		return 0, p.fail("expected a line that starts with " + string(rune(kind)))
	}
	for i := 1; i < len(line); i++ {
		digit := int(line[i] - '0')
		if digit > 9 && i > 1 {
			return n, p.lineEnd(p.pos + i)
		}
		if n = n*10 + digit; digit > 9 || n > limit || i > maxDigits {
			return 0, p.fail("expected a length")
		}
	}
	return 0, p.needs(len(p.input) + 1)
}

func (p *parser) lineEnd(at int) bool {
	if at+2 > len(p.input) {
		return p.needs(at + 2)
	}
	p.pos = at + 2
	return p.input[at] == '\r' && p.input[at+1] == '\n' || p.fail("expected the end of a line")
}

func (p *parser) needs(size int) bool {
	p.short = size
	return false
}

func (p *parser) fail(problem string) bool {
	p.problem = problem
	return false
}
