package command

import (
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A Spec declares a command. It is Redis's struct redisCommand.
type Spec struct {
	Name  string // in lower case; the Table turns a subcommand's into "config|get"
	Arity int    // arguments, with the name; -n means at least n
	Flags Flags
	Keys  []KeySpec

	// Categories are the ACL categories that do not follow from the Family and
	// the Flags. The Table adds those.
	Categories Categories

	Run  func(*Call) error
	Hint Hint // optional

	Syntax  string // of the arguments; see syntax.go
	Summary string
	Group   string // the Family's, unless it is given

	Subcommands []*Spec

	upper string // the name in effects, whatever rename-command says
}

// with makes the handler of one command from a function that serves several, and
// the setting that tells them apart.
func with[T any](run func(*Call, T) error, setting T) func(*Call) error {
	return func(c *Call) error { return run(c, setting) }
}

// with2 is with for two settings.
func with2[T, U any](run func(*Call, T, U) error, first T, second U) func(*Call) error {
	return func(c *Call) error { return run(c, first, second) }
}

// A Hint tells a Prefetcher what a command will read of a large collection in
// one of its keys. The arguments have the right number, but may be nonsense.
type Hint func(p *value.Prefetcher, in value.Collection, args [][]byte)

// A Family is the commands of one group.
type Family struct {
	Group      string
	Categories Categories
	Specs      []*Spec
}

func (s *Spec) accepts(args int) bool { return args == s.Arity || s.Arity < 0 && args >= -s.Arity }

// Flags say how a command may be used.
type Flags uint32

// The flags, in the order in which COMMAND lists them.
const (
	Write          Flags = 1 << iota // may change data
	ReadOnly                         // reads data and changes none
	DenyOOM                          // may use more memory, so is refused when there is none
	Admin                            // changes the server, or shows its secrets
	NoScript                         // not for scripts
	Loading                          // allowed while data is being loaded
	Stale                            // allowed on a replica that has lost its primary
	Fast                             // takes O(1) or O(log n) time
	NoAuth                           // allowed before AUTH
	NoAsyncLoading                   // not while a replica loads new data beside the old
	NoMulti                          // not for transactions
	movable                          // COMMAND's first, last and step do not describe its keys
	AllowBusy                        // allowed while a script runs long

	// Grows is what most commands that write are.
	Grows = Write | DenyOOM
)

const flagNames = "write readonly denyoom admin noscript loading stale fast no_auth no_async_loading no_multi movablekeys allow_busy"

// Categories are the groups of commands that an ACL can name.
type Categories uint32

// The categories, in the order in which COMMAND lists them.
const (
	CatKeyspace Categories = 1 << iota
	catRead
	catWrite
	catSet
	catSortedSet
	catList
	catHash
	catString
	CatAdmin
	catFast
	catSlow
	CatDangerous
	CatConnection
)

const categoryNames = "@keyspace @read @write @set @sortedset @list @hash @string @admin @fast @slow @dangerous @connection"

func (f Flags) categories() Categories {
	c := catSlow
	if f&Fast != 0 {
		c = catFast
	}
	if f&Write != 0 {
		c |= catWrite
	}
	if f&ReadOnly != 0 {
		c |= catRead
	}
	if f&Admin != 0 {
		c |= CatAdmin | CatDangerous
	}
	return c
}

// A KeySpec says which arguments are keys, and what the command does with them.
type KeySpec struct {
	Use               KeyUse
	First, Last, Step int  // a negative Last counts from the end
	Counted           bool // the argument at First is instead the number of keys after it
}

func keyAt(i int, use KeyUse) KeySpec    { return KeySpec{Use: use, First: i, Last: i, Step: 1} }
func keysFrom(i int, use KeyUse) KeySpec { return KeySpec{Use: use, First: i, Last: -1, Step: 1} }
func countAt(i int, use KeyUse) KeySpec  { return KeySpec{Use: use, First: i, Step: 1, Counted: true} }

// Inspected is the layout of a subcommand that looks at one key, but not at what it holds.
func Inspected() []KeySpec { return []KeySpec{keyAt(2, inspects)} }

// The commonest layouts: one key, two keys, and nothing but keys.
func key(use KeyUse) []KeySpec          { return []KeySpec{keyAt(1, use)} }
func twoKeys(from, to KeyUse) []KeySpec { return []KeySpec{keyAt(1, from), keyAt(2, to)} }
func allKeys(use KeyUse) []KeySpec      { return []KeySpec{keysFrom(1, use)} }
func countedKeys(use KeyUse) []KeySpec  { return []KeySpec{countAt(1, use)} }
func storing(sources KeySpec) []KeySpec { return []KeySpec{keyAt(1, overwrites), sources} }

// ReadsKey is the layout of a command of another package that reads one key.
func ReadsKey() []KeySpec { return key(reads) }

// OverwritesKey is that of one that replaces one key.
func OverwritesKey() []KeySpec { return key(overwrites) }

// positions returns the indexes of the first key and the last. If the arguments
// are malformed, last is below first.
func (k *KeySpec) positions(args [][]byte) (first, last int) {
	switch {
	case k.Counted:
		if n, _ := scalar.ParseInt(args[k.First]); 0 < n && n < int64(len(args)-k.First) {
			return k.First + 1, k.First + int(n)
		}
		return 1, 0
	case k.Last < 0:
		return k.First, len(args) + k.Last
	}
	return k.First, k.Last
}

// A KeyUse says what a command does with a key, in the terms of Redis's key
// specifications.
type KeyUse uint16

const (
	useRO     KeyUse = 1 << iota // reads it
	useRW                        // changes it, depending on what it held
	useOW                        // overwrites it
	useRM                        // removes it
	useAccess                    // the reply or another key gets its data
	useUpdate
	useInsert
	useDelete
	useVariable // the options decide

	inspects   = useRO
	reads      = useRO | useAccess
	inserts    = useRW | useInsert
	updates    = useRW | useUpdate
	deletes    = useRW | useDelete
	modifies   = useRW | useAccess | useUpdate
	takes      = useRW | useAccess | useDelete
	creates    = useOW | useInsert
	overwrites = useOW | useUpdate
	removes    = useRM | useDelete
)

const keyUseNames = "RO RW OW RM access update insert delete variable_flags"
