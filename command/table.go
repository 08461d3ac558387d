package command

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A Table finds a command by its name.
type Table struct {
	specs []*Spec // in the order of declaration
	all   []*Spec // with the subcommands, by ID

	// Every request starts with a lookup here. A Go map would need a copy of the
	// name in lower case first.
	buckets [512][]named
}

type named struct {
	lower, upper string // the Spec's name, unless it was renamed
	spec         *Spec
}

// NewTable returns a table of the data commands, and of the given families:
// those that work on some other part of the server, and are declared there.
func NewTable(others ...Family) *Table {
	t := new(Table)
	families := []Family{
		stringCommands(), counterCommands(), hashCommands(), listCommands(), setCommands(),
		zsetCommands(), zrangeCommands(), zalgebraCommands(), blockingCommands(),
		hashFieldCommands(), streamCommands(), bitmapCommands(), hyperLogLogCommands(), geoCommands(), bloomCommands(),
		sortCommands(), keyCommands(), expireCommands(), databaseCommands(), t.commandCommands(),
	}
	t.declare(append(families, others...))
	return t
}

func (t *Table) declare(families []Family) {
	for _, family := range families {
		for _, spec := range family.Specs {
			spec.complete(family)
			t.enter(spec)
		}
	}
}

func (t *Table) enter(spec *Spec) {
	t.specs = append(t.specs, spec)
	t.add(spec.Name, spec)
	for _, s := range append([]*Spec{spec}, spec.Subcommands...) {
		s.ID, t.all = len(t.all), append(t.all, s)
	}
}

// complete fills in what follows from a declaration.
func (s *Spec) complete(family Family) {
	s.upper = strings.ToUpper(s.Name)
	if s.Group == "" {
		s.Group = family.Group
	}
	if s.Run != nil && s.Categories&CatConnection == 0 {
		s.Categories |= family.Categories
	}
	s.Categories |= s.Flags.categories(s.Categories)
	if slices.ContainsFunc(s.Keys, func(k KeySpec) bool { return k.movable() }) {
		s.Flags |= movable
	}
	s.oneKey = len(s.Keys) == 1 && s.Flags&movable == 0 && s.Keys[0].First == 1 && s.Keys[0].Last == 1
	if s.Subcommands != nil {
		s.Subcommands = append(s.Subcommands, s.helpCommand())
	}
	for _, sub := range s.Subcommands {
		sub.Name, sub.Group = s.Name+"|"+sub.Name, s.Group
		sub.complete(family)
	}
}

// bucket hashes what tells most names apart, whatever their letter case.
func (t *Table) bucket(name []byte) *[]named {
	hash := uint(len(name))
	if hash > 0 {
		hash += uint(name[0]&31)*16 + uint(name[hash/2]&31)*37 + uint(name[hash-1]&31)*101
	}
	return &t.buckets[hash%uint(len(t.buckets))]
}

func (t *Table) add(name string, spec *Spec) {
	bucket := t.bucket([]byte(name))
	*bucket = append(*bucket, named{name, strings.ToUpper(name), spec})
}

func (t *Table) find(name []byte) *Spec {
	bucket := *t.bucket(name)
	for i := range bucket {
		if n := &bucket[i]; string(name) == n.upper || string(name) == n.lower || Is(name, n.lower) {
			return n.spec
		}
	}
	return nil
}

func (s *Spec) subcommand(name []byte) *Spec {
	for _, sub := range s.Subcommands {
		if Is(name, sub.Name[len(s.Name)+1:]) {
			return sub
		}
	}
	return nil
}

// Lookup returns the command or subcommand that a request asks for. If there is
// none, or it takes some other number of arguments, it returns nil, and Refusal
// says why.
func (t *Table) Lookup(args [][]byte) *Spec {
	if spec := t.Resolve(args); spec != nil && spec.accepts(len(args)) {
		return spec
	}
	return nil
}

// Declared is Lookup by the names that commands have before any Rename.
func (t *Table) Declared(args [][]byte) *Spec {
	for _, spec := range t.all {
		name, sub, hasSub := strings.Cut(spec.Name, "|")
		if Is(args[0], name) && spec.Subcommands == nil && spec.accepts(len(args)) && (!hasSub || Is(args[1], sub)) {
			return spec
		}
	}
	return nil
}

// Resolve is Lookup whatever the number of arguments.
func (t *Table) Resolve(args [][]byte) *Spec {
	spec := t.find(args[0])
	if spec != nil && spec.Subcommands != nil && len(args) > 1 {
		return spec.subcommand(args[1])
	}
	return spec
}

// Refusal is the error for a request that Lookup did not accept.
func (t *Table) Refusal(args [][]byte) Error {
	const quoteLen = 128 // bytes of the request that are quoted back
	quote := func(arg []byte, room int) []byte { return Quote(arg[:min(len(arg), room)]) }
	if spec := t.Resolve(args); spec != nil {
		return spec.ArityError()
	}
	if t.find(args[0]) != nil {
		return Errorf("unknown subcommand '%s'. Try %s HELP.", quote(args[1], quoteLen), bytes.ToUpper(args[0]))
	}
	var rest []byte
	for i := 1; i < len(args) && len(rest) < quoteLen; i++ {
		rest = fmt.Appendf(rest, "'%s' ", quote(args[i], quoteLen-len(rest)))
	}
	return Errorf("unknown command '%s', with args beginning with: %s", quote(args[0], quoteLen), rest)
}

// Rename makes a command answer to another name only, or with "" to none.
func (t *Table) Rename(from, to string) error {
	spec := t.find([]byte(from))
	if spec == nil && MayBeAbsent(from) {
		return nil
	}
	if spec == nil {
		return fmt.Errorf("there is no command %q to rename", from)
	}
	bucket := t.bucket([]byte(from))
	*bucket = slices.DeleteFunc(*bucket, func(n named) bool { return n.spec == spec })
	switch {
	case to == "":
		t.specs = slices.DeleteFunc(t.specs, func(s *Spec) bool { return s == spec })
	case t.find([]byte(to)) != nil:
		return fmt.Errorf("the new name for %q is that of another command", from)
	default:
		t.add(strings.Map(lowerASCII, to), spec)
	}
	return nil
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// Specs returns the commands, without their subcommands.
func (t *Table) Specs() []*Spec { return t.specs }

// All returns the commands and their subcommands, by ID.
func (t *Table) All() []*Spec { return t.all }

// CategoryNames returns the name of each category, in the order of their bits.
func CategoryNames() []string { return strings.Fields(strings.ReplaceAll(categoryNames, "@", "")) }

// CategoryNamed finds a category by its name, in any letter case.
func CategoryNamed(name []byte) (_ Categories, found bool) {
	i := slices.IndexFunc(CategoryNames(), func(known string) bool { return Is(name, known) })
	return 1 << max(i, 0), i >= 0
}
