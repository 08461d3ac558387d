package command

import (
	"github.com/redglass/redglass/keyspace"
	"github.com/redglass/redglass/scalar"
	"github.com/redglass/redglass/value"
)

// A Prefetcher brings the data of a batch of requests into the CPU's cache before
// any of them runs. It finds their keys through the command table, so no handler
// knows of it, and a wrong guess costs nothing but time.
//
// For each batch, call Add for every request, then Run, then Next before each
// request runs, and at last Reset.
type Prefetcher struct {
	keys   *keyspace.Prefetcher
	values *value.Prefetcher
	hinted []hinted
}

// A Ticket is how a Prefetcher knows a request: by the lookup of its first key.
type Ticket int

// NoTicket is that of a request of which nothing was prefetched.
const NoTicket Ticket = -1

// A hinted is a key of a request whose command has a Hint or a Place.
type hinted struct {
	lookup int
	spec   *Spec
	args   [][]byte
}

// maxKeys bounds the lookups of one batch. Many more would push the first out of
// the cache before they were used.
const maxKeys = 1024

// NewPrefetcher returns a Prefetcher for a Keyspace.
func NewPrefetcher(ks *keyspace.Keyspace) *Prefetcher {
	return &Prefetcher{keys: ks.NewPrefetcher(), values: ks.Values.NewPrefetcher()}
}

// Add adds a request that Lookup accepted. No data may change until after Run.
func (p *Prefetcher) Add(db *keyspace.DB, spec *Spec, args [][]byte) Ticket {
	if spec.oneKey && p.keys.Len() < maxKeys {
		return p.addKey(db, spec, args, 1)
	}
	ticket := NoTicket
	for k := range spec.Keys {
		first, last := spec.Keys[k].positions(args)
		for i := first; i <= last && p.keys.Len() < maxKeys; i += spec.Keys[k].Step {
			if lookup := p.addKey(db, spec, args, i); ticket == NoTicket {
				ticket = lookup
			}
		}
	}
	return ticket
}

func (p *Prefetcher) addKey(db *keyspace.DB, spec *Spec, args [][]byte, at int) Ticket {
	lookup := p.keys.Add(db, args[at])
	if spec.Hint != nil || spec.Place != nil {
		p.hinted = append(p.hinted, hinted{})
		h := &p.hinted[len(p.hinted)-1]
		h.lookup, h.spec, h.args = lookup, spec, args
	}
	return Ticket(lookup)
}

// Run fetches the keys, and then their values, for a batch of so many requests.
func (p *Prefetcher) Run(requests int) {
	p.keys.Run()
	for lookup := range p.keys.Len() {
		if k, found := p.keys.Found(lookup); found {
			p.values.Add(k.Object())
		}
	}
	p.values.Run(requests, p.followHints)
}

func (p *Prefetcher) followHints() {
	for i := range p.hinted {
		h := &p.hinted[i]
		if k, found := p.keys.Found(h.lookup); found {
			if h.spec.Place != nil {
				p.values.Place(k.Object(), h.spec.Place(h.args))
			} else if in, large := p.values.Large(k.Object()); large {
				h.spec.Hint(p.values, in, h.args)
			}
		}
	}
}

// Next says which request is about to run.
func (p *Prefetcher) Next(ticket Ticket) {
	if ticket != NoTicket {
		p.keys.Expect(int(ticket))
	}
	p.values.Next()
}

// Reset forgets the batch.
func (p *Prefetcher) Reset() {
	p.keys.Reset()
	p.hinted = p.hinted[:0]
}

// hintMembers is the Hint of a command whose arguments after the key are
// members, or with a step of 2, members and their values.
func hintMembers(step int) Hint {
	return func(p *value.Prefetcher, in value.Collection, args [][]byte) {
		for i := 2; i < len(args); i += step {
			p.Member(in, args[i])
		}
	}
}

// placeAt is the Place of a command with an offset at some argument, in units of so many bits.
func placeAt(arg, bits int) func([][]byte) int {
	return func(args [][]byte) int {
		offset, _ := scalar.ParseInt(args[min(arg, len(args)-1)])
		return int(offset) * bits / 8
	}
}

// hintAll is the Hint of a command that may read any member.
func hintAll(p *value.Prefetcher, in value.Collection, _ [][]byte) { p.All(in) }

// hintZSet makes a Hint about searches, which is followed only if the key holds a sorted set.
func hintZSet(hint func(p *value.Prefetcher, z value.ZSet, args [][]byte)) Hint {
	return func(p *value.Prefetcher, in value.Collection, args [][]byte) {
		if in.Type() == value.TypeZSet && p.Rehearses() {
			hint(p, value.ZSet{Collection: in}, args)
		}
	}
}
