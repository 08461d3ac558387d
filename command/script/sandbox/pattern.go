package sandbox

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A matcher finds a Lua pattern in a text (section 5.4.1 of the manual), by backtracking. That can
// take exponential time, so every step is counted. gopher-lua's own cannot be stopped.
type matcher struct {
	c        Call
	text     string
	pattern  string
	anchored bool

	start, end int // of the match
	captures   [maxCaptures]capture
	count      int
	depth      int
}

type capture struct{ start, end int32 }

const (
	maxCaptures     = 32
	maxPatternDepth = 10_000

	// The ends of captures that have none.
	unfinished = -1
	position   = -2

	noMatch = -1
)

func (c Call) matcher(text, pattern string, mayAnchor bool) matcher {
	c.M.Scan(len(pattern))
	m := matcher{c: c, text: text, pattern: CString(pattern)}
	if mayAnchor {
		m.pattern, m.anchored = strings.CutPrefix(m.pattern, "^")
	}
	return m
}

// search finds the first match from an offset on.
func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.text); m.start++ {
		m.count = 0
		if m.end = m.match(m.start, m.pattern); m.end != noMatch || m.anchored {
			return m.end != noMatch
		}
	}
	return false
}

// match returns the end of a match of p that starts at an offset.
func (m *matcher) match(at int, p string) int {
	if m.depth++; m.depth > maxPatternDepth {
		panic(m.c.Failure("pattern too complex"))
	}
	for m.c.M.Spend(1); at != noMatch && p != ""; m.c.M.Spend(1) {
		at, p = m.step(at, p)
	}
	m.depth--
	return at
}

// step matches the start of p, and returns what is left of it. Where there is a choice it matches all.
func (m *matcher) step(at int, p string) (end int, rest string) {
	switch {
	case p[0] == '(':
		return m.open(at, p[1:]), ""
	case p[0] == ')':
		return m.close(at, p[1:]), ""
	case p == "$" && at == len(m.text):
		return at, ""
	case p == "$":
		return noMatch, ""
	case p[0] != '%' || len(p) == 1:
	case p[1] == 'b':
		return m.balanced(at, p[2:])
	case p[1] == 'f':
		return m.frontier(at, p[2:])
	case isDigit(p[1]):
		return m.again(at, int(p[1])-'1'), p[2:]
	}
	class, rest := m.cutClass(p)
	if rest != "" && strings.IndexByte("?*+-", rest[0]) >= 0 {
		return m.repeated(at, class, rest[0], rest[1:]), ""
	}
	if !m.matchesAt(at, class) {
		return noMatch, ""
	}
	return at + 1, rest
}

func (m *matcher) repeated(at int, class string, how byte, rest string) int {
	if how == '-' {
		for ; ; at++ {
			if end := m.match(at, rest); end != noMatch || !m.matchesAt(at, class) {
				return end
			}
		}
	}
	least, most := at, at
	for (how != '?' || most == at) && m.matchesAt(most, class) {
		most++
	}
	if how == '+' {
		least++
	}
	for ; most >= least; most-- {
		if end := m.match(most, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(at int, rest string) int {
	if m.count == maxCaptures {
		panic(m.c.Failure("too many captures"))
	}
	m.captures[m.count] = capture{int32(at), unfinished}
	if strings.HasPrefix(rest, ")") {
		m.captures[m.count].end, rest = position, rest[1:]
	}
	m.count++
	end := m.match(at, rest)
	if end == noMatch {
		m.count--
	}
	return end
}

func (m *matcher) close(at int, rest string) int {
	for i := m.count - 1; i >= 0; i-- {
		if c := &m.captures[i]; c.end == unfinished {
			c.end = int32(at)
			end := m.match(at, rest)
			if end == noMatch {
				c.end = unfinished
			}
			return end
		}
	}
	panic(m.c.Failure("invalid pattern capture"))
}

// again matches the text of capture i.
func (m *matcher) again(at, i int) int {
	if i < 0 || i >= m.count || m.captures[i].end == unfinished {
		panic(m.c.Failure("invalid capture index"))
	}
	c := m.captures[i]
	m.c.M.Scan(max(int(c.end-c.start), 0))
	if c.end == position || !strings.HasPrefix(m.text[at:], m.text[c.start:c.end]) {
		return noMatch
	}
	return at + int(c.end-c.start)
}

// balanced matches from p's first byte to the second that pairs with it.
func (m *matcher) balanced(at int, p string) (end int, rest string) {
	if len(p) < 2 {
		panic(m.c.Failure("unbalanced pattern"))
	}
	if at == len(m.text) || m.text[at] != p[0] {
		return noMatch, ""
	}
	for open, i := 1, at+1; i < len(m.text); i++ {
		m.c.M.Spend(1)
		switch m.text[i] {
		case p[1]:
			if open--; open == 0 {
				return i + 1, p[2:]
			}
		case p[0]:
			open++
		}
	}
	return noMatch, ""
}

// frontier matches between a byte that is not in a set and one that is. The text has zeros round it.
func (m *matcher) frontier(at int, p string) (end int, rest string) {
	if !strings.HasPrefix(p, "[") {
		panic(m.c.Failure("missing '[' after '%%f' in pattern"))
	}
	set, rest := m.cutClass(p)
	var before, after byte
	if at > 0 {
		before = m.text[at-1]
	}
	if at < len(m.text) {
		after = m.text[at]
	}
	if inSet(before, set) || !inSet(after, set) {
		return noMatch, ""
	}
	return at, rest
}

// cutClass splits off what matches one byte: x, ., %a or [a-z].
func (m *matcher) cutClass(p string) (class, rest string) {
	switch {
	case p == "%":
		panic(m.c.Failure("malformed pattern (ends with '%%')"))
	case p[0] == '%':
		return p[:2], p[2:]
	case p[0] != '[':
		return p[:1], p[1:]
	}
	first := 1
	if strings.HasPrefix(p, "[^") {
		first++
	}
	for i := first; i < len(p); i++ {
		if p[i] == '%' {
			i++
		} else if p[i] == ']' && i > first {
			m.c.M.Scan(i)
			return p[:i+1], p[i+1:]
		}
	}
	panic(m.c.Failure("malformed pattern (missing ']')"))
}

func (m *matcher) matchesAt(at int, class string) bool {
	m.c.M.Spend(1 + len(class)/bytesPerStep)
	if at >= len(m.text) {
		return false
	}
	switch b := m.text[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(b, class[1])
	case '[':
		return inSet(b, class)
	default:
		return b == class[0]
	}
}

func inSet(b byte, set string) bool {
	set, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for set != "" {
		found, width := b == set[0], 1
		switch {
		case set[0] == '%' && len(set) > 1:
			found, width = inClass(b, set[1]), 2
		case len(set) > 2 && set[1] == '-':
			found, width = set[0] <= b && b <= set[2], 3
		}
		if found {
			return !negated
		}
		set = set[width:]
	}
	return negated
}

// inClass is for the byte after a %. In upper case, a letter stands for the opposite.
func inClass(b, letter byte) bool {
	isLetter, found := (b|' ')-'a' < 26, false
	switch letter | ' ' {
	case 'a':
		found = isLetter
	case 'c':
		found = b < ' ' || b == 0x7f
	case 'd':
		found = isDigit(b)
	case 'l':
		found = b-'a' < 26
	case 'p':
		found = '!' <= b && b <= '~' && !isLetter && !isDigit(b)
	case 's':
		found = b == ' ' || '\t' <= b && b <= '\r'
	case 'u':
		found = b-'A' < 26
	case 'w':
		found = isLetter || isDigit(b)
	case 'x':
		found = isHexDigit(b)
	case 'z':
		found = b == 0
	default:
		return b == letter
	}
	return found == (letter >= 'a')
}

// capture returns capture i. A pattern with none has the whole match for its first.
func (m *matcher) capture(i int) lua.LValue {
	switch c := m.captures[i]; {
	case i == 0 && m.count == 0:
		return lua.LString(m.text[m.start:m.end])
	case i >= m.count:
		panic(m.c.Failure("invalid capture index"))
	case c.end == unfinished:
		panic(m.c.Failure("unfinished capture"))
	case c.end == position:
		return m.c.M.Int(int(c.start) + 1)
	default:
		return lua.LString(m.text[c.start:c.end])
	}
}

func (m *matcher) pushCaptures() int {
	count := max(m.count, 1)
	for i := range count {
		m.c.Push(m.capture(i))
	}
	return count
}
