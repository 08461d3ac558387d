package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/persist/aof"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/value"
)

// A replayer runs an AOF's commands through the handlers that clients' commands go
// through, and throws the replies away. It has a table of its own, with the data commands
// only, under their own names whatever rename-command says.
type replayer struct {
	table      *command.Table
	prefetcher *command.Prefetcher
	call       command.Call
	reply      resp.Writer
	prepared   []prepared
}

type prepared struct {
	spec   *command.Spec
	ticket command.Ticket
}

// replay runs the commands of a file from an offset on. done is nil, or is called for each.
func (p *Persister) replay(src io.ReaderAt, offset, size int64, done func() error) error {
	ks := p.Keyspace
	ours := command.Family{Specs: []*command.Spec{p.restoreSpec(), p.restoreAskingSpec(), p.FunctionCommand()}}
	r := &replayer{table: command.NewTable(ours), prefetcher: command.NewPrefetcher(ks)}
	r.call = command.Call{Reply: &r.reply, Env: command.Env{
		Keyspace: ks, Values: ks.Values, MaxBulkLen: value.MaxStringLen, HLLSparseMaxBytes: p.config.HLLSparseMaxBytes,
	}}
	r.call.DB, _ = ks.DB(0)
	scanner, err := aof.NewScanner(src, offset, size)
	if err == nil {
		scanner.LoadInto(ks.Values.Mem)
	}
	for err == nil {
		var batch []aof.Command
		if batch, err = scanner.Next(); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.runBatch(batch)
		}
		for i := 0; done != nil && i < len(batch) && err == nil; i++ {
			err = done()
		}
	}
	return err
}

func (r *replayer) runBatch(batch []aof.Command) error {
	defer r.prefetcher.Reset()
	r.prepared = r.prepared[:0]
	for i := range batch {
		p := prepared{r.table.Lookup(batch[i].Args), command.NoTicket}
		if p.spec != nil {
			p.ticket = r.prefetcher.Add(r.call.DB, p.spec, batch[i].Args)
		}
		r.prepared = append(r.prepared, p)
	}
	r.prefetcher.Run(len(batch))
	for i, c := range batch {
		r.prefetcher.Next(r.prepared[i].ticket)
		if kind, problem := r.run(r.prepared[i].spec, c.Args); problem != "" {
			return &disk.Fault{Kind: kind, Offset: c.Offset, Problem: problem}
		}
	}
	if err := r.call.Values.Mem.Afford(0); err != nil {
		return &disk.Fault{Kind: disk.NoMemory, Offset: batch[0].Offset, Problem: err.Error()}
	}
	return nil
}

// run returns what is wrong with a command, if anything. It succeeded once, or it would
// not be here, so an error means that the data is no longer what it was then.
func (r *replayer) run(spec *command.Spec, args [][]byte) (_ disk.FaultKind, problem string) {
	if spec == nil {
		return foreign(args, r.table.Refusal(args))
	}
	r.call.Spec, r.call.Args = spec, args
	r.reply.Truncate(0)
	err := r.call.Run()
	if err == nil {
		return 0, ""
	}
	if short, isShort := errors.AsType[command.OutOfMemory](err); isShort {
		return disk.NoMemory, short.Cause.Error()
	}
	_, isLibrary := errors.AsType[badLibrary](err)
	switch unsupported, isUnsupported := errors.AsType[unsupportedValue](err); {
	case errors.Is(err, command.ErrNoSuchDB):
		return disk.NoSuchDB, "a database"
	case isUnsupported:
		return disk.Unsupported, string(unsupported)
	case isLibrary:
		return disk.Unsupported, "a library of functions that cannot be loaded: " + err.Error()
	case errors.Is(err, command.ErrSyntax):
		return foreign(args, err)
	}
	return failure(args, err)
}

func failure(args [][]byte, err error) (_ disk.FaultKind, problem string) {
	return disk.Damaged, fmt.Sprintf("the command %.100q fails with %q", bytes.ToUpper(args[0]), err)
}

// foreign judges a command that we have refused, but that another server may know.
func foreign(args [][]byte, refusal error) (_ disk.FaultKind, problem string) {
	name := args[0][:min(len(args[0]), 100)]
	switch {
	case isOneOf(name, "ping publish spublish script"):
		return 0, "" // they change nothing that we hold
	case isOneOf(name, "eval evalsha"): // we might not run it as that server did: tables are walked in another order
		return disk.Unsupported, fmt.Sprintf("a script (%q) in place of its effects, as Redis recorded it before 5.0", bytes.ToUpper(name))
	case isOneOf(name, laterCommands) || bytes.ContainsRune(name, '.'): // as in JSON.SET
		return disk.Unsupported, fmt.Sprintf("the command %q", bytes.ToUpper(name))
	case isOneOf(name, "zunionstore zinterstore") && slices.ContainsFunc(args, func(arg []byte) bool { return command.Is(arg, "count") }):
		return disk.Unsupported, fmt.Sprintf("the command %q with AGGREGATE COUNT", bytes.ToUpper(name))
	case isOneOf(name, "bitop") && len(args) > 1 && isOneOf(args[1], "diff diff1 andor one"):
		return disk.Unsupported, fmt.Sprintf("the command BITOP with %q", bytes.ToUpper(args[1]))
	}
	return failure(args, refusal)
}

func isOneOf(arg []byte, words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return command.Is(arg, word) })
}

// laterCommands are the others that Redis 8.8 and Valkey 9.1 may write to an AOF.
const laterCommands = `ardel ardelrange arinsert armset arring arseek arset delifeq increx trimslots
vadd vrem vsetattr xackdel xcfgset xdelex xidmprecord xnack`
