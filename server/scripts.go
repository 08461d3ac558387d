package server

import (
	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/glob"
)

// scripts is the commands about Lua. The package script runs it, and scriptrun.go is the server's
// side of that. The commands that change libraries are in persist, which must replay them.
type scripts struct {
	*script.Engine
	server *Server
	run    scriptRun
}

func (x *scripts) init(s *Server) {
	x.Engine, x.server, x.run.server = script.New(s.Log, RedisVersion), s, s
	x.Within(s.mem)
}

func (x *scripts) close() { x.Engine = nil }

func (x *scripts) commands() command.Family {
	const noScript, whileBusy = command.NoScript, command.NoScript | command.AllowBusy
	scriptCommand := &command.Spec{Name: "script", Arity: -2, Summary: "Manage the cache of scripts.", Subcommands: []*command.Spec{
		{Name: "load", Arity: 3, Flags: noScript | command.Stale, Run: x.load,
			Syntax: "script", Summary: "Compile a script and keep it, and get its SHA-1."},
		{Name: "exists", Arity: -3, Flags: noScript, Run: x.exists,
			Syntax: "sha1...", Summary: "Ask which of some scripts are in the cache."},
		{Name: "flush", Arity: -2, Flags: noScript, Run: x.flush,
			Syntax: "[ASYNC|SYNC]", Summary: "Forget all scripts."},
		{Name: "kill", Arity: 2, Flags: whileBusy, Run: func(call *command.Call) error { return x.run.kill(call, false) },
			Summary: "End the script that is running, unless it has written."},
		{Name: "debug", Arity: 3, Flags: noScript, Run: scriptDebug,
			Syntax: "<YES|SYNC|NO>", Summary: "Redglass has no Lua debugger, so only NO is accepted."},
	}}
	functionCommand := x.server.persister.FunctionCommand(
		&command.Spec{Name: "list", Arity: -2, Flags: noScript, Run: x.listLibraries,
			Syntax: "[LIBRARYNAME pattern] [WITHCODE]", Summary: "Describe the libraries and their functions."},
		&command.Spec{Name: "stats", Arity: 2, Flags: whileBusy, Run: x.functionStats,
			Summary: "Describe the function that is running, and count the libraries."},
		&command.Spec{Name: "kill", Arity: 2, Flags: whileBusy, Run: func(call *command.Call) error { return x.run.kill(call, true) },
			Summary: "End the function that is running, unless it has written."},
	)
	byText := func(text []byte) script.Flags {
		flags, _, _ := script.Declared(text) // the handler reports any error
		return flags
	}
	bySHA := func(sha []byte) script.Flags { return flagsOf(x.Find(sha)) }
	byName := func(name []byte) script.Flags { return flagsOf(x.Function(name)) }
	return command.Family{Group: "scripting", Categories: command.CatScripting, Specs: []*command.Spec{
		runner("eval", "script", x.eval, byText, false, "Run a Lua script."),
		runner("eval_ro", "script", x.eval, byText, true, "Run a Lua script that only reads."),
		runner("evalsha", "sha1", x.evalSHA, bySHA, false, "Run a script from the cache."),
		runner("evalsha_ro", "sha1", x.evalSHA, bySHA, true, "Run a script from the cache that only reads."),
		runner("fcall", "function", x.fcall, byName, false, "Call a function of a library."),
		runner("fcall_ro", "function", x.fcall, byName, true, "Call a function that only reads."),
		scriptCommand, functionCommand,
	}}
}

// runner declares a command that runs the Script that its first argument stands for.
func runner(name, first string, run func(*command.Call) error, declared func([]byte) script.Flags, readOnly bool, summary string) *command.Spec {
	flags := command.NoScript | command.Stale | command.SkipMonitor | command.NoMandatoryKeys
	if readOnly {
		flags |= command.ReadOnly
	} else {
		flags |= command.MayReplicate
	}
	return &command.Spec{
		Name: name, Arity: -3, Flags: flags, Keys: command.ScriptKeys(readOnly), Run: run,
		FlagsOf: func(args [][]byte) command.Flags { return declared(args[1]).Applied(flags) },
		Syntax:  first + " numkeys [key...] [arg...]", Summary: summary,
	}
}

func flagsOf(s *script.Script) script.Flags {
	if s == nil {
		return script.Undeclared
	}
	return s.Flags
}

// countKeys reads numkeys.
func countKeys(call *command.Call) (int, error) {
	keys, err := command.ParseInt(call.Args[2])
	switch {
	case err != nil:
		return 0, err
	case keys > len(call.Args)-3:
		return 0, command.Error("ERR Number of keys can't be greater than number of args")
	case keys < 0:
		return 0, command.Error("ERR Number of keys can't be negative")
	}
	return keys, nil
}

func (x *scripts) eval(call *command.Call) error {
	keys, err := countKeys(call)
	if err != nil {
		return err
	}
	s, err := x.Compile(call.Args[1], false)
	if err != nil {
		return err
	}
	return x.run.start(call, s, keys)
}

func (x *scripts) evalSHA(call *command.Call) error {
	const shaLen = 40
	keys, err := countKeys(call)
	if err != nil && len(call.Args[1]) == shaLen {
		return err
	}
	s := x.Find(call.Args[1])
	if s == nil {
		return command.Error("NOSCRIPT No matching script. Please use EVAL.")
	}
	return x.run.start(call, s, keys)
}

func (x *scripts) fcall(call *command.Call) error {
	f := x.Function(call.Args[1])
	if f == nil {
		return command.Error("ERR Function not found")
	}
	keys, err := countKeys(call)
	if err == nil {
		return x.run.start(call, f, keys)
	}
	if _, notInt := command.ParseInt(call.Args[2]); notInt != nil {
		return command.Error("ERR Bad number of keys provided")
	}
	return err
}

func (x *scripts) load(call *command.Call) error {
	s, err := x.Compile(call.Args[2], true)
	if err == nil {
		call.Reply.BulkString(s.Name)
	}
	return err
}

func (x *scripts) exists(call *command.Call) error {
	call.Reply.Array(len(call.Args) - 2)
	for _, sha := range call.Args[2:] {
		call.Reply.Bool(x.Has(sha))
	}
	return nil
}

func (x *scripts) flush(call *command.Call) error {
	if opts := command.Options(call.Args[2:]); opts.More() && (!opts.Take("sync", 0) && !opts.Take("async", 0) || opts.More()) {
		return command.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	x.FlushScripts()
	call.Reply.OK()
	return nil
}

func scriptDebug(call *command.Call) error {
	switch mode := call.Args[2]; {
	case command.Is(mode, "yes") || command.Is(mode, "sync"):
		return command.Error("ERR Redglass has no Lua debugger; a script can write to the log with redis.log")
	case !command.Is(mode, "no"):
		return command.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	call.Reply.OK()
	return nil
}

const engineName = "LUA"

func (x *scripts) listLibraries(call *command.Call) error {
	var pattern []byte
	withCode := false
	for opts := command.Options(call.Args[2:]); opts.More(); {
		switch {
		case !withCode && opts.Take("withcode", 0):
			withCode = true
		case pattern == nil && opts.Take("libraryname", 1):
			pattern = append([]byte{}, opts.Next()...)
		case pattern == nil && opts.Take("libraryname", 0):
			return command.Error("ERR library name argument was not given")
		default:
			return command.Errorf("Unknown argument %s", command.Quote(opts.Next()))
		}
	}
	var libraries []*script.Library
	for _, l := range x.Libraries() {
		if pattern == nil || glob.MatchFold(pattern, []byte(l.Name)) {
			libraries = append(libraries, l)
		}
	}
	call.Reply.Array(len(libraries))
	for _, l := range libraries {
		describeLibrary(call, l, withCode)
	}
	return nil
}

func describeLibrary(call *command.Call, l *script.Library, withCode bool) {
	w := call.Reply
	if withCode {
		w.Map(4)
	} else {
		w.Map(3)
	}
	bulkStrings(call, "library_name", l.Name, "engine", engineName, "functions")
	w.Array(len(l.Functions))
	for _, f := range l.Functions {
		w.Map(3)
		bulkStrings(call, "name", f.Name, "description")
		if f.Description != nil {
			w.BulkString(*f.Description)
		} else {
			w.Null()
		}
		w.BulkString("flags")
		w.Set(len(f.Flags.Names()))
		for _, flag := range f.Flags.Names() {
			w.Status(flag)
		}
	}
	if withCode {
		bulkStrings(call, "library_code", l.Code)
	}
}

func bulkStrings(call *command.Call, all ...string) {
	for _, s := range all {
		call.Reply.BulkString(s)
	}
}

func (x *scripts) functionStats(call *command.Call) error {
	w, r, stats := call.Reply, &x.run, x.Stats()
	if r.script != nil && !r.script.IsFunction() {
		return x.busyError()
	}
	w.Map(2)
	w.BulkString("running_script")
	if r.script == nil {
		w.Null()
	} else {
		w.Map(3)
		bulkStrings(call, "name", r.script.Name, "command")
		w.Array(len(r.outer.Args))
		for _, arg := range r.outer.Args {
			w.Bulk(arg)
		}
		w.BulkString("duration_ms")
		w.Int64(r.elapsed().Milliseconds())
	}
	w.BulkString("engines")
	w.Map(1)
	w.BulkString(engineName)
	w.Map(2)
	w.BulkString("libraries_count")
	w.Int(stats.Libraries)
	w.BulkString("functions_count")
	w.Int(stats.Functions)
	return nil
}

// busyError is the reply to other clients while a script runs long.
func (x *scripts) busyError() error {
	return command.Error("BUSY Redis is busy running a script. You can only call " + x.run.killer() + " or SHUTDOWN NOSAVE.")
}
