package server

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/persist/disk"
	"github.com/redglass/redglass/resp"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/server/acl"
)

func (a *access) commands() command.Family {
	const anybody = always | command.NoScript
	const admin = anybody | command.Admin
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "acl", Arity: -2, Summary: "Manage users, and what they may do.", Subcommands: []*command.Spec{
			{Name: "cat", Arity: -2, Flags: anybody, Run: a.categories,
				Syntax: "[category]", Summary: "Get the categories, or the commands in one."},
			{Name: "deluser", Arity: -3, Flags: admin, Run: a.removeUsers,
				Syntax: "username...", Summary: "Remove users, and close their connections."},
			{Name: "dryrun", Arity: -4, Flags: admin, Run: a.dryRun,
				Syntax: "username command [arg...]", Summary: "See whether a user may run a command."},
			{Name: "genpass", Arity: -2, Flags: anybody, Run: generatePassword,
				Syntax: "[bits]", Summary: "Get a random password."},
			{Name: "getuser", Arity: 3, Flags: admin, Run: a.getUser,
				Syntax: "username", Summary: "Get a user's rules, by kind."},
			{Name: "list", Arity: 2, Flags: admin, Run: a.listing((*acl.User).String),
				Summary: "Get all users with their rules, as in the ACL file."},
			{Name: "load", Arity: 2, Flags: admin, Run: a.load,
				Summary: "Replace all users with those of the ACL file."},
			{Name: "log", Arity: -2, Flags: admin, Run: a.showLog,
				Syntax: "[count|RESET]", Summary: "Get the latest denials, or forget them."},
			{Name: "save", Arity: 2, Flags: admin, Run: a.save,
				Summary: "Write all users to the ACL file."},
			{Name: "setuser", Arity: -3, Flags: admin, Run: a.setUser,
				Syntax: "username [rule...]", Summary: "Create a user, or change one."},
			{Name: "users", Arity: 2, Flags: admin, Run: a.listing((*acl.User).Name),
				Summary: "Get the names of all users."},
			{Name: "whoami", Arity: 2, Flags: anybody, Run: a.whoAmI,
				Summary: "Get the name of this connection's user."},
		}},
	}}
}

func argStrings(args [][]byte) []string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = string(arg)
	}
	return words
}

// writeWords writes strings as an array or a set.
func writeWords(w *resp.Writer, announce func(*resp.Writer, int), words []string) {
	announce(w, len(words))
	for _, word := range words {
		w.BulkString(word)
	}
}

func (a *access) categories(call *command.Call) error {
	switch {
	case len(call.Args) > 3:
		return call.SubcommandSyntaxError()
	case len(call.Args) == 2:
		writeWords(call.Reply, (*resp.Writer).Array, command.CategoryNames())
		return nil
	}
	category, found := command.CategoryNamed(call.Args[2])
	if !found {
		return command.Errorf("Unknown category '%.128s'", command.Quote(call.Args[2]))
	}
	var names []string
	for _, spec := range a.server.commands.All() {
		if spec.Categories&category != 0 {
			names = append(names, spec.Name)
		}
	}
	writeWords(call.Reply, (*resp.Writer).Array, names)
	return nil
}

func (a *access) setUser(call *command.Call) error {
	if err := a.users.Set(string(call.Args[2]), argStrings(call.Args[3:])...); err != nil {
		return command.Errorf("%v", err)
	}
	a.expel(a.users.Get(string(call.Args[2])))
	call.Reply.OK()
	return nil
}

func (a *access) removeUsers(call *command.Call) error {
	names, removed := argStrings(call.Args[2:]), 0
	if slices.Contains(names, acl.DefaultName) {
		return command.Error("ERR The 'default' user cannot be removed")
	}
	for _, name := range names {
		if a.users.Remove(name) {
			removed++
		}
	}
	a.expel(nil)
	call.Reply.Int(removed)
	return nil
}

func (a *access) getUser(call *command.Call) error {
	w, user := call.Reply, a.users.Get(string(call.Args[2]))
	if user == nil {
		w.Null()
		return nil
	}
	describe := func(s acl.Selector) {
		for i, rules := range [][]string{s.Commands(), s.Keys(), s.Channels()} {
			w.BulkString([]string{"commands", "keys", "channels"}[i])
			w.BulkString(strings.Join(rules, " "))
		}
	}
	w.Map(6)
	w.BulkString("flags")
	writeWords(w, (*resp.Writer).Set, user.Flags())
	w.BulkString("passwords")
	writeWords(w, (*resp.Writer).Array, user.Hashes())
	describe(user.Selectors()[0])
	w.BulkString("selectors")
	w.Array(len(user.Selectors()) - 1)
	for _, s := range user.Selectors()[1:] {
		w.Map(3)
		describe(s)
	}
	return nil
}

func (a *access) listing(describe func(*acl.User) string) func(*command.Call) error {
	return func(call *command.Call) error {
		users := a.users.All()
		call.Reply.Array(len(users))
		for _, user := range users {
			call.Reply.BulkString(describe(user))
		}
		return nil
	}
}

func (a *access) whoAmI(call *command.Call) error {
	call.Reply.BulkString(a.server.dispatcher.current.userName())
	return nil
}

func (a *access) dryRun(call *command.Call) error {
	user, args := a.users.Get(string(call.Args[2])), call.Args[3:]
	spec := a.server.commands.Resolve(args)
	switch {
	case user == nil:
		return command.Errorf("User '%s' not found", command.Quote(call.Args[2]))
	case spec == nil:
		return command.Errorf("Command '%s' not found", command.Quote(args[0]))
	case a.server.commands.Lookup(args) == nil:
		return spec.ArityError()
	}
	if verdict := user.Check(spec, args); verdict.Reason == acl.Allowed {
		call.Reply.OK()
	} else {
		call.Reply.BulkString(explain(user, spec, args, verdict))
	}
	return nil
}

// optionalInt reads the only argument of a subcommand, if it has one.
func optionalInt(call *command.Call, otherwise int) (int, error) {
	switch len(call.Args) {
	case 2:
		return otherwise, nil
	case 3:
		return command.ParseInt(call.Args[2])
	}
	return 0, call.SubcommandSyntaxError()
}

func generatePassword(call *command.Call) error {
	const maxBits, bitsPerDigit = 4096, 4
	bits, err := optionalInt(call, 256)
	if err != nil {
		return err
	}
	if bits < 1 || bits > maxBits {
		return command.Errorf("ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits)
	}
	var random [maxBits / 8]byte
	_, _ = rand.Read(random[:]) // it never fails
	call.Reply.BulkString(hex.EncodeToString(random[:])[:(bits+bitsPerDigit-1)/bitsPerDigit])
	return nil
}

func (a *access) showLog(call *command.Call) error {
	w := call.Reply
	if len(call.Args) == 3 && command.Is(call.Args[2], "reset") {
		a.log.Reset()
		w.OK()
		return nil
	}
	count, err := optionalInt(call, 10)
	if err != nil {
		return err
	}
	field := func(name string) *resp.Writer {
		w.BulkString(name)
		return w
	}
	entries := a.log.Latest(count)
	w.Array(len(entries))
	for _, e := range entries {
		w.Map(10)
		field("count").Int64(e.Count)
		field("reason").BulkString(e.Reason.String())
		field("context").BulkString(e.Context)
		field("object").BulkString(e.Object)
		field("username").BulkString(e.User)
		field("age-seconds").Double(scalar.Double(float64(max(a.server.keyspace.Now()-e.Updated, 0)) / 1000))
		field("client-info").BulkString(e.Client)
		field("entry-id").Int64(e.ID)
		field("timestamp-created").Int64(e.Created)
		field("timestamp-last-updated").Int64(e.Updated)
	}
	return nil
}

const errNoACLFile command.Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via " +
	"the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store " +
	"users in the Redis configuration."

func (a *access) load(call *command.Call) error {
	if a.server.config.ACLFile == "" {
		return errNoACLFile
	}
	if err := a.loadFile(); err != nil {
		return command.Errorf("%v. WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	a.expel(nil)
	call.Reply.OK()
	return nil
}

func (a *access) save(call *command.Call) error {
	cfg := a.server.config
	if cfg.ACLFile == "" {
		return errNoACLFile
	}
	if err := replaceFile(cfg.Path(cfg.ACLFile), a.users.File(), disk.Private); err != nil {
		a.server.Log.Error("Cannot save the ACL file", "error", err)
		return command.Error("ERR There was an error trying to save the ACLs. Please check the server logs for more information")
	}
	call.Reply.OK()
	return nil
}
