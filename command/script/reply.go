package script

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
	"github.com/redglass/redglass/scalar"
)

// lastReply returns the reply to the last command as a Lua value:
//
//	RESP2                        what RESP3 adds
//	integer  a number            null      nil
//	string   a string            double    {double = 1.5}
//	array    a list              map       {map = {key = value}}
//	null     false               set       {set = {member = true}}
//	status   {ok = "OK"}         boolean   true or false
//	error    {err = "ERR ..."}   the rest  {big_number = ...}, {verbatim_string = {format = ..., string = ...}}
func (e *Engine) lastReply() lua.LValue {
	encoded := e.replies.Bytes()
	if len(encoded) > 0 && encoded[0] == ':' { // the commonest needs no copy
		n, _ := scalar.ParseInt(encoded[1 : len(encoded)-len(lineEnd)])
		return e.machine.Int(int(n))
	}
	r := replyReader{e.machine, string(encoded)}
	return r.value()
}

const lineEnd = "\r\n"

// A replyReader reads what our own Writer has written, so it checks nothing.
type replyReader struct {
	m    *sandbox.Machine
	rest string
}

func (r *replyReader) value() lua.LValue {
	r.m.Spend(1)
	end := strings.IndexByte(r.rest, lineEnd[0])
	kind, line := r.rest[0], r.rest[1:end]
	r.rest = r.rest[end+len(lineEnd):]
	switch kind {
	case '+':
		return tagged("ok", lua.LString(line))
	case '-':
		return relayed(line)
	case '_':
		return lua.LNil
	case '#':
		return lua.LBool(line == "t")
	case '(':
		return tagged("big_number", lua.LString(line))
	case ',':
		n, _ := sandbox.ScanNumber(line)
		return tagged("double", lua.LNumber(n))
	}
	n, _ := strconv.Atoi(line)
	switch {
	case kind == ':':
		return r.m.Int(n)
	case n < 0:
		return lua.LFalse
	case kind == '$':
		return lua.LString(r.text(n))
	case kind == '=':
		format, text, _ := strings.Cut(r.text(n), ":")
		return tagged("verbatim_string", sandbox.Library{"format": lua.LString(format), "string": lua.LString(text)}.Table())
	}
	return r.aggregate(kind, n)
}

func (r *replyReader) text(length int) string {
	text := r.rest[:length]
	r.rest = r.rest[length+len(lineEnd):]
	return text
}

func (r *replyReader) aggregate(kind byte, n int) lua.LValue {
	switch kind {
	case '|': // attributes, which come before the reply itself and are dropped
		r.aggregate('%', n)
		return r.value()
	case '%':
		table := sandbox.NewTable(0, n)
		for range n {
			sandbox.Store(table, r.value(), r.value())
		}
		return tagged("map", table)
	case '~':
		table := sandbox.NewTable(0, n)
		for range n {
			sandbox.Store(table, r.value(), lua.LTrue)
		}
		return tagged("set", table)
	}
	table := sandbox.NewTable(n, 0)
	for i := range n {
		table.RawSetInt(i+1, r.value())
	}
	return table
}
