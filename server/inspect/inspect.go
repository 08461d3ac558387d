// Package inspect is the INSPECT command, which shows how the server's structures are laid out at
// this moment. Redis has no counterpart; the nearest is DEBUG.
//
// # Views
//
// A *view* is a plain struct, filled in from the layout.go of a structure's package. It can draw
// itself as lines for redis-cli, and is also the JSON that the web page draws (package web).
//
// # Promises
//
//   - A view changes nothing. It takes no step of a rehash, counts as no use of a key, and removes
//     nothing that has expired. So it finds keys with DB.Peek, and never calls on a type's commands.
//   - It is quick. It shows a page of at most maxCount things, and walks no further to
//     get there than a command would that read the first of them.
//   - It shows a user no more than other commands would. The bytes of users pass through quote,
//     and the names of other keys through request.name.
package inspect

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/redglass/redglass/command"
	"github.com/redglass/redglass/server/inspect/hotkeys"
)

const (
	defaultCount = 16
	maxCount     = 256
)

// A Caller is the client who asks.
type Caller interface {
	// MayRun reports whether it could make a request.
	MayRun(request ...string) bool
	// MayRead reports whether it may read a key. With cut, the name may not be whole, or is too
	// long to match, and so it must be allowed every key.
	MayRead(key []byte, cut bool) bool
}

// An Inspector is what the views need beyond a command.Call.
type Inspector struct {
	Caller  func() Caller
	HotKeys *hotkeys.Sampler
}

// Commands declares INSPECT.
func (in Inspector) Commands() command.Family {
	const looks = command.ReadOnly | command.Onlooker | command.NoScript
	return command.Family{Group: "server", Specs: []*command.Spec{
		{Name: "inspect", Arity: -2, Summary: "See the structures that hold the data.", Subcommands: []*command.Spec{
			{Name: "key", Arity: -3, Flags: looks, Keys: command.Shown(), Categories: command.CatKeyspace,
				Run:    in.run(showKey, 3, "from count find inside"),
				Syntax: "key [FROM position] [COUNT count] [FIND member] [INSIDE] [JSON]", Summary: "See how a key's value is laid out."},
			{Name: "dict", Arity: -2, Flags: looks, Categories: command.CatKeyspace,
				Run:    in.run(showKeyspace, 2, "from count find slot", "scan 0"),
				Syntax: "[SLOT slot] [FROM bucket] [COUNT count] [FIND name] [JSON]", Summary: "See the buckets of the database's dict."},
			{Name: "pool", Arity: -2, Flags: looks, Categories: command.CatDangerous,
				Run:    in.run(showPool, 2, "try", "scan 0", "info"),
				Syntax: "[TRY rounds] [JSON]", Summary: "See the eviction pool, or how it would fill."},
			{Name: "arena", Arity: -2, Flags: looks,
				Run:    in.run(showArena, 2, "", "memory malloc-stats"),
				Syntax: "[JSON]", Summary: "See the arena's size classes."},
			{Name: "hotkeys", Arity: -2, Flags: looks, Categories: command.CatDangerous,
				Run:    in.run(in.showHotKeys, 2, "count seconds", "monitor"),
				Syntax: "[COUNT count] [SECONDS seconds] [JSON]", Summary: "See the keys that are used most, and their rates."},
		}},
	}}
}

// Refused declares INSPECT for a sentinel.
func Refused() *command.Spec {
	return &command.Spec{Name: "inspect", Arity: -1, Flags: command.Loading | command.Stale, Syntax: "[argument...]",
		Summary: "Get an error: a sentinel holds no data.", Run: func(*command.Call) error {
			return command.Errorf("a sentinel holds no data to inspect; SENTINEL MASTERS shows what it watches")
		}}
}

type view interface{ draw(*drawing) }

// A request is a call of INSPECT, with its options.
type request struct {
	*command.Call
	caller Caller

	from, find   []byte // nil unless given
	count        int
	slot         int // -1 unless given
	try, seconds int
	inside, json bool
}

// run makes a handler. Its options start at an argument, and it needs the right to the requests
// that would tell as much.
func (in Inspector) run(show func(*request) (view, error), optionsAt int, options string, needs ...string) func(*command.Call) error {
	return func(call *command.Call) error {
		r := &request{Call: call, caller: in.Caller(), count: defaultCount, slot: -1, seconds: hotkeys.MaxSeconds}
		for _, need := range needs {
			if !r.caller.MayRun(strings.Fields(need)...) {
				return command.Error("NOPERM this view is only for users who may run " + strings.ToUpper(strings.TrimSuffix(need, " 0")))
			}
		}
		if err := r.parse(call.Args[optionsAt:], strings.Fields(options)); err != nil {
			return err
		}
		v, err := show(r)
		if err != nil {
			return err
		}
		return r.reply(v)
	}
}

// reply gives a drawing as status lines, since redis-cli would put one string on one line, in quotes.
func (r *request) reply(v view) error {
	if r.json {
		text, err := json.Marshal(v)
		if err == nil {
			r.Reply.Bulk(text)
		}
		return err
	}
	var d drawing
	v.draw(&d)
	r.Reply.Array(len(d))
	for _, line := range d {
		r.Reply.Status(line)
	}
	return nil
}

// A Page says which part of a structure a view has. The positions are as FROM takes them.
type Page struct {
	From string `json:"from"`
	Next string `json:"next,omitempty"` // empty on the last page
}

// page is that of the positions from up to end, among so many.
func page(from, end, all int) Page {
	p := Page{From: strconv.Itoa(from)}
	if end < all {
		p.Next = strconv.Itoa(end)
	}
	return p
}

func (p Page) draw(d *drawing) {
	if p.Next != "" {
		d.line("more: FROM %s", p.Next)
	}
}
