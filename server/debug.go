package server

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
)

// DEBUG is one command to the table, as in Redis, so its subcommands have a table of their own. Those
// that show a structure are in inspect.go, and the digests in digest.go. None of them crashes the server.

type debugCommand struct {
	name        string
	least, most int // arguments, after the name
	run         func(*command.Call) error
	flags       command.Flags // that it is checked by

	syntax, summary string
}

const debugFlags = always | command.Admin | command.NoScript

func (s *Server) debugCommands() []debugCommand {
	const (
		many    = 1 << 30
		usual   = debugFlags
		onData  = debugFlags &^ command.Loading
		reloads = onData | command.NoMulti // a snapshot would hold half a transaction
	)
	return []debugCommand{
		{"object", 1, 1, s.debugObject, usual, "key", "Describe how a value is stored."},
		{"htstats", 1, 2, debugTable, usual, "database [FULL]", "Describe a database's dict; with FULL, its chains too."},
		{"htstats-key", 1, 2, debugKeyTable, usual, "key [FULL]", "The same for the dict of a hash, set or sorted set."},
		{"ziplist", 1, 1, debugZiplist, usual, "key", "Show the entries of a ziplist."},
		{"quicklist", 1, 2, debugQuicklist, usual, "key [0|1]", "Show the nodes of a list; with 1, their ziplists too."},
		{"digest", 0, 0, s.debugDigest, usual, "", "Get a hash of all the data."},
		{"digest-value", 0, many, s.debugDigestValues, usual, "[key...]", "Get a hash of each key's value."},
		{"runtime", 0, 0, s.debugRuntime, usual, "", "Collect Go's garbage, and get the bytes that are left in its heap, and the goroutines."},
		{"populate", 1, 3, s.populate, onData | command.Grows, "count [prefix [size]]", "Make the keys key:0, key:1 and so on, unless they exist."},
		{"reload", 0, many, s.reloadRDB, reloads, "[NOSAVE] [NOFLUSH] [MERGE]", "Save the RDB file, and load it in place of the data."},
		{"loadaof", 0, 0, s.reloadAOF, reloads, "", "Load the AOF in place of the data."},
		{"sleep", 1, 1, debugSleep, usual, "seconds", "Hold the whole server up."},
		{"set-active-expire", 1, 1, debugSwitch(&s.cron.noActiveExpiry, false), usual, "<0|1>", "With 0, remove expired keys only when they are asked for."},
		{"pause-cron", 1, 1, debugSwitch(&s.cron.paused, true), usual, "<0|1>", "With 1, do no periodic work."},
		{"change-repl-id", 0, 0, s.changeReplicationID, usual, "", "Take a new replication ID, so that the next sync is a full one."},
		{"drop-cluster-packet-filter", 1, 1, s.debugDropPackets, usual, "type", "Ignore the bus's packets of one type, or with -1 of none."},
		{"clusterlink", 3, 3, s.debugKillLinks, usual, "KILL <TO|FROM|ALL> node-id", "Close the bus's links with a node."},
		{"protocol", 1, 1, debugProtocol, usual, "type", "Get a sample of a type of reply."},
		{"error", 1, 1, debugError, usual, "text", "Get this text as an error."},
		{"log", 1, 1, s.debugLog, usual, "text", "Write this text to the log."},
		{"help", 0, 0, s.debugHelp, usual, "", "List the subcommands."},
	}
}

func (s *Server) findDebugCommand(args [][]byte) debugCommand {
	for _, sub := range s.debugCommands() {
		if command.Is(args[1], sub.name) && sub.least <= len(args)-2 && len(args)-2 <= sub.most {
			return sub
		}
	}
	return debugCommand{run: (*command.Call).SubcommandSyntaxError, flags: debugFlags}
}

func (s *Server) flagsOfDebug(args [][]byte) command.Flags { return s.findDebugCommand(args).flags }

func (s *Server) debug(call *command.Call) error { return s.findDebugCommand(call.Args).run(call) }

func (s *Server) debugHelp(call *command.Call) error {
	subs := s.debugCommands()
	call.Reply.Array(1 + 2*len(subs))
	call.Reply.Status("DEBUG <subcommand> [<arg> ...], where the subcommand is one of:")
	for _, sub := range subs {
		call.Reply.Status(strings.TrimSpace(strings.ToUpper(sub.name) + " " + sub.syntax))
		call.Reply.Status("    " + sub.summary)
	}
	return nil
}

// debugSwitch sets a flag to whenOn for any number but 0.
func debugSwitch(flag *bool, whenOn bool) func(*command.Call) error {
	return func(call *command.Call) error {
		n, _ := scalar.ParseInt(call.Args[2]) // as in Redis, what is no number is 0
		*flag = (n != 0) == whenOn
		call.Reply.OK()
		return nil
	}
}

func debugSleep(call *command.Call) error {
	seconds, _ := strconv.ParseFloat(string(call.Args[2]), 64) // likewise
	time.Sleep(time.Duration(seconds * float64(time.Second)))
	call.Reply.OK()
	return nil
}

func (s *Server) changeReplicationID(call *command.Call) error {
	s.replication.ChangeID()
	call.Reply.OK()
	return nil
}

func debugError(call *command.Call) error { return command.Error(call.Args[2]) }

func (s *Server) debugLog(call *command.Call) error {
	s.Log.Warn("DEBUG LOG", "text", string(call.Args[2]))
	call.Reply.OK()
	return nil
}

// debugProtocol gives the samples that client libraries' tests expect.
func debugProtocol(call *command.Call) error {
	bulk := func(text string) string { return fmt.Sprintf("$%d\r\n%s\r\n", len(text), text) }
	const (
		elements = "3\r\n:0\r\n:1\r\n:2\r\n"
		bignum   = "1234567999999999999999999999999999999"
		verbatim = "This is a verbatim\nstring"
	)
	afterAttribute := bulk("Some real reply following the attribute")
	var names []string
	for _, sample := range []struct{ name, resp2, resp3 string }{
		{"string", bulk("Hello World"), bulk("Hello World")},
		{"integer", ":12345\r\n", ":12345\r\n"},
		{"double", bulk("3.141"), ",3.141\r\n"},
		{"bignum", bulk(bignum), "(" + bignum + "\r\n"},
		{"null", "$-1\r\n", "_\r\n"},
		{"array", "*" + elements, "*" + elements},
		{"set", "*" + elements, "~" + elements},
		{"map", "*6\r\n:0\r\n:0\r\n:1\r\n:1\r\n:2\r\n:0\r\n", "%3\r\n:0\r\n#f\r\n:1\r\n#t\r\n:2\r\n#f\r\n"},
		{"attrib", afterAttribute, "|1\r\n" + bulk("key-popularity") + "*2\r\n" + bulk("key:123") + ":90\r\n" + afterAttribute},
		{"push", "", bulk("Some real reply following the push reply") + ">2\r\n" + bulk("server-cpu-usage") + ":42\r\n"},
		{"verbatim", bulk(verbatim), "=" + bulk("txt:" + verbatim)[1:]},
		{"true", ":1\r\n", "#t\r\n"},
		{"false", ":0\r\n", "#f\r\n"},
	} {
		names = append(names, sample.name)
		switch {
		case !command.Is(call.Args[2], sample.name):
			continue
		case call.Reply.RESP3:
			call.Reply.Raw([]byte(sample.resp3))
		case sample.resp2 == "":
			return command.Error("ERR RESP2 is not supported by this command")
		default:
			call.Reply.Raw([]byte(sample.resp2))
		}
		return nil
	}
	return command.Error("ERR Wrong protocol type name. Please use one of the following: " + strings.Join(names, "|"))
}

func parseCount(arg []byte) (int, error) {
	n, err := command.ParseInt(arg)
	if err != nil || n < 0 {
		return 0, command.Error("ERR value is out of range, must be positive")
	}
	return n, nil
}

// populate's keys are changes like any other. Redis leaves them out of the AOF.
func (s *Server) populate(call *command.Call) error {
	const keysPerCommit, bytesPerKey = 1024, 48
	count, err := parseCount(call.Args[2])
	prefix, size := "key", 0
	if len(call.Args) > 3 {
		prefix = string(call.Args[3])
	}
	if len(call.Args) > 4 && err == nil {
		size, err = parseCount(call.Args[4])
	}
	switch {
	case err != nil:
		return err
	case size > call.MaxBulkLen:
		return command.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	case count > s.process.systemMemory/(bytesPerKey+len(prefix)+size):
		return command.Error("OOM so many keys would not fit in this machine's memory")
	}
	call.DB.Reserve(count)
	name, text := []byte(prefix+":"), make([]byte, size)
	for i := 0; i < count && s.mem.Room(3*size) == nil; i++ {
		name = strconv.AppendInt(name[:len(prefix)+1], int64(i), 10)
		if _, found := call.DB.Find(name, keyspace.ToWrite); found {
			continue
		}
		text = strconv.AppendInt(append(text[:0], "value:"...), int64(i), 10)
		if size > 0 {
			text = text[:size] // cut short, or padded with zeros
		}
		call.DB.Set(name, call.Values.NewString(scalar.Text(text)), keyspace.NoDeadline)
		call.DB.Changed(name, keyspace.Quietly)
		call.Effect("SET", name, scalar.Text(text))
		if i%keysPerCommit == 0 {
			_ = s.persister.Commit() // any error comes again at the end of the turn
		}
	}
	if err := s.mem.Room(3 * size); err != nil {
		return command.OutOfMemory{Cause: err}
	}
	call.Reply.OK()
	return nil
}

func (s *Server) reloadRDB(call *command.Call) error {
	var noSave, noFlush, merge bool
	for opts := command.Options(call.Args[2:]); opts.More(); {
		switch {
		case opts.Take("nosave", 0):
			noSave = true
		case opts.Take("noflush", 0):
			noFlush = true
		case opts.Take("merge", 0):
			merge = true
		default:
			return command.Error("ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.")
		}
	}
	carry := keyspace.CarryNone
	if noFlush && merge {
		carry = keyspace.CarryOthers
	} else if noFlush {
		carry = keyspace.CarryAll
	}
	err := s.persister.ReloadRDB(!noSave, carry)
	if noSave && err == nil {
		s.replication.Forget()
	}
	return s.reloaded(call, "RDB dump", err)
}

func (s *Server) reloadAOF(call *command.Call) error {
	return s.reloaded(call, "AOF files", s.persister.ReloadAOF())
}

func (s *Server) reloaded(call *command.Call, what string, err error) error {
	s.tracking.invalidateAll()
	if err != nil {
		return command.Errorf("Error trying to load the %s: %v", what, err)
	}
	call.Reply.OK()
	return nil
}
