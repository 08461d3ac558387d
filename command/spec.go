package command

import "github.com/redglass/redglass/value"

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
	// Place, unless nil, is the Hint for a long string: the byte that a request will read first.
	Place func(args [][]byte) int

	// FlagsOf, unless nil, gives the flags that a request is checked by before it runs. Those of
	// EXEC depend on what is queued, and those of EVAL on the script.
	FlagsOf func(args [][]byte) Flags

	Syntax  string // of the arguments; see syntax.go
	Summary string
	Group   string // the Family's, unless it is given

	Subcommands []*Spec

	// ID numbers the commands and subcommands of a Table, from 0 on.
	ID int

	upper  string // the name in effects, whatever rename-command says
	oneKey bool

	info, docs fixedReply // of COMMAND INFO and DOCS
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
	Write           Flags = 1 << iota // may change data
	ReadOnly                          // reads data and changes none
	DenyOOM                           // may use more memory, so is refused when there is none
	Admin                             // changes the server, or shows its secrets
	PubSub                            // is about channels
	NoScript                          // not for scripts
	Blocking                          // may wait for a key
	Loading                           // allowed while data is being loaded
	Stale                             // allowed on a replica that has lost its primary
	SkipMonitor                       // MONITOR does not show it as it does others
	SkipSlowlog                       // nor does SLOWLOG
	Asking                            // implies ASKING, in a cluster
	Fast                              // takes O(1) or O(log n) time
	NoAuth                            // allowed before AUTH
	NoMandatoryKeys                   // may have no keys
	NoAsyncLoading                    // not while a replica loads new data beside the old
	NoMulti                           // not for transactions
	movable                           // COMMAND's first, last and step do not describe its keys
	AllowBusy                         // allowed while a script runs long

	// COMMAND does not list these.
	MayReplicate    // is not a write, but waits like one while writes are paused
	NotQueued       // runs at once in a transaction
	WhileSubscribed // allowed to a RESP2 client that has subscribed
	Onlooker        // reads keys, but neither tracking nor the count of hot keys takes notice

	// Grows is what most commands that write are.
	Grows = Write | DenyOOM

	listedFlags = MayReplicate - 1
)

const flagNames = "write readonly denyoom admin pubsub noscript blocking loading stale skip_monitor skip_slowlog asking fast " +
	"no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy"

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
	catBitmap
	catHyperLogLog
	catGeo
	catStream
	catPubSub
	CatAdmin
	catFast
	catSlow
	catBlocking
	CatDangerous
	CatConnection
	CatTransaction
	CatScripting
	catBloom
)

const categoryNames = "@keyspace @read @write @set @sortedset @list @hash @string @bitmap @hyperloglog @geo @stream @pubsub " +
	"@admin @fast @slow @blocking @dangerous @connection @transaction @scripting @bloom"

// categories are those that follow from the flags.
func (f Flags) categories(declared Categories) Categories {
	c := catSlow
	if f&Fast != 0 {
		c = catFast
	}
	if f&Write != 0 {
		c |= catWrite
	}
	if f&ReadOnly != 0 && declared&CatScripting == 0 {
		c |= catRead
	}
	if f&PubSub != 0 {
		c |= catPubSub
	}
	if f&Blocking != 0 {
		c |= catBlocking
	}
	if f&Admin != 0 {
		c |= CatAdmin | CatDangerous
	}
	return c
}
