package sandbox

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// stringLibrary works on bytes, as C does in its plain locale.
func (m *Machine) stringLibrary() Library {
	return m.Functions(map[string]Builtin{
		"byte": byteValues, "char": char, "rep": rep, "sub": sub, "format": format,
		"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
		"len":     func(c Call) int { return c.ReturnInt(len(c.Text(1))) },
		"reverse": editing(slices.Reverse[[]byte]),
		"lower":   editing(changeCase('A')),
		"upper":   editing(changeCase('a')),
		// Redis can load no compiled code either, so all that a script can tell is that it starts so.
		"dump": func(c Call) int { c.function(1); return c.ReturnText("\x1bLua") },
	})
}

func editing(edit func([]byte)) Builtin {
	return func(c Call) int {
		s := c.Text(1)
		c.M.Reserve(len(s))
		edited := []byte(s)
		edit(edited)
		return c.ReturnText(string(edited))
	}
}

// changeCase changes the 26 letters from first on.
func changeCase(first byte) func([]byte) {
	return func(text []byte) {
		for i, b := range text {
			if b-first < 26 {
				text[i] ^= 'a' - 'A'
			}
		}
	}
}

// absolute returns a position from 1 on, for one that may count back from the end.
func absolute(position int, s string) int {
	if position < 0 {
		return max(len(s)+position+1, 0)
	}
	return position
}

func substring(s string, first, last int) string {
	first, last = max(absolute(first, s), 1), min(absolute(last, s), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func sub(c Call) int { return c.ReturnText(substring(c.Text(1), c.Int(2), c.IntOr(3, -1))) }

func byteValues(c Call) int {
	s := c.Text(1)
	first := absolute(c.IntOr(2, 1), s)
	s = substring(s, first, c.IntOr(3, first))
	if len(s)+c.GetTop() > MaxResults {
		panic(c.Failure("stack overflow (string slice too long)"))
	}
	c.M.Spend(len(s))
	for i := range len(s) {
		c.ReturnInt(int(s[i]))
	}
	return len(s)
}

func char(c Call) int {
	text := c.M.Buffer()
	for i := 1; i <= c.GetTop(); i++ {
		n := c.Int(i)
		c.Require(0 <= n && n <= 255, i, "invalid value")
		text.AddBytes(byte(n))
	}
	return c.Return(text.Value())
}

func rep(c Call) int {
	s, count := c.Text(1), min(max(c.Int(2), 0), MaxString+1)
	c.M.Reserve(len(s) * count)
	return c.ReturnText(strings.Repeat(s, count))
}

// startOf returns the offset at which a search begins.
func (c Call) startOf(s string) int { return min(max(absolute(c.IntOr(3, 1), s)-1, 0), len(s)) }

func find(c Call) int {
	s, pattern := c.Text(1), c.Text(2)
	start := c.startOf(s)
	c.M.Scan(len(pattern))
	if c.ToBool(4) || !strings.ContainsAny(CString(pattern), "^$*+?.([%-") {
		at := strings.Index(s[start:], pattern)
		if at < 0 {
			c.M.Scan(len(s) - start)
			return c.Return(lua.LNil)
		}
		c.M.Scan(at)
		return c.ReturnInt(start+at+1) + c.ReturnInt(start+at+len(pattern))
	}
	m := c.matcher(s, pattern, true)
	if !m.search(start) {
		return c.Return(lua.LNil)
	}
	pushed := c.ReturnInt(m.start+1) + c.ReturnInt(m.end)
	if m.count > 0 {
		pushed += m.pushCaptures()
	}
	return pushed
}

func match(c Call) int {
	m := c.matcher(c.Text(1), c.Text(2), true)
	if !m.search(c.startOf(m.text)) {
		return c.Return(lua.LNil)
	}
	return m.pushCaptures()
}

func gmatch(c Call) int {
	s, pattern, from := c.Text(1), c.Text(2), 0
	return c.Return(c.M.Function(func(c Call) int {
		m := c.matcher(s, pattern, false)
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushCaptures()
	}))
}

func gsub(c Call) int {
	m, replacement := c.matcher(c.Text(1), c.Text(2), true), c.Get(3)
	limit, kind := c.IntOr(4, len(m.text)+1), replacement.Type()
	template, isTemplate := ToString(replacement)
	c.Require(isTemplate || kind == lua.LTFunction || kind == lua.LTTable, 3, "string/function/table expected")
	if m.anchored {
		limit = min(limit, 1)
	}
	result, copied, count := c.M.Buffer(), 0, 0
	for from := 0; count < limit && m.search(from); from = max(m.end, m.start+1) {
		result.Add(m.text[copied:m.start])
		if isTemplate {
			m.expand(&result, template)
		} else {
			result.Add(m.lookUp(replacement))
		}
		copied, count = m.end, count+1
	}
	result.Add(m.text[copied:])
	return c.Return(result.Value(), c.M.Int(count))
}

// expand adds a template, with %0 to %9 filled in.
func (m *matcher) expand(result *Buffer, template string) {
	for {
		plain, rest, escaped := strings.Cut(template, "%")
		result.Add(plain)
		switch {
		case !escaped:
			return
		case rest == "":
			result.AddBytes(0) // Lua reads the end of its string
			return
		case rest[0] == '0':
			result.Add(m.text[m.start:m.end])
		case isDigit(rest[0]):
			result.Add(Show(m.capture(int(rest[0] - '1'))))
		default:
			result.Add(rest[:1])
		}
		template = rest[1:]
	}
}

// lookUp returns what a table or a function puts in place of the match.
func (m *matcher) lookUp(replacement lua.LValue) string {
	var value lua.LValue
	if replacement.Type() == lua.LTTable {
		value = m.c.GetTable(replacement, m.capture(0))
	} else {
		m.c.Push(replacement)
		m.c.Call(m.pushCaptures(), 1)
		value = m.c.Get(-1)
		m.c.Pop(1)
	}
	if lua.LVIsFalse(value) {
		return m.text[m.start:m.end]
	}
	text, ok := ToString(value)
	if !ok {
		panic(m.c.Failure("invalid replacement value (a %s)", value.Type()))
	}
	return text
}
