package script

import (
	"context"
	"log/slog"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/command/script/sandbox"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
)

// api returns the table redis in three parts: what is always there, what a running Script has, and
// what only EVAL has.
func (e *Engine) api(version string) (anytime, running, evalOnly sandbox.Library) {
	m, versionNumber := e.machine, 0
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		versionNumber = versionNumber<<8 | n
	}
	anytime = sandbox.Library{
		"log": m.Function(e.writeLog), "LOG_DEBUG": m.Int(0), "LOG_VERBOSE": m.Int(1), "LOG_NOTICE": m.Int(2), "LOG_WARNING": m.Int(3),
		"REDIS_VERSION": lua.LString(version), "REDIS_VERSION_NUM": m.Int(versionNumber),
	}
	call := m.Function(func(c sandbox.Call) int { e.mustCall(c); return c.Return(e.lastReply()) })
	m.Shortcut(call, sandbox.Ignored, func(c sandbox.Call) int { e.mustCall(c); return 0 })
	ok := tagged("ok", lua.LString("OK")) // making a table costs more than most commands do
	m.Shortcut(call, sandbox.Returned, func(c sandbox.Call) int {
		e.mustCall(c)
		if string(e.replies.Bytes()) == "+OK"+lineEnd {
			return c.Return(ok)
		}
		return c.Return(e.lastReply())
	})
	running = m.Functions(map[string]sandbox.Builtin{
		"pcall": e.pcall, "acl_check_cmd": e.aclCheck, "setresp": e.setresp, "set_repl": e.setRepl, "sha1hex": sha1Of,
		"error_reply":  replyMaker(errorTable),
		"status_reply": replyMaker(func(s string) *lua.LTable { return tagged("ok", lua.LString(s)) }),
	}).With(sandbox.Library{
		"call": call, "REPL_NONE": m.Int(0), "REPL_AOF": m.Int(int(keyspace.ToAOF)), "REPL_ALL": m.Int(int(keyspace.ToAll)),
		"REPL_REPLICA": m.Int(int(keyspace.ToReplicas)), "REPL_SLAVE": m.Int(int(keyspace.ToReplicas)),
	})
	evalOnly = m.Functions(map[string]sandbox.Builtin{
		"replicate_commands": func(c sandbox.Call) int { return c.Return(lua.LTrue) }, // effects are all that is ever recorded
		// These two do nothing unless a debugger is attached.
		"breakpoint": func(c sandbox.Call) int { return c.Return(lua.LFalse) },
		"debug":      func(sandbox.Call) int { return 0 },
	})
	return anytime, running, evalOnly
}

// tagged returns a table of one field, such as {ok = "OK"}.
func tagged(field string, value lua.LValue) *lua.LTable {
	table := sandbox.NewTable(0, 1)
	table.RawSetString(field, value)
	return table
}

// errorTable is how Lua holds an error reply. A single word is no code, so it gets ERR before it.
func errorTable(message string) *lua.LTable {
	code, rest, hasCode := strings.Cut(strings.TrimPrefix(sandbox.CString(message), "-"), " ")
	if !hasCode {
		code, rest = "ERR", code
	}
	return tagged("err", lua.LString(code+" "+strings.Trim(rest, "\r\n")))
}

// relayedField marks the errorTable of a command's error. Its name is Redis's.
const relayedField = "ignore_error_stats_update"

func relayed(message string) *lua.LTable {
	table := errorTable(message)
	table.RawSetString(relayedField, lua.LTrue)
	return table
}

func refusal(message string) *sandbox.Error {
	return &sandbox.Error{Value: errorTable("ERR " + message)}
}

func require(ok bool, otherwise string) {
	if !ok {
		panic(refusal(otherwise))
	}
}

// A request is the arguments of the command that a Script is calling.
type request struct {
	args [][]byte
	text []byte // that they lie in
}

// maxKept is the size of the largest buffer that is kept for the next command, in bytes.
const maxKept = 64 << 10

// readRequest returns what is wrong with a call's arguments, if anything.
func (e *Engine) readRequest(c sandbox.Call) (problem string) {
	r, count := &e.request, c.GetTop()
	if count == 0 {
		return "Please specify at least one argument for this redis lib call"
	}
	r.args, r.text = r.args[:0], r.text[:0]
	for i := 1; i <= count; i++ {
		start := len(r.text)
		switch v := c.Get(i).(type) {
		case lua.LString:
			c.M.Scan(len(v))
			if start+len(v) > c.M.MaxMemory {
				return "not enough memory for the arguments of this command"
			}
			r.text = append(r.text, v...)
		case lua.LNumber:
			r.text = appendArgument(r.text, float64(v))
		default:
			return "Lua redis lib command arguments must be strings or integers"
		}
		r.args = append(r.args, r.text[start:len(r.text):len(r.text)])
	}
	return ""
}

// appendArgument writes a number in full, where tostring would round it to 14 digits.
func appendArgument(dst []byte, n float64) []byte {
	if whole := sandbox.Truncate(n); float64(whole) == n && -1<<62 <= whole && whole <= 1<<62 {
		return strconv.AppendInt(dst, whole, 10)
	}
	return scalar.AppendFloat(dst, n)
}

// call runs a command, whose reply is then in e.replies. It returns an errorTable, or nil.
func (e *Engine) call(c sandbox.Call) *lua.LTable {
	const commandSteps = 32
	if problem := e.readRequest(c); problem != "" {
		return errorTable("ERR " + problem)
	}
	c.M.Spend(commandSteps)
	e.replies.Truncate(0)
	var err error
	c.M.Outside(func() { err = e.host.Call(e.request.args, &e.replies) })
	switch {
	case err != nil:
		return relayed(err.Error())
	case e.replies.Overflowed():
		return errorTable("ERR not enough memory for the reply to this command")
	}
	c.M.Scan(e.replies.Len())
	return nil
}

// dropBuffers lets go of what a large command has left.
func (e *Engine) dropBuffers() {
	if cap(e.request.text) > maxKept || cap(e.request.args) > maxKept/24 {
		e.request = request{}
	}
	if cap(e.replies.Bytes()) > maxKept {
		e.replies.Swap(nil)
	}
}

func (e *Engine) mustCall(c sandbox.Call) {
	if failure := e.call(c); failure != nil {
		panic(&sandbox.Error{Value: failure})
	}
}

func (e *Engine) pcall(c sandbox.Call) int {
	if failure := e.call(c); failure != nil {
		return c.Return(failure)
	}
	return c.Return(e.lastReply())
}

func (e *Engine) aclCheck(c sandbox.Call) int {
	problem := e.readRequest(c)
	require(problem == "", problem)
	var known, permitted bool
	c.M.Outside(func() { known, permitted = e.host.Permits(e.request.args) })
	require(known, "Invalid command passed to redis.acl_check_cmd()")
	return c.Return(lua.LBool(permitted))
}

// lenientInt reads an argument that counts as 0 unless it is a number.
func lenientInt(c sandbox.Call, i int) int64 {
	n, _ := sandbox.ToNumber(c.Get(i))
	return sandbox.Truncate(n)
}

func (e *Engine) setresp(c sandbox.Call) int {
	require(c.GetTop() == 1, "redis.setresp() requires one argument.")
	version := lenientInt(c, 1)
	require(version == 2 || version == 3, "RESP version must be 2 or 3.")
	e.replies.RESP3 = version == 3
	return 0
}

func (e *Engine) setRepl(c sandbox.Call) int {
	require(c.GetTop() == 1, "redis.set_repl() requires one argument.")
	to := lenientInt(c, 1)
	require(to&^int64(keyspace.ToAll) == 0, "Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	e.host.Propagate(keyspace.Audience(to))
	return 0
}

func sha1Of(c sandbox.Call) int {
	require(c.GetTop() == 1, "wrong number of arguments")
	s, _ := sandbox.ToString(c.Get(1))
	c.M.Scan(len(s))
	return c.ReturnText(sha1hex(s))
}

func replyMaker(table func(string) *lua.LTable) sandbox.Builtin {
	return func(c sandbox.Call) int {
		s, isString := c.Get(1).(lua.LString)
		if !isString || c.GetTop() != 1 {
			return c.Return(errorTable("ERR wrong number or type of arguments"))
		}
		c.M.Scan(len(s))
		return c.Return(table(string(s)))
	}
}

func (e *Engine) writeLog(c sandbox.Call) int {
	levels := [...]slog.Level{slog.LevelDebug, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn}
	require(c.GetTop() >= 2, "redis.log() requires two arguments or more.")
	_, isNumber := sandbox.ToNumber(c.Get(1))
	require(isNumber, "First argument must be a number (log level).")
	level := lenientInt(c, 1)
	require(0 <= level && level < int64(len(levels)), "Invalid log level.")
	message := c.M.Buffer()
	for i := 2; i <= c.GetTop(); i++ {
		if word, isText := sandbox.ToString(c.Get(i)); isText {
			if i > 2 {
				message.Add(" ")
			}
			message.Add(word)
		}
	}
	e.log.Log(context.Background(), levels[level], "A script says", "text", message.Value().String())
	return 0
}
