package command

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"github.com/redglass/redglass/glob"
	"github.com/redglass/redglass/resp"
)

// commandCommands is COMMAND, through which clients read the table.
func (t *Table) commandCommands() Family {
	const always = Loading | Stale
	return Family{Group: "server", Categories: CatConnection, Specs: []*Spec{
		{Name: "command", Arity: -1, Flags: always, Run: t.info, Summary: "Describe every command.", Subcommands: []*Spec{
			{Name: "count", Arity: 2, Flags: always, Run: t.count,
				Summary: "Count the commands."},
			{Name: "list", Arity: -2, Flags: always, Run: t.list,
				Syntax: "[FILTERBY <MODULE name|ACLCAT category|PATTERN pattern>]", Summary: "Get the names of commands."},
			{Name: "info", Arity: -2, Flags: always, Run: t.info,
				Syntax: "[command...]", Summary: "Get commands' arity, flags and key positions."},
			{Name: "docs", Arity: -2, Flags: always, Run: t.docs,
				Syntax: "[command...]", Summary: "Get commands' summaries and syntax."},
			{Name: "getkeys", Arity: -3, Flags: always, Run: with(t.getKeys, false),
				Syntax: "command [argument...]", Summary: "Pick out the keys of a request."},
			{Name: "getkeysandflags", Arity: -3, Flags: always, Run: with(t.getKeys, true),
				Syntax: "command [argument...]", Summary: "Pick out the keys of a request, and say what it does with each."},
		}},
	}}
}

// named returns the commands that the arguments name, with nil for an unknown one. No names
// mean all the commands.
func (t *Table) named(c *Call, room []*Spec) []*Spec {
	if len(c.Args) <= 2 {
		return append(room, t.specs...)
	}
	for _, name := range c.Args[2:] {
		room = append(room, t.Named(name))
	}
	return room
}

// Named returns the command with a name such as "get" or "config|get", or nil.
func (t *Table) Named(fullName []byte) *Spec {
	name, sub, hasSub := bytes.Cut(fullName, []byte("|"))
	spec := t.find(name)
	if spec != nil && hasSub {
		return spec.subcommand(sub)
	}
	return spec
}

func (t *Table) count(c *Call) error {
	c.Reply.Int(len(t.specs))
	return nil
}

func (t *Table) list(c *Call) error {
	wanted, err := parseFilter(c.Args[2:])
	if err != nil {
		return err
	}
	c.Reply.Counted((*resp.Writer).Array, func() (n int) {
		for _, parent := range t.specs {
			for _, s := range append([]*Spec{parent}, parent.Subcommands...) {
				if wanted(s) {
					c.Reply.BulkString(s.Name)
					n++
				}
			}
		}
		return n
	})
	return nil
}

func parseFilter(opts Options) (func(*Spec) bool, error) {
	switch {
	case !opts.More():
		return func(*Spec) bool { return true }, nil
	case len(opts) != 3 || !opts.Take("filterby", 2):
	case opts.Take("module", 1):
		return func(*Spec) bool { return false }, nil
	case opts.Take("pattern", 1):
		return func(s *Spec) bool { return glob.MatchFold(opts[0], []byte(s.Name)) }, nil
	case opts.Take("aclcat", 1):
		category, found := CategoryNamed(opts[0])
		return func(s *Spec) bool { return found && s.Categories&category != 0 }, nil
	}
	return nil, ErrSyntax
}

func (t *Table) getKeys(c *Call, withFlags bool) error {
	args := c.Args[2:]
	s := t.Resolve(args)
	switch {
	case s == nil:
		return Error("ERR Invalid command specified")
	case !slices.ContainsFunc(s.Keys, func(k KeySpec) bool { return k.Use != useNotKey }):
		return Error("ERR The command has no key arguments")
	case !s.accepts(len(args)):
		return Error("ERR Invalid number of arguments specified for command")
	}
	names, uses := make([][]byte, 0, 8), make([]KeyUse, 0, 8)
	for name, use := range s.KeysIn(args) {
		names, uses = append(names, name), append(uses, use)
	}
	badCount := slices.ContainsFunc(s.Keys, func(k KeySpec) bool {
		first, last := k.positions(args)
		return k.Counted && last < first
	})
	if (len(names) == 0 || badCount) && s.Flags&NoMandatoryKeys == 0 {
		return Error("ERR Invalid arguments specified for command")
	}
	c.Reply.Array(len(names))
	for i, name := range names {
		if withFlags {
			c.Reply.Array(2)
		}
		c.Reply.Bulk(name)
		if withFlags {
			writeFlags(c.Reply, uint32(uses[i]&^(useVariable|useIncomplete)), keyUseNames)
		}
	}
	return nil
}

// A fixedReply is a description of a Spec, which never changes. It is encoded when it is first asked for.
type fixedReply struct{ resp2, resp3 []byte }

func (f *fixedReply) write(w *resp.Writer, encode func(*resp.Writer)) {
	encoded := &f.resp2
	if w.RESP3 {
		encoded = &f.resp3
	}
	if *encoded == nil {
		first := resp.Writer{RESP3: w.RESP3}
		encode(&first)
		*encoded = bytes.Clone(first.Bytes())
	}
	w.Raw(*encoded)
}

func (t *Table) info(c *Call) error {
	specs := t.named(c, make([]*Spec, 0, 8))
	c.Reply.Array(len(specs))
	for _, s := range specs {
		if s == nil {
			c.Reply.Null()
		} else {
			s.info.write(c.Reply, s.writeInfo)
		}
	}
	return nil
}

func (s *Spec) writeInfo(w *resp.Writer) {
	// Older clients know only one range of keys, which takes in all fixed ones.
	var first, last, step int
	for i, k := range s.Keys {
		if k.First > 0 && !k.Counted && k.Keyword == "" {
			first, last, step = s.Keys[0].First, s.Keys[i].Last, k.Step
		}
	}
	w.Array(10)
	w.BulkString(s.Name)
	w.Int(s.Arity)
	writeFlags(w, uint32(s.Flags&listedFlags), flagNames)
	w.Int(first)
	w.Int(last)
	w.Int(step)
	writeFlags(w, uint32(s.Categories), categoryNames)
	tips := s.tips()
	w.Set(len(tips))
	for _, tip := range tips {
		w.BulkString(tip)
	}
	w.Set(len(s.Keys))
	for _, k := range s.Keys {
		k.writeInfo(w)
	}
	if s.Subcommands == nil {
		w.Set(0)
		return
	}
	w.Array(len(s.Subcommands))
	for _, sub := range s.Subcommands {
		sub.writeInfo(w)
	}
}

// writeFlags writes the name of each bit that is set.
func writeFlags(w *resp.Writer, flags uint32, names string) {
	w.Set(bits.OnesCount32(flags))
	for name := range strings.SplitSeq(names, " ") {
		if flags&1 != 0 {
			w.Status(name)
		}
		flags >>= 1
	}
}

// writeInfo says where the search for keys begins, and then how to find them.
func (k KeySpec) writeInfo(w *resp.Writer) {
	method := func(purpose, kind string, fields int) {
		w.BulkString(purpose)
		w.Map(2)
		writeField(w, "type", kind)
		w.BulkString("spec")
		w.Map(fields)
	}
	number := func(name string, n int) {
		w.BulkString(name)
		w.Int(n)
	}
	w.Map(3)
	w.BulkString("flags")
	writeFlags(w, uint32(k.Use), keyUseNames)
	switch {
	case k.Keyword != "":
		method("begin_search", "keyword", 2)
		writeField(w, "keyword", k.Keyword)
		number("startfrom", k.First)
	case k.First == 0:
		method("begin_search", "unknown", 0)
		method("find_keys", "unknown", 0)
		return
	default:
		method("begin_search", "index", 1)
		number("index", k.First)
		if k.Last >= 0 {
			k.Last -= k.First
		}
	}
	if k.Counted {
		method("find_keys", "keynum", 3)
		number("keynumidx", 0)
		number("firstkey", 1)
		number("keystep", k.Step)
		return
	}
	limit := 0
	if k.Half {
		k.Last, limit = -1, 2
	}
	method("find_keys", "range", 3)
	number("lastkey", k.Last)
	number("keystep", k.Step)
	number("limit", limit)
}

func (t *Table) docs(c *Call) error {
	specs := slices.DeleteFunc(t.named(c, make([]*Spec, 0, 8)), func(s *Spec) bool { return s == nil })
	c.Reply.Map(len(specs))
	for _, s := range specs {
		s.docs.write(c.Reply, s.writeDocs)
	}
	return nil
}

func (s *Spec) writeDocs(w *resp.Writer) {
	w.BulkString(s.Name)
	w.Counted((*resp.Writer).Map, func() int {
		n := writeField(w, "summary", s.Summary) + writeField(w, "group", s.Group)
		if flag := s.docFlag(); flag != "" {
			w.BulkString("doc_flags")
			w.Set(1)
			w.Status(flag)
			n++
		}
		n += writeArguments(w, parseSyntax(s.Syntax))
		if s.Subcommands != nil {
			w.BulkString("subcommands")
			w.Map(len(s.Subcommands))
			for _, sub := range s.Subcommands {
				sub.writeDocs(w)
			}
			n++
		}
		return n
	})
}

// writeField writes an entry of a map unless its text is empty, and returns how
// many it wrote.
func writeField(w *resp.Writer, name, text string) int {
	if text == "" {
		return 0
	}
	w.BulkString(name)
	w.BulkString(text)
	return 1
}

// writeArguments is writeField for a list of arguments.
func writeArguments(w *resp.Writer, arguments []argument) int {
	if len(arguments) == 0 {
		return 0
	}
	w.BulkString("arguments")
	w.Array(len(arguments))
	for _, a := range arguments {
		w.Counted((*resp.Writer).Map, func() int {
			n := writeField(w, "name", a.name) + writeField(w, "type", a.kind) + writeField(w, "token", a.token)
			if a.flags != 0 {
				w.BulkString("flags")
				writeFlags(w, a.flags, argumentFlagNames)
				n++
			}
			return n + writeArguments(w, a.parts)
		})
	}
	return 1
}

// Usage is the command as a person would look it up.
func (s *Spec) Usage() string {
	return strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(s.Name, "|", " ")) + " " + s.Syntax)
}

// helpCommand returns the HELP subcommand of a command that has subcommands.
func (s *Spec) helpCommand() *Spec {
	return &Spec{Name: "help", Arity: 2, Flags: Loading | Stale, Summary: "List the subcommands.", Run: func(c *Call) error {
		c.Reply.Array(1 + 2*len(s.Subcommands))
		c.Reply.Status(strings.ToUpper(s.Name) + " <subcommand> [<arg> ...], where the subcommand is one of:")
		for _, sub := range s.Subcommands {
			c.Reply.Status(sub.Usage()[len(s.Name)+1:])
			c.Reply.Status("    " + sub.Summary)
		}
		return nil
	}}
}
