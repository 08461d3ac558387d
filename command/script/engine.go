// Package script runs the Lua that clients send. Its counterparts are eval.c, functions.c and
// script_lua.c.
//
// Lua comes in two forms. A *script* is sent with EVAL, and kept in a cache under the SHA-1 of
// its text (cache.go). A *library* is loaded once and is part of the data; as it loads, it
// registers *functions* for FCALL to call (library.go). Either becomes a Script here.
//
// A Script reaches the data only through redis.call (api.go). That turns its arguments into a
// request, has the Host run it, and turns the reply into a Lua value (reply.go). What the Script
// returns goes the other way (result.go).
//
// The language itself and its limits are in the package sandbox, and cjson and its kin in codec.
package script

import (
	"fmt"
	"log/slog"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/redglass/redglass/arena"
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/command/script/codec"
	"github.com/redglass/redglass/command/script/sandbox"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/resp"
)

// A Host is the server, as a running Script sees it.
type Host interface {
	// Call runs a command, which writes one reply or returns an error.
	Call(args [][]byte, reply *resp.Writer) error
	// Permits says whether there is such a command, and whether the user may run it.
	Permits(args [][]byte) (known, permitted bool)
	// Propagate says where the effects of later commands go.
	Propagate(to keyspace.Audience)
	// Interrupt is called now and then in a long run. An error ends it.
	Interrupt() error
}

// A Script is a script or a function.
type Script struct {
	Name        string // for a script, its SHA-1
	Flags       Flags
	Description *string // of a function, if it has one

	main       *lua.LFunction
	isFunction bool
}

// IsFunction is false for what EVAL runs.
func (s *Script) IsFunction() bool { return s.isFunction }

// An Engine holds the scripts and libraries, and runs one at a time.
type Engine struct {
	log     *slog.Logger
	machine *sandbox.Machine
	json    *codec.JSON

	// The globals of a script, of a function, and of a library as it loads.
	evalGlobals, functionGlobals, loadGlobals *lua.LTable

	cache
	shelf
	loading *loading // nil unless a library is

	host       Host // nil unless a Script is running
	keys, args argumentList
	request    request
	replies    resp.Writer // of its commands; RESP3 is what redis.setresp has said
}

// Within ends a script before the process that has this arena runs out of memory.
func (e *Engine) Within(mem *arena.Arena) {
	e.machine.Afford = func(taken, more int) error {
		const trifle = 64 << 10 // bytes; so that a script may still delete keys
		if mem.Spend(taken); more < trifle {
			return nil
		}
		return mem.Afford(more)
	}
}

// New returns an Engine. Scripts write to log, and see version as that of Redis.
func New(log *slog.Logger, version string) *Engine {
	m := sandbox.New()
	e := &Engine{log: log, machine: m, json: codec.NewJSON(m), keys: newList(), args: newList()}
	m.Interrupt = e.interrupt
	e.replies.Admit = func(size int) bool { return size <= m.MaxMemory }
	e.FlushScripts()
	e.FlushLibraries()

	anytime, running, evalOnly := e.api(version)
	libraries := sandbox.Library{
		"cjson": m.Seal(e.json.Library(m)), "cmsgpack": m.Seal(codec.MessagePack(m)),
		"struct": m.Seal(codec.Struct(m)), "bit": m.Seal(codec.Bit(m)),
	}
	withRedis := func(api sandbox.Library) sandbox.Library {
		return libraries.With(sandbox.Library{"redis": m.Seal(anytime.With(api))})
	}
	e.functionGlobals = m.Globals(withRedis(running), nil)
	e.evalGlobals = m.Globals(withRedis(running.With(evalOnly)), e.lookUpList)
	loader := anytime.With(sandbox.Library{"register_function": m.Function(e.register)})
	e.loadGlobals = m.SealStrict(sandbox.Library{"redis": m.SealStrict(loader, nil)}, nil)
	return e
}

func (e *Engine) interrupt() error {
	if e.loading != nil {
		return e.loading.checkTime()
	}
	return e.host.Interrupt()
}

// A Relayed error is one that a command has given to a Script, which has passed it on.
type Relayed string

func (r Relayed) Error() string { return string(r) }

// Run runs a Script. Like a handler, it writes one reply or returns an error.
func (e *Engine) Run(s *Script, keys, args [][]byte, host Host, reply *resp.Writer) (err error) {
	e.host, e.replies.RESP3 = host, false
	e.json.Reset()
	globals, mark := e.evalGlobals, reply.Len()
	var keyTable, argTable *lua.LTable
	if s.isFunction { // it may keep them
		globals, keyTable, argTable = e.functionGlobals, sandbox.NewTable(len(keys), 0), sandbox.NewTable(len(args), 0)
	} else {
		keyTable, argTable = e.keys.table, e.args.table
	}
	size := fillLists(keyTable, keys, argTable, args)
	failure := e.machine.Run(globals, s.main, func(result lua.LValue) { err = e.answer(reply, result) }, keyTable, argTable)
	if failure != nil {
		reply.Truncate(mark)
		err = s.failed(failure)
	}
	e.host = nil
	e.keys.clear()
	e.args.clear()
	e.dropBuffers()
	if size > maxKept {
		e.keys, e.args = newList(), newList()
		e.machine.DropThreads()
	}
	return err
}

// failed returns the reply for an error that a Script has not caught.
func (s *Script) failed(failure *sandbox.Error) error {
	where := ""
	if failure.Source != "" {
		where = fmt.Sprintf(" script: %s, on %s:%d.", s.Name, failure.Source, failure.Line)
	}
	return errorOf(failure.Value, where)
}

// errorOf returns the error for a value that was raised, with a suffix.
func errorOf(raised lua.LValue, suffix string) error {
	table, isTable := raised.(*lua.LTable)
	if !isTable {
		return command.Error("ERR " + sandbox.CString(sandbox.Show(raised)) + suffix)
	}
	text, found := sandbox.ToString(table.RawGetString("err"))
	if !found {
		text = "ERR unknown error"
	}
	text = strings.TrimRight(sandbox.CString(text)+suffix, "\r\n")
	if table.RawGetString(relayedField) == lua.LTrue {
		return Relayed(text)
	}
	return command.Error(text)
}

// An argumentList is KEYS or ARGV. Nothing of a script outlasts it, so the next one can have the same table.
type argumentList struct {
	table *lua.LTable
	empty lua.LTable // as it was when new; it shares the table's first array
}

func newList() argumentList {
	const room = 16
	table := sandbox.NewTable(room, 0)
	return argumentList{table, *table}
}

func (l *argumentList) clear() {
	for i := l.table.Len(); i > 0; i-- { // so that the array keeps no large string alive
		l.table.RawSetInt(i, lua.LNil)
	}
	*l.table = l.empty
}

// lookUpList serves _G.KEYS and loadstring. A script's own code has the lists as its parameters.
func (e *Engine) lookUpList(name string) lua.LValue {
	switch name {
	case "KEYS":
		return e.keys.table
	case "ARGV":
		return e.args.table
	}
	return nil
}

// fillLists copies all the strings in one piece, and returns its size. Any one of them keeps it alive.
func fillLists(keyTable *lua.LTable, keys [][]byte, argTable *lua.LTable, args [][]byte) (size int) {
	for _, list := range [...][][]byte{keys, args} {
		for _, item := range list {
			size += len(item)
		}
	}
	var all strings.Builder
	all.Grow(size)
	fill := func(table *lua.LTable, list [][]byte) {
		for i, item := range list {
			all.Write(item)
			table.RawSetInt(i+1, lua.LString(all.String()[all.Len()-len(item):]))
		}
	}
	fill(keyTable, keys)
	fill(argTable, args)
	return size
}

// Stats are an Engine's figures for INFO.
type Stats struct {
	Scripts, Functions, Libraries int
	EvictedScripts                int64
	ScriptBytes, FunctionBytes    int // of the Go heap, roughly: the text and its compiled form
}

// Stats returns the figures.
func (e *Engine) Stats() Stats {
	s := Stats{
		Scripts: len(e.bySHA), Functions: len(e.functions), Libraries: len(e.libraries),
		EvictedScripts: e.evicted, ScriptBytes: e.scriptBytes,
	}
	for _, l := range e.libraries {
		s.FunctionBytes += len(l.Code) + l.compiledSize
	}
	return s
}

// ResetStats is for CONFIG RESETSTAT.
func (e *Engine) ResetStats() { e.evicted = 0 }
