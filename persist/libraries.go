package persist

import (
	"bytes"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/command/script"
	"github.com/redglass/redglass/internal/textfile"
	"github.com/redglass/redglass/persist/rdb"
	"github.com/redglass/redglass/scalar"
)

// Libraries are the libraries of Lua functions, which are stored with the data. A script.Engine has them.
type Libraries interface {
	Libraries() []*script.Library
	LoadLibrary(code string, policy script.Policy, patience time.Duration) (name string, err error)
	RestoreLibraries(codes []string, policy script.Policy, patience time.Duration) error
	DeleteLibrary(name string) (found bool)
	FlushLibraries() (hadAny bool)
}

// How long a library's code may run as it is loaded. One from a file has been quick enough once,
// and must not be lost to a slow machine.
const clientPatience, filePatience = 500 * time.Millisecond, time.Minute

func (p *Persister) patience() time.Duration {
	if p.Keyspace.Replaying {
		return filePatience
	}
	return clientPatience
}

func (p *Persister) libraryCodes() (codes []string) {
	for _, l := range p.Libraries.Libraries() {
		codes = append(codes, l.Code)
	}
	return codes
}

// loadLibrary is for one in a snapshot.
func (p *Persister) loadLibrary(code string) error {
	_, err := p.Libraries.LoadLibrary(code, script.Replace, filePatience)
	return err
}

// FunctionCommand declares FUNCTION, with the subcommands that store libraries, and some more.
func (p *Persister) FunctionCommand(more ...*command.Spec) *command.Spec {
	const writes = command.Write | command.NoScript
	return &command.Spec{Name: "function", Arity: -2, Summary: "Manage libraries of Lua functions.", Subcommands: append([]*command.Spec{
		{Name: "load", Arity: -3, Flags: writes | command.DenyOOM, Run: p.functionLoad,
			Syntax: "[REPLACE] code", Summary: "Load a library, and get its name."},
		{Name: "delete", Arity: 3, Flags: writes, Run: p.functionDelete,
			Syntax: "library", Summary: "Delete a library and its functions."},
		{Name: "flush", Arity: -2, Flags: writes, Run: p.functionFlush,
			Syntax: "[ASYNC|SYNC]", Summary: "Delete all libraries."},
		{Name: "dump", Arity: 2, Flags: command.NoScript, Run: p.functionDump,
			Summary: "Get all libraries, as a payload for FUNCTION RESTORE."},
		{Name: "restore", Arity: -3, Flags: writes | command.DenyOOM, Run: p.functionRestore,
			Syntax: "payload [FLUSH|APPEND|REPLACE]", Summary: "Load the libraries in a payload: all of them, or none."},
	}, more...)}
}

// librariesChanged has the request count towards the save rules. Its effect is its subcommand, with args.
func librariesChanged(call *command.Call, args [][]byte) {
	var rest []scalar.Value
	for _, arg := range args {
		rest = append(rest, scalar.Text(arg))
	}
	call.Effect("FUNCTION", call.Args[1], rest...)
	call.Keyspace.Stats.Changes++
}

// A badLibrary is the error for code that does not load. From a file, that is no damage: the server
// that wrote it took it.
type badLibrary struct{ error }

func (p *Persister) functionLoad(call *command.Call) error {
	policy, last := script.Append, len(call.Args)-1
	for _, option := range call.Args[2:last] {
		policy = script.Replace
		if !command.Is(option, "replace") {
			return command.Errorf("Unknown option given: %s", command.Quote(option))
		}
	}
	// An editor's mark is neither kept nor passed on, since Redis could not load it.
	code := bytes.TrimPrefix(call.Args[last], []byte(textfile.ByteOrderMark))
	name, err := p.Libraries.LoadLibrary(string(code), policy, p.patience())
	if err != nil {
		return badLibrary{err}
	}
	librariesChanged(call, append(call.Args[2:last:last], code))
	call.Reply.BulkString(name)
	return nil
}

func (p *Persister) functionDelete(call *command.Call) error {
	if !p.Libraries.DeleteLibrary(string(call.Args[2])) {
		return command.Error("ERR Library not found")
	}
	librariesChanged(call, call.Args[2:])
	call.Reply.OK()
	return nil
}

func tooManyArguments(call *command.Call) error {
	return command.Errorf("unknown subcommand or wrong number of arguments for '%s'. Try FUNCTION HELP.", call.Args[1])
}

func (p *Persister) functionFlush(call *command.Call) error {
	switch options := call.Args[2:]; {
	case len(options) > 1:
		return tooManyArguments(call)
	case len(options) == 1 && !isOneOf(options[0], "sync async"):
		return command.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	if p.Libraries.FlushLibraries() { // or else the AOF stays one that Redis 6.2 can load
		librariesChanged(call, call.Args[2:])
	}
	call.Reply.OK()
	return nil
}

func (p *Persister) functionDump(call *command.Call) error {
	call.Reply.Bulk(p.payloadOfLibraries(p.libraryCodes()))
	return nil
}

func (p *Persister) payloadOfLibraries(codes []string) []byte {
	var payload bytes.Buffer
	writer := p.rdbWriter()
	writer.Libraries = codes
	_ = writer.DumpLibraries(&payload) // a Buffer takes all
	return payload.Bytes()
}

func (p *Persister) functionRestore(call *command.Call) error {
	policy := script.Append
	switch options := call.Args[3:]; {
	case len(options) > 1:
		return tooManyArguments(call)
	case len(options) == 0 || command.Is(options[0], "append"):
	case command.Is(options[0], "replace"):
		policy = script.Replace
	case command.Is(options[0], "flush"):
		policy = script.Flush
	default:
		return command.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	codes, err := rdb.ReadLibraries(call.Args[2])
	if err != nil {
		return command.Errorf("%v", err)
	}
	if err := p.Libraries.RestoreLibraries(codes, policy, p.patience()); err != nil {
		return badLibrary{err}
	}
	librariesChanged(call, append([][]byte{p.payloadOfLibraries(codes)}, call.Args[3:]...)) // in a version that every peer reads
	call.Reply.OK()
	return nil
}
