package script

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
)

// A resultWriter writes what a Script has returned. It undoes lastReply, but a number loses its
// fraction, and a list ends at its first nil.
type resultWriter struct {
	*resp.Writer
	m        *sandbox.Machine
	booleans bool // the Script has asked for RESP3, which has them

	// Once a table has been too deep, no other is opened. A table that holds itself twice would
	// otherwise take for ever.
	tooDeep bool
}

const maxResultDepth = 2000

func (e *Engine) answer(reply *resp.Writer, result lua.LValue) error {
	if table, isTable := result.(*lua.LTable); isTable && table.RawGetString("err").Type() == lua.LTString {
		return errorOf(table, "")
	}
	w := resultWriter{Writer: reply, m: e.machine, booleans: e.replies.RESP3}
	w.value(result, 0)
	return nil
}

func (w *resultWriter) value(value lua.LValue, depth int) {
	w.m.Spend(1)
	switch v := value.(type) {
	case lua.LNumber:
		w.Int64(sandbox.Truncate(float64(v)))
	case lua.LString:
		w.m.Scan(len(v))
		w.BulkString(string(v))
	case lua.LBool:
		w.boolean(bool(v))
	case *lua.LTable:
		if w.tooDeep = w.tooDeep || depth == maxResultDepth; w.tooDeep || w.Overflowed() {
			w.Error("ERR reached lua stack limit")
		} else if !w.tagged(v, depth+1) {
			w.list(v, depth+1)
		}
	default:
		w.Null()
	}
}

func (w *resultWriter) boolean(b bool) {
	switch {
	case w.booleans && w.RESP3:
		w.Raw(fmt.Appendf(nil, "#%.1s\r\n", lua.LBool(b).String()))
	case w.booleans || b:
		w.Bool(b)
	default:
		w.Null()
	}
}

func (w *resultWriter) list(table *lua.LTable, depth int) {
	length := 0
	for sandbox.Item(table, length+1) != lua.LNil {
		length++
	}
	w.Array(length)
	for i := range length {
		w.value(sandbox.Item(table, i+1), depth)
	}
}

// tagged writes a table such as {ok = "OK"}, and reports whether it was one.
func (w *resultWriter) tagged(table *lua.LTable, depth int) bool {
	if _, is := w.text(table, "err"); is {
		w.Error(errorOf(table, "").Error())
	} else if status, is := w.text(table, "ok"); is {
		w.Status(sandbox.CString(status))
	} else if n, is := table.RawGetString("double").(lua.LNumber); is {
		w.Double(scalar.Double(float64(n)))
	} else if digits, is := w.text(table, "big_number"); is {
		w.bigNumber(strings.NewReplacer("\r", " ", "\n", " ").Replace(digits))
	} else if parts, is := table.RawGetString("verbatim_string").(*lua.LTable); is && w.verbatim(parts) {
		return true
	} else if pairs, is := table.RawGetString("map").(*lua.LTable); is {
		w.keys(pairs, (*resp.Writer).Map, true, depth)
	} else if members, is := table.RawGetString("set").(*lua.LTable); is {
		w.keys(members, (*resp.Writer).Set, false, depth)
	} else {
		return false
	}
	return true
}

// text returns a field, and whether it is a string.
func (w *resultWriter) text(table *lua.LTable, field string) (string, bool) {
	s, isString := table.RawGetString(field).(lua.LString)
	w.m.Scan(len(s))
	return string(s), isString
}

func (w *resultWriter) bigNumber(digits string) {
	if w.RESP3 {
		w.Raw([]byte("(" + digits + lineEnd))
	} else {
		w.BulkString(digits)
	}
}

func (w *resultWriter) verbatim(parts *lua.LTable) bool {
	const formatLen = 3
	format, hasFormat := w.text(parts, "format")
	text, hasText := w.text(parts, "string")
	switch {
	case !hasFormat || !hasText:
		return false
	case w.RESP3:
		w.Raw(fmt.Appendf(nil, "=%d\r\n%s:%s\r\n", formatLen+1+len(text), (sandbox.CString(format) + "   ")[:formatLen], text))
	default:
		w.BulkString(text)
	}
	return true
}

func (w *resultWriter) keys(table *lua.LTable, announce func(*resp.Writer, int), withValues bool, depth int) {
	count := 0
	for range w.m.Pairs(table) {
		count++
	}
	announce(w.Writer, count)
	for key, value := range w.m.Pairs(table) {
		w.value(key, depth)
		if withValues {
			w.value(value, depth)
		}
	}
}
